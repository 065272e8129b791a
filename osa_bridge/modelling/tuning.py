"""Cross-validation on training rows: the choice of parameters, and scores for unseen rows."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.grids import Grid
from osa_bridge.modelling.registry import Method
from osa_bridge.modelling.scores import at_least, cuts_reached, log_odds, softened_log_odds
from osa_bridge.modelling.splits import Mask
from osa_bridge.results.metrics import auc, brier
from osa_bridge.results.schema import Engine

SEARCH_ROWS = 2_500
"""The standard protocol tunes on a stratified sample of about this many training rows."""


class Fitted:
    """An estimator fitted to a design, with scores on a scale that its refits share."""

    def __init__(
        self, method: Method, engine: Engine, design: Design, parameters: dict[str, Any]
    ) -> None:
        offered = design.options | parameters
        # An estimator that cross-validates within itself gets folds that part no group.
        if method.takes(engine, "foldid") and len(set(design.groups)) < len(design.groups):
            offered["foldid"] = np.argmax(design.folds(offered["random_state"]), axis=0) + 1
        if method.users_own:
            # Whatever has no random_state to set, such as a shuffling KFold, draws from here.
            np.random.seed(offered["random_state"])
        self.estimator = method.create(engine, **offered)
        self.estimator.fit(design.X, design.y)
        self.centre, self.spread = np.zeros(1), np.ones(1)
        if method.linear:
            # Near separation, a few rows more or less can multiply every coefficient by 100.
            own = log_odds(self.estimator, design.X)
            self.centre = own.mean(axis=0)
            self.spread = np.where(np.ptp(own, axis=0) > 0, own.std(axis=0), 1)

    def scores(self, X: Any) -> Floats:
        """A column for each cut."""
        return (log_odds(self.estimator, X) - self.centre) / self.spread


def fold_scores(method: Method, engine: Engine, design: Design, grid: Grid, fold: Mask) -> Floats:
    """Each candidate's scores for the fold's rows, from a fit to the others."""
    rest, X = design.rows(~fold), design.X[fold]
    if not (method.shortcut and method.engine(engine) == "native"):
        return np.array([Fitted(method, engine, rest, each).scores(X) for each in grid])
    found = np.asarray(resolve_name(method.shortcut)(rest.X, rest.y, X, grid))
    return softened_log_odds(found[..., None] if found.ndim == 2 else at_least(found))


def held_out_scores(
    method: Method, engine: Engine, design: Design, parameters: dict[str, Any], seed: int
) -> Floats:
    """Each row's scores from the fit that did not see it. NaN in a fold that cannot be fitted."""
    design, folds = _for_folds(method, design), design.folds(seed)
    scores, refusals = np.full((len(design.y), design.y.max()), np.nan), []
    for fold in folds:
        try:
            (scores[fold],) = fold_scores(method, engine, design, [parameters], fold)
        except NotEstimableError as error:
            refusals.append(error)
    if 2 * len(refusals) >= len(folds):
        raise NotEstimableError(
            f"Its risks cannot be calibrated, as {len(refusals)} of {len(folds)} folds of the "
            f"training rows cannot be fitted. {refusals[0]}"
        )
    return scores


def _for_folds(method: Method, design: Design) -> Design:
    # Arrays are quicker, but a user's pipeline may pick its columns by name.
    return design if method.users_own else design.as_array()


def _merit(method: Method, leak_free: bool, reached: np.ndarray, scores: Floats) -> Floats:
    """For each candidate, summed over the cuts."""
    by_cut = zip(reached.T, np.moveaxis(scores, -1, 0), strict=True)
    if not leak_free:
        merits = [((score > 0) == truth).mean(axis=1) for truth, score in by_cut]
    # Accuracy cannot tell candidates apart when cases are rare.
    elif method.tuned_for_auc:
        merits = [auc(truth, score) for truth, score in by_cut]
    else:
        merits = [-brier(truth, expit(score)) for truth, score in by_cut]
    # A fold with one class has no AUC for any candidate.
    return np.nansum(merits, axis=0)


class Choice(NamedTuple):
    parameters: dict[str, Any]
    searched: bool = False
    held_out: Floats | None = None
    """Its scores, if the search happened to give them for every training row."""


def search(method: Method, engine: Engine, training: Design, seed: int) -> Choice:
    """The first candidate with the best mean over the folds, and the seed to fit it from."""
    design = training.sample(SEARCH_ROWS, seed) if training.leak_free else training
    grid = [{"random_state": seed, **candidate} for candidate in method.grid(design)]
    if len(grid) == 1:
        return Choice(grid[0])
    design, reached = _for_folds(method, design), cuts_reached(design.y)
    scores, merit = np.empty((len(grid), *reached.shape)), np.zeros(len(grid))
    for fold in design.folds(seed):
        scores[:, fold] = fold_scores(method, engine, design, grid, fold)
        merit += _merit(method, design.leak_free, reached[fold], scores[:, fold])
    # Rounding keeps a tie a tie.
    best = merit.round(12).argmax()
    return Choice(grid[best], True, scores[best] if len(design.y) == len(training.y) else None)
