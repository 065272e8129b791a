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
        weights = self._row_weights(len(X))
        self._trained = trained = self.train(X, y, weights, len(self.classes_))
        if not trained.converged:
            self._note_unconverged()
        design = np.column_stack([np.ones(len(X)), X])
        vcov = _covariance(design, weights, trained.outputs(X)) if self.Hess else None
        self._keep(trained.weights, trained.value, _rank(design), vcov)

    def train(self, X: Floats, y: Integers, weights: Floats, classes: int) -> Trained:
        """Fit checked arrays, with classes coded from 0, and keep nothing."""
        network = Network(X.shape[1], 0, classes - 1, True, Loss.of_classes(classes), baseline=True)
        trainer = Trainer.of_classes(X, y, weights, classes)
        return trainer.train(network, np.zeros(network.weight_count), self)

    def _probability(self, X: Floats) -> Floats:
        return self._trained.probabilities(X)


def _rank(design: Floats) -> int:
    products = design.T @ design
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    return int(dpstrf(products / lengths / lengths[:, None], tol=_ALIASED)[2])


def _covariance(design: Floats, weights: Floats, outputs: Floats) -> Floats:
    """The generalised inverse of the information, with the tolerance of `MASS::ginv`."""
    shares = outputs if outputs.shape[1] == 1 else outputs[:, 1:]
    blocks = [
        [
            (design.T * (weights * one * ((j == k) - other))) @ design
            for k, other in enumerate(shares.T)
        ]
        for j, one in enumerate(shares.T)
    ]
    return np.linalg.pinv(np.block(blocks), np.finfo(float).eps ** 0.5, hermitian=True)
