# Discriminant analysis and ordered classes. In every script `x` is a numeric matrix and `y` holds
# the classes as 0, 1 and so on. A fit_ function returns a list with the package's own `model`, and
# a predict_ function returns P(y = 1) for two classes, and a column for each class for more.

fit_lda <- function(x, y, prior = NULL, tol = 1e-4) {
  model <- MASS::lda(x, factor(y), prior = class_prior(y, prior), tol = tol)
  list(model = model, scaling = unname(model$scaling), svd = model$svd)
}

fit_qda <- function(x, y, prior = NULL) {
  model <- MASS::qda(x, factor(y), prior = class_prior(y, prior))
  list(model = model, scaling = unname(model$scaling))
}

predict_discriminant <- function(model, x) {
  requireNamespace("MASS", quietly = TRUE)
  posterior <- unname(stats::predict(model, x)$posterior)
  if (ncol(posterior) == 2) posterior[, 2] else posterior
}

class_prior <- function(y, prior) {
  if (is.null(prior)) tabulate(y + 1) / length(y) else prior
}

fit_polr <- function(x, y, weights = rep(1, length(y)), method = "logistic", maxit = 100,
                     reltol = sqrt(.Machine$double.eps)) {
  columns <- paste0("V", seq_len(ncol(x)))
  data <- data.frame(y = ordered(y), weights, as.data.frame(x))
  formula <- stats::reformulate(columns, "y", env = baseenv())
  fit <- function(...) {
    MASS::polr(
      formula, data, weights, ...,
      method = method, Hess = TRUE, control = list(maxit = maxit, reltol = reltol)
    )
  }
  # polr starts from a binary fit at the middle cut, which fails if that one cut is separated.
  model <- tryCatch(fit(), error = function(condition) NULL)
  restarted <- is.null(model)
  if (restarted) {
    cuts <- stats::qlogis(seq_len(max(y)) / (max(y) + 1)) / if (method == "logistic") 1 else 1.7
    model <- fit(start = c(numeric(ncol(x)), cuts))
  }
  terms <- c(columns, names(model$zeta))
  covariance <- matrix(NA_real_, length(terms), length(terms), dimnames = list(terms, terms))
  if (all(is.finite(model$Hessian))) {
    covariance[rownames(model$Hessian), rownames(model$Hessian)] <- stats::vcov(model)
  }
  list(
    model = model, coef = unname(stats::coef(model)[columns]), zeta = unname(model$zeta),
    covariance = unname(covariance), deviance = model$deviance,
    converged = model$convergence == 0, restarted = restarted
  )
}

predict_polr <- function(model, x) {
  requireNamespace("MASS", quietly = TRUE)
  # polr's predict() fails on a model from which polr itself dropped a column.
  slopes <- model$coefficients[attr(model$terms, "term.labels")]
  model$coefficients <- replace(slopes, is.na(slopes), 0)
  matrix(stats::predict(model, as.data.frame(x), type = "probs"), nrow(x))
}
