"""Evaluate R code and call R functions, from any thread.

    evaluate("colMeans(x)", x=matrix)              the value
    call("MASS::lda", matrix, labels, seed=7)      the value and R's warnings

Both see the functions of r_scripts/. docs/r-engine.md lists what can cross.
"""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from osa_bridge.errors import InputError
from osa_bridge.estimators.seeds import Seed, resolve_seed
from osa_bridge.r.conversion import from_r, to_r
from osa_bridge.r.installation import (
    DEFAULT_PACKAGES,
    NO_STARTUP_FILES,
    RError,
    installation,
    why_unavailable,
)
from osa_bridge.r.values import Value, strings
from osa_bridge.resources import R_SCRIPTS

_SCRIPTS = (
    "bridge",
    "stats",
    "reference",
    "MASS",
    "glmnet",
    "randomForest",
    "nnet",
    "mice",
    "bnlearn",
    "gRain",
)
_OPTIONS = ("osa_bridge", "--vanilla", "--quiet")
# R has one thread, so only plain Python values leave the lock.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for R to be idle: the child would have neither a sound R nor a free lock.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Reply(NamedTuple):
    value: Any
    warnings: list[str]


def call(function: str, /, *args: Any, seed: Seed | None = None, **kwargs: Any) -> Reply:
    """Call an R function, and return its value and its warnings.

    Parameters
    ----------
    function : str
        Its name, or R code whose value it is.
    *args, **kwargs
        Its arguments.
    seed : int or native.Stream, optional
        Given to `set.seed` just before the call. R draws from a Stream, and moves it on.

    Examples
    --------
    >>> call("as.numeric", "a").warnings
    ['NAs introduced by coercion']
    """
    arguments = Value("list", [to_r(value) for value in (*args, *kwargs.values())])
    if kwargs:
        arguments = arguments.having({"names": strings(*[""] * len(args), *kwargs)})
    value, warned = exchange(function, arguments, seed)
    return Reply(from_r(value), warned)


def exchange(function: str, arguments: Value, seed: Seed | None = None) -> tuple[Value, list[str]]:
    """`call`, on values that are already in R's form."""
    seed = None if seed is None else resolve_seed(seed)
    stream = None if isinstance(seed, int) else seed
    with _lock:
        start = to_r(stream.random_seed if stream else seed)
        value, warned, error = _start()(strings(function), start, arguments).data
        if error.data:
            raise RError(error.data[0])
        if stream:
            stream.random_seed = evaluate(".Random.seed")
    return value, warned.data


def evaluate(code: str, /, seed: Seed | None = None, **variables: Any) -> Any:
    """The value of R code, run in a scope of its own.

    Parameters
    ----------
    code : str
    seed : int or native.Stream, optional
        As for `call`.
    **variables
        What the scope holds.

    Examples
    --------
    >>> evaluate("nchar(x)", x=["007", "a"]).tolist()
    [3, 1]
    """
    return call("evaluate", seed=seed, **{".code": code}, **variables).value


def read_script(path: str | os.PathLike[str]) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path} as an R script in UTF-8: {error}") from None


@contextmanager
def _shielded() -> Iterator[None]:
    """Keep the user's start-up files from R, and leave this process as rpy2 found it."""
    libraries = os.pathsep.join(installation().libraries)
    shield = NO_STARTUP_FILES | dict.fromkeys(("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"), libraries)
    shield["R_DEFAULT_PACKAGES"] = ",".join(DEFAULT_PACKAGES)
    before = {name: os.environ[name] for name in shield if name in os.environ}
    on_interrupt = signal.getsignal(signal.SIGINT)
    os.environ.update(shield, R_HOME=installation().home)
    try:
        with warnings.catch_warnings():
            # Untrue: rpy2 starts R without its signal handlers.
            warnings.filterwarnings("ignore", "R is not initialized by the main thread")
            yield
    finally:
        for name in shield:
            os.environ.pop(name, None)
        os.environ.update(before)
        if threading.current_thread() is threading.main_thread() and on_interrupt is not None:
            signal.signal(signal.SIGINT, on_interrupt)


@cache
def _start() -> Callable[..., Value]:
    """Start R, and return the way to call `guarded` in bridge.R."""
    if reason := why_unavailable():
        raise RError(reason)
    with _shielded():
        try:
            from rpy2 import rinterface
        except (ImportError, OSError) as error:
            raise RError(
                f"rpy2 cannot load the R in {installation().home} ({error}). Rebuild it: "
                "pip install --force-reinstall --no-cache-dir rpy2-rinterface"
            ) from error
        if not (is_guest := rinterface.embedded.isinitialized()):
            rinterface.embedded.set_initoptions(_OPTIONS)  # type: ignore[arg-type]
            rinterface.initr(interactive=False)
            # Refusals are recognised by their English wording.
            rinterface.evalr('invisible(suppressWarnings(Sys.setLanguage("en")))')
    from osa_bridge.r.crossing import invoke

    base = rinterface.baseenv
    if is_guest:
        _check_host(rinterface.evalr)
    # What lies beyond stats on the search path is R's own, whatever is attached or defined later.
    scripts = base["new.env"](parent=base["as.environment"]("package:stats"))
    for name in _SCRIPTS:
        base["sys.source"](str(R_SCRIPTS / f"{name}.R"), scripts)
    if not is_guest:
        return partial(invoke, scripts["guarded"])
    libraries = rinterface.StrSexpVector(installation().libraries)
    return partial(invoke, scripts["guarded_as_guest"](libraries))


def _check_host(evalr: Callable[[str], Any]) -> None:
    """Other code has started R. It must be the R, with the packages, that `versions` reports."""
    for package in DEFAULT_PACKAGES:
        evalr(f"library({package})")
    loaded = set(evalr("loadedNamespaces()"))
    for name, expected in installation().versions.items():
        package = "base" if name == "R" else name
        if package not in loaded:
            continue
        if (found := evalr(f"getNamespaceVersion('{package}')")[0]) != expected:
            raise RError(
                f"Other code has started R with {name} {found}, where osa_bridge uses {expected}. "
                'Call osa_bridge.r.session.evaluate("1") before importing rpy2.robjects.'
            )
