"""The networks of nnet."""

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import BaseNnet
from osa_bridge.r.base import RClassifier


class Nnet(RClassifier, BaseNnet):
    """`nnet::nnet(entropy = TRUE)`."""

    _package, _predictor = "nnet", "predict_nnet"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r(
            "fit_nnet",
            X,
            y,
            size=self.size,
            decay=self.decay,
            maxit=self.maxit,
            rang=self.rang,
            abstol=self.abstol,
            reltol=self.reltol,
        )
        self.weights_, self.value_ = fitted["weights"], fitted["value"].item()
        if fitted["stopped"].item():
            self._note_unconverged()
