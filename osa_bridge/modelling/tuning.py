"""Cross-validation on training rows: the choice of parameters, and scores for unseen rows."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from osa_bridge.modelling.design import Design
from osa_bridge.modelling.grids import Grid
from osa_bridge.modelling.registry import Method
from osa_bridge.modelling.splits import Mask
from osa_bridge.results.metrics import auc, brier, classify
from osa_bridge.results.schema import Engine

SEARCH_ROWS = 2_500
"""The standard protocol tunes on a stratified sample of about this many training rows."""


def estimator_for(
    method: Method, engine: Engine, design: Design, parameters: dict[str, Any]
) -> Any:
    """A new estimator. One that cross-validates within itself gets folds that part no group."""
    offered = design.options | parameters
    if method.takes(engine, "foldid") and len(set(design.groups)) < len(design.groups):
        offered["foldid"] = np.argmax(design.folds(offered["random_state"]), axis=0) + 1
    if method.users_own:
        # Whatever has no random_state to set, such as a shuffling KFold, draws from here.
        np.random.seed(offered["random_state"])
    return method.create(engine, **offered)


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
    # Arrays are quicker, but a user's pipeline may pick its columns by name.
    X, y = design.X if method.users_own else design.X.to_numpy(), design.y
    fast = method.shortcut if shortcut and method.engine(engine) == "native" else None
    scores = np.empty((len(grid), len(y)))
    for fold in folds:
        if fast:
            scores[:, fold] = resolve_name(fast)(X[~fold], y[~fold], X[fold], grid)
            continue
        rest = design.rows(~fold)
        for row, candidate in enumerate(grid):
            estimator = estimator_for(method, engine, rest, candidate)
            estimator.fit(X[~fold], rest.y)
            scores[row, fold] = estimator.predict_proba(X[fold])[:, 1]
    return scores


def _merit(method: Method, design: Design, fold: Mask, scores: np.ndarray) -> np.ndarray:
    truth, scores = design.y[fold], scores[:, fold]
    if not design.leak_free:
        return (classify(scores) == truth).mean(axis=1)
    # Accuracy cannot tell candidates apart when cases are rare.
    return -brier(truth, scores) if method.scores_are_risks else auc(truth, scores)


def search(method: Method, engine: Engine, design: Design, seed: int) -> dict[str, Any]:
    """The first candidate with the best mean over the folds, and the seed to fit it from."""
    if design.leak_free:
        design = design.sample(SEARCH_ROWS, seed)
    grid = [{"random_state": seed, **candidate} for candidate in method.grid(design)]
    if len(grid) == 1:
        return grid[0]
    folds = design.folds(seed)
    scores = held_out_scores(method, engine, design, grid, folds, shortcut=True)
    merits = [_merit(method, design, fold, scores) for fold in folds]
    # A fold with one class has no AUC for any candidate. Rounding keeps a tie a tie.
    return grid[np.nansum(merits, axis=0).round(12).argmax()]
