# Install the packages of renv.lock that this R lacks, at their pinned versions.
#
#   Rscript --vanilla r_scripts/restore.R [LIBRARY]
#
# They go where install.packages would put them, and under conda into R's own library, unless
# another is named. No renv project is activated, since that would hide the packages that conda
# supplied. RENV_CONFIG_REPOS_OVERRIDE names a mirror.

consequences <- c(
  bnlearn = "Without bnlearn, studies run on the native engine.",
  gRain = "Without gRain, TAN and SHNB use bnlearn's exact predictor."
)

repository <- function() {
  mirror <- Sys.getenv("RENV_CONFIG_REPOS_OVERRIDE")
  if (nzchar(mirror)) mirror else utils::getCRANmirrors(local.only = TRUE)$URL[1]
}

reachable <- function(repository) {
  previous <- options(timeout = 5)
  on.exit(options(previous))
  index <- paste0(utils::contrib.url(repository, "source"), "/PACKAGES")
  # A proxy may answer with a page of its own.
  tryCatch(
    any(startsWith(suppressWarnings(readLines(index, n = 10)), "Package:")),
    error = function(e) FALSE
  )
}

lacking <- function(packages) setdiff(packages, .packages(all.available = TRUE))

report <- function(cause, packages) {
  message(
    cause, ", so these were not installed: ", toString(packages), ". ",
    utils::head(consequences[names(consequences) %in% packages], 1)
  )
}

# Gives the exit status.
restore <- function(library = character(), lockfile = "renv.lock") {
  # Loaded before the paths change, since renv may be in a library that is then hidden.
  if (!requireNamespace("renv", quietly = TRUE)) {
    stop("R lacks renv. Run install.packages(\"renv\") in R, then try again.", call. = FALSE)
  }
  # Under conda the user's library belongs to another R, and the bridge does not read it either.
  under_conda <- dir.exists(file.path(R.home(), "..", "..", "conda-meta"))
  if (length(library) > 0) dir.create(library, showWarnings = FALSE, recursive = TRUE)
  .libPaths(c(library, if (!under_conda) .libPaths()), include.site = !under_conda)
  lock <- renv::lockfile_read(lockfile)
  wanted <- lacking(names(lock$Packages))
  if (length(wanted) == 0) return(0)

  repos <- c(CRAN = repository())
  if (!reachable(repos)) {
    report("CRAN is out of reach", wanted)
    return(0)
  }
  # Given the other pins, renv would look each of them up, also beyond the repository.
  lock$Packages <- lock$Packages[wanted]
  # Not as one transaction, or a failed gRain would take bnlearn with it.
  try(renv::restore(
    project = tempdir(), library = .libPaths(), lockfile = lock, repos = repos,
    exclude = .packages(all.available = TRUE), transactional = FALSE, prompt = FALSE
  ))
  if (length(lacking(wanted)) == 0) return(0)
  report("A download or a build failed", lacking(wanted))
  1
}

if (sys.nframe() == 0) {
  # Copy the packages in, ask only the one repository, and leave nothing in the home folder.
  Sys.setenv(
    RENV_CONFIG_CACHE_ENABLED = "FALSE", RENV_CONFIG_PPM_ENABLED = "FALSE",
    RENV_CONFIG_SYSREQS_CHECK = "FALSE", RENV_PATHS_ROOT = file.path(tempdir(), "renv")
  )
  quit(status = do.call(restore, as.list(commandArgs(trailingOnly = TRUE))))
}
