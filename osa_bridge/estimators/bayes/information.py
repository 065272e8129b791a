"""Mutual information between pairs of columns given the class, in nats.

Pairs often tie on paper and differ only by rounding, which then decides the tree. So wherever two
come close, the rounding is bnlearn's: one term per cell, in table order, added up in the
platform's extended precision.
"""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic
from scipy.special import xlogy

from osa_bridge.estimators.base import Floats, Integers

_TERMS_AT_ONCE = 2**16
_CLOSE = 1e-10  # Far above the rounding error of either formula.


class _RowSets(NamedTuple):
    """For each level of each column, the rows of one class that take it, as a set of bits."""

    bits: Integers
    """Shape (words of 64 rows, levels)."""
    counts: Integers
    starts: Integers
    """Where each column's levels begin, and where the last end."""
    rows: int


def information(
    codes: Integers, sizes: Integers, y: Integers, first: Integers, second: Integers
) -> Floats:
    """One value for each pair of columns `first[k]`, `second[k]`."""
    return _cell_by_cell(_by_class(codes, sizes, y), first, second)


def all_pairs(codes: Integers, sizes: Integers, y: Integers) -> tuple[Integers, Integers, Floats]:
    """Every pair of columns, in reading order of the upper triangle, and its information."""
    first, second = map(np.ascontiguousarray, np.triu_indices(len(sizes), 1))
    classes = _by_class(codes, sizes, y)
    # As a difference of entropies, it takes no logarithm per cell.
    counts = np.arange(len(y) + 1.0)
    n_log_n = xlogy(counts, counts)
    joint = reduce(np.add, (_joint_sums(sets, n_log_n) for sets in classes))
    alone, whole = joint.diagonal(), n_log_n[np.bincount(y)].sum()
    shared = (joint[first, second] - alone[first] - alone[second] + whole) / len(y)

    order = np.argsort(shared)
    gaps = np.diff(shared[order], prepend=0, append=np.inf)
    close = order[np.minimum(gaps[:-1], gaps[1:]) < _CLOSE]
    shared[close] = _cell_by_cell(classes, first[close], second[close])
    return first, second, shared


def _by_class(codes: Integers, sizes: Integers, y: Integers) -> list[_RowSets]:
    starts, codes = np.concatenate([[0], np.cumsum(sizes)]), np.asfortranarray(codes)
    return [_row_sets(codes.T, np.flatnonzero(y == label), starts) for label in range(y.max() + 1)]


def _cell_by_cell(classes: list[_RowSets], first: Integers, second: Integers) -> Floats:
    rows = sum(sets.rows for sets in classes)
    most_cells = min(rows, len(classes) * int(np.diff(classes[0].starts).max()) ** 2)
    block = max(1, _TERMS_AT_ONCE // most_cells)
    totals = np.empty(len(first))
    for at in range(0, len(first), block):
        pairs = slice(at, at + block)
        filled = np.zeros(len(first[pairs]), dtype=np.int64)
        # NumPy adds rows one after another, but would sum a lone column pairwise.
        terms = np.zeros((most_cells, len(filled) + 1))
        for sets in classes:
            _append_terms(sets, first[pairs], second[pairs], terms, filled)
        totals[pairs] = terms[: filled.max()].sum(axis=0, dtype=np.longdouble)[:-1]
    return totals / rows


def _population_count(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


_count_bits: Any = intrinsic(_population_count)


@njit(cache=True, nogil=True)
def _row_sets(columns: Integers, rows: Integers, starts: Integers) -> _RowSets:
    bits = np.zeros(((len(rows) + 63) // 64, starts[-1]), dtype=np.int64)
    counts = np.zeros(starts[-1], dtype=np.int64)
    for column in range(len(columns)):
        for at in range(len(rows)):
            level = starts[column] + columns[column, rows[at]]
            bits[at >> 6, level] |= 1 << (at & 63)
            counts[level] += 1
    return _RowSets(bits, counts, starts, len(rows))


@njit(cache=True, nogil=True)
def _joint_sums(sets: _RowSets, n_log_n: Floats) -> Floats:
    """The sum of n log n over the cells of each pair's table, on and above the diagonal."""
    columns = len(sets.starts) - 1
    sums = np.zeros((columns, columns))
    for column in range(columns):
        start = sets.starts[column]
        by_level = np.zeros(len(sets.counts) - start)
        both = np.zeros(len(by_level), dtype=np.uint64)
        for level in range(start, sets.starts[column + 1]):
            for word in range(len(sets.bits)):
                mine, theirs = sets.bits[word, level], sets.bits[word, start:]
                for other in range(len(both)):
                    both[other] += np.uint64(_count_bits(mine & theirs[other]))
            for other in range(len(both)):
                by_level[other] += n_log_n[both[other]]
                both[other] = 0
        for later in range(column, columns):
            for level in range(sets.starts[later], sets.starts[later + 1]):
                sums[column, later] += by_level[level - start]
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _append_terms(
    sets: _RowSets, first: Integers, second: Integers, terms: Floats, filled: Integers
) -> None:
    """Add one class's terms, one for each cell that is not empty, to each pair's column."""
    bits, counts, starts, rows = sets
    for pair in range(len(first)):
        for a in range(starts[first[pair]], starts[first[pair] + 1]):
            for b in range(starts[second[pair]], starts[second[pair] + 1]):
                both = 0
                for word in range(len(bits)):
                    both += _count_bits(bits[word, a] & bits[word, b])
                if both:
                    ratio = both * rows / (counts[a] * counts[b])
                    terms[filled[pair], pair] = both * math.log(ratio)
                    filled[pair] += 1
