"""The forests of randomForest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import BaseForest, BaseRandomForest, BaseRandomForestRegressor
from osa_bridge.r.base import RClassifier, RPredictor, RRegressor


class _RForest(RPredictor, BaseForest):
    _package, _predictor, _refusals = "randomForest", "predict_forest", "fewer than two classes"

    def _grow(self, X: Floats, y: NDArray[Any], **arguments: Any) -> dict[str, Any]:
        fitted = self._fit_in_r(
            "fit_forest",
            X,
            y,
            level_counts=self._unordered_levels(),
            ntree=self.ntree,
            mtry=self.mtry_,
            replace=bool(self.replace),
            nodesize=self.nodesize,
            importance=bool(self.importance),
            sampsize=np.array(self.sampsize_),
            maxnodes=self.maxnodes,
            **arguments,
        )
        self._keep_importances(fitted["impurity"], fitted["permutation"])
        return fitted


class RandomForest(_RForest, RClassifier, BaseRandomForest):
    __doc__ = BaseRandomForest.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._grow(X, y, strata=self._stratum, classwt=self._classwt)
        winners = np.nan_to_num(fitted["predicted"]).astype(np.int64) - 1
        self._keep_out_of_bag(y, fitted["votes"], winners, fitted["errors"])


class RandomForestRegressor(_RForest, RRegressor, BaseRandomForestRegressor):
    __doc__ = BaseRandomForestRegressor.__doc__

    def _fit(self, X: Floats, y: Floats) -> None:
        fitted = self._grow(X, y, classify=False)
        self._keep_out_of_bag(y, fitted["predicted"], fitted["times"], fitted["errors"])
