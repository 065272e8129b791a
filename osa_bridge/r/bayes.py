"""TAN and SHNB: bnlearn learns, and gRain infers where it is installed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.bayes.classifiers import BaseSHNB, BaseTAN
from osa_bridge.estimators.bayes.network import Network, Tree
from osa_bridge.r.base import RClassifier, package_versions
from osa_bridge.r.installation import versions


class TAN(RClassifier, BaseTAN):
    """`bnlearn::tree.bayes`. Posteriors come from gRain, or else from bnlearn's exact predictor."""

    _package = "bnlearn"

    @property
    def implementation(self) -> str:
        return package_versions("bnlearn", *({"gRain"} & versions().keys()))

    @property
    def _predictor(self) -> str:
        return "predict_grain" if "gRain" in versions() else "predict_tan"

    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        fitted = self._fit_in_r("fit_tan", codes, y, sizes=sizes, iss=self.iss)
        tree = Tree(fitted["parents"].astype(np.int64) - 1, sizes)
        return Network(tree, fitted["prior"], fitted["tables"])

    def _probability(self, X: NDArray[Any], **arguments: Any) -> Floats:
        probability: Floats = self._call(self._predictor, self.model_, X)
        if (left := np.isnan(probability)).any():
            cause = "too small a probability" if "gRain" in versions() else "unknown answers"
            self._note(f"Rows with {cause} for R's predictor were summed over bnlearn's tables.")
            probability[left] = self.network_.posterior(X[left])
        return probability


class SHNB(BaseSHNB, TAN):
    """Semi-hierarchical naive Bayes: `TAN` on latent variables. See `BaseSHNB` for the groups."""
