"""The order, ties included, that R's `sort(method = "quick")` gives.

This is Singleton's quicksort (CACM Algorithm 347) with Peto's moving pivot. It is not stable, and
where it leaves equal values decides which of several equally good trees bnlearn takes.
"""

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers

_LONGEST_SHORT_RUN = 11


@njit(cache=True, nogil=True)
def quick_order(values: Floats) -> Integers:
    """The indices that sort `values` from low to high."""
    keys, order = values.copy(), np.arange(len(values))
    pivot_at = 48  # In 128ths of a run.
    pending = [(0, len(keys) - 1)]
    while pending:
        low, high = pending.pop()
        short = high - low < _LONGEST_SHORT_RUN
        # Short runs wait for the closing insertion sort, except the one at the very start.
        if high <= low or (short and low > 0):
            continue
        if short or high - low == len(keys) - 1:
            pivot_at += 5 if pivot_at < 76 else -28
        end, start = _partition(keys, order, low, low + (high - low) * pivot_at // 128, high)
        left, right = (low, end), (start, high)
        pending.extend([right, left] if end - low <= high - start else [left, right])
    for at in range(1, len(keys)):
        while at > 0 and _order_pair(keys, order, at - 1, at):
            at -= 1
    return order


@njit(cache=True, nogil=True, inline="always")
def _order_pair(keys: Floats, order: Integers, a: int, b: int) -> bool:
    """Swap two places if they are out of order, and say whether they were."""
    misplaced = keys[a] > keys[b]
    if misplaced:
        _swap(keys, order, a, b)
    return misplaced


@njit(cache=True, nogil=True, inline="always")
def _swap(keys: Floats, order: Integers, a: int, b: int) -> None:
    keys[a], keys[b] = keys[b], keys[a]
    order[a], order[b] = order[b], order[a]


@njit(cache=True, nogil=True)
def _partition(keys: Floats, order: Integers, low: int, middle: int, high: int) -> tuple[int, int]:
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
