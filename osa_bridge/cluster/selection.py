"""Choosing a clusterer's parameters: with the true labels as the paper does, or without them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from osa_bridge.cluster.base import Clusterer
from osa_bridge.cluster.space import Space
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Flags, Floats, Integers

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


def silhouettes(space: Space, groups: Flags) -> Floats:
    """The mean silhouette width of each row's split in two; NaN if one side is empty."""
    inside = groups.sum(axis=1, keepdims=True)
    to_inside = groups.astype(np.float64) @ space.matrix
    to_own = np.where(groups, to_inside, space.totals - to_inside)
    own_size = np.where(groups, inside, len(space) - inside)
    within = to_own / np.maximum(own_size - 1, 1)
    between = (space.totals - to_own) / np.maximum(len(space) - own_size, 1)
    wider = np.maximum(within, between)
    widths = (between - within) / np.where((own_size > 1) & (wider > 0), wider, np.inf)
    return np.where(own_size[:, 0] < len(space), widths.mean(axis=1), np.nan)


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
        model.__dict__.update(parameters)  # set_params takes longer than a small fit.
        yield parameters, model.label(space)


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

    # Many candidates give the same two groups, which need judging once.
    distinct: dict[bytes, tuple[dict[str, Any], Integers, Flags]] = {}
    for parameters, labels in _candidates(model, space):
        group = outside_largest(labels) if truth is None else best_case(labels, truth)
        distinct.setdefault(group.tobytes(), (parameters, labels, group))
    widths = silhouettes(space, np.array([group for *_, group in distinct.values()])).tolist()

    def merit(choice: Choice) -> tuple[float, ...]:
        if truth is not None:
            return (f1_score(truth, choice.group),)
        share = smaller_share(choice.group)
        return share >= SMALLEST_SHARE, choice.silhouette if share else -np.inf

    choices = zip(distinct.values(), widths, strict=True)
    return max((Choice(*found, width) for found, width in choices), key=merit)
