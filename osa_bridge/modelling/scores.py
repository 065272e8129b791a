"""A classifier's output as one score for each cut: the log odds of reaching it.

Two classes have one cut, and K grades have K - 1.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.estimators.base import Floats, LogOddsClassifier

_SOFTENING = 1e-3
"""Added to both sides of the odds, as trees and neighbours give exactly 0 and 1."""


def cuts_reached(y: np.ndarray) -> np.ndarray:
    """For each row, whether it reaches each cut."""
    return y[:, None] > np.arange(y.max())


def at_least(probabilities: Floats) -> Floats:
    """From each class's probability, on the last axis, to that of reaching each cut."""
    return np.cumsum(probabilities[..., :0:-1], axis=-1)[..., ::-1]


def softened_log_odds(risks: Floats) -> Floats:
    return np.log(risks + _SOFTENING) - np.log(1 - risks + _SOFTENING)


def log_odds(estimator: Any, X: ArrayLike) -> Floats:
    if not isinstance(estimator, LogOddsClassifier):
        return softened_log_odds(at_least(np.asarray(estimator.predict_proba(X))))
    # Naive Bayes's probabilities reach 0 and 1 while its log odds still tell subjects apart.
    return by_cut(estimator.decision_function(X))


def by_cut(logs: Floats) -> Floats:
    """From what `decision_function` gives to the log odds of reaching each cut."""
    if logs.ndim == 1:
        return logs[:, None]
    below = np.logaddexp.accumulate(logs[:, :-1], axis=1)
    return np.logaddexp.accumulate(logs[:, :0:-1], axis=1)[:, ::-1] - below
