# Penalised logistic regression.

fit_glmnet <- function(x, y, alpha = 1, lambda = 0, standardize = TRUE, thresh = 1e-7,
                       maxit = 1e5) {
  model <- glmnet::glmnet(
    x, factor(y, levels = 0:1),
    family = "binomial", alpha = alpha, lambda = lambda, standardize = standardize,
    control = list(thresh = thresh, maxit = maxit)
  )
  # With one lambda, failure leaves an empty model that would predict one half for everyone.
  if (model$jerr != 0) {
    stop("glmnet did not converge (code ", model$jerr, "). Raise lambda or maxit.")
  }
  list(model = model, intercept = model$a0, coef = as.vector(model$beta))
}

fit_cv_glmnet <- function(x, y, alpha = 1, nfolds = 10, nlambda = 100,
                          standardize = TRUE, thresh = 1e-7, maxit = 1e5, foldid = NULL) {
  model <- glmnet::cv.glmnet(
    x, factor(y, levels = 0:1),
    family = "binomial", alpha = alpha, nfolds = nfolds, nlambda = nlambda, keep = TRUE,
    foldid = foldid, standardize = standardize, control = list(thresh = thresh, maxit = maxit)
  )
  list(
    model = model, intercept = model$glmnet.fit$a0, coef = as.matrix(model$glmnet.fit$beta),
    foldid = model$foldid, lambdas = model$lambda, cvm = model$cvm,
    lambda_min = model$lambda.min, lambda_1se = model$lambda.1se
  )
}

predict_glmnet <- function(model, x, ...) {
  requireNamespace("glmnet", quietly = TRUE)
  stats::predict(model, x, type = "response", ...)[, 1]
}
