"""Where to draw the nodes of a Mapper graph, so that its chains, loops and islands show."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from osa_bridge.explore.space import Floats, Integers

_ROUNDS = 300


def _distances(sizes: Integers, edges: Integers, shared: Integers) -> Floats:
    """Along the edges, which are shorter the more of their two nodes' rows are shared."""
    first, second = edges.T
    apart = 1.2 - shared / np.minimum(sizes[first], sizes[second])
    lengths = csr_array((apart, (first, second)), shape=(len(sizes), len(sizes)))
    distances = shortest_path(lengths, directed=False)
    joined = np.isfinite(distances)
    return np.where(joined, distances, distances[joined].max() + 1)


def _separated(places: Floats, radius: float, box: Floats) -> Floats:
    """Circles that overlap are pushed apart, and kept inside the box."""
    for _ in range(_ROUNDS):
        offsets = places[:, None] - places
        gaps = np.linalg.norm(offsets, axis=2) + np.diag(np.full(len(places), np.inf))
        if gaps.min() >= 2 * radius:
            break
        push = (2.1 * radius - gaps).clip(min=0) / gaps / 2
        places = (places + (offsets * push[..., None]).sum(axis=1)).clip(radius, box - radius)
    return places


def mapper_layout(
    cells: Integers,
    sizes: Integers,
    edges: Integers,
    shared: Integers,
    box: tuple[float, float],
    radius: float,
) -> Floats:
    """The centre of each node, such that circles of this radius lie apart inside the box.

    Nodes that share many rows lie close (Kamada and Kawai's layout), and the lens tends to rise
    from left to right. `cells`, `edges` and `shared` are those of a `MapperGraph`.
    """
    corner = np.array(box, dtype=float)
    if len(cells) == 1:
        return corner[None] / 2
    jitter = np.random.default_rng(0).normal(size=(2, len(cells), 2))
    found = nx.kamada_kawai_layout(
        nx.empty_graph(len(cells)),
        dist={a: dict(enumerate(row)) for a, row in enumerate(_distances(sizes, edges, shared))},
        pos=dict(enumerate(jitter[0] * (0.1, 1) + np.outer(cells, (1, 0)))),
    )
    points = np.array(list(found.values())) @ (1, 1j)
    points *= np.exp(-1j * np.angle((cells - cells.mean()) @ points))
    places = np.column_stack([points.real, points.imag])
    # A chain is flat, and stretching it to the box's height would draw rounding errors.
    spans = np.ptp(places, axis=0).clip(min=np.ptp(places) / 4)
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    places = corner / 2 + (places - middle) / spans * (corner - 2 * radius)
    return _separated(
        (places + jitter[1] * radius / 100).clip(radius, corner - radius), radius, corner
    )
