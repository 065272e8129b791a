"""randomForest's rounding errors, for the class sizes at which it has any.

It weighs a row by (f / n) * n / f, where f is the size of the row's class. For some f and n, such
as 100 of 173, that misses 1 in the last bit. Equally good cuts then differ by rounding alone, which
changes the winner and the number of draws. To follow R, cuts that could win are scored again here,
one row at a time in R's sort order.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.quicksort import quick_order
from osa_bridge.native.kernels import inlined, kernel

Indices = NDArray[np.uint32]


class Rounding(NamedTuple):
    classes: Integers
    class_weights: Floats
    order: Indices  # per column, the rows from low to high
    places: Indices  # per column, each row's place in `order`
    weights: Floats  # per row, over all its draws
    totals: Floats  # per node and class
    sides: Floats  # per side of a cut and class
    scores: Floats  # per rank, for the cut just above it
    marks: Integers  # one bit per place
    ordered: Indices

    @classmethod
    def where_needed(cls, X: Floats, y: Integers) -> "Rounding | None":
        n, sizes = len(y), np.bincount(y)
        class_weights = sizes / n * n / sizes
        if (class_weights == 1).all():
            return None
        order = np.array([quick_order(column) for column in X.T.copy()], dtype=np.uint32)
        places = np.empty_like(order)
        np.put_along_axis(places, order, np.arange(n), axis=1)
        return cls(
            classes=y,
            class_weights=class_weights,
            order=order,
            places=places,
            weights=np.zeros(n),
            totals=np.zeros((2 * n, 2)),
            sides=np.zeros((2, 2)),
            scores=np.zeros(n),
            marks=np.zeros(n // 64 + 1, np.int64),
            ordered=np.zeros(n, np.uint32),
        )


@kernel
def weigh_root(rounding: Rounding, counts: Integers) -> None:
    """Add the weights one draw at a time: a product would round differently."""
    rounding.totals[0, 0] = rounding.totals[0, 1] = 0
    for row, label in enumerate(rounding.classes):
        rounding.weights[row] = 0
        for _ in range(counts[row]):
            rounding.weights[row] += rounding.class_weights[label]
            rounding.totals[0, label] += rounding.class_weights[label]


@kernel
def weigh_child(rounding: Rounding, node: int, rows: Indices, column: int) -> None:
    """Add up a new node's classes, in the order of the column that split its parent."""
    rounding.totals[node, 0] = rounding.totals[node, 1] = 0
    _put_in_order(rounding, rows, column)
    for row in rounding.ordered[: len(rows)]:
        rounding.totals[node, rounding.classes[row]] += rounding.weights[row]


class _Group(NamedTuple):
    """The rows on one side of a cut. To round as R does, these are running sums."""

    size: float
    squares: float  # of its class totals


@inlined
def _group(totals: Floats, start: Floats) -> _Group:
    size = squares = 0.0
    for label, total in enumerate(start):
        totals[label], size, squares = total, size + total, squares + total * total
    return _Group(size, squares)


@inlined
def _changed(group: _Group, totals: Floats, label: int, change: float) -> _Group:
    """The group after one class's total t changes by d, which adds d (2 t + d) to its square."""
    growth = change * (2 * totals[label] + change)
    totals[label] += change
    return _Group(group.size + change, group.squares + growth)


@kernel
def score_cuts(rounding: Rounding, node: int, rows: Indices, column: int, ranks: Indices) -> None:
    """Fill `rounding.scores`: squares over size below each cut, plus the same above it."""
    _put_in_order(rounding, rows, column)
    low, high = rounding.sides[0], rounding.sides[1]
    # No tree has as many nodes as `totals` has lines, so the last stays empty.
    below, above = _group(low, rounding.totals[-1]), _group(high, rounding.totals[node])
    for row in rounding.ordered[: len(rows) - 1]:
        label, weight = rounding.classes[row], rounding.weights[row]
        below, above = _changed(below, low, label, weight), _changed(above, high, label, -weight)
        rounding.scores[ranks[row]] = below.squares / below.size + above.squares / above.size


@kernel
def _put_in_order(rounding: Rounding, rows: Indices, column: int) -> None:
    places, order, marks = rounding.places[column], rounding.order[column], rounding.marks
    for row in rows:
        marks[places[row] >> 6] |= 1 << (places[row] & 63)
    count = 0
    for word in range(len(marks)):
        bits, marks[word] = marks[word], 0
        while bits:
            rounding.ordered[count] = order[64 * word + trailing_zeros(bits)]  # type: ignore[call-arg]
            bits &= bits - 1
            count += 1
