"""The order, ties included, that R's `sort(method = "quick")` gives.

This is Singleton's quicksort (CACM Algorithm 347) with Peto's moving pivot. It is not stable, and
where it leaves equal values decides which of several equally good trees bnlearn takes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Indices
from osa_bridge.native.kernels import inlined, kernel

_LONGEST_SHORT_RUN = 11
_MOST_PENDING = 33  # The shorter part goes first, so each pending run halves what is left.


class Sorter(NamedTuple):
    keys: Floats
    order: Indices
    pending: Integers  # the runs that wait their turn

    @classmethod
    def of(cls, length: int) -> "Sorter":
        pending = np.zeros((_MOST_PENDING, 2), np.int64)
        return cls(np.zeros(length), np.zeros(length, np.uint32), pending)


@njit(cache=True, nogil=True)
def quick_order(values: Floats) -> Integers:
    """The indices that sort `values` from low to high."""
    order, pending = np.empty(len(values), np.uint32), np.empty((_MOST_PENDING, 2), np.int64)
    quick_sort(Sorter(values.copy(), order, pending), len(values))
    return order.astype(np.int64)


@kernel
def quick_sort(sorter: Sorter, length: int) -> None:
    """Sort the first `length` keys, and note in `sorter.order` where each came from."""
    keys, order, pending = sorter
    for at in range(length):
        order[at] = at
    pivot_at = 48  # In 128ths of a run.
    pending[0, 0], pending[0, 1], waiting = 0, length - 1, 1
    while waiting:
        waiting -= 1
        low, high = pending[waiting, 0], pending[waiting, 1]
        short = high - low < _LONGEST_SHORT_RUN
        # Short runs wait for the closing insertion sort, except the one at the very start.
        if high <= low or (short and low > 0):
            continue
        if short or high - low == length - 1:
            pivot_at += 5 if pivot_at < 76 else -28
        end, start = _partition(keys, order, low, low + (high - low) * pivot_at // 128, high)
        left, right = (low, end), (start, high)
        for run in (right, left) if end - low <= high - start else (left, right):
            pending[waiting, 0], pending[waiting, 1] = run
            waiting += 1
    for at in range(1, length):
        while at > 0 and _order_pair(keys, order, at - 1, at):
            at -= 1


@inlined
def _order_pair(keys: Floats, order: Indices, a: int, b: int) -> bool:
    """Swap two places if they are out of order, and say whether they were."""
    misplaced = keys[a] > keys[b]
    if misplaced:
        _swap(keys, order, a, b)
    return misplaced


@inlined
def _swap(keys: Floats, order: Indices, a: int, b: int) -> None:
    keys[a], keys[b] = keys[b], keys[a]
    order[a], order[b] = order[b], order[a]


@inlined
def _partition(keys: Floats, order: Indices, low: int, middle: int, high: int) -> tuple[int, int]:
    """Split around the median of three. Returns the lower part's end and the upper's start."""
    _order_pair(keys, order, low, middle)
    if _order_pair(keys, order, middle, high):
        _order_pair(keys, order, low, middle)
    pivot = keys[middle]
    while True:
        low, high = low + 1, high - 1
        while keys[high] > pivot:
            high -= 1
        while keys[low] < pivot:
            low += 1
        if low > high:
            return high, low
        _swap(keys, order, low, high)
