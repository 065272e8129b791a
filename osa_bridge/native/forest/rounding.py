"""Class weights, and the rounding errors that they bring to randomForest's scores.

A row weighs its class's prior times n / f, where f is the size of the class. Even with the default
prior, f / n, that can miss 1 in the last bit, as it does for 100 of 173 rows. Equally good cuts
then differ by rounding alone, which changes the winner and the number of draws. To follow R, close
contests are scored again here, one row at a time in R's sort order.
"""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Bins, Indices, Ranks, clear, fill, rank_type
from osa_bridge.native.forest.quicksort import quick_order
from osa_bridge.native.kernels import inlined, kernel

_LIGHTEST_SIDE = 1e-5
"""A split must leave more than this weight on each side."""


def class_weights(y: Integers, classwt: Floats | None) -> Floats:
    sizes = np.bincount(y)
    # NumPy's `sum` adds in pairs, and would round otherwise than R.
    prior = sizes / len(y) if classwt is None else classwt / classwt.cumsum()[-1]
    return prior * len(y) / sizes


class Weighing(NamedTuple):
    classes: Integers
    class_weights: Floats  # and a 0, to make whole pairs
    noise: float  # times a node's draws and its weight squared, a bound on a score's rounding
    has_light_class: bool  # whether a side with rows can be too light
    places: Ranks  # per column, each row's place in R's order
    sorted_by: Integers  # per node, the column that split its parent; negative for a factor
    weighed: Integers  # one number: the node that `totals` belongs to
    sorter: Bins
    weights: Floats  # per row, over all its draws
    totals: Floats  # per class
    sides: Floats  # per side of a cut and class
    scores: Floats  # per rank, for the cut just above it
    ordered: Indices

    @classmethod
    def of(cls, X: Floats, y: Integers, weights: Floats) -> "Weighing":
        n, is_whole = len(y), (weights == 1).all()
        places = np.empty((0 if is_whole else X.shape[1], n), rank_type(n))
        for column, place in enumerate(places):
            place[quick_order(X[:, column].copy())] = np.arange(n)
        return cls(
            classes=y,
            class_weights=np.append(weights, 0),
            noise=0.0 if is_whole else 2.0**-48 / weights.min(),
            has_light_class=bool(weights.min() < 2 * _LIGHTEST_SIDE),
            places=places,
            sorted_by=np.zeros(2 * n + 1, np.int64),
            weighed=np.zeros(1, np.int64),
            sorter=Bins.empty(n, n)._replace(loads=np.arange(n)),
            weights=np.zeros(n),
            totals=np.zeros(len(weights)),
            sides=np.zeros((2, len(weights))),
            scores=np.zeros(n),
            ordered=np.zeros(n, np.uint32),
        )


@kernel
def weigh_root(weighing: Weighing, rows: Indices, counts: Integers) -> None:
    """Fill `weights` and `totals`, one draw at a time: a product would round differently."""
    weighing.weighed[0] = 0
    clear(weighing.totals)
    for row in rows:
        label, weighing.weights[row] = np.uint64(weighing.classes[row]), 0
        for _ in range(counts[row]):
            weighing.weights[row] += weighing.class_weights[label]
            weighing.totals[label] += weighing.class_weights[label]


@kernel
def weigh_node(weighing: Weighing, node: int, rows: Indices) -> None:
    """Put the rows in R's order, and add them up in `totals`. Most large nodes never need it."""
    if weighing.weighed[0] == node:
        return
    weighing.weighed[0] = node
    if weighing.noise and weighing.sorted_by[node] >= 0:
        _put_in_order(weighing, rows, weighing.sorted_by[node], rows)
    clear(weighing.totals)
    for row in rows:
        weighing.totals[np.uint64(weighing.classes[row])] += weighing.weights[row]


@kernel
def _put_in_order(weighing: Weighing, rows: Indices, column: int, ordered: Indices) -> None:
    """List the rows in `ordered`, which may be `rows` itself, as R sorts the column."""
    sorter, places = weighing.sorter, weighing.places[column]
    fill(sorter, places, len(places), rows, None, 1)
    for i, place in enumerate(sorter.used[: len(rows)]):
        ordered[i], sorter.sums[place] = sorter.sums[place], 0


class Group(NamedTuple):
    """The rows on one side of a split."""

    size: float
    squares: float  # of its class totals


@inlined
def group_of(totals: Floats) -> Group:
    size = squares = 0.0
    for total in totals:
        size, squares = size + total, squares + total * total
    return Group(size, squares)


@inlined
def split_score(left: Group, right: Group, lightest_left: float = _LIGHTEST_SIDE) -> float:
    """Higher for purer sides. It is -1 if one is too light to count."""
    score = left.squares / left.size + right.squares / right.size
    return score if left.size > lightest_left and right.size > _LIGHTEST_SIDE else -1.0


@inlined
def _changed(group: Group, totals: Floats, label: int, change: float) -> Group:
    """The group after one class's total t changes by d, which adds d (2 t + d) to its square."""
    growth = change * (2 * totals[label] + change)
    totals[label] += change
    return Group(group.size + change, group.squares + growth)


@kernel
def score_cuts(weighing: Weighing, node: int, rows: Indices, column: int, ranks: Ranks) -> None:
    """Fill `weighing.scores`. To round as R does, each side is kept as running sums."""
    weigh_node(weighing, node, rows)
    _put_in_order(weighing, rows, column, weighing.ordered)
    low, high = weighing.sides[0], weighing.sides[1]
    for i, total in enumerate(weighing.totals):
        low[i], high[i] = 0, total
    below, above = group_of(low), group_of(high)
    for row in weighing.ordered[: len(rows) - 1]:
        label, weight = np.uint64(weighing.classes[row]), weighing.weights[row]
        below, above = _changed(below, low, label, weight), _changed(above, high, label, -weight)
        weighing.scores[ranks[row]] = split_score(below, above)
