"""`cv.glmnet`'s measures of held-out error, with their standard errors."""

import numpy as np
from numba import njit
from scipy.special import expit, softmax

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glmnet.path import Outcome

_SMALLEST_SCORED_PROBABILITY = 1e-5
_FEWEST_ROWS_PER_FOLD = 3


def summarise(
    measure: str, family: str, predicted: Floats, y: Outcome, weights: Floats, foldid: Integers
) -> tuple[Floats, Floats]:
    """R's `cvm` and `cvsd`, from linear predictors of shape (penalties, [classes,] rows)."""
    members = foldid == np.arange(1, foldid.max() + 1)[:, None]
    sizes = members @ weights
    if measure == "auc":
        risks = expit(predicted)
        scores = np.column_stack([_aucs(risks[:, at], y[at], weights[at]) for at in members])
    elif len(y) < _FEWEST_ROWS_PER_FOLD * len(members):
        scores, sizes = _errors(measure, family, predicted, y), weights
    else:
        with np.errstate(invalid="ignore"):
            scores = _errors(measure, family, predicted, y) @ (members * weights).T / sizes
    means = _weighted_means(scores, sizes)
    variances = _weighted_means((scores - means[:, None]) ** 2, sizes)
    return means, np.sqrt(variances / (len(sizes) - 1))


def _weighted_means(scores: Floats, weights: Floats) -> Floats:
    """Over the folds that have a score: one that lacks a class has no AUC."""
    scored = ~np.isnan(scores[0])
    # Error rates often tie, and then R's sums in extended precision decide which is least.
    totals = (scores[:, scored] * weights[scored]).sum(axis=1, dtype=np.longdouble)
    return totals.astype(np.float64) / float(weights[scored].sum(dtype=np.longdouble))


def _errors(measure: str, family: str, predicted: Floats, y: Outcome) -> Floats:
    """Of shape (penalties, rows)."""
    if family == "gaussian":
        return np.abs(predicted - y) if measure == "mae" else (predicted - y) ** 2
    binomial = family == "binomial"
    if measure == "class":
        chosen = expit(predicted) > 0.5 if binomial else predicted.argmax(axis=1)
        return (chosen != y).astype(np.float64)
    if binomial:
        own = expit(predicted * (2 * y - 1))
    else:
        shares = softmax(predicted, axis=1)
        own = shares[:, y.astype(np.int64), np.arange(len(y))]
    if measure == "deviance":
        floor = _SMALLEST_SCORED_PROBABILITY
        return -2 * np.log(np.clip(own, floor, 1 - floor))
    # The other two are summed over the classes, even where there are only two.
    if measure == "mae":
        return 2 * (1 - own)
    return 2 * (1 - own) ** 2 if binomial else (shares**2).sum(axis=1) + 1 - 2 * own


@njit(cache=True, nogil=True, error_model="numpy")
def _aucs(risks: Floats, y: Outcome, weights: Floats) -> Floats:
    """For each line of `risks`, the weighted share of pairs in order. A tie counts a half."""
    cases, controls = weights * y, weights * (1 - y)
    all_controls = controls.sum()
    aucs = np.empty(len(risks))
    for k, line in enumerate(risks):
        order = np.argsort(line)
        lead = below = tied_cases = tied_controls = 0.0
        for place, row in enumerate(order):
            tied_cases += cases[row]
            tied_controls += controls[row]
            if place + 1 == len(order) or line[order[place + 1]] > line[row]:
                lead += tied_cases * (2 * below + tied_controls - all_controls)
                below, tied_cases, tied_controls = below + tied_controls, 0.0, 0.0
        aucs[k] = (lead / (cases.sum() * all_controls) + 1) / 2
    return aucs
