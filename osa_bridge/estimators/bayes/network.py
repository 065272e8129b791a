"""A fitted naive Bayes network, tree-augmented or not, and exact inference in it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers, against_first
from osa_bridge.estimators.bayes.levels import UNKNOWN

ROOT = -1


class Tree(NamedTuple):
    """Each variable's parent, or ROOT if it has only the class, and its number of levels.

    A variable's table has the shape (class, parent's level, own level). All the tables lie end to
    end in one flat array.
    """

    parents: Integers
    sizes: Integers
    classes: int = 2

    @property
    def parent_sizes(self) -> Integers:
        return np.where(self.parents == ROOT, 1, self.sizes[self.parents])

    @property
    def cells_per_class(self) -> Integers:
        return self.parent_sizes * self.sizes

    @property
    def starts(self) -> Integers:
        return self.classes * (np.cumsum(self.cells_per_class) - self.cells_per_class)

    def cells(self, codes: Integers) -> Integers:
        """Where each answer lies in the flat array, for class 0."""
        strides = np.where(self.parents == ROOT, 0, self.sizes)
        cells = codes[:, self.parents] * strides
        cells += codes
        cells += self.starts
        return cells

    def leaves_first(self) -> list[int]:
        order: list[int] = np.flatnonzero(self.parents == ROOT).tolist()
        for variable in order:
            order.extend(np.flatnonzero(self.parents == variable).tolist())
        return order[::-1]


class Network(NamedTuple):
    tree: Tree
    prior: Floats
    tables: Floats

    def log_odds(self, codes: Integers) -> Floats:
        """As from `decision_function`. An UNKNOWN answer is summed over, in its own row only."""
        partial = (codes == UNKNOWN).any(axis=1)
        joint = np.tile(np.log(self.prior), (len(codes), 1))
        # Maximum likelihood leaves cells of 0, which rule a class out.
        with np.errstate(divide="ignore"):
            logs = np.log(self.tables)
        joint[~partial] += self._log_likelihood(logs, codes[~partial])
        if partial.any():
            joint[partial] += self._summed_log_likelihood(logs, codes[partial])
        for row in np.flatnonzero(np.isneginf(joint).all(axis=1)):
            raise NotEstimableError(
                f"Row {row + 1} has probability 0 in every class, as each lacks one of its answers "
                'in the training rows. Use method="bayes".'
            )
        return against_first(joint)

    def _log_likelihood(self, logs: Floats, codes: Integers) -> Floats:
        cells, stride = self.tree.cells(codes), self.tree.cells_per_class
        return np.column_stack(
            [logs[cells + label * stride].sum(axis=1) for label in range(self.tree.classes)]
        )

    def _summed_log_likelihood(self, logs: Floats, codes: Integers) -> Floats:
        """Pass likelihoods, of shape (row, class, level), from the leaves up to the root."""
        tables = np.split(logs, self.tree.starts[1:])
        from_children: dict[int, Floats] = {}
        for variable in self.tree.leaves_first():
            size, parent = self.tree.sizes[variable], int(self.tree.parents[variable])
            answer = codes[:, variable, None, None]
            possible = (answer == np.arange(size)) | (answer == UNKNOWN)
            below = np.where(possible, from_children.pop(variable, 0.0), -np.inf)
            table = tables[variable].reshape(self.tree.classes, -1, size)
            message = logsumexp(table + below[:, :, None], axis=3)
            from_children[parent] = from_children.get(parent, 0.0) + message
        return from_children[ROOT][:, :, 0]
