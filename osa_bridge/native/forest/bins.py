"""How a node reads a column without sorting it.

Columns are coded once by rank. A node adds its rows into one bin per rank, and marks the bins that
it has used in a set of bits, from which they come out in order.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.kernels import inlined, view

Indices = NDArray[np.uint32]


class Ranked(NamedTuple):
    """Row i of column j has the value `levels[starts[j] + ranks[j, i]]`."""

    ranks: Indices
    levels: Floats
    starts: Integers

    @classmethod
    def of(cls, levels: Sequence[Floats], ranks: Sequence[Integers]) -> "Ranked":
        starts = np.cumsum([0, *map(len, levels)])
        return cls(np.array(ranks, dtype=np.uint32), np.concatenate(levels), starts)

    @classmethod
    def exactly(cls, X: Floats) -> "Ranked":
        """Every distinct value is a level."""
        order = np.argsort(X.T, axis=1)
        ascending = np.take_along_axis(X.T, order, axis=1)
        is_new = np.diff(ascending, axis=1, prepend=-np.inf) > 0
        ranks = np.empty(order.shape, np.uint32)
        np.put_along_axis(ranks, order, is_new.cumsum(axis=1) - 1, axis=1)
        return cls(ranks, ascending[is_new], np.append(0, is_new.sum(axis=1).cumsum()))

    @property
    def most_levels(self) -> int:
        return int(np.diff(self.starts).max())


@view
def levels_of(inputs: Ranked, column: int) -> Floats:
    return inputs.levels[inputs.starts[column] : inputs.starts[column + 1]]


class Bins(NamedTuple):
    loads: NDArray[Any]  # per row, what it adds to its bin
    sums: NDArray[Any]  # per rank and lane; whoever reads a bin empties it
    used: Indices  # the ranks in use, from low to high
    marks: Integers  # one bit per rank
    shift: int  # ranks fall into 64 blocks of 2^shift, so that a small node skips most marks

    @classmethod
    def empty(cls, loads: NDArray[Any], levels: int, lanes: int = 1) -> "Bins":
        shift = max(6, levels.bit_length() - 6)
        sums, marks = np.zeros(levels * lanes, loads.dtype), np.zeros(1 << shift, np.int64)
        return cls(loads, sums, np.zeros(levels, np.uint32), marks, shift)


@inlined
def clear(values: NDArray[Any]) -> None:
    """`values[:] = 0`, which numba compiles to slower code."""
    for i in range(len(values)):
        values[i] = 0


@inlined
def lowest_bit(bits: int) -> int:
    return trailing_zeros(bits)  # type: ignore[call-arg]


@inlined
def fill(
    bins: Bins, ranks: Indices, levels: int, rows: Indices, lane: Indices | None, lanes: int
) -> int:
    """Add each row's load to its rank's bin, in the row's `lane`. List and count the ranks used."""
    if levels <= 64:
        # The usual case, a questionnaire item, keeps its marks in a register.
        bits = 0
        for row in rows:
            bins.sums[_cell(ranks[row], row, lane, lanes)] += bins.loads[row]
            bits |= 1 << ranks[row]
        return _list_bits(bits, 0, bins.used, 0)
    blocks, count, words = 0, 0, 1 << (bins.shift - 6)
    for row in rows:
        rank = ranks[row]
        bins.sums[_cell(rank, row, lane, lanes)] += bins.loads[row]
        bins.marks[rank >> 6] |= 1 << (rank & 63)
        blocks |= 1 << (rank >> bins.shift)
    while blocks:
        first = lowest_bit(blocks) * words
        blocks &= blocks - 1
        for word in range(first, first + words):
            count = _list_bits(bins.marks[word], 64 * word, bins.used, count)
            bins.marks[word] = 0
    return count


@inlined
def _cell(rank: int, row: int, lane: Indices | None, lanes: int) -> np.uint64:
    if lane is None:
        return np.uint64(rank)
    return np.uint64(rank * lanes + lane[row])


@inlined
def _list_bits(bits: int, offset: int, listed: Indices, count: int) -> int:
    while bits:
        listed[np.uint64(count)] = offset + lowest_bit(bits)
        bits &= bits - 1
        count += 1
    return count
