# Networks with one hidden layer, and multinomial regression.

# `y` has a column for each output unit. The other arguments are nnet's.
fit_nnet <- function(x, y, size = 2, decay = 0, entropy = TRUE, ...) {
  # The matrix call defaults to squared error, and to at most 1,000 weights.
  model <- nnet::nnet(
    x, y,
    size = size, decay = decay, entropy = entropy, MaxNWts = Inf, trace = FALSE, ...
  )
  list(model = model, weights = model$wts, value = model$value, stopped = model$convergence)
}

predict_nnet <- function(model, x) {
  requireNamespace("nnet", quietly = TRUE)
  stats::predict(model, x)
}

fit_multinom <- function(x, y, weights = rep(1, nrow(x)), Hess = FALSE, ...) {
  model <- nnet::multinom(
    factor(y) ~ x,
    weights = weights, Hess = Hess, MaxNWts = Inf, trace = FALSE, ...
  )
  # The formula's environment would carry the training rows along with the model.
  environment(model$terms) <- baseenv()
  list(
    model = model, estimates = c(t(stats::coef(model))), value = model$value, rank = model$rank,
    stopped = model$convergence, vcov = if (Hess) unname(stats::vcov(model))
  )
}

predict_multinom <- function(model, x) {
  requireNamespace("nnet", quietly = TRUE)
  matrix(stats::predict(model, data.frame(x = I(x)), type = "probs"), nrow(x))
}
