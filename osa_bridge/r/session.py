"""Evaluate R code and call R functions, from any thread.

    evaluate("colMeans(x)", x=matrix)              the value
    call("MASS::lda", matrix, labels, seed=7)      the value and R's warnings

Both see the functions of r_scripts/. `conversion` lists what can cross.
"""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

from osa_bridge.estimators.seeds import Seed, resolve_seed
from osa_bridge.r.installation import NO_STARTUP_FILES, RError, installation, why_unavailable
from osa_bridge.resources import R_SCRIPTS

_SCRIPTS = ("bridge", "MASS", "glmnet", "randomForest", "nnet", "mice", "bnlearn", "gRain")
_OPTIONS = ("osa_bridge", "--vanilla", "--quiet")
# R has one thread, so only plain Python values leave the lock.
_lock = threading.RLock()


class Reply(NamedTuple):
    value: Any
    warnings: list[str]


def call(function: str, /, *args: Any, seed: Seed | None = None, **kwargs: Any) -> Reply:
    """Call the R function that the code `function` names, straight after `set.seed(seed)`.

    With a `native.Stream` for a seed, R draws from that stream and moves it on.
    """
    seed = None if seed is None else resolve_seed(seed)
    stream = None if isinstance(seed, int) else seed
    with _lock:
        start = stream.random_seed if stream else seed
        positional = [(None, value) for value in (function, start, *args)]
        reply = _start()([*positional, *kwargs.items()])
        if isinstance(reply, dict):
            raise RError(reply["error"][0])
        if stream:
            stream.random_seed = evaluate(".Random.seed")
    return Reply(*reply)


def evaluate(code: str, /, seed: Seed | None = None, **variables: Any) -> Any:
    """The value of R code, run in a scope of its own that holds `variables`."""
    return call("evaluate", seed=seed, **{".code": code}, **variables).value


@contextmanager
def _shielded() -> Iterator[None]:
    """Keep the user's start-up files from R, and leave this process as rpy2 found it."""
    libraries = os.pathsep.join(installation().libraries)
    shield = NO_STARTUP_FILES | dict.fromkeys(("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"), libraries)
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
def _start() -> Callable[[list[tuple[str | None, Any]]], Any]:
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
        if not rinterface.embedded.isinitialized():
            rinterface.embedded.set_initoptions(_OPTIONS)  # type: ignore[arg-type]
            rinterface.initr(interactive=False)
            # Refusals are recognised by their English wording.
            rinterface.evalr('invisible(suppressWarnings(Sys.setLanguage("en")))')
    from osa_bridge.r.conversion import invoke

    base = rinterface.baseenv
    scripts = base["new.env"](parent=rinterface.globalenv)
    for name in _SCRIPTS:
        base["sys.source"](str(R_SCRIPTS / f"{name}.R"), scripts)
    return partial(invoke, scripts["guarded"])
