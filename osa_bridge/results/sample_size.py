"""How many subjects a prediction model needs, by the criteria of Riley and others (2020).

They were derived for regression models. A forest or a network needs more.
"""

from math import ceil, exp, log
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, logit, ndtri

SHRINKAGE = 0.9
"""The calibration slope that overfitting may leave."""
OPTIMISM = 0.05
"""How far the apparent Nagelkerke R2 may exceed the true one."""
MARGIN = 0.05
"""How closely the share of cases must be known."""
ASSUMED_AUC = 0.7
"""What a study is sized for if it found nothing better than chance."""


class SampleSize(NamedTuple):
    parameters: int
    auc: float
    assumed: bool
    """Whether `auc` is an assumption, because the study found none better than chance."""
    needed: int
    subjects: int
    cut: str | None
    """With grades, the cut that needs the most subjects."""

    @property
    def enough(self) -> bool:
        return self.subjects >= self.needed


def _entropy(risk: np.ndarray | float) -> np.ndarray:
    return entr(risk) + entr(1 - risk)


def cox_snell(auc: float, prevalence: float) -> float:
    """The R2 of a score that is normal in both classes, with one variance, and has this AUC."""
    apart = np.sqrt(2) * ndtri(min(auc, 0.999))
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)
    left = 0.0
    for share, side in ((prevalence, 1), (1 - prevalence, -1)):
        risks = expit(logit(prevalence) + apart * (nodes + side * apart / 2))
        left += share * np.average(_entropy(risks), weights=weights)
    return 1 - exp(2 * (left - _entropy(prevalence)))


def riley_criteria(parameters: int, prevalence: float, r2: float) -> tuple[int, int, int]:
    """The subjects needed for little shrinkage, for little optimism and for the overall risk."""

    def for_shrinkage(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r2 / shrinkage)))

    highest = 1 - exp(-2 * _entropy(prevalence))
    return (
        for_shrinkage(SHRINKAGE),
        for_shrinkage(r2 / (r2 + OPTIMISM * highest)),
        ceil((1.96 / MARGIN) ** 2 * prevalence * (1 - prevalence)),
    )


def subjects_needed(parameters: int, prevalence: float, auc: float) -> int:
    """The fewest subjects that meet all three criteria, for a model that reaches `auc`."""
    return max(riley_criteria(parameters, prevalence, cox_snell(auc, prevalence)))
