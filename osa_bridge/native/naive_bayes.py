"""Naive Bayes on a mixture of continuous and categorical items."""

from collections.abc import Sequence

import numpy as np
import sklearn
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier, against_first


class MixedNB(LogOddsClassifier):
    """`GaussianNB` times `CategoricalNB`, with the prior counted once.

    `levels` lists each column's possible values in rising order, or None for a continuous column.
    By default only a frame's Categorical and text columns are categorical.
    """

    _factors_as = "codes"
    _multi_class = True

    def __init__(self, levels: Sequence[Sequence[float] | None] | None = None) -> None:
        self.levels = levels

    @property
    def implementation(self) -> str:
        return f"scikit-learn {sklearn.__version__}"

    def _positions(self, X: Floats) -> Integers:
        return np.column_stack([np.searchsorted(v, X[:, j]) for j, v in self.categorical_.items()])

    def _fit(self, X: Floats, y: Integers) -> None:
        self.categorical_ = {j: v for j, v in enumerate(self.levels or ()) if v is not None}
        self.categorical_ |= {j: range(len(factor.levels)) for j, factor in self.factors_.items()}
        # A constant column has no variance to divide by, and nothing to tell.
        self.continuous_ = [
            j for j in range(X.shape[1]) if j not in self.categorical_ and np.ptp(X[:, j]) > 0
        ]
        self.prior_ = np.bincount(y) / len(y)
        even = np.full(len(self.prior_), 1 / len(self.prior_))
        if self.continuous_:
            self.gaussian_ = GaussianNB(priors=even).fit(X[:, self.continuous_], y)
        if self.categorical_:
            sizes = [len(values) for values in self.categorical_.values()]
            self.counts_ = CategoricalNB(class_prior=even, min_categories=sizes)
            self.counts_.fit(self._positions(X), y)

    def _log_odds(self, X: Floats) -> Floats:
        joint = np.tile(np.log(self.prior_), (len(X), 1))
        if self.continuous_:
            joint += self.gaussian_.predict_joint_log_proba(X[:, self.continuous_])
        if self.categorical_:
            joint += self.counts_.predict_joint_log_proba(self._positions(X))
        return against_first(joint)
