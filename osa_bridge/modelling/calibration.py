"""From a model's scores to risks, and the screening cut. Both are learned from held-out scores."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.optimize import brentq
from scipy.special import bdtrc, entr, expit, logit

from osa_bridge import native
from osa_bridge.estimators.base import Floats
from osa_bridge.results.manifest import CONFIDENCE

_AIMED_CONFIDENCE = 0.9
"""The rule is exact for one fixed model. Cross-validated scores vary more, so it aims higher."""
_LEAST_SPREAD = 1e-4
"""Even useless scores move the log odds by this much, so that the ranking of subjects stays."""


class Calibration(BaseModel):
    """The log odds of reaching one cut are `intercept + slope * score`."""

    intercept: float
    slope: float

    @classmethod
    def fit(cls, scores: Floats, reached: np.ndarray, weights: Floats) -> Self:
        """Logistic regression, with a slope that shrinks to nothing as the evidence for it does."""
        spread = scores.std() or 1.0
        slope, evidence = _platt_slope((scores - scores.mean()) / spread, reached, weights)
        shrinkage = 1 - 1 / max(evidence, 1)
        slope = max(slope * shrinkage, _LEAST_SPREAD) / spread
        share = reached.mean()
        lowest, highest = logit(share) - slope * np.array([scores.max(), scores.min()])
        intercept = brentq(
            lambda a: expit(a + slope * scores).mean() - share, lowest - 1, highest + 1
        )
        return cls(intercept=intercept, slope=slope)

    def risks(self, scores: Floats) -> Floats:
        return expit(self.intercept + self.slope * scores)


def _platt_slope(scores: Floats, reached: np.ndarray, weights: Floats) -> tuple[float, float]:
    """The slope and its likelihood-ratio statistic. Platt's soft targets keep both finite."""
    cases, controls = weights @ reached, weights @ ~reached
    target = np.where(reached, (cases + 1) / (cases + 2), 1 / (controls + 2))
    as_case, as_control = weights * target, weights * (1 - target)
    fit = native.Glm().fit(
        np.tile(scores, 2)[:, None], np.repeat([1, 0], len(scores)), np.r_[as_case, as_control]
    )
    shares = np.array([as_case.sum(), as_control.sum()]) / weights.sum()
    return float(fit.coef_[0]), 2 * weights.sum() * entr(shares).sum() - fit.deviance_


def screening_rank(cases: int, sensitivity: float) -> tuple[int, float]:
    """How many of the cases may score below the cut, and the sensitivity that this promises.

    The k-th lowest of n scores reaches sensitivity s with probability P(Binomial(n, 1 - s) >= k).
    With too few cases even the lowest does not, and less is promised.
    """
    chances = bdtrc(np.arange(cases), cases, 1 - sensitivity)
    if chances[0] < CONFIDENCE:
        return 0, (1 - CONFIDENCE) ** (1 / cases)
    return int((chances[1:] >= _AIMED_CONFIDENCE).sum()), sensitivity
