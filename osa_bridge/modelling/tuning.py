"""Cross-validation on training rows: the choice of parameters, and scores for unseen rows."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.special import expit

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, LogOddsClassifier
from osa_bridge.modelling.design import SEARCH_ROWS, Design
from osa_bridge.modelling.grids import Grid
from osa_bridge.modelling.method import Method
from osa_bridge.modelling.scores import at_least, by_cut, cuts_reached, log_odds, softened_log_odds
from osa_bridge.modelling.splits import Mask, derived_seed, draw_folds
from osa_bridge.results.metrics import auc, brier
from osa_bridge.results.schema import Engine

_FOLDS_UP_TO = {500: 10, 5_000: 5, np.inf: 3}


def fit(method: Method, engine: Engine, design: Design, parameters: dict[str, Any]) -> Any:
    """A fitted estimator. One that cross-validates within itself gets folds that part no group."""
    offered = design.options | parameters
    if method.takes(engine, "foldid") and len(set(design.groups)) < len(design.groups):
        offered["foldid"] = np.argmax(design.folds(offered["random_state"]), axis=0) + 1
    if method.users_own:
        # Whatever has no random_state to set, such as a shuffling KFold, draws from here.
        np.random.seed(offered["random_state"])
    estimator = method.create(engine, **offered)
    estimator.fit(design.X, design.y)
    return estimator


class Fitted:
    """An estimator whose scores are on one scale with those of its fits to other rows.

    Near separation, or under a strong penalty, the spread of log odds depends on the number of
    rows. Such methods' scores are standardised by those of their own training rows.
    """

    def __init__(
        self, method: Method, engine: Engine, design: Design, parameters: dict[str, Any]
    ) -> None:
        self.estimator = fit(method, engine, design, parameters)
        self.centre, self.spread = np.zeros(1), np.ones(1)
        if method.linear or method.scale_varies:
            own = log_odds(self.estimator, design.X)
            self.centre = own.mean(axis=0)
            self.spread = np.where(np.ptp(own, axis=0) > 0, own.std(axis=0), 1)

    def scores(self, X: Any) -> Floats:
        """A column for each cut."""
        return (log_odds(self.estimator, X) - self.centre) / self.spread


def held_out_scores(
    method: Method, engine: Engine, design: Design, parameters: dict[str, Any], seed: int
) -> Floats:
    """Each row's scores from the fit that did not see it. NaN in a fold that cannot be fitted.

    The folds are not the search's, on which the winning candidate was partly lucky.
    """
    # The fewer the rows, the more a fold's model falls short of the one that has them all.
    count = next(folds for rows, folds in _FOLDS_UP_TO.items() if len(design.y) <= rows)
    folds = draw_folds(design.y, design.groups, count, derived_seed(seed, count))
    design = _for_folds(method, design)
    scores, refusals = np.full((len(design.y), design.y.max()), np.nan), []
    for fold in folds:
        try:
            fitted = Fitted(method, engine, design.rows(~fold), parameters)
            scores[fold] = fitted.scores(design.X[fold])
        except NotEstimableError as error:
            refusals.append(error)
    if 2 * len(refusals) >= len(folds):
        raise NotEstimableError(
            f"Its risks cannot be calibrated, as {len(refusals)} of {len(folds)} folds of the "
            f"training rows cannot be fitted. {refusals[0]}"
        )
    return scores


def fold_scores(method: Method, engine: Engine, design: Design, grid: Grid, fold: Mask) -> Floats:
    """Each candidate's log odds for the fold's rows, from a fit to the others."""
    rest, X = design.rows(~fold), design.X[fold]
    if not (method.shortcut and method.engine(engine) == "native"):
        return np.array([log_odds(fit(method, engine, rest, each), X) for each in grid])
    grid = [design.options | candidate for candidate in grid]
    found = np.asarray(resolve_name(method.shortcut)(rest.X, rest.y, X, grid))
    if issubclass(method.implementation("native"), LogOddsClassifier):
        return np.array(list(map(by_cut, found)))
    return softened_log_odds(found[..., None] if found.ndim == 2 else at_least(found))


def _for_folds(method: Method, design: Design) -> Design:
    # Arrays are quicker, but a user's pipeline may pick its columns by name.
    return design if method.users_own else design.as_array()


def _merit(method: Method, leak_free: bool, reached: np.ndarray, scores: Floats) -> Floats:
    """For each candidate, summed over the cuts."""
    cuts = zip(reached.T, np.moveaxis(scores, -1, 0), strict=True)
    if not leak_free:
        merits = [((score > 0) == truth).mean(axis=1) for truth, score in cuts]
    # Accuracy cannot tell candidates apart when cases are rare.
    elif method.tuned_for_auc:
        # Rounded, as each engine's rounding errors would break ties in a way of their own.
        merits = [auc(truth, score.round(9)) for truth, score in cuts]
    else:
        merits = [-brier(truth, expit(score)) for truth, score in cuts]
    # A fold with one class has no AUC for any candidate.
    return np.nansum(merits, axis=0)


def search(method: Method, engine: Engine, design: Design, seed: int) -> tuple[dict[str, Any], int]:
    """The first best candidate over the folds, with its seed; and the number of candidates."""
    design = design.sample(SEARCH_ROWS, seed) if design.leak_free else design
    grid = [{"random_state": seed, **candidate} for candidate in method.grid(design)]
    if len(grid) == 1:
        return grid[0], 1
    design, reached = _for_folds(method, design), cuts_reached(design.y)
    merit = np.zeros(len(grid))
    for fold in design.folds(seed):
        scores = fold_scores(method, engine, design, grid, fold)
        merit += _merit(method, design.leak_free, reached[fold], scores)
    # Rounding keeps a tie a tie.
    return grid[merit.round(12).argmax()], len(grid)
