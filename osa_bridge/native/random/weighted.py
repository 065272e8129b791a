"""Sampling with unequal probabilities, draw for draw as R's `sample(prob =)`."""

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.random.stream import Stream, index, uniform, uniforms

_MOST_FOR_INVERSION = 200


def sample_weighted(stream: Stream, weights: Floats, size: int, replace: bool) -> Integers:
    """`sample.int(len(weights), size, replace, weights) - 1`."""
    # NumPy's `sum` adds in pairs, and would round the shares otherwise than R.
    shares = weights / weights.cumsum()[-1]
    if replace and (len(shares) * shares > 0.1).sum() > _MOST_FOR_INVERSION:
        return _by_aliases(stream, len(shares) * shares, size)
    order = _heapsort_descending(shares)
    if replace:
        return order[np.searchsorted(shares[order].cumsum()[:-1], uniforms(stream, size))]
    return order[_by_removal(shares[order], uniforms(stream, size))]


@njit(cache=True, nogil=True)
def _heapsort_descending(values: Floats) -> Integers:
    """Williams's heapsort. It is not stable, and the order that it gives to ties is R's."""
    heap = np.arange(len(values))
    for root in range(len(heap) // 2 - 1, -1, -1):
        _sift_down(values, heap, root)
    for end in range(len(heap) - 1, 0, -1):
        heap[0], heap[end] = heap[end], heap[0]
        _sift_down(values, heap[:end], 0)
    return heap


@njit(cache=True, nogil=True)
def _sift_down(values: Floats, heap: Integers, parent: int) -> None:
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and values[heap[child + 1]] < values[heap[child]]:
            child += 1
        if values[heap[parent]] <= values[heap[child]]:
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent = child


@njit(cache=True, nogil=True)
def _by_removal(shares: Floats, draws: Floats) -> Integers:
    """Inversion over the shares that are left. It uses `shares` up."""
    drawn, left = np.empty(len(draws), dtype=np.int64), 1.0
    for i, draw in enumerate(draws):
        below = 0.0
        for place, share in enumerate(shares):
            if share > 0:
                drawn[i], below = place, below + share
                if draw * left <= below:
                    break
        left -= shares[drawn[i]]
        shares[drawn[i]] = 0
    return drawn


@njit(cache=True, nogil=True)
def _by_aliases(stream: Stream, heights: Floats, size: int) -> Integers:
    """Walker's (1977) method: each short column is topped up from a tall one, its alias."""
    n = len(heights)
    short = np.flatnonzero(heights < 1)
    # A tall column that gives too much joins the end of the short ones, where it already stands.
    queue, giver = np.concatenate((short, np.flatnonzero(heights >= 1)[::-1])), len(short)
    alias = np.arange(n)
    for taker in queue[:-1]:
        if not 0 < giver < n:
            break
        alias[taker] = queue[giver]
        heights[queue[giver]] += heights[taker] - 1
        giver += heights[queue[giver]] < 1
    drawn = np.empty(size, dtype=np.int64)
    for i in range(size):
        column = index(stream, n)
        drawn[i] = column if uniform(stream) < heights[column] else alias[column]
    return drawn
