"""Cross-validation on training rows: the choice of parameters and of a screening threshold."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from osa_bridge.modelling.design import Design
from osa_bridge.modelling.grids import Grid
from osa_bridge.modelling.protocols import SEARCH_ROWS, Protocol
from osa_bridge.modelling.registry import Method, create, takes
from osa_bridge.modelling.splits import Mask, draw_folds, draw_sample
from osa_bridge.results.metrics import auc, brier, classify
from osa_bridge.results.schema import Engine


def estimator_for(
    method: Method, engine: Engine, design: Design, parameters: dict[str, Any]
) -> Any:
    """A new estimator. One that cross-validates within itself gets folds that part no family."""
    offered = design.options | parameters
    if takes(method, engine, "foldid") and len(set(design.family)) < len(design.family):
        folds = draw_folds(design.y, design.family, design.protocol.folds, offered["random_state"])
        offered["foldid"] = np.argmax(folds, axis=0) + 1
    return create(method, engine, **offered)


def held_out_scores(
    method: Method,
    engine: Engine,
    design: Design,
    grid: Grid,
    folds: list[Mask],
    *,
    shortcut: bool,
) -> np.ndarray:
    """For each candidate, each row's score from the fit that did not see it."""
    X, y = design.X.to_numpy(), design.y
    fast = method.shortcut if shortcut and method.engine(engine) == "native" else None
    scores = np.empty((len(grid), len(y)))
    for fold in folds:
        if fast:
            scores[:, fold] = resolve_name(fast)(X[~fold], y[~fold], X[fold], grid)
            continue
        rest = design.rows(~fold)
        for row, candidate in enumerate(grid):
            estimator = estimator_for(method, engine, rest, candidate).fit(X[~fold], rest.y)
            scores[row, fold] = estimator.predict_proba(X[fold])[:, 1]
    return scores


def _merit(method: Method, protocol: Protocol, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if protocol.criterion == "accuracy":
        return (classify(scores) == truth).mean(axis=1)
    return -brier(truth, scores) if method.scores_are_risks else auc(truth, scores)


def search(method: Method, engine: Engine, design: Design, seed: int) -> dict[str, Any]:
    """The first candidate with the best mean over the folds, and the seed to fit it from."""
    if design.protocol.leak_free:
        design = design.rows(draw_sample(design.y, design.family, SEARCH_ROWS, seed))
    grid = [{"random_state": seed, **candidate} for candidate in method.grid(design)]
    if len(grid) == 1:
        return grid[0]
    folds = draw_folds(design.y, design.family, design.protocol.folds, seed)
    scores = held_out_scores(method, engine, design, grid, folds, shortcut=True)
    merits = [_merit(method, design.protocol, design.y[fold], scores[:, fold]) for fold in folds]
    # A fold with one class has no AUC for any candidate. Rounding keeps a tie a tie.
    return grid[np.nansum(merits, axis=0).round(12).argmax()]


def screening_threshold(
    method: Method,
    engine: Engine,
    design: Design,
    parameters: dict[str, Any],
    sensitivity: float,
    seed: int,
) -> float:
    """The highest cut that flags this share of the training cases, each scored while held out."""
    folds = draw_folds(design.y, design.family, design.protocol.folds, seed)
    # A shortcut need only rank and classify; a threshold needs the estimator's own probabilities.
    (risks,) = held_out_scores(method, engine, design, [parameters], folds, shortcut=False)
    descending = np.sort(risks[design.y == 1])[::-1]
    return float(descending[int(np.ceil(round(sensitivity * len(descending), 9))) - 1])
