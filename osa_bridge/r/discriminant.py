"""MASS's `lda` and `qda`."""

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.discriminant import BaseLDA, BaseQDA
from osa_bridge.r.base import RClassifier


class LDA(RClassifier, BaseLDA):
    """`MASS::lda`."""

    _package, _predictor = "MASS", "predict_discriminant"
    _refusals = "constant within groups|numerically (constant|identical)"

    def _fit(self, X: Floats, y: Integers) -> None:
        self._fit_in_r("fit_lda", X, y, prior=self.prior_, tol=self.tol)


class QDA(RClassifier, BaseQDA):
    """`MASS::qda`."""

    _package, _predictor = "MASS", "predict_discriminant"
    _refusals = "group is too small|rank deficiency"

    def _fit(self, X: Floats, y: Integers) -> None:
        self._fit_in_r("fit_qda", X, y, prior=self.prior_)
