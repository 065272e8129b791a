"""Breiman's random forest, as in randomForest."""

from math import isqrt

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers
from osa_bridge.parameters import require_counts


class BaseRandomForest(Classifier):
    """`randomForest` for two classes. `mtry` defaults to floor(sqrt(p)).

    Fitted: `mtry_`, `gini_importance_`, and with `importance=True`, which changes the random stream
    and so the trees, `permutation_importance_` (R's scaled MeanDecreaseAccuracy).
    """

    def __init__(
        self,
        ntree: int = 500,
        mtry: int | None = None,
        replace: bool = True,
        nodesize: int = 1,
        importance: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.nodesize = nodesize
        self.importance = importance
        self.random_state = random_state

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_counts(ntree=self.ntree, nodesize=self.nodesize)
        require_counts(least=0, optional=True, mtry=self.mtry)
        # randomForest redraws a tree that never splits, so here it would never return.
        if not np.ptp(X, axis=0).any():
            raise NotEstimableError("Every column is constant, so no tree can split.")
        p = X.shape[1]
        self.mtry_ = isqrt(p) if self.mtry is None else int(min(max(self.mtry, 1), p))
        if self.mtry not in (None, self.mtry_):
            self.notes_.append(f"mtry = {self.mtry} is outside 1 to {p}, so {self.mtry_} was used.")
