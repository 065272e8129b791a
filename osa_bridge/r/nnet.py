"""The networks of nnet, and its multinomial regression."""

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.multinom import BaseMultinom
from osa_bridge.estimators.nnet import BaseNetwork, BaseNnet, BaseNnetRegressor, Loss, Network
from osa_bridge.r.base import RClassifier, RPredictor, RRegressor


class _RNetwork(RPredictor, BaseNetwork):
    _package, _predictor, _refusals = "nnet", "predict_nnet", "is not finite"

    def _train(self, X: Floats, targets: Floats, network: Network) -> None:
        fitted = self._fit_in_r(
            "fit_nnet",
            X,
            targets,
            size=self.size,
            decay=self.decay,
            maxit=self.maxit,
            rang=self.rang,
            abstol=self.abstol,
            reltol=self.reltol,
            skip=network.skip,
            entropy=network.loss == Loss.ENTROPY,
            softmax=network.loss == Loss.SOFTMAX,
            linout=network.loss == Loss.LINEAR_SQUARES,
            **({} if self.Wts is None else {"Wts": self.given_start(network)}),
        )
        self.weights_, self.value_ = fitted["weights"], fitted["value"].item()
        if fitted["stopped"].item():
            self._note_unconverged()


class Nnet(_RNetwork, RClassifier, BaseNnet):
    __doc__ = BaseNnet.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        network = self.network(X.shape[1], len(self.classes_))
        self._train(X, np.eye(len(self.classes_))[y, -network.outputs :], network)


class NnetRegressor(_RNetwork, RRegressor, BaseNnetRegressor):
    __doc__ = BaseNnetRegressor.__doc__

    def _fit(self, X: Floats, y: Floats) -> None:
        targets = y.reshape(len(X), -1)
        self._train(X, targets, self.network(X.shape[1], targets.shape[1]))

    def _predict(self, X: Floats, **arguments: object) -> Floats:
        predicted = super()._predict(X, columns=(*self._outcome_shape, 1)[0])
        return predicted.reshape(len(X), *self._outcome_shape)


class Multinom(RClassifier, BaseMultinom):
    __doc__ = BaseMultinom.__doc__

    _package, _predictor = "nnet", "predict_multinom"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r("fit_multinom", X, y, **self.get_params())
        converged, rank = not fitted["stopped"].item(), int(fitted["rank"].item())
        self._keep(fitted["estimates"], fitted["value"].item(), converged, rank, fitted["vcov"])
