"""One side's answer to one trial from one seed. Whatever goes wrong is an answer too."""

import time
import warnings
from typing import Any

import numpy as np

from osa_bridge import r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.execution.workers import Workers
from osa_bridge.modelling.registry import CLOSED_FORM
from osa_bridge.parity.contenders import Candidate, Contender
from osa_bridge.parity.recording import Answer
from osa_bridge.parity.trials import Trial

COMPONENTS = 5
"""How many singular vectors are compared."""
SEPARATED = 1e-4
"""A singular vector is defined only if its value is this far from the next, beside the largest."""


class _UnusableError(Exception):
    """An answer of the wrong form."""


def _checked(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.shape != shape:
        raise _UnusableError(f"{what} has shape {array.shape}, not {shape}")
    if broken := np.count_nonzero(~np.isfinite(array)):
        raise _UnusableError(f"{broken} of the {array.size} values of {what} are NaN or infinite")
    return array


def _risks(estimator: Any, X: Any, y: np.ndarray, new: Any) -> Floats:
    estimator.fit(X, y)
    both = _checked(estimator.predict_proba(new), (len(new), 2), "predict_proba")
    return both[:, 1]


def _imputed(imputer: Any, X: Floats) -> Floats:
    """The filled cells, each in standard deviations from its column's mean."""
    blank, spread = np.isnan(X), np.nanstd(X, axis=0)
    completed = _checked(imputer.fit_transform(X.copy()), X.shape, "fit_transform")
    if not np.allclose(completed[~blank], X[~blank], rtol=CLOSED_FORM, atol=CLOSED_FORM):
        raise _UnusableError("fit_transform changed values that were not blank")
    return ((completed - np.nanmean(X, axis=0)) / np.where(spread > 0, spread, 1))[blank]


def _decomposed(svd: Any, X: Floats) -> Floats:
    """Singular values, relative to the size of X, then the leading vectors with signs aligned."""
    result, rank = svd(X.copy()), min(X.shape)
    u, d, v = (result.u, result.d, result.v) if hasattr(result, "d") else _from_numpy(*result)
    d = _checked(d, (rank,), "d") / (np.linalg.norm(X) or 1)
    u = _checked(u[:, :rank], (len(X), rank), "u")
    v = _checked(v[:, :rank], (X.shape[1], rank), "v")
    gaps = -np.diff(d, prepend=np.inf, append=0)
    defined = np.minimum(gaps[:-1], gaps[1:]) > SEPARATED * d[0]
    # An irregular direction: the largest entry would be a tie wherever two columns mirror.
    signs = np.sign(np.sin(np.arange(1, len(v) + 1)) @ v)
    return np.append(d, (np.vstack([u, v]) * signs * defined)[:, :COMPONENTS])


def _from_numpy(u: Floats, d: Floats, v_transposed: Floats) -> tuple[Floats, Floats, Floats]:
    return u, d, v_transposed.T


def _values(contender: Contender, built: Any, trial: Trial) -> Floats:
    X = trial.X.to_numpy(dtype=np.float64, copy=True)
    if trial.kind == "imputation":
        return _imputed(built, X)
    if trial.kind == "exploration":
        return _decomposed(built, X)
    if isinstance(contender, Candidate):
        return _risks(built, X, trial.y.copy(), trial.new.to_numpy(dtype=np.float64, copy=True))
    return _risks(built, trial.X, trial.y, trial.new)


def answer(contender: Contender, trial: Trial, seed: int) -> Answer:
    is_users = isinstance(contender, Candidate)
    try:
        with warnings.catch_warnings(action="ignore"):
            built = contender.build(trial, seed)
            started = time.perf_counter()
            values = _values(contender, built, trial)
            seconds = time.perf_counter() - started
    except NotEstimableError as error:
        return Answer("refused", reason=str(error))
    except _UnusableError as error:
        return Answer("failed", reason=str(error))
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and not is_users:
            raise
        return Answer("failed", reason=f"{type(error).__name__}: {error}")
    if contender.name == "native" or is_users:
        return Answer(values=values, seconds=seconds)
    if undefined := getattr(built, "undefined_", None):
        return Answer("refused", reason=f"The estimate is not defined: {undefined}.")
    implementation = getattr(built, "implementation", None) or f"R {r.versions()['R']}"
    return Answer(values=values, seconds=seconds, implementation=implementation)


def answer_in(worker: Workers, contender: Contender, trial: Trial, seed: int) -> Answer:
    """The same from another process, whose death is a failure like any other."""
    future = worker.submit(answer, contender, trial, seed)
    error = future.exception()
    if error is None or isinstance(error, InputError):
        return future.result()
    reason = f"its process died ({type(error).__name__}): a crash, or memory ran out"
    return Answer("failed", reason=reason)
