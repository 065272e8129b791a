"""All that a user would take from an estimator, as one vector of numbers."""

import copy
import time
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.estimators.base import Floats, second_of_two
from osa_bridge.modelling.parity_rules import CLOSED_FORM, CONVERGED
from osa_bridge.parity.recording import Answer
from osa_bridge.parity.trials import Trial
from osa_bridge.r.conversion import from_r
from osa_bridge.r.values import Value

COMPONENTS = 5
"""How many singular vectors are compared."""
SEPARATED = 1e-4
"""A singular vector is defined only if its value is this far from the next, beside the largest."""


class UnusableError(Exception):
    """An answer of the wrong form."""


def _shaped(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.shape != shape:
        raise UnusableError(f"{what} has shape {array.shape}, not {shape}")
    return array


def answered(built: Any, trial: Trial, *, labels: bool) -> Answer:
    """Fit an estimator, or call a decomposition. Only the fit and one prediction are timed."""
    case, started = copy.deepcopy(trial.case), time.perf_counter()
    if trial.kind == "exploration":
        given = built(trial.numbers(*case).copy())
    elif trial.kind == "imputation":
        given = built.fit_transform(*case)
    else:
        built.fit(*case[:2])
        given = (built.predict if trial.kind == "regressor" else built.predict_proba)(case[2])
    seconds = time.perf_counter() - started
    if trial.kind == "exploration":
        return Answer(values=_decomposed(given, trial.numbers(trial.X)), seconds=seconds)
    if trial.kind == "imputation":
        return Answer(values=_imputed(built, given, trial), seconds=seconds)
    if trial.kind == "regressor":
        return Answer(values=_predictions(given, trial), seconds=seconds)
    shares = _probabilities(built, given, trial)
    wrong = _mislabelled(built, shares, trial) if labels and hasattr(built, "predict") else 0
    return Answer(values=_flat(shares), seconds=seconds, mislabelled=wrong)


def from_script(result: Value, trial: Trial) -> Floats:
    """What a user's R function predicted. R may give NA for some rows."""
    if result.type not in ("double", "integer") or result.inherits("factor"):
        raise UnusableError("The script's predict gave no numbers.")
    values, rows = np.asarray(from_r(result), dtype=np.float64), len(trial.case[2])
    if np.isnan(values).all():
        raise UnusableError("The script's predict gave only NA.")
    if trial.kind == "regressor":
        return _predictions(values, trial)
    if (values < 0).any() or (values > 1).any():
        raise UnusableError("The script's predict gave values outside 0 to 1.")
    if (classes := len(trial.outcome.categories)) == 2 and values.size == rows:
        return values.ravel()
    return _flat(_shaped(values, (rows, classes), "The script's prediction"))


def _flat(shares: Floats) -> Floats:
    """Of two classes, the second's probability. A row with any NaN has none."""
    return second_of_two(np.where(np.isnan(shares).any(1, keepdims=True), np.nan, shares)).ravel()


def _predictions(predicted: Any, trial: Trial) -> Floats:
    """In standard deviations of the outcome, so that its unit does not decide the verdict."""
    _, y, new = trial.case
    return _shaped(np.ravel(predicted), (len(new),), "predict") / (np.asarray(y, float).std() or 1)


def _probabilities(estimator: Any, given: Any, trial: Trial) -> Floats:
    """A column for each class, in R's order."""
    classes = trial.outcome.categories
    shares = _shaped(given, (len(trial.case[2]), len(classes)), "predict_proba")
    if (np.abs(shares.sum(axis=1) - 1) > CONVERGED).any():
        raise UnusableError("The rows of predict_proba do not sum to 1")
    own = list(getattr(estimator, "classes_", classes))
    return shares[:, [own.index(label) for label in classes]] if {*own} == {*classes} else shares


def _mislabelled(estimator: Any, shares: Floats, trial: Trial) -> int:
    """How many rows `predict` puts in a class that is not the most probable. A tie is free."""
    labels = np.ravel(estimator.predict(copy.deepcopy(trial.case[2])))
    is_chosen = labels.astype(object)[:, None] == trial.outcome.categories.to_numpy(object)
    return int(((shares * is_chosen).sum(axis=1) < shares.max(axis=1) - CONVERGED).sum())


def standardised(X: Floats, like: Floats) -> Floats:
    spread = np.nanstd(like, axis=0)
    return np.asarray((X - np.nanmean(like, axis=0)) / np.where(spread > 0, spread, 1))


def _imputed(imputer: Any, first: Any, trial: Trial) -> Floats:
    """Each completed table's filled cells, in standard deviations from their column's mean."""
    count, X = trial.parameters.get("m", 1), trial.numbers(trial.X)
    tables = [first, *getattr(imputer, "imputations_", ())[1:count]] if count > 1 else [first]
    if len(tables) != count:
        raise UnusableError(f"It needs m={count} completed tables in imputations_")
    blank, cells = np.isnan(X), []
    for table in tables:
        completed = _shaped(trial.numbers(pd.DataFrame(table)), X.shape, "fit_transform")
        scores = standardised(completed, X)
        if not np.allclose(scores[~blank], standardised(X, X)[~blank], CLOSED_FORM, CLOSED_FORM):
            raise UnusableError("fit_transform changed values that were not blank")
        cells.append(scores[blank])
    return np.concatenate(cells)


def _decomposed(result: Any, X: Floats) -> Floats:
    """Singular values, relative to the size of X, then the leading vectors with signs aligned."""
    rank = min(X.shape)
    u, d, v = (result.u, result.d, result.v) if hasattr(result, "d") else _from_numpy(*result)
    d = _shaped(d, (rank,), "d") / (np.linalg.norm(X) or 1)
    u = _shaped(u[:, :rank], (len(X), rank), "u")
    v = _shaped(v[:, :rank], (X.shape[1], rank), "v")
    gaps = -np.diff(d, prepend=np.inf, append=0)
    defined = np.minimum(gaps[:-1], gaps[1:]) > SEPARATED * d[0]
    # An irregular direction: the largest entry would be a tie wherever two columns mirror.
    signs = np.sign(np.sin(np.arange(1, len(v) + 1)) @ v)
    return np.append(d, (np.vstack([u, v]) * signs * defined)[:, :COMPONENTS])


def _from_numpy(u: Floats, d: Floats, v_transposed: Floats) -> tuple[Floats, Floats, Floats]:
    return u, d, v_transposed.T
