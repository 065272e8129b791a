"""Naive Bayes, TAN and SHNB: bnlearn learns, and gRain infers where it is installed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers, probabilities
from osa_bridge.estimators.bayes.classifiers import (
    BaseNaiveBayes,
    BaseSHNB,
    BaseTAN,
    NetworkClassifier,
)
from osa_bridge.estimators.bayes.network import Network, Tree
from osa_bridge.r.base import RClassifier, package_versions
from osa_bridge.r.installation import versions


class _RNetwork(RClassifier, NetworkClassifier):
    """Posteriors come from gRain, or else from bnlearn's exact predictor."""

    _package = "bnlearn"

    @property
    def implementation(self) -> str:
        return package_versions("bnlearn", *({"gRain"} & versions().keys()))

    @property
    def _predictor(self) -> str:
        return "predict_grain" if "gRain" in versions() else "predict_tan"

    def _fit_network(
        self, codes: Integers, sizes: Integers, y: Integers, **arguments: Any
    ) -> Network:
        fitted = self._fit_in_r("fit_tan", codes, y, sizes=sizes, iss=self.iss, **arguments)
        tree = Tree(fitted["parents"].astype(np.int64) - 1, sizes, len(self.classes_))
        return Network(tree, fitted["prior"], fitted["tables"])

    def _probability(self, X: NDArray[Any], **arguments: Any) -> Floats:
        probability = self._predict_in_r(X, len(self.classes_))
        if (left := np.isnan(probability)).any():
            cause = "too small a probability" if "gRain" in versions() else "unknown answers"
            self._note(f"Rows with {cause} for R's predictor were summed over bnlearn's tables.")
            probability[left] = probabilities(self._log_odds(X))[left]
        return probability


class NaiveBayes(_RNetwork, BaseNaiveBayes):
    __doc__ = BaseNaiveBayes.__doc__

    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        return self._fit_network(codes, sizes, y, tree=False, method=self.method)


class TAN(_RNetwork, BaseTAN):
    __doc__ = BaseTAN.__doc__

    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        return self._fit_network(codes, sizes, y)


class SHNB(BaseSHNB, TAN):
    __doc__ = BaseSHNB.__doc__
