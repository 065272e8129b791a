# Breiman's random forests.

# `x` is a matrix. A column with a positive entry in `level_counts` holds an unordered factor's
# codes, from 0. The other arguments are randomForest's own.
fit_forest <- function(x, y, classify = TRUE, level_counts = 0, importance = FALSE, ...) {
  # Given a numeric outcome, randomForest would fit a regression.
  model <- randomForest::randomForest(
    with_factors(x, level_counts), if (classify) factor(y) else y, importance = importance, ...
  )
  measures <- randomForest::importance(model)
  list(
    model = model,
    impurity = measures[, ncol(measures)],
    permutation = if (importance) measures[, -ncol(measures), drop = FALSE],
    predicted = as.numeric(model$predicted),
    times = model$oob.times,
    votes = if (classify) {
      round(unclass(replace(model$votes, is.na(model$votes), 0)) * model$oob.times)
    },
    errors = if (classify) model$err.rate[, "OOB"] else model$mse
  )
}

predict_forest <- function(model, x) {
  requireNamespace("randomForest", quietly = TRUE)
  x <- with_factors(x, ifelse(model$forest$ncat > 1, model$forest$ncat, 0))
  if (model$type == "regression") return(stats::predict(model, x))
  unclass(stats::predict(model, x, type = "prob"))
}

with_factors <- function(x, level_counts) {
  if (all(level_counts == 0)) return(x)
  x <- as.data.frame(x)
  for (j in which(level_counts > 0)) x[[j]] <- factor(x[[j]], seq_len(level_counts[j]) - 1)
  x
}
