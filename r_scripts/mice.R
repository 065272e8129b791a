# Chained predictive mean matching, one completed data set.

# Complete the numeric matrix `x`. Rows marked in `ignore` are filled but inform no model.
# Returns `completed`, which has no NA, and mice's logged `events`.
impute_mice <- function(x, predictors = 1 - diag(ncol(x)), ignore = logical(nrow(x)), maxit = 5,
                        donors = 5, ridge = 1e-5) {
  x[is.na(x)] <- NA
  dimnames(x) <- list(NULL, paste0("V", seq_len(ncol(x))))
  dimnames(predictors) <- list(colnames(x), colnames(x))
  events <- NULL
  run <- function(x, ...) {
    result <- withCallingHandlers(
      mice::mice(
        as.data.frame(x),
        m = 1, method = "pmm", predictorMatrix = predictors, ignore = ignore, maxit = maxit,
        donors = donors, ridge = ridge, printFlag = FALSE, ...
      ),
      # The events themselves are returned, which says more than their number.
      warning = function(w) {
        if (startsWith(conditionMessage(w), "Number of logged")) invokeRestart("muffleWarning")
      }
    )
    events <<- rbind(events, result$loggedEvents[c("dep", "meth", "out")])
    as.matrix(mice::complete(result))
  }

  # mice leaves the blanks of constant and collinear columns, and stops if it has no predictor.
  varies <- apply(x[!ignore, , drop = FALSE], 2, function(v) length(unique(v[!is.na(v)])) > 1)
  if (anyNA(x) && sum(varies) > 1 && any(predictors[varies, varies] != 0)) {
    x <- tryCatch(run(x), error = function(e) {
      if (!grepl("nothing left to impute|No predictors were left", conditionMessage(e))) stop(e)
      x
    })
    if (anyNA(x[, varies])) x <- run(x, remove.collinear = FALSE)
  }
  for (column in which(colSums(is.na(x)) > 0)) {
    blank <- is.na(x[, column])
    observed <- x[!blank & !ignore, column]
    x[blank, column] <- observed[sample.int(length(observed), sum(blank), replace = TRUE)]
    events <- rbind(events, data.frame(dep = "", meth = "sampled", out = colnames(x)[column]))
  }
  list(completed = unname(x), events = as.list(unique(events)))
}
