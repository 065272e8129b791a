"""Choosing a clusterer's parameters: with the true labels as the paper does, or without them."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from osa_bridge.cluster.base import Clusterer
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Flags, Integers, Space

SMALLEST_SHARE = 0.05
"""A split that parts fewer of the rows than this from the rest has only found outliers."""


@dataclass(frozen=True)
class Choice:
    """The best parameters, and the two groups that they give."""

    parameters: dict[str, Any]
    labels: Integers
    """The clusterer's own labels."""
    group: Flags
    """With true labels, the rows called positive. Without, those outside the largest cluster."""
    silhouette: float


def smaller_share(group: Flags) -> float:
    inside = np.count_nonzero(group)
    return min(inside, len(group) - inside) / len(group)


def silhouette(space: Space, group: Flags) -> float:
    """The mean silhouette width of a split in two; NaN if one side is empty."""
    inside = np.count_nonzero(group)
    if inside in (0, len(group)):
        return np.nan
    to_inside = space.matrix @ group.astype(np.float64)
    to_own = np.where(group, to_inside, space.totals - to_inside)
    own_size = np.where(group, inside, len(group) - inside)
    within = to_own / np.maximum(own_size - 1, 1)
    between = (space.totals - to_own) / (len(group) - own_size)
    wider = np.maximum(within, between)
    defined = (own_size > 1) & (wider > 0)
    return float(((between - within)[defined] / wider[defined]).sum() / len(group))


def outside_largest(labels: Integers) -> Flags:
    """Any number of clusters as two groups: the largest cluster, and the rest with the outliers."""
    return labels != np.bincount(labels[labels >= 0], minlength=1).argmax()


def f1_score(truth: Flags, called: Flags) -> float:
    hits = np.count_nonzero(truth & called)
    return 2 * hits / (np.count_nonzero(truth) + np.count_nonzero(called)) if hits else 0.0


def best_case(labels: Integers, truth: Flags) -> Flags:
    """The rows called positive when the truth may name the groups and place the outliers.

    The two groups take the names that give the higher accuracy, and the outliers join the group
    that gives the higher F1 score.
    """
    rest = outside_largest(labels)
    splits = (rest, rest & (labels >= 0))
    named = (group if 2 * (group == truth).sum() > len(truth) else ~group for group in splits)
    return max(named, key=lambda called: f1_score(truth, called))


def _candidates(model: Clusterer, space: Space) -> Iterator[tuple[dict[str, Any], Integers]]:
    grid = model.grid(space)
    for values in product(*grid.values()):
        parameters = dict(zip(grid, values, strict=True))
        yield parameters, copy(model).set_params(**parameters).label(space)


def search(clusterer: Clusterer, X: ArrayLike, y: ArrayLike | None = None) -> Choice:
    """Try each point of the clusterer's grid on one distance matrix. The first best wins.

    Parameters
    ----------
    clusterer : Clusterer
        One of this package's five. It is left unfitted.
    X : array-like
        One row per subject, with no blanks.
    y : array-like of 0 and 1, optional
        With outcomes, the best has the highest F1 score: a best case that new subjects will not
        match. Without, it has the highest silhouette, and a split that only sets a few outliers
        apart is taken only if there is no other.
    """
    model = clone(clusterer)
    space = model.measure(X)
    if y is not None and (np.shape(y) != (len(space),) or not np.isin(y, (0, 1)).all()):
        raise InputError("y must hold one outcome for each row, coded 0 or 1.")
    truth = None if y is None else np.asarray(y, dtype=bool)

    def split(labels: Integers) -> Flags:
        return outside_largest(labels) if truth is None else best_case(labels, truth)

    def merit(labels: Integers) -> tuple[float, ...]:
        group = split(labels)
        if truth is not None:
            return (f1_score(truth, group),)
        share = smaller_share(group)
        return share >= SMALLEST_SHARE, silhouette(space, group) if share else -np.inf

    parameters, labels = max(_candidates(model, space), key=lambda candidate: merit(candidate[1]))
    group = split(labels)
    return Choice(parameters, labels, group, silhouette(space, group))
