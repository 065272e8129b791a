"""Groups of columns that all depend on one another."""

import heapq

import numpy as np
from numba import njit
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers


def disjoint_cliques(linked: NDArray[np.bool_], strength: Floats) -> list[list[int]]:
    """Maximal cliques that share no column: the largest first, and of equals the strongest.

    Listing every clique takes exponential time, so the candidates are one clique grown greedily
    from each column. It is grown again only if it leads the queue after losing a member.
    """
    free = np.ones(len(linked), dtype=bool)
    queue: list[tuple[int, float, int, list[int]]] = [
        (-degree - 1, 0.0, seed, []) for seed, degree in enumerate(linked.sum(axis=1)) if degree
    ]
    heapq.heapify(queue)
    cliques = []
    while queue:
        _, _, seed, clique = heapq.heappop(queue)
        if clique and free[clique].all():
            cliques.append(clique)
            free[clique] = False
        elif free[seed]:
            clique = sorted(_grow(seed, linked, strength, free).tolist())
            if len(clique) > 1:
                total = strength[np.ix_(clique, clique)].sum()
                heapq.heappush(queue, (-len(clique), -total, seed, clique))
    return cliques


@njit(cache=True, nogil=True)
def _grow(
    seed: int, linked: NDArray[np.bool_], strength: Floats, free: NDArray[np.bool_]
) -> Integers:
    """Keep adding the column that leaves the most others able to join."""
    member = np.zeros(len(linked), dtype=np.bool_)
    able = free & linked[seed]
    degree = np.zeros(len(linked), dtype=np.int32)
    for column in np.flatnonzero(able):
        degree += linked[column]
    member[seed] = True
    while able.any():
        candidates = np.flatnonzero(able)
        best = candidates[0]
        for column in candidates:
            if (degree[column], strength[seed, column]) > (degree[best], strength[seed, best]):
                best = column
        member[best] = True
        for column in candidates:
            if not linked[best, column]:
                able[column] = False
                degree -= linked[column]
    return np.flatnonzero(member)
