# Unpenalised logistic regression.

fit_glm <- function(x, y, weights = rep(1, length(y)), epsilon = 1e-8, maxit = 25) {
  # A formula's environment is stored with the model, so it must not be this function's.
  model <- stats::glm(
    stats::as.formula("y ~ x", baseenv()), stats::binomial(),
    data = list(x = x, y = y, weights = weights), weights = weights,
    epsilon = epsilon, maxit = maxit
  )
  list(
    model = model, coef = unname(stats::coef(model)), covariance = unname(stats::vcov(model)),
    deviance = model$deviance, iterations = model$iter, converged = model$converged
  )
}

predict_glm <- function(model, x) {
  unname(stats::predict(model, list(x = x), type = "response", rankdeficient = "simple"))
}
