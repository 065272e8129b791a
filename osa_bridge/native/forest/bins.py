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
Ranks = NDArray[np.unsignedinteger]

_BATCH = 4  # bits listed with no test between them, since a mispredicted branch costs more


def rank_type(count: int) -> type[np.unsignedinteger]:
    """Short ranks keep more columns in the processor's cache."""
    return np.uint16 if count <= 2**16 else np.uint32


class Ranked(NamedTuple):
    """Row i of column j has the value `levels[starts[j] + ranks[j, i]]`."""

    ranks: Ranks
    levels: Floats
    starts: Integers

    @classmethod
    def of(cls, levels: Sequence[Floats], ranks: Sequence[Integers]) -> "Ranked":
        starts = np.cumsum([0, *map(len, levels)])
        return cls(
            np.array(ranks, rank_type(max(map(len, levels)))), np.concatenate(levels), starts
        )

    @classmethod
    def exactly(cls, X: Floats) -> "Ranked":
        """Every distinct value is a level."""
        order = np.argsort(X.T, axis=1)
        ascending = np.take_along_axis(X.T, order, axis=1)
        is_new = np.diff(ascending, axis=1, prepend=-np.inf) > 0
        ranks = np.empty(order.shape, rank_type(int(is_new.sum(axis=1).max())))
        np.put_along_axis(ranks, order, is_new.cumsum(axis=1) - 1, axis=1)
        return cls(ranks, ascending[is_new], np.append(0, is_new.sum(axis=1).cumsum()))

    @property
    def most_levels(self) -> int:
        return int((self.starts[1:] - self.starts[:-1]).max())


@view
def levels_of(inputs: Ranked, column: int) -> Floats:
    return inputs.levels[inputs.starts[column] : inputs.starts[column + 1]]


class Bins(NamedTuple):
    loads: Integers  # per row, what it adds to its bin
    sums: Integers  # per rank and lane; whoever reads a bin empties it
    used: Indices  # the ranks in use, from low to high
    marks: Integers  # one bit per rank
    summary: Integers  # one bit per word of `marks`, so that a small node skips most of them
    words: Indices  # the words of `marks` in use

    @classmethod
    def empty(cls, rows: int, levels: int, lanes: int = 1) -> "Bins":
        return cls(
            loads=np.zeros(rows, np.int64),
            sums=np.zeros(levels * lanes, np.int64),
            used=np.zeros(levels + _BATCH, np.uint32),
            marks=np.zeros(levels // 64 + 1, np.int64),
            summary=np.zeros(levels // 64**2 + 1, np.int64),
            words=np.zeros(levels // 64 + 1 + _BATCH, np.uint32),
        )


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
    bins: Bins, ranks: Ranks, levels: int, rows: Indices, lane: Indices | None, lanes: int
) -> int:
    """Add each row's load to its rank's bin, in the row's `lane`. List and count the ranks used."""
    if levels <= 64:
        # The usual case, a questionnaire item, keeps its marks in a register.
        bits = 0
        for row in rows:
            bins.sums[_cell(ranks[row], row, lane, lanes)] += bins.loads[row]
            bits |= 1 << ranks[row]
        return _list_bits(bits, 0, bins.used, 0, 1)
    for row in rows:
        rank = ranks[row]
        bins.sums[_cell(rank, row, lane, lanes)] += bins.loads[row]
        bins.marks[np.uint64(rank >> 6)] |= 1 << (rank & 63)
        bins.summary[np.uint64(rank >> 12)] |= 1 << (rank >> 6 & 63)
    words = count = 0
    for i, bits in enumerate(bins.summary):
        words, bins.summary[i] = _list_bits(bits, 64 * i, bins.words, words, _BATCH), 0
    for word in bins.words[:words]:
        count = _list_bits(bins.marks[word], 64 * word, bins.used, count, _BATCH)
        bins.marks[word] = 0
    return count


@inlined
def _cell(rank: int, row: int, lane: Indices | None, lanes: int) -> np.uint64:
    if lane is None:
        return np.uint64(rank)
    return np.uint64(rank * lanes + lane[row])


@inlined
def _list_bits(bits: int, offset: int, listed: Indices, count: int, batch: int) -> int:
    while bits:
        for _ in range(batch):
            listed[np.uint64(count)] = offset + lowest_bit(bits)
            count, bits = count + (bits != 0), bits & (bits - 1)
    return count
