# Posteriors by junction-tree propagation, for a model from fit_tan. Source bnlearn.R first.
# A code outside a column's levels is left out of the evidence. gRain multiplies probabilities
# outright, so a row of many hundreds of answers can underflow, and then gets NA.

predict_grain <- function(model, x) {
  network <- bnlearn::as.grain(model)
  data <- as.matrix(as_factors(x, level_counts(model))) # nolint: object_usage_linter.
  classes <- names(model$class$prob)
  # One row at a time: in a batch, a single impossible row makes gRain return NULL for all.
  probability <- vapply(seq_len(nrow(data)), function(row) {
    known <- !is.na(data[row, ])
    evidence <- stats::setNames(as.list(data[row, known]), colnames(data)[known])
    if (!any(known)) return(gRain::querygrain(network, nodes = "class")$class[classes])
    informed <- gRain::setEvidence(network, evidence = evidence)
    if (!isTRUE(gRain::pEvidence(informed) > 1e-280)) return(rep(NA_real_, length(classes)))
    gRain::querygrain(informed, nodes = "class")$class[classes]
  }, numeric(length(classes)), USE.NAMES = FALSE)
  if (length(classes) == 2) probability[2, ] else t(probability)
}
