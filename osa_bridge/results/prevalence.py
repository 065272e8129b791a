"""Carrying results from a study's share of cases to the prevalence where a model is used.

These functions assume that cases, and controls, answer there as they did in the study.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit


def adjust_risk(
    probability: ArrayLike, sample_share: float, prevalence: float | None
) -> NDArray[np.float64]:
    """Risks at `prevalence`, by Bayes' rule. With no prevalence they stay as they are."""
    risk = np.asarray(probability, dtype=float)
    if prevalence is None:
        return risk
    case = risk * prevalence / sample_share
    control = (1 - risk) * (1 - prevalence) / (1 - sample_share)
    return case / (case + control)


def log_odds_shift(sample_share: float, prevalence: float | None) -> float:
    """What `adjust_risk` adds to every log odds."""
    return 0.0 if prevalence is None else float(logit(prevalence) - logit(sample_share))


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> tuple[float, float]:
    """PPV and NPV. Each is NaN if the test never gives that result."""
    true = np.array([sensitivity * prevalence, specificity * (1 - prevalence)])
    false = np.array([(1 - specificity) * (1 - prevalence), (1 - sensitivity) * prevalence])
    with np.errstate(invalid="ignore"):
        ppv, npv = true / (true + false)
    return float(ppv), float(npv)
