# The R end of the bridge. Python calls only `guarded`; the other scripts do not need this one.

scripts <- environment()

# Seed, call the function that the code `fun` names and collect its warnings, in one step. Left to
# R, a warning would print during some later call, and another thread could draw before the fit.
# Returns a list of the value, the warnings and the error.
guarded <- function(fun, seed, arguments) {
  notes <- character()
  keep <- function(condition) {
    notes <<- union(notes, enc2utf8(trimws(conditionMessage(condition))))
    tryInvokeRestart("muffleWarning")
  }
  tryCatch(
    withCallingHandlers({
      if (length(seed) == 1) set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
      if (length(seed) > 1) assign(".Random.seed", suppressWarnings(as.integer(seed)), globalenv())
      arguments <- rapply(arguments, unserialize, "raw", how = "replace")
      fun <- if (fun %in% names(scripts)) scripts[[fun]] else eval(str2lang(fun), workspace())
      value <- outbound(apply_to(fun, arguments))
      list(value, notes, NULL)
    }, warning = keep, packageStartupMessage = hush, interrupt = give_up),
    error = function(condition) list(NULL, notes, enc2utf8(conditionMessage(condition)))
  )
}

# The same in an R that other code started, with that code's options and libraries set aside.
guarded_as_guest <- function(libraries) {
  function(...) {
    theirs <- .libPaths()
    chosen <- options(
      contrasts = c(unordered = "contr.treatment", ordered = "contr.poly"), na.action = "na.omit",
      matprod = "default", digits = 7, scipen = 0, OutDec = ".", warn = 0, ts.eps = 1e-5
    )
    on.exit({
      options(chosen)
      .libPaths(theirs, include.site = FALSE)
    })
    .libPaths(libraries, include.site = FALSE)
    guarded(...)
  }
}

# Each argument goes by a name: do.call would write the data into the call, which models keep and
# tests turn into their titles.
apply_to <- function(fun, arguments, scope = scripts) {
  labels <- sprintf(".x%d", seq_along(arguments))
  call <- as.call(c(quote(.fun), stats::setNames(lapply(labels, as.name), names(arguments))))
  eval(call, c(stats::setNames(arguments, labels), .fun = fun), scope)
}

# Reduce a value to NULL, vectors and lists of those. Any other object is serialised to raw bytes.
outbound <- function(value) {
  if (is.null(value)) return(NULL)
  if (is.object(value)) {
    if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
    if (is.data.frame(value)) return(outbound_frame(value))
    if (is.list(value) || isS4(value) || inherits(value, "integer64")) return(serialized(value))
  }
  if (is.character(value)) return(enc2utf8(value))
  if (is.atomic(value) && !is.raw(value)) return(value)
  if (!is.list(value)) return(serialized(value))
  structure(lapply(value, outbound), dim = dim(value), dimnames = dimnames(value))
}

# A column that is itself a matrix or a frame is spread over several, as R prints it.
outbound_frame <- function(frame) {
  rows <- attr(frame, "row.names")
  columns <- as.list(frame)
  if (any(lengths(lapply(columns, dim)) > 1)) {
    columns <- as.list(do.call(data.frame, c(columns, check.names = FALSE)))
  }
  columns <- lapply(columns, function(x) outbound(if (inherits(x, "AsIs")) unclass(x) else x))
  structure(columns, class = "data.frame", row.names = rows)
}

serialized <- function(value) serialize(value, NULL, xdr = FALSE)
hush <- function(condition) tryInvokeRestart("muffleMessage")
give_up <- function(condition) stop("interrupted")

# A user's code sees these scripts and the global environment. The scripts themselves do not see
# the global environment, where any name could have been redefined.
workspace <- function() list2env(as.list(scripts), parent = globalenv())

evaluate <- function(.code, ...) {
  eval(parse(text = .code, keep.source = FALSE), list(...), workspace())
}
