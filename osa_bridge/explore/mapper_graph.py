"""Mapper: cover the range of a lens, cluster within each part, and join clusters that overlap."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, triu
from sklearn.base import ClusterMixin, clone
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from osa_bridge.errors import InputError
from osa_bridge.explore.embedding import leading_eigenpairs
from osa_bridge.explore.space import Flags, Floats, Integers, as_rows


def _first_component(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    return centred @ leading_eigenpairs(centred.T @ centred, 1)[1]


LENSES: dict[str, Callable[[Floats], Floats]] = {
    "sum": lambda rows: rows.sum(axis=1),
    "max": lambda rows: rows.max(axis=1),
    "norm": lambda rows: np.linalg.norm(rows, axis=1),
    "eccentricity": lambda rows: np.linalg.norm(rows - rows.mean(axis=0), axis=1),
    "pca": _first_component,
}

Lens = str | Callable[[Floats], ArrayLike] | ArrayLike


@dataclass(frozen=True)
class Cover:
    """Equal, overlapping intervals along each axis of a lens.

    Parameters
    ----------
    intervals : int
        How many along each axis.
    overlap : float
        The share of an interval that also lies in the next.
    """

    intervals: int = 5
    overlap: float = 0.6

    def __post_init__(self) -> None:
        if self.intervals < 1 or not 0 <= self.overlap < 1:
            raise InputError(
                f"{self} needs one interval or more, and an overlap from 0 to below 1."
            )

    def _along(self, values: Floats) -> list[Flags]:
        low, high, count = values.min(), values.max(), self.intervals
        span = high - low
        # Scores often fall exactly on a boundary. Half a step, rounded this way, puts them on
        # the side that KeplerMapper does.
        half_step = (span - (count - 1) / count * span) / 2
        radius = span / (2 * count * (1 - self.overlap))
        centres = np.unique(np.linspace(low + half_step, high - half_step, count))
        return [(values >= centre - radius) & (values <= centre + radius) for centre in centres]

    def cells(self, lens: Floats) -> Iterator[Integers]:
        """The rows in each interval, or in each box if the lens has several columns."""
        for sides in product(*(self._along(axis) for axis in lens.T)):
            yield np.flatnonzero(np.logical_and.reduce(sides))


@dataclass(frozen=True)
class MapperGraph:
    members: list[Integers]
    """The rows in each node."""
    cells: list[int]
    """The part of the cover that each node came from."""
    edges: Integers
    """Pairs of nodes that share a row, the lower number first."""
    shared: Integers
    """How many rows each pair shares."""


def _lens_values(rows: Floats, lens: Lens) -> Floats:
    if isinstance(lens, str):
        if lens not in LENSES:
            raise InputError(f'"{lens}" is not a lens. Choose one of: {", ".join(LENSES)}.')
        lens = LENSES[lens]
    values = np.atleast_1d(lens(rows) if callable(lens) else lens)
    if len(values) != len(rows):
        raise InputError(f"The lens has {len(values)} values for {len(rows)} rows. Give one each.")
    return as_rows(values.reshape(len(rows), -1))


def _fewest_rows(clusterer: ClusterMixin) -> int:
    """Below this many rows a cell is left out, as in KeplerMapper."""
    given = map(clusterer.get_params().get, ("n_clusters", "min_cluster_size", "min_samples"))
    return next((value for value in given if value and isinstance(value, int)), 2)


def _overlaps(members: list[Integers], rows: int) -> tuple[Integers, Integers]:
    starts = np.cumsum([0, *map(len, members)])
    columns = np.concatenate([np.empty(0, dtype=np.intp), *members])
    holds = csr_array((np.ones_like(columns), columns, starts), shape=(len(members), rows))
    shared = triu(holds @ holds.T, 1, format="csr").tocoo()
    return np.column_stack(shared.coords), shared.data


def mapper(
    X: ArrayLike,
    lens: Lens = "sum",
    cover: Cover | None = None,
    clusterer: ClusterMixin | None = None,
    random_state: int | None = 0,
) -> MapperGraph:
    """The Mapper graph of the rows of `X`. The defaults are the paper's.

    Parameters
    ----------
    X : array-like
        One row per subject, with no blanks.
    lens : str, callable or array-like
        A name in `LENSES`, a function of `X`, or the lens values themselves.
    cover : Cover, optional
        By default five intervals that overlap by 60%.
    clusterer : scikit-learn clusterer, optional
        Rows that it calls noise join no node. By default k-means looks for three clusters.
    random_state : int or None
        The seed of the default k-means.
    """
    rows = as_rows(X)
    model = KMeans(3, random_state=random_state) if clusterer is None else clone(clusterer)
    fewest = _fewest_rows(model)
    members, cells = [], []
    for cell, inside in enumerate((cover or Cover()).cells(_lens_values(rows, lens))):
        if len(inside) < fewest:
            continue
        with warnings.catch_warnings():
            # A cell of repeated rows rightly gives fewer clusters than were asked for.
            warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
            labels = model.fit_predict(rows[inside])
        for label in np.unique(labels[labels >= 0]):
            members.append(inside[labels == label])
            cells.append(cell)
    return MapperGraph(members, cells, *_overlaps(members, len(rows)))
