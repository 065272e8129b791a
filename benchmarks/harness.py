"""One benchmark: our way and a peer's way to the same answer."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale as scale_columns


@dataclass(frozen=True)
class Case:
    name: str
    peer: str
    size: str
    target: float
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    """Whether our answer and the peer's, in that order, are the same or equally good."""
    peer_share: float = 1.0
    """The share of the job that `theirs` does, where the whole would take too long."""
    note: str = ""


@cache
def synthetic_rows(scale: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A synthetic cohort of `scale` times the paper's rows, on a seed that nothing is tuned to.

    Returns its scores with blanks, the same with each blank set to a random observed answer, and
    the outcome. The last eight columns are the craniofacial ones.
    """
    from osa_bridge.cohort import synthetic_cohort

    cohort = synthetic_cohort(subjects=200 * scale, seed=271).cohort
    scores = cohort.scores()
    filled = scores.sample(frac=1, random_state=0).ffill().bfill().loc[scores.index]
    return scores, filled.to_numpy(), cohort.outcome.to_numpy()


def synthetic_grades(scale: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same answers scaled, a noisy score that follows from them, and its thirds."""
    X = scale_columns(synthetic_rows(scale)[1])
    score = X[:, ::8].sum(axis=1) / 5 + np.random.default_rng(0).normal(size=len(X))
    return X, score, np.digitize(score, np.quantile(score, [1 / 3, 2 / 3]))


def predictions(model: Any, X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A classifier's probabilities or a regressor's numbers."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    return getattr(model, "predict_proba", model.predict)(new)


def as_accurate(y: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether our `predictions` have a squared error no more than 10% above the peer's."""
    truth = y if ours.ndim == 1 else np.eye(ours.shape[1])[y]
    return bool(np.square(ours - truth).mean() <= 1.1 * np.square(theirs - truth).mean())
