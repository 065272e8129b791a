"""Naive Bayes on a mixture of continuous and categorical items."""

from collections.abc import Sequence

import numpy as np

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier, against_first
from osa_bridge.estimators.bayes.levels import UNKNOWN, encode

_VARIANCE_FLOOR = 1e-9
"""This share of the largest variance is added to each, as one class may not vary."""


class MixedNB(LogOddsClassifier):
    """The model of scikit-learn's `GaussianNB` times its `CategoricalNB`, with one prior.

    `levels` lists each column's possible values, or None for a continuous column.
    By default only a frame's Categorical and text columns are categorical.
    """

    _factors_as = "codes"
    _multi_class = True

    def __init__(self, levels: Sequence[Sequence[float] | None] | None = None) -> None:
        self.levels = levels

    def _cells(self, X: Floats) -> Integers:
        """For each categorical column and row, its place among all those columns' values."""
        if not self.categorical_:
            return np.empty((0, len(X)), dtype=np.int64)
        columns = list(self.categorical_)
        levels = [np.array(values, dtype=np.float64) for values in self.categorical_.values()]
        codes = encode(np.asfortranarray(X[:, columns]), levels).T
        for place in np.flatnonzero(codes.min(axis=1) == UNKNOWN):
            name = self._column_name(columns[place])
            raise InputError(f"{name} holds a value that `levels` lacks. Add it there.")
        return codes + (np.cumsum(self._sizes) - self._sizes)[:, None]

    def _fit(self, X: Floats, y: Integers) -> None:
        self.categorical_ = {j: v for j, v in enumerate(self.levels or ()) if v is not None}
        self.categorical_ |= {j: range(len(factor.levels)) for j, factor in self.factors_.items()}
        # A constant column has no variance to divide by, and nothing to tell.
        varying = np.flatnonzero(np.ptp(X, axis=0)).tolist()
        self.continuous_ = [j for j in varying if j not in self.categorical_]
        self._sizes = sizes = np.array(list(map(len, self.categorical_.values())), dtype=np.int64)
        rows, numbers, cells = np.bincount(y), X[:, self.continuous_], self._cells(X)
        self.prior_, classes = rows / len(y), [y == label for label in range(len(rows))]
        self.means_ = np.array([numbers[own].mean(axis=0) for own in classes])
        self.variances_ = np.array([numbers[own].var(axis=0) for own in classes])
        self.variances_ += _VARIANCE_FLOOR * numbers.var(axis=0).max(initial=0)
        counts = [np.bincount(cells[:, own].ravel(), minlength=sizes.sum()) for own in classes]
        self._log_shares = np.log(np.add(counts, 1) / (rows[:, None] + sizes.repeat(sizes)))

    def _log_odds(self, X: Floats) -> Floats:
        squares = np.square(X[:, None, self.continuous_] - self.means_) / self.variances_
        normal = -(squares + np.log(self.variances_)).sum(axis=2) / 2
        counted = self._log_shares[:, self._cells(X)].sum(axis=1).T
        return against_first(np.log(self.prior_) + normal + counted)
