# The R end of the bridge. Python calls only `guarded`; the other scripts do not need this one.

scripts <- environment()

# Seed, call the function that the code `.fun` names and collect its warnings, in one step. Left to
# R, a warning would print during some later call, and another thread could draw before the fit.
guarded <- function(.fun, .seed, ...) {
  notes <- character()
  keep <- function(condition) {
    notes <<- union(notes, trimws(conditionMessage(condition)))
    tryInvokeRestart("muffleWarning")
  }
  tryCatch(
    withCallingHandlers({
      if (length(.seed) == 1) set.seed(.seed, "Mersenne-Twister", "Inversion", "Rejection")
      if (length(.seed) > 1) assign(".Random.seed", suppressWarnings(as.integer(.seed)), globalenv())
      value <- outbound(eval(str2lang(.fun), scripts)(...))
      list(value, enc2utf8(notes))
    }, warning = keep, packageStartupMessage = hush, interrupt = give_up),
    error = function(condition) list(error = enc2utf8(conditionMessage(condition)))
  )
}

# Reduce a value to NULL, doubles, text, raw bytes and lists of those. Integers and logicals
# become doubles, since their NA is an ordinary number outside R.
outbound <- function(value) {
  if (is.null(value)) return(NULL)
  if (is.numeric(value) || is.logical(value)) {
    if (!is.double(value)) storage.mode(value) <- "double"
    if (anyNA(value)) value[is.na(value)] <- NaN
    return(value)
  }
  if (is.list(value) && (!is.object(value) || is.data.frame(value))) {
    return(lapply(value, outbound))
  }
  if (is.character(value) || is.factor(value)) return(enc2utf8(as.character(value)))
  serialize(value, NULL, xdr = FALSE)
}

hush <- function(condition) tryInvokeRestart("muffleMessage")
give_up <- function(condition) stop("interrupted")

evaluate <- function(.code, ...) {
  eval(parse(text = .code, keep.source = FALSE), list(...), scripts)
}

# A user's script gets an environment of its own, which is stored along with its model.
fit_script <- function(x, y, code, columns) {
  script <- new.env(parent = globalenv())
  eval(parse(text = code, keep.source = FALSE), script)
  for (name in c("fit", "predict")) {
    if (!is.function(script[[name]])) {
      stop("it defines no `", name, "`. Define fit(x, y) and predict(model, x).")
    }
  }
  model <- script$fit(script_inputs(x, columns), factor(y, levels = 0:1))
  fitted <- list(
    model = model, predict = script$predict, columns = columns,
    loaded = loadedNamespaces(), attached = .packages()
  )
  list(model = structure(fitted, class = "script"))
}

predict_script <- function(fitted, x) {
  # A model may be unpickled in a process that has not loaded the script's packages.
  for (package in fitted$loaded) requireNamespace(package, quietly = TRUE)
  for (package in rev(fitted$attached)) library(package, character.only = TRUE)
  fitted$predict(fitted$model, script_inputs(x, fitted$columns))
}

script_inputs <- function(x, columns) {
  # "y" is taken, so that a script can put the outcome beside the inputs.
  stats::setNames(as.data.frame(x), make.names(c("y", unlist(columns)), unique = TRUE)[-1])
}
