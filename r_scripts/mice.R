# Multiple imputation by chained equations, and pooling.

# Complete the data frame `x`, `m` times. Rows marked in `ignore` are filled but inform no model.
# Returns `completed`, a list of matrices of numbers and codes with no NA, and the logged `events`.
impute_mice <- function(x, method, predictors = 1 - diag(ncol(x)), ignore = logical(nrow(x)), m = 1,
                        maxit = 5, ...) {
  dimnames(predictors) <- list(names(x), names(x))
  names(method) <- names(x)
  events <- data.frame(dep = character(), meth = character(), out = character())
  settings <- list(...)
  run <- function(x, ...) {
    kept <- names(x)
    result <- withCallingHandlers(
      do.call(mice::mice, c(settings, list(
        x, method = method[kept], predictorMatrix = predictors[kept, kept], ignore = ignore,
        nnet.MaxNWts = Inf, printFlag = FALSE, ...
      ))),
      # The events themselves are returned, which says more than their number.
      warning = function(w) {
        if (startsWith(conditionMessage(w), "Number of logged")) invokeRestart("muffleWarning")
      }
    )
    events <<- rbind(events, result$loggedEvents[names(events)])
    unname(unclass(mice::complete(result, "all")))
  }

  # mice stops if it has no predictor.
  # It also takes a column of tiny numbers for a constant, and leaves its blanks.
  variances <- apply(data.matrix(x[!ignore, ]), 2, stats::var, na.rm = TRUE)
  varies <- !is.na(variances) & variances >= 1000 * .Machine$double.eps
  # Its polr fails without one, where polyreg is the same model.
  method[method == "polr" & rowSums(predictors[, varies, drop = FALSE]) == 0] <- "polyreg"
  tables <- rep(list(x), m)
  if (anyNA(x) && any(predictors[varies, varies] != 0)) {
    tables <- tryCatch(run(x, m = m, maxit = maxit), error = function(e) {
      if (!grepl("nothing left to impute|No predictors were left", conditionMessage(e))) stop(e)
      tables
    })
  }

  # mice leaves the blanks of constant and collinear columns. They feed nothing back now, so each
  # may be predicted by its double. These draws are not mice's, and must not move a shared stream.
  state <- get0(".Random.seed", globalenv())
  if (!is.null(state)) on.exit(assign(".Random.seed", state, globalenv()))
  usable <- varies & !names(x) %in% events$out[events$meth == "collinear"]
  fill <- function(table, column) {
    blank <- is.na(table[[column]])
    others <- usable & predictors[column, ] != 0 & colSums(is.na(table)) == 0
    if (varies[column] && any(others)) {
      some <- table[others | names(x) == column]
      alone <- run(some, m = 1, maxit = 1, remove.collinear = FALSE, maxcor = Inf)[[1]]
      table[[column]] <- alone[[column]]
    } else {
      observed <- table[[column]][!blank & !ignore]
      table[[column]][blank] <- observed[sample.int(length(observed), sum(blank), replace = TRUE)]
      events <<- rbind(events, data.frame(dep = "", meth = "sampled", out = column))
    }
    table
  }
  blanks <- sort(colSums(is.na(tables[[1]])))
  completed <- lapply(tables, function(table) {
    unname(data.matrix(Reduce(fill, names(blanks)[blanks > 0], table)))
  })
  list(completed = completed, events = as.list(unique(events)))
}

# Rubin's rules, for matrices with a row for each imputation and a column for each term.
pool_mice <- function(estimates, variances, dfcom, level) {
  long <- data.frame(term = c(col(estimates)), estimate = c(estimates))
  long$std.error <- sqrt(c(variances))
  pooled <- mice::pool.table(long, dfcom = dfcom, conf.level = level)
  as.list(pooled[order(as.integer(as.character(pooled$term))), ])
}
