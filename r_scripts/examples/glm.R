# Logistic regression as a reference for `compare`.
# `x` is a data frame and `y` a factor with levels 0 and 1.

fit <- function(x, y) {
  glm(y ~ ., family = binomial, data = cbind(x, y))
}

# The probability of level 1 for each row. Plain predict() would call this very function.
predict <- function(model, x) {
  stats::predict(model, x, type = "response")
}
