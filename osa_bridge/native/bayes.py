"""Naive Bayes, and TAN and SHNB, which add a Chow-Liu tree over the predictors."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.bayes.classifiers import BaseNaiveBayes, BaseSHNB, BaseTAN
from osa_bridge.estimators.bayes.information import all_pairs
from osa_bridge.estimators.bayes.latent import WEAKEST_LINK
from osa_bridge.estimators.bayes.levels import encode, numbers_or_objects, observed_levels, sizes_of
from osa_bridge.estimators.bayes.network import ROOT, Network, Tree
from osa_bridge.native.forest.quicksort import quick_order

_LINKS_PER_COLUMN = (0.125, 0.5, 1.5, 4)


class NaiveBayes(BaseNaiveBayes):
    __doc__ = BaseNaiveBayes.__doc__

    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        tree = Tree(np.full(len(sizes), ROOT), sizes, len(self.classes_))
        return _fitted(tree, codes, y, self.iss if self.method == "bayes" else 0.0)


class TAN(BaseTAN):
    __doc__ = BaseTAN.__doc__

    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        first, second, shared = all_pairs(codes, sizes, y)
        strongest_first = quick_order(shared)[::-1]
        parents = _spanning_tree(first[strongest_first], second[strongest_first], len(sizes))
        return _fitted(Tree(parents, sizes, len(self.classes_)), codes, y, self.iss)


class SHNB(BaseSHNB, TAN):
    __doc__ = BaseSHNB.__doc__


def _grid_log_odds(
    kind: type[TAN], X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """Each candidate's `decision_function`. Those that differ in `iss` alone share their tree."""
    shaping, found = kind().get_params().keys() - {"iss"}, []
    for shape, candidates in groupby(grid, lambda each: {k: each.get(k) for k in shaping}):
        model = kind(**shape).fit(X, y)
        known, asked = (model._model_inputs(rows) for rows in (X, new))
        tree = model.network_.tree
        networks = (_fitted(tree, known, y, each.get("iss", model.iss)) for each in candidates)
        found += [network.log_odds(asked) for network in networks]
    return np.array(found)


tan_log_odds, shnb_log_odds = partial(_grid_log_odds, TAN), partial(_grid_log_odds, SHNB)


def threshold_grid(X: ArrayLike, y: ArrayLike) -> list[float]:
    """Up to four thresholds for SHNB to try, from one that links few columns to one for many."""
    values = numbers_or_objects(np.asarray(X))
    levels = observed_levels(values)
    outcome = np.unique(np.asarray(y), return_inverse=True)[1]
    shared = np.sort(all_pairs(encode(values, levels), sizes_of(levels), outcome)[2])[::-1]
    if len(shared) < 2:
        return [WEAKEST_LINK]
    links = np.multiply(_LINKS_PER_COLUMN, len(levels)).astype(np.int64)
    links = links.clip(1, max(1, len(shared) // 3))
    halfway = (shared[links - 1] + shared[links]).clip(0) / 2
    return sorted(set(halfway.tolist()), reverse=True)


@njit(cache=True, nogil=True)
def _spanning_tree(first: Integers, second: Integers, variables: int) -> Integers:
    """Take each edge in turn unless it closes a cycle. Returns parents, rooted at variable 0."""
    parents = np.full(variables, ROOT)
    component = np.arange(variables)
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        if component[a] == component[b]:
            continue
        if component[a] > component[b]:
            a, b = b, a
        joining = component[b]
        for variable in range(variables):
            if component[variable] == joining:
                component[variable] = component[a]
        # Hang b's tree from a, turning round the path from b to its old root.
        while b != ROOT:
            above = parents[b]
            parents[b] = a
            a, b = b, above
    return parents


def _fitted(tree: Tree, codes: Integers, y: Integers, iss: float) -> Network:
    """Each table spreads `iss` imaginary rows evenly over its cells."""
    table_sizes = tree.classes * tree.cells_per_class
    cells = tree.cells(codes) + y[:, None] * tree.cells_per_class
    counts = np.bincount(cells.ravel("K"), minlength=table_sizes.sum())
    weights = counts + np.repeat(iss / table_sizes, table_sizes)
    row_sizes = np.repeat(tree.sizes, tree.classes * tree.parent_sizes)
    totals = np.add.reduceat(weights, np.cumsum(row_sizes) - row_sizes)
    prior = (np.bincount(y).astype(np.float64) + iss / tree.classes) / (len(y) + iss)
    return Network(tree, prior, weights / np.repeat(totals, row_sizes))
