"""The best way to part the levels of an unordered factor, for classes.

A subset is a whole number with one bit per level. The first of equally good subsets wins.
"""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import MOST_LEVELS
from osa_bridge.native.forest.bins import Indices, Ranked, clear, levels_of, lowest_bit
from osa_bridge.native.forest.quicksort import Sorter, quick_sort
from osa_bridge.native.forest.rounding import Group, Weighing, group_of, split_score
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, uniform

_MOST_FOR_ALL_SUBSETS = 10
_RANDOM_SUBSETS = 512
_LIGHTEST_SUBSET = 1e-8


class Factors(NamedTuple):
    level_counts: Integers  # per column; 0 unless it is an unordered factor
    table: Floats  # the weight of each level and class in the node at hand
    lefts: Floats  # per subset tried, the weight of each class in it
    keys: Floats  # per level
    sorter: Sorter

    @classmethod
    def of(cls, level_counts: Integers, classes: int) -> "Factors":
        subsets = 2 ** (_MOST_FOR_ALL_SUBSETS - 1)
        table, lefts = np.zeros((MOST_LEVELS, classes)), np.zeros((subsets, classes))
        return cls(level_counts, table, lefts, np.zeros(MOST_LEVELS), Sorter.of(MOST_LEVELS))


@kernel
def best_subset(
    factors: Factors, inputs: Ranked, column: int, rows: Indices, weighing: Weighing, stream: Stream
) -> tuple[float, int]:
    """The score, or -1 if there is no split, and the levels that go left."""
    count, codes, ranks = factors.level_counts[column], levels_of(inputs, column), inputs.ranks
    table, present = factors.table[:count], 0
    for level in range(count):
        clear(table[level])
    for row in rows:
        level = int(codes[ranks[column, row]])
        table[level, weighing.classes[row]] += weighing.weights[row]
        present |= 1 << level
    if present & (present - 1) == 0:
        return -1.0, 0
    if count <= _MOST_FOR_ALL_SUBSETS:
        # The last level stays right, as do those without rows, which would only repeat a score.
        return _best_of_all(factors, present & ~(1 << (count - 1)), weighing.totals)
    if table.shape[1] == 2:
        return _best_by_share(factors, table, weighing)
    return _best_at_random(factors, table, weighing.totals, stream)


@inlined
def _best_of_all(factors: Factors, movable: int, totals: Floats) -> tuple[float, int]:
    """Each level in turn joins every subset of the levels before it."""
    lefts, whole = factors.lefts, group_of(totals).size
    best, winner, subset, known, waiting = -1.0, 0, 0, 1, movable
    clear(lefts[0])
    while waiting:
        joining, waiting = factors.table[lowest_bit(waiting)], waiting & (waiting - 1)
        for i in range(known):
            left, subset = lefts[known + i], (subset - movable) & movable
            for label, weight in enumerate(joining):
                left[label] = lefts[i, label] + weight
            score = _score(left, totals, whole)
            best, winner = max(best, score), subset if score > best else winner
        known *= 2
    return best, winner


@inlined
def _best_at_random(
    factors: Factors, table: Floats, totals: Floats, stream: Stream
) -> tuple[float, int]:
    best, winner, left, whole = -1.0, 0, factors.lefts[0], group_of(totals).size
    for _ in range(_RANDOM_SUBSETS):
        subset = 0
        clear(left)
        for level in range(len(table)):
            joins = uniform(stream) > 0.5
            subset |= joins << level
            for label in range(len(left)):
                left[label] += joins * table[level, label]
        score = _score(left, totals, whole)
        if score > best:
            best, winner = score, subset
    return best, winner


@inlined
def _score(left: Floats, totals: Floats, whole: float) -> float:
    low, squares = group_of(left), 0.0
    for label, total in enumerate(totals):
        squares += (total - left[label]) * (total - left[label])
    return split_score(low, Group(whole - low.size, squares), _LIGHTEST_SUBSET)


@inlined
def _best_by_share(factors: Factors, table: Floats, weighing: Weighing) -> tuple[float, int]:
    """With two classes, a best subset is a cut in the levels' shares of one (Breiman, 1984)."""
    shares, (ascending, order, _) = factors.keys[: len(table)], factors.sorter
    for level in range(len(table)):
        size = table[level, 0] + table[level, 1]
        shares[level] = ascending[level] = table[level, 0] / size if size else 0
    quick_sort(factors.sorter, len(table))
    low, high = weighing.sides[0], weighing.sides[1]
    low[0], low[1], high[0], high[1] = 0, 0, weighing.totals[0], weighing.totals[1]
    best, cut, low_size, high_size = -1.0, 0.0, 0.0, high[0] + high[1]
    for i, level in enumerate(order[: len(table) - 1]):
        for label, weight in enumerate(table[level]):
            low[label], high[label] = low[label] + weight, high[label] - weight
        size = table[level, 0] + table[level, 1]
        low_size, high_size = low_size + size, high_size - size
        score = split_score(
            Group(low_size, group_of(low).squares), Group(high_size, group_of(high).squares)
        )
        if ascending[i] < ascending[i + 1] and score > best:
            best, cut = score, (ascending[i] + ascending[i + 1]) / 2
    return best, subset_below(shares, cut)


@inlined
def subset_below(keys: Floats, cut: float) -> int:
    """The levels whose key is under `cut`."""
    subset = 0
    for level, key in enumerate(keys):
        subset |= (key < cut) << level
    return subset
