"""ROC, calibration and decision curves of predicted probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from osa_bridge.results.calibration import log_odds, logistic_fit, overlap
from osa_bridge.results.discrimination import subjects_per_grade
from osa_bridge.results.intervals import Floats, Z, variance_of_mean

_KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}
"""The quantiles at which Harrell places the knots of a restricted cubic spline."""
_FEWEST_FOR_FOUR_KNOTS = 100
"""Subjects of the rarer class."""
_POINTS = 60


class Band(NamedTuple):
    """A curve with a pointwise 95% interval."""

    x: Floats
    value: Floats
    low: Floats
    high: Floats


def positive_rates(truth: ArrayLike, risk: ArrayLike, cuts: ArrayLike) -> tuple[Floats, Floats]:
    """The shares of cases and of controls at or above each cut."""
    case, risks = np.asarray(truth, dtype=bool), np.asarray(risk)

    def share(group: Floats) -> Floats:
        return 1 - np.searchsorted(np.sort(group), np.asarray(cuts)) / len(group)

    return share(risks[case]), share(risks[~case])


def roc(truth: ArrayLike, risk: ArrayLike, false_positive_rates: Floats) -> Floats:
    """The sensitivity at each false positive rate, so that splits can be averaged."""
    true, false = positive_rates(truth, risk, np.r_[np.inf, np.unique(risk)[::-1]])
    return np.interp(false_positive_rates, false, true)


def net_benefit(truth: ArrayLike, risk: ArrayLike, cuts: Floats, prevalence: float) -> Floats:
    """True positives per subject, less false positives weighted by the odds of each cut."""
    true, false = positive_rates(truth, risk, cuts)
    return true * prevalence - false * (1 - prevalence) * cuts / (1 - cuts)


def calibration(truth: ArrayLike, risk: ArrayLike, groups: int) -> tuple[Floats, Floats]:
    """Mean predicted risk and share of cases, in up to `groups` groups of about equal size."""
    risks = np.asarray(risk, dtype=float)
    # Equal risks take their middle rank, so that they stay in one group.
    _, position, counts = np.unique(risks, return_inverse=True, return_counts=True)
    band = ((counts.cumsum() - counts / 2) * groups / len(risks)).astype(int)
    group = np.unique(band, return_inverse=True)[1][position]
    sizes = np.bincount(group)
    return np.bincount(group, risks) / sizes, np.bincount(group, np.asarray(truth)) / sizes


def _natural_spline(x: Floats, knots: Floats) -> Floats:
    """A basis of the curves that are cubic between the knots and straight beyond them."""
    span = knots[-1] - knots[0]
    cubes = np.clip((x[:, None] - knots) / span, 0, None) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) * span / (knots[-1] - knots[:-1])
    return np.c_[np.ones(len(x)), (x - knots[0]) / span, bends[:, :-1] - bends[:, -1:]]


def calibration_curve(
    truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None
) -> Band | None:
    """The share of cases at each risk, by logistic regression on a spline of the log odds.

    It spans the middle 98% of the risks. None if they are all alike, or part the classes.
    """
    case, odds = np.asarray(truth, dtype=bool), log_odds(risk)
    if not overlap(case, odds):
        return None
    rarer = subjects_per_grade(case, groups).min()
    knots = np.unique(np.quantile(odds, _KNOTS[4 if rarer >= _FEWEST_FOR_FOUR_KNOTS else 3]))
    if len(knots) < 3 or len(np.unique(odds)) <= len(knots):
        knots = np.array([odds.min(), odds.max()])
    fit = logistic_fit(_natural_spline(odds, knots), case)
    if fit is None:
        return None
    lowest, highest = expit(np.quantile(odds, [0.01, 0.99]))
    risks = np.linspace(lowest, highest, _POINTS)
    points = _natural_spline(log_odds(risks), knots)
    centre, half = points @ fit.coefficients, Z * np.sqrt([fit.variance(p, groups) for p in points])
    return Band(risks, expit(centre), expit(centre - half), expit(centre + half))


def decision_curve(
    truth: ArrayLike,
    risk: ArrayLike,
    thresholds: Floats,
    groups: ArrayLike | None = None,
    prevalence: float | None = None,
) -> Band:
    """The net benefit of referring at each threshold, in the sample or at a stated prevalence."""
    case, risks = np.asarray(truth, dtype=bool), np.asarray(risk)
    share = case.mean()
    per_case, per_control = (
        (1, 1) if prevalence is None else (prevalence / share, (1 - prevalence) / (1 - share))
    )

    def benefit(threshold: float) -> tuple[float, float]:
        if_referred = np.where(case, per_case, -per_control * threshold / (1 - threshold))
        errors = gains = if_referred * (risks >= threshold)
        if prevalence is not None:
            # The share of cases is stated, so only the scatter within each class is chance.
            errors = gains - np.where(case, gains[case].mean(), gains[~case].mean())
        return gains.mean(), Z * np.sqrt(variance_of_mean(errors, groups))

    value, half = np.transpose([benefit(threshold) for threshold in thresholds])
    return Band(thresholds, value, value - half, value + half)
