"""randomForest's twin: the same trees, and so the same votes, from the same seed."""

from math import ceil

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import BaseRandomForest
from osa_bridge.estimators.seeds import resolve_seed
from osa_bridge.native.forest.classification import Tallies, grow_voters
from osa_bridge.native.forest.rounding import Rounding
from osa_bridge.native.forest.trees import Forest, Ranked, Workspace
from osa_bridge.native.random.stream import set_seed


class RandomForest(BaseRandomForest):
    __doc__ = BaseRandomForest.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        n, p = X.shape
        inputs = Ranked.exactly(X)
        sample_size = n if self.replace else ceil(0.632 * n)
        forest = Forest.with_room(self.ntree, sample_size)
        tallies = Tallies.empty(n, p, self.ntree if self.importance else 0)
        grow_voters(
            X.copy(), inputs, y, sample_size, bool(self.replace),
            self.mtry_, self.nodesize, forest, tallies,
            Workspace.for_inputs(inputs, np.arange(p)), Rounding.where_needed(X, y),
            set_seed(resolve_seed(self.random_state)),
        )  # fmt: skip
        self.forest_ = forest.trimmed()
        self.gini_importance_ = tallies.gains / self.ntree
        if self.importance:
            self.permutation_importance_ = _in_standard_errors(tallies.accuracy_lost)

    def _probability(self, X: Floats) -> Floats:
        return self.forest_.predict(X)


def _in_standard_errors(per_tree: Floats) -> Floats:
    """Each column's mean over its standard error, or the plain mean where all trees agree."""
    error = per_tree.std(axis=0) / np.sqrt(len(per_tree))
    return per_tree.mean(axis=0) / np.where(error < np.finfo(float).eps, 1, error)
