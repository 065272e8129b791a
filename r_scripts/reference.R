# A user's own R code, as a function or as a classifier, with a record of what it depends on.

# Run code in a scope of its own. Returns that `scope`, the last `value`, and two functions that
# list what the code has used so far: `files`, sourced or named by a string, and `words`.
load_code <- function(code, folder = ".") {
  files <- words <- character()
  scope <- new.env(parent = new.env(parent = globalenv()))
  is_file <- function(paths) suppressWarnings(file.exists(paths) & !dir.exists(paths))
  run <- function(parsed, where) {
    words <<- union(words, c(all.names(parsed), strings_in(parsed)))
    files <<- union(files, normalizePath(Filter(is_file, strings_in(parsed))))
    eval(parsed, where)
  }
  # R's own source() would leave its definitions in the global environment, for other code to find.
  read <- function(file, where, chdir) {
    if (!is_file(file) && is_file(file.path(folder, file))) file <- file.path(folder, file)
    parsed <- parse(file, keep.source = FALSE, encoding = "UTF-8")
    files <<- union(files, normalizePath(file))
    if (chdir) {
      before <- setwd(dirname(file))
      on.exit(setwd(before))
    }
    invisible(list(value = run(parsed, where)))
  }
  shadows <- parent.env(scope)
  shadows$source <- function(file, local = FALSE, ..., chdir = FALSE) {
    if (isTRUE(local)) local <- parent.frame()
    read(file, if (is.environment(local)) local else scope, chdir)
  }
  shadows$sys.source <- function(file, envir = scope, chdir = FALSE, ...) read(file, envir, chdir)
  value <- run(parse(text = code, keep.source = FALSE), scope)
  list(scope = scope, value = value, files = function() files, words = function() words)
}

strings_in <- function(code) {
  if (is.character(code)) return(code)
  if (is.recursive(code)) as.character(unlist(lapply(as.list(code), strings_in))) else character()
}

# Call the function that `code` ends with, from `seed`. An error in that call is part of the answer.
call_reference <- function(code, folder, seed, arguments, is_model = FALSE) {
  loaded <- load_code(code, folder)
  fun <- if (is_model) fit_and_predict(loaded$scope) else loaded$value
  if (is.list(fun)) fun <- fun$value
  if (!is.function(fun)) stop("its last value is not a function")
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  stream <- globalenv()$.Random.seed
  started <- Sys.time()
  answer <- tryCatch(
    list(value = opened(apply_to(fun, arguments, loaded$scope))), # nolint: object_usage_linter.
    error = function(condition) list(error = conditionMessage(condition))
  )
  home <- environmentName(topenv(environment(fun)))
  packages <- setdiff(intersect(c(home, loaded$words()), loadedNamespaces()), "base")
  packages <- Filter(function(name) getNamespaceVersion(name) != getRversion(), packages)
  c(answer, list(
    seconds = as.numeric(Sys.time() - started, units = "secs"),
    drew = !identical(stream, globalenv()$.Random.seed),
    files = loaded$files(),
    versions = lapply(stats::setNames(nm = packages), function(x) getNamespaceVersion(x)[[1]])
  ))
}

# A result with every object opened into its parts, so that they can be compared.
opened <- function(value) {
  if (is.data.frame(value) || inherits(value, "POSIXlt")) return(value)
  if (inherits(value, "Matrix")) return(as.matrix(value))
  if (isS4(value)) return(opened(attributes(value)[methods::slotNames(value)]))
  if (is.list(value)) {
    parts <- lapply(unclass(value), opened)
    return(structure(parts, dim = attr(value, "dim"), dimnames = attr(value, "dimnames")))
  }
  if (is.raw(value)) return(as.integer(value))
  if (is.null(value) || is.atomic(value)) value else deparse1(value)
}

require_model <- function(script) {
  for (name in c("fit", "predict")) {
    if (!is.function(script[[name]])) {
      stop("it defines no `", name, "`. Define fit(x, y) and predict(model, x).")
    }
  }
  script
}

fit_and_predict <- function(script) {
  require_model(script)
  function(x, y, new) {
    columns <- names(as.data.frame(x))
    model <- script$fit(script_inputs(x, columns), y)
    script$predict(model, script_inputs(new, columns))
  }
}

# A user's script gets an environment of its own, which is stored along with its model.
fit_script <- function(x, y, code, columns, folder = ".") {
  loaded <- load_code(code, folder)
  script <- require_model(loaded$scope)
  model <- script$fit(script_inputs(x, columns), factor(y, levels = 0:1))
  fitted <- list(
    model = model, predict = script$predict, columns = columns,
    loaded = loadedNamespaces(), attached = .packages()
  )
  list(model = structure(fitted, class = "script"), files = loaded$files())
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
