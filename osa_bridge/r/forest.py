"""The forests of randomForest."""

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import BaseRandomForest
from osa_bridge.r.base import RClassifier


class RandomForest(RClassifier, BaseRandomForest):
    """`randomForest::randomForest`."""

    _package, _predictor = "randomForest", "predict_forest"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r(
            "fit_forest",
            X,
            y,
            ntree=self.ntree,
            mtry=self.mtry_,
            replace=self.replace,
            nodesize=self.nodesize,
            importance=self.importance,
        )
        self.gini_importance_ = fitted["gini"]
        if self.importance:
            self.permutation_importance_ = fitted["permutation"]
