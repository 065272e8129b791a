"""Correlation networks, and how they grow as the threshold falls."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from osa_bridge.explore.space import DECIMALS, Flags, Floats

THRESHOLDS = tuple(step / 20 for step in range(20, -21, -1))
MOST_CLIQUES = 2000
MOST_EDGES = 20_000
"""Listing maximal cliques takes exponential time, so it stops at either of these."""


class Counts(NamedTuple):
    """A network at one threshold. Isolated variables count as neither nodes nor components."""

    threshold: float
    nodes: int
    edges: int
    components: int
    triangles: int
    cliques: int | None
    """Maximal cliques of three or more; None at and below the first threshold with too many."""


def correlations(X: ArrayLike, min_pairs: int = 10) -> Floats:
    """Pearson's r between columns, each pair over the rows that hold both.

    Parameters
    ----------
    X : array-like
        One row per subject. Blanks are NaN.
    min_pairs : int
        r is NaN on fewer rows than this, and where either column is constant on them.
    """
    return pd.DataFrame(X, dtype=float).corr(min_periods=min_pairs).to_numpy().round(DECIMALS)


def adjacency(correlation: Floats, threshold: float) -> Flags:
    """Which pairs of variables correlate above the threshold."""
    upper = np.triu(correlation > threshold, 1)
    return upper | upper.T


def _cliques(joined: Flags) -> int | None:
    if joined.sum() > 2 * MOST_EDGES:
        return None
    graph = nx.Graph(np.argwhere(np.triu(joined)).tolist())
    large = (clique for clique in nx.find_cliques(graph) if len(clique) > 2)
    count = sum(1 for _ in islice(large, MOST_CLIQUES + 1))
    return count if count <= MOST_CLIQUES else None


def filtration(correlation: Floats, thresholds: Iterable[float] = THRESHOLDS) -> list[Counts]:
    """The size and shape of the network at each threshold, from the highest down.

    Parameters
    ----------
    correlation : ndarray
        A square matrix, as `correlations` gives.
    thresholds : iterable of float
        Two variables are joined if they correlate above the threshold.
    """
    steps: list[Counts] = []
    for threshold in sorted(thresholds, reverse=True):
        joined = adjacency(correlation, threshold)
        edges = int(joined.sum()) // 2
        if steps and edges == steps[-1].edges:
            steps.append(steps[-1]._replace(threshold=threshold))
            continue
        nodes = int(joined.any(axis=0).sum())
        components = connected_components(csr_array(joined))[0] - (len(joined) - nodes)
        ones = joined.astype(np.float32)
        triangles = int((ones @ ones)[joined].sum(dtype=np.float64)) // 6
        cliques = None if steps and steps[-1].cliques is None else _cliques(joined)
        steps.append(Counts(threshold, nodes, edges, int(components), triangles, cliques))
    return steps
