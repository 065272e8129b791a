# Penalised regression. For family = "gaussian", `y` holds numbers. A `lambda` of NULL is glmnet's
# own path, `ratio` is its lambda.min.ratio, and `factors` its penalty.factor.

fit_glmnet <- function(x, y, alpha = 1, lambda = 0, standardize = TRUE, thresh = 1e-7,
                       maxit = 1e5, ...) {
  model <- call_glmnet(
    glmnet::glmnet, x, y, ...,
    alpha = alpha, lambda = lambda, standardize = standardize, thresh = thresh, maxit = maxit
  )
  # Failing at the first lambda leaves an empty model that would predict one half for everyone.
  if (model$jerr != 0 && (length(lambda) == 1 || !all(is.finite(model$lambda)))) {
    stop("glmnet did not converge (code ", model$jerr, "). Raise lambda or maxit.")
  }
  c(list(model = model), path_of(model))
}

fit_cv_glmnet <- function(x, y, alpha = 1, nfolds = 10, nlambda = 100, measure = "default", ...) {
  model <- call_glmnet(
    glmnet::cv.glmnet, x, y, ...,
    alpha = alpha, nfolds = nfolds, nlambda = nlambda, type.measure = measure, keep = TRUE
  )
  c(path_of(model$glmnet.fit), list(
    model = model, foldid = model$foldid, cvm = unname(model$cvm), cvsd = unname(model$cvsd),
    lambda_min = model$lambda.min, lambda_1se = model$lambda.1se
  ))
}

predict_glmnet <- function(model, x, ...) {
  requireNamespace("glmnet", quietly = TRUE)
  predicted <- stats::predict(model, x, type = "response", ...)
  if (is.matrix(predicted)) unname(predicted[, 1]) else matrix(predicted[, , 1], nrow(x))
}

call_glmnet <- function(fit, x, y, ..., family = "binomial", ratio = NULL, factors = NULL,
                        thresh = 1e-7, maxit = 1e5) {
  if (family != "gaussian") y <- factor(y)
  # The default ratio depends on each fold's shape, so it has to be left unsaid.
  optional <- Filter(length, list(lambda.min.ratio = ratio, penalty.factor = factors))
  control <- list(thresh = thresh, maxit = maxit)
  do.call("fit", c(alist(x, y, family = family, control = control), list(...), optional))
}

# `coef` and `intercept` have a column for each penalty, with the classes one below another.
path_of <- function(model) {
  slopes <- if (is.list(model$beta)) model$beta else list(model$beta)
  list(
    lambdas = model$lambda, intercept = unname(model$a0), explained = model$dev.ratio,
    coef = drop(unname(do.call(rbind, lapply(slopes, as.matrix))))
  )
}
