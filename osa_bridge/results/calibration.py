"""Whether risks can be taken at face value, and what correcting them would gain."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, logit

from osa_bridge.results.intervals import (
    UNDEFINED,
    Estimate,
    Floats,
    design_effect,
    proportion,
    variance_of_mean,
    wald,
    within,
)

# Trees and neighbours predict exactly 0 and 1, whose log odds are infinite.
_SUREST = 0.999
# Log odds that vary less than this are one risk for everybody, whose slope is only noise.
_LEAST_SPREAD = 0.05
_MOST_STEPS = 100


def log_odds(risk: ArrayLike) -> Floats:
    """A risk of 0 or 1 counts as 0.1% or 99.9%, or as the surest other risk if that is surer."""
    odds = logit(np.asarray(risk, dtype=float))
    bound = np.abs(odds[np.isfinite(odds)]).max(initial=logit(_SUREST))
    return np.clip(odds, -bound, bound)


def overlap(case: NDArray[np.bool_], odds: Floats) -> bool:
    """Whether a regression of the outcome on the log odds has a finite slope that means much."""
    if case.all() or not case.any() or odds.std() < _LEAST_SPREAD:
        return False
    return bool(odds[case].min() < odds[~case].max() and odds[case].max() > odds[~case].min())


class LogisticFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    scores: Floats
    """Each row's gradient of the log likelihood."""

    def variance(self, contrast: Floats, groups: ArrayLike | None) -> float:
        """The variance of `contrast` times the coefficients."""
        spread = self.covariance @ contrast
        return float(contrast @ spread) * design_effect(self.scores @ spread, groups)

    def estimate(self, term: int, groups: ArrayLike | None) -> Estimate:
        only = np.eye(len(self.coefficients))[term]
        return wald(float(self.coefficients[term]), self.variance(only, groups))


def logistic_fit(
    X: Floats, case: NDArray[np.bool_], offset: Floats | float = 0.0
) -> LogisticFit | None:
    """Maximum likelihood by Newton's method; None if there is no maximum.

    scikit-learn takes no offset and gives no covariance.
    """
    sign, coefficients = np.where(case, 1, -1), np.zeros(X.shape[1])

    def likelihood(at: Floats) -> float:
        return log_expit(sign * (offset + X @ at)).mean()

    reached = likelihood(coefficients)
    for _ in range(_MOST_STEPS):
        fitted = expit(offset + X @ coefficients)
        try:
            covariance = np.linalg.inv((X.T * (fitted * (1 - fitted))) @ X)
        except np.linalg.LinAlgError:
            return None
        step = covariance @ (X.T @ (case - fitted))
        if not np.isfinite(step).all():
            return None
        if np.abs(step).max() < 1e-9:
            return LogisticFit(coefficients, covariance, X * (case - fitted)[:, None])
        while (tried := likelihood(coefficients + step)) < reached - 1e-12:
            step /= 2
        coefficients, reached = coefficients + step, tried
    return None


def _shifted(case: NDArray[np.bool_], odds: Floats) -> LogisticFit | None:
    both = case.any() and not case.all()
    return logistic_fit(np.ones((len(odds), 1)), case, odds) if both else None


def _rescaled(case: NDArray[np.bool_], odds: Floats) -> LogisticFit | None:
    return logistic_fit(np.c_[np.ones(len(odds)), odds], case) if overlap(case, odds) else None


def calibration_intercept(
    truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """What the log odds lack on average, with the slope held at 1. Above 0, risks are too low."""
    fit = _shifted(np.asarray(truth, dtype=bool), log_odds(risk))
    return fit.estimate(0, groups) if fit else UNDEFINED


def calibration_slope(
    truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """The slope of the outcome on the log odds. Below 1, the risks are too extreme."""
    fit = _rescaled(np.asarray(truth, dtype=bool), log_odds(risk))
    return fit.estimate(1, groups) if fit else UNDEFINED


def observed_expected(
    truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """The share of cases, and Wilson's interval for it, over the mean risk."""
    expected = float(np.mean(np.asarray(risk)))
    if not expected:
        return UNDEFINED
    return Estimate(*(share / expected for share in proportion(truth, groups)[:3]))


def brier_score(truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The mean squared error of the risks. With a column per cut, the ranked probability score."""
    errors = (np.asarray(risk, dtype=float) - np.asarray(truth)) ** 2
    each = errors.reshape(len(errors), -1).mean(axis=1)
    return within(wald(float(each.mean()), variance_of_mean(each, groups)), 0, 1)


class Recalibration(NamedTuple):
    """The Brier score of the risks whose log odds are `intercept + slope * ` the model's."""

    intercept: float
    slope: float
    brier: Estimate


def recalibrations(
    truth: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None
) -> dict[str, Recalibration]:
    """The risks with a new `intercept`, and with a new `slope` as well, where each can be fitted.

    They are fitted to the subjects that score them, so the gain is the most to hope for.
    """
    case, odds = np.asarray(truth, dtype=bool), log_odds(risk)
    lines = {}
    if shifted := _shifted(case, odds):
        lines["intercept"] = (shifted.coefficients.item(), 1.0)
    if rescaled := _rescaled(case, odds):
        lines["slope"] = tuple(rescaled.coefficients.tolist())
    return {
        name: Recalibration(a, b, brier_score(case, expit(a + b * odds), groups))
        for name, (a, b) in lines.items()
    }
