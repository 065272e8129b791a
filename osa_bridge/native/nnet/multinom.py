"""The twin of `multinom`: a network with no hidden unit, which starts from zero."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.multinom import BaseMultinom
from osa_bridge.estimators.nnet import Loss, Network
from osa_bridge.native.nnet.training import Trained, Trainer

_ALIASED = 1e-13  # the share of a column's squared length that the others leave unexplained


class Multinom(BaseMultinom):
    __doc__ = BaseMultinom.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        weights, classes = self._row_weights(len(X)), len(self.classes_)
        trainer = Trainer.of_classes(X, y, weights, classes)
        self._trained = trained = self.train(trainer)
        vcov = _covariance(X, weights, trained.outputs(X)) if self.Hess else None
        rank = _rank(trainer.rows.inputs)
        self._keep(trained.weights, trained.value, bool(trained.converged), rank, vcov)
        if self.decay == 0:  # Any decay gives the loss one clear minimum.
            self.notes_ += trainer.notes_on_chaos(trained, 0 * trained.weights, self, X)

    def train(self, trainer: Trainer) -> Trained:
        """Fit prepared rows, and keep nothing."""
        inputs, classes = trainer.columns, len(trainer.rows.targets)
        network = Network(inputs, 0, classes - 1, True, Loss.of_classes(classes), baseline=True)
        return trainer.train(network, np.zeros(network.weight_count), self)

    def _probability(self, X: Floats) -> Floats:
        return self._trained.probabilities(X)


def _rank(design: Floats) -> int:
    products = design.T @ design
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    return int(dpstrf(products / lengths / lengths[:, None], tol=_ALIASED)[2])


def _covariance(X: Floats, weights: Floats, outputs: Floats) -> Floats:
    """The generalised inverse of the information, with the tolerance of `MASS::ginv`."""
    design = np.column_stack([np.ones(len(X)), X])
    shares = (outputs if outputs.shape[1] == 1 else outputs[:, 1:]).T

    def block(j: int, k: int) -> Floats:
        return (design.T * (weights * shares[j] * ((j == k) - shares[k]))) @ design

    information = np.block([[block(j, k) for k in range(len(shares))] for j in range(len(shares))])
    return np.linalg.pinv(information, np.finfo(float).eps ** 0.5, hermitian=True)
