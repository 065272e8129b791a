# Naive Bayes, with or without a tree. Column j of `x` holds the codes 0 to sizes[j] - 1, and every
# size is at least 2. The tree is rooted at the first column.

fit_tan <- function(x, y, sizes = apply(x, 2, max) + 1, iss = 1, tree = TRUE, method = "bayes") {
  data <- as_factors(x, sizes)
  nodes <- names(data)
  data$class <- factor(y)
  model <- allowing_unseen_levels({
    learn <- if (tree && length(nodes) > 1) bnlearn::tree.bayes else bnlearn::naive.bayes
    # With a tree, maximum likelihood gives NaN or crashes R at a level unseen in training.
    prior <- if (method == "bayes") list(iss = iss)
    do.call(bnlearn::bn.fit, c(list(learn(data, "class"), quote(data), method = method), prior))
  })
  fitted <- unclass(model)[nodes]
  parents <- lapply(fitted, function(node) node$parents[node$parents != "class"])
  list(
    model = model,
    parents = match(vapply(parents, `[`, "", 1), nodes, nomatch = 0),
    prior = as.vector(model$class$prob),
    tables = unlist(lapply(fitted, class_last), use.names = FALSE)
  )
}

# bnlearn's predictor takes no blanks, so a row with a code outside the levels gets NA.
predict_tan <- function(model, x) {
  requireNamespace("bnlearn", quietly = TRUE)
  sizes <- level_counts(model)
  whole <- colSums(t(x) >= 0 & t(x) < sizes, na.rm = TRUE) == ncol(x)
  classes <- names(model$class$prob)
  probability <- matrix(NA_real_, nrow(x), length(classes))
  if (any(whole)) {
    data <- as_factors(x[whole, , drop = FALSE], sizes)
    # The outcome is not used, but without its column bnlearn reads past the data and can crash.
    data$class <- factor(0, levels = classes)
    predicted <- allowing_unseen_levels(stats::predict(model, data, prob = TRUE))
    probability[whole, ] <- t(attr(predicted, "prob"))
  }
  if (length(classes) == 2) probability[, 2] else probability
}

# Factors are built from their codes, so that each keeps the levels that these rows lack.
# A code outside the levels becomes NA.
as_factors <- function(x, sizes) {
  columns <- lapply(seq_along(sizes), function(j) {
    codes <- seq_len(sizes[j]) - 1L
    structure(match(x[, j], codes), levels = as.character(codes), class = "factor")
  })
  list2DF(stats::setNames(columns, paste0("V", seq_along(sizes))))
}

level_counts <- function(model) {
  vapply(unclass(model)[names(model) != "class"], function(node) dim(node$prob)[1], 1L)
}

class_last <- function(node) {
  if (identical(node$parents[2], "class") || length(node$parents) == 1) {
    node$prob
  } else {
    aperm.default(node$prob, c(1, 3, 2))
  }
}

allowing_unseen_levels <- function(code) {
  withCallingHandlers(code, warning = function(w) {
    if (grepl("levels that are not observed", conditionMessage(w))) invokeRestart("muffleWarning")
  })
}
