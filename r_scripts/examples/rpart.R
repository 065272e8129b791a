# A classification tree as a reference for `compare`.
# `x` is a data frame and `y` a factor with levels 0 and 1.

library(rpart)

fit <- function(x, y) {
  rpart(y ~ ., data = cbind(x, y), method = "class")
}

# The probability of level 1 for each row. Plain predict() would call this very function.
predict <- function(model, x) {
  stats::predict(model, x, type = "prob")[, "1"]
}
