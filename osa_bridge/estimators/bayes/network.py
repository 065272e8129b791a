"""A fitted tree-augmented network, and exact inference in it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.bayes.levels import UNKNOWN

ROOT = -1


class Tree(NamedTuple):
    """Each variable's parent, which is ROOT for the first, and its number of levels.

    A variable's table has the shape (class, parent's level, own level). All the tables lie end to
    end in one flat array.
    """

    parents: Integers
    sizes: Integers

    @property
    def parent_sizes(self) -> Integers:
        return np.where(self.parents == ROOT, 1, self.sizes[self.parents])

    @property
    def cells_per_class(self) -> Integers:
        return self.parent_sizes * self.sizes

    @property
    def starts(self) -> Integers:
        return 2 * (np.cumsum(self.cells_per_class) - self.cells_per_class)

    def cells(self, codes: Integers) -> Integers:
        """Where each answer lies in the flat array, for class 0."""
        strides = np.where(self.parents == ROOT, 0, self.sizes)
        cells = codes[:, self.parents] * strides
        cells += codes
        cells += self.starts
        return cells

    def leaves_first(self) -> list[int]:
        order = [0]
        for variable in order:
            order.extend(np.flatnonzero(self.parents == variable).tolist())
        return order[::-1]


class Network(NamedTuple):
    tree: Tree
    prior: Floats
    tables: Floats

    def posterior(self, codes: Integers) -> Floats:
        """The probability of class 1. An UNKNOWN answer is summed over, in its own row only."""
        partial = (codes == UNKNOWN).any(axis=1)
        log_odds = np.full(len(codes), np.log(self.prior[1] / self.prior[0]))
        log_odds[~partial] += self._log_ratio(codes[~partial])
        if partial.any():
            log_odds[partial] += self._summed_log_ratio(codes[partial])
        return expit(log_odds)

    def _log_ratio(self, codes: Integers) -> Floats:
        logs, cells = np.log(self.tables), self.tree.cells(codes)
        return (logs[cells + self.tree.cells_per_class] - logs[cells]).sum(axis=1)

    def _summed_log_ratio(self, codes: Integers) -> Floats:
        """Pass likelihoods, of shape (row, class, level), from the leaves up to the root."""
        tables = np.split(np.log(self.tables), self.tree.starts[1:])
        from_children: dict[int, Floats] = {}
        for variable in self.tree.leaves_first():
            size, parent = self.tree.sizes[variable], int(self.tree.parents[variable])
            answer = codes[:, variable, None, None]
            possible = (answer == np.arange(size)) | (answer == UNKNOWN)
            below = np.where(possible, from_children.pop(variable, 0.0), -np.inf)
            message = logsumexp(tables[variable].reshape(2, -1, size) + below[:, :, None], axis=3)
            from_children[parent] = from_children.get(parent, 0.0) + message
        return from_children[ROOT][:, 1, 0] - from_children[ROOT][:, 0, 0]
