"""The search for the best card of each length.

Sets of conditions grow one at a time, with weights that need not be whole. The best few of each
length are kept, and the very best tries every exchange of one condition. Their loss is a floor
under that of any whole points, so sets get points in order of it, until none left can win.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.score.conditions import Choices, Condition
from osa_bridge.native.score.fitting import Problem, fit_points, fit_weights, gains

KEPT = 8
"""The sets of each length that are grown further."""
TRIED = 8
"""The conditions that are fitted with each of them."""
TRIED_PER_INPUT = 3
MOST_ROUNDED = 30
_TIE = 1e-7


class Item(NamedTuple):
    condition: Condition
    points: int


class Card(NamedTuple):
    """Items with points above zero. The log odds are `intercept` plus `slope` times the total."""

    items: tuple[Item, ...]
    intercept: float
    slope: float

    def totals(self, X: Floats) -> Integers:
        earned = (points * met.met_by(X[:, met.column]) for met, points in self.items)
        return sum(earned, np.zeros(len(X), dtype=np.int64))

    def log_odds(self, X: Floats) -> Floats:
        return self.intercept + self.slope * self.totals(X).astype(np.float64)


class _Fit(NamedTuple):
    loss: float
    chosen: tuple[int, ...]
    coefficients: Floats


class Search:
    """`signs` and `forced` have an entry for each of `inputs`."""

    def __init__(
        self,
        inputs: list[Choices],
        y: Integers,
        signs: list[int],
        forced: list[bool],
        penalty: float,
    ) -> None:
        self._conditions = [condition for each in inputs for condition in each.conditions]
        self._columns = [j for j, each in enumerate(inputs) for _ in each.conditions]
        self._forced = {j for j, is_forced in enumerate(forced) if is_forced}
        bins = np.zeros((len(y), len(inputs) + 1), dtype=np.uint8)
        for j, each in enumerate(inputs):
            bins[:, j] = each.bins
        rows = bins.view(f"V{bins.shape[1]}").ravel()
        _, first, distinct = np.unique(rows, return_index=True, return_inverse=True)
        self._problem = Problem(
            np.ascontiguousarray(bins[first].T),
            np.bincount(distinct, y),
            np.bincount(distinct).astype(float),
            np.array(self._columns, dtype=np.int64),
            np.array([members for each in inputs for members in each.members], dtype=np.int64),
            np.array(signs, dtype=np.int64),
            np.array(forced, dtype=bool),
            penalty,
        )

    def cards(self, max_items: int, max_points: int) -> Iterator[Card]:
        """The best card found with at most 1, 2, ... items. None depends on `max_items`."""
        kept = [self._fitted((), np.zeros(1))]
        lowest, card = kept[0].loss, Card((), float(kept[0].coefficients[0]), 0.0)
        for length in range(1, max_items + 1):
            fits = self._longer(kept)
            if length <= len(self._forced):
                lowest = np.inf
            for fit in fits[:MOST_ROUNDED]:
                if fit.loss >= lowest * (1 - _TIE):
                    break
                chosen = np.array(fit.chosen, dtype=np.int64)
                loss, points, line = fit_points(self._problem, chosen, fit.coefficients, max_points)
                if loss < lowest * (1 - _TIE):
                    lowest, card = loss, self._card(fit.chosen, points.astype(np.int64), *line)
            yield card
            kept = fits[:KEPT]

    def _fitted(self, chosen: tuple[int, ...], start: Floats) -> _Fit:
        loss = fit_weights(self._problem, np.array(chosen, dtype=np.int64), start)
        return _Fit(loss, chosen, start)

    def _longer(self, parents: list[_Fit]) -> list[_Fit]:
        """Sets with one condition more, from the best down."""
        found: dict[frozenset[int], _Fit] = {}
        grown = set()
        while parents:
            for parent in parents:
                grown.add(frozenset(parent.chosen))
                start = np.append(parent.coefficients, 0.0)
                for condition in self._promising(parent):
                    chosen = (*parent.chosen, condition)
                    if (key := frozenset(chosen)) not in found:
                        found[key] = self._fitted(chosen, start.copy())
            if not found:
                break
            _, best, coefficients = min(found.values(), key=_loss)
            parents = [
                self._fitted(rest, np.delete(coefficients, j + 1))
                for j in range(len(best))
                if frozenset(rest := best[:j] + best[j + 1 :]) not in grown
            ]
        return sorted(found.values(), key=_loss)

    def _promising(self, parent: _Fit) -> list[int]:
        used = {self._columns[condition] for condition in parent.chosen}
        owed = self._forced - used
        saved = gains(self._problem, np.array(parent.chosen, dtype=np.int64), parent.coefficients)
        picked: list[int] = []
        inputs: list[int] = []
        for condition in np.argsort(-saved, kind="stable").tolist():
            column = self._columns[condition]
            is_free = column not in used and inputs.count(column) < TRIED_PER_INPUT
            if column in owed or (is_free and not owed):
                picked.append(condition)
                inputs.append(column)
                if len(picked) == TRIED:
                    break
        return picked

    def _card(
        self, chosen: tuple[int, ...], points: Integers, intercept: float, slope: float
    ) -> Card:
        """Negative points become positive ones for the opposite condition, in lowest terms."""
        unit = max(int(np.gcd.reduce(points)), 1)
        conditions = (self._conditions[index] for index in chosen)
        items = [
            Item(condition if worth > 0 else condition.opposite(), abs(worth) // unit)
            for condition, worth in zip(conditions, points.tolist(), strict=True)
            if worth
        ]
        items.sort(key=lambda item: (-item.points, item.condition.column))
        lowest = intercept + slope * points[points < 0].sum()
        return Card(tuple(items), float(lowest), float(slope * unit))


def _loss(fit: _Fit) -> float:
    return fit.loss
