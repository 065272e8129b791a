"""MASS's `lda` and `qda`."""

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.discriminant import BaseLDA, BaseQDA
from osa_bridge.r.base import RClassifier


class LDA(RClassifier, BaseLDA):
    __doc__ = BaseLDA.__doc__

    _package, _predictor = "MASS", "predict_discriminant"
    _refusals = "constant within groups|numerically (constant|identical)"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r("fit_lda", X, y, prior=self.prior_, tol=self.tol)
        self._keep_discriminants(fitted["scaling"], fitted["svd"])


class QDA(RClassifier, BaseQDA):
    __doc__ = BaseQDA.__doc__

    _package, _predictor = "MASS", "predict_discriminant"
    _refusals = "group is too small|rank deficiency"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r("fit_qda", X, y, prior=self.prior_)
        self.roots_ = np.linalg.inv(np.moveaxis(fitted["scaling"], -1, 0))
