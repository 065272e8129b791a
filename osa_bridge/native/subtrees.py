"""Every cost-complexity pruning of a decision tree, from one fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from osa_bridge.estimators.base import Floats, Integers, second_of_two

_NO_CHILD = -1


def _pruned_shares(tree: Any, alphas: Floats) -> Floats:
    """For each node and penalty, the classes' shares for a row that the full tree sends there."""
    left, right = tree.children_left, tree.children_right
    parents = np.flatnonzero(left != _NO_CHILD)
    weights = tree.weighted_n_node_samples
    cost = (tree.impurity * weights / weights[0])[:, None] + alphas
    is_cut = np.zeros(cost.shape, dtype=bool)
    # Children are numbered after their parent, so the reverse order works from the leaves up.
    for node in parents[::-1]:
        branches = cost[left[node]] + cost[right[node]]
        is_cut[node] = cost[node] <= branches
        np.minimum(cost[node], branches, out=cost[node])

    shares = np.repeat(tree.value, len(alphas), axis=1)
    for node in parents:
        for child in (left[node], right[node]):
            np.copyto(shares[child], shares[node], where=is_cut[node, :, None])
            is_cut[child] |= is_cut[node]
    return shares


def grid_probabilities(
    X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """What `DecisionTreeClassifier` predicts for each `ccp_alpha` of a grid with one seed."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        tree = DecisionTreeClassifier(random_state=grid[0]["random_state"]).fit(X, y).tree_
    alphas = np.array([candidate["ccp_alpha"] for candidate in grid])
    shares = _pruned_shares(tree, alphas)[tree.apply(new.astype(np.float32))].swapaxes(0, 1)
    return second_of_two(shares)
