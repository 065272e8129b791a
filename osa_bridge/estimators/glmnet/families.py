"""The elastic net as a classifier and as a regressor."""

from osa_bridge.estimators.base import Floats, LogOddsClassifier, Regressor
from osa_bridge.estimators.glmnet.path import ElasticNet


class Logistic(ElasticNet, LogOddsClassifier):
    _multi_class = True

    @property
    def _family(self) -> str:
        return "binomial" if len(self.classes_) == 2 else "multinomial"

    def _log_odds(self, X: Floats) -> Floats:
        return self._linear(X)


class Gaussian(ElasticNet, Regressor):
    @property
    def _family(self) -> str:
        return "gaussian"

    def _predict(self, X: Floats) -> Floats:
        return self._linear(X)
