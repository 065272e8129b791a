"""MissForest (Stekhoven and Bühlmann, 2012): each column is predicted from the rest, in turn."""

from collections.abc import Sequence
from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.imputer import Imputer
from osa_bridge.estimators.mice import Flags
from osa_bridge.estimators.seeds import lasting_seed, resolve_seed
from osa_bridge.native.forest.bins import Ranked
from osa_bridge.native.forest.quantised import quantised_forest
from osa_bridge.native.forest.trees import Forest
from osa_bridge.native.random.stream import Stream, set_seed
from osa_bridge.parameters import require_counts

_MOST_LEVELS = 256
_LEVELS_PER_GAP = 6


class MissForest(Imputer):
    """Fills blanks with random forests, sweep after sweep, until the changes stop shrinking.

    `transform` completes each new row on its own.

    Parameters
    ----------
    ntree : int
        The trees for each column in the last sweep. Earlier ones grow a fifth as many, at least 10.
    maxiter : int
        The most sweeps, the last included.
    mtry : int, optional
        The columns tried at each split. The default is floor(sqrt(p)).
    sampsize : int, optional
        The most rows drawn for each tree.
    nominal : sequence of int
        The positions of columns to impute as classes. Those, and columns of whole numbers, receive
        only values seen in training.
    random_state : int, optional
        The seed. It does not give the draws of R's missForest.

    Attributes
    ----------
    n_iter_ : int
        The number of sweeps behind the result.
    """

    def __init__(
        self,
        ntree: int = 100,
        maxiter: int = 10,
        mtry: int | None = None,
        sampsize: int | None = None,
        nominal: Sequence[int] = (),
        random_state: int | None = None,
    ) -> None:
        self.ntree = ntree
        self.maxiter = maxiter
        self.mtry = mtry
        self.sampsize = sampsize
        self.nominal = nominal
        self.random_state = random_state

    def _fit(self, X: Floats) -> Floats:
        require_counts(ntree=self.ntree, maxiter=self.maxiter)
        require_counts(optional=True, mtry=self.mtry, sampsize=self.sampsize)
        p = X.shape[1]
        if np.asarray(self.nominal).dtype == bool or not set(self.nominal) <= set(range(p)):
            raise InputError(f"nominal is {self.nominal!r}. List positions from 0 to {p - 1}.")
        seed = resolve_seed(self.random_state)
        self.seed_ = lasting_seed(seed)
        self.blank_ = np.isnan(X)
        nominal = {*self.nominal, *(j for j, factor in self.factors_.items() if not factor.ordered)}
        self.columns_ = [_Column.of(X[:, j], j in nominal) for j in range(p)]
        self.table_ = self._started(X)
        stream, inputs = set_seed(seed), self._ranked()
        self.n_iter_ = self._settle(inputs, stream) + 1
        self.models_ = self._sweep(self.ntree, inputs, stream)
        return self._rounded(self.table_.copy(), self.blank_)

    def _settle(self, inputs: Ranked, stream: Stream) -> int:
        """Sweep until neither numbers nor classes change less than before, and count the sweeps.

        These sweeps only prepare the last one's inputs, for which small forests do as well.
        """
        ntree = min(self.ntree, max(10, self.ntree // 5))
        nominal = np.array([column.nominal for column in self.columns_])
        # In standard deviations, so that no column's unit decides when to stop.
        spread = np.where(np.ptp(self.table_, axis=0) > 0, self.table_.std(axis=0), 1)
        last_change = np.full(2, np.inf)
        for sweeps in range(1, self.maxiter):
            before = self.table_.copy()
            self._sweep(ntree, inputs, stream)
            step = (self.table_ - before) / spread
            change = np.array([np.square(step[:, ~nominal]).sum(), (step[:, nominal] != 0).sum()])
            if not (change < last_change).any():
                return sweeps
            last_change = change
        return self.maxiter - 1

    def _sweep(self, ntree: int, inputs: Ranked, stream: Stream) -> dict[int, "_Model"]:
        models = {}
        for j in self._in_visiting_order(self.blank_):
            rows = self.blank_[:, j]
            models[j] = self._model(j, ntree, inputs, stream)
            self.table_[rows, j] = models[j].predict(self.table_[rows])
            inputs.ranks[j, rows] = _nearest(self.columns_[j].levels, self.table_[rows, j])
        return models

    def _in_visiting_order(self, blank: Flags) -> Integers:
        """The columns with a blank, from the fullest in training to the emptiest."""
        order = np.argsort(self.blank_.sum(axis=0), kind="stable")
        return order[blank.any(axis=0)[order]]

    def _complete(self, X: Floats) -> Floats:
        blank, table = np.isnan(X), self._started(X)
        wanted = self._in_visiting_order(blank)
        models = dict(self.models_)
        # A column that was complete in training gets its forest now, from the training rows alone.
        if unmodelled := set(wanted) - set(models):
            inputs = self._ranked()
            models |= {
                j: self._model(j, self.ntree, inputs, set_seed(self.seed_)) for j in unmodelled
            }
        for _ in range(self.n_iter_):
            for j in wanted:
                table[blank[:, j], j] = models[j].predict(table[blank[:, j]])
        return self._rounded(table, blank)

    def _started(self, X: Floats) -> Floats:
        starts = [column.start for column in self.columns_]
        return np.ascontiguousarray(np.where(np.isnan(X), starts, X))

    def _ranked(self) -> Ranked:
        levels = [column.levels for column in self.columns_]
        return Ranked.of(levels, list(map(_nearest, levels, self.table_.T)))

    def _rounded(self, table: Floats, blank: Flags) -> Floats:
        for j, column in enumerate(self.columns_):
            if (column.seen % 1 == 0).all():
                rows = blank[:, j]
                table[rows, j] = column.seen[_nearest(column.seen, table[rows, j])]
        return table

    def _model(self, j: int, ntree: int, inputs: Ranked, stream: Stream) -> "_Model":
        column, rows, p = self.columns_[j], ~self.blank_[:, j], len(self.columns_)
        known = inputs._replace(ranks=inputs.ranks.compress(rows, axis=1))
        values = self.table_[rows, j]
        grown = partial(
            quantised_forest,
            inputs=known,
            columns=np.flatnonzero(np.arange(p) != j),
            ntree=ntree,
            sample_size=min(len(values), self.sampsize or len(values)),
            mtry=min(self.mtry or isqrt(p), p - 1),
            stream=stream,
        )
        if not column.nominal:
            return _Model(column, [grown(values)])
        return _Model(column, [grown(1.0 * (values == label)) for label in column.seen[1:]])


class _Column(NamedTuple):
    nominal: bool
    seen: Floats
    levels: Floats  # the values that trees may cut between
    start: float

    @classmethod
    def of(cls, values: Floats, nominal: bool) -> "_Column":
        observed = values[~np.isnan(values)]
        seen, counts = np.unique(observed, return_counts=True)
        # Levels between the answers let trees tell a hesitant imputation from a given answer.
        gaps = len(seen) - 1
        per_gap = min(_LEVELS_PER_GAP, (_MOST_LEVELS - 1) // max(gaps, 1))
        count = per_gap * gaps + 1 if per_gap else _MOST_LEVELS
        levels = np.interp(np.linspace(0, gaps, count), np.arange(len(seen)), seen)
        start = seen[counts.argmax()] if nominal else observed.mean().clip(seen[0], seen[-1])
        return cls(nominal, seen, levels, float(start))


class _Model(NamedTuple):
    """One forest for a number; for classes, one for the share of each class but the first."""

    column: _Column
    forests: list[Forest]

    def predict(self, X: Floats) -> Floats:
        means, seen = [forest.predict(X) for forest in self.forests], self.column.seen
        if not self.column.nominal:
            # Rounding in a mean must not make a constant column vary.
            return means[0].clip(seen[0], seen[-1])
        return seen[np.argmax([np.ones(len(X)) - sum(means), *means], axis=0)]


def _nearest(ascending: Floats, values: Floats) -> Integers:
    return np.searchsorted((ascending[:-1] + ascending[1:]) / 2, values)
