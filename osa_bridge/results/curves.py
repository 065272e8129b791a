"""ROC, calibration and decision curves of predicted probabilities."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

Floats = NDArray[np.float64]

# Trees and neighbours predict exactly 0 and 1, whose log odds are infinite.
_SUREST = 1e-3
# Log odds that vary less than this are one risk for everybody, whose slope is only noise.
_LEAST_SPREAD = 0.05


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


def calibration_slope(truth: ArrayLike, risk: ArrayLike) -> float:
    """The slope of a logistic regression of the outcome on the predicted log odds."""
    case = np.asarray(truth, dtype=bool)
    odds = logit(np.clip(np.asarray(risk), _SUREST, 1 - _SUREST))
    if odds[case].min() >= odds[~case].max() or odds[case].max() <= odds[~case].min():
        return np.nan  # With no overlap between the groups the estimate is infinite.
    if odds.std() < _LEAST_SPREAD:
        return np.nan
    # Imported here so that reading a run folder does not wait for scikit-learn.
    from sklearn.linear_model import LogisticRegression

    unpenalised = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return float(unpenalised.fit(odds[:, None], case).coef_[0, 0])
