"""The twins of `nnet`, for one fit or for a grid of fits to the same rows."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_X_y

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import BaseNetwork, BaseNnet, BaseNnetRegressor, Network
from osa_bridge.estimators.seeds import Seed, resolve_seed
from osa_bridge.native.nnet.training import Trainer
from osa_bridge.native.random import stream


class _Twin(BaseNetwork):
    def _train(self, trainer: Trainer, network: Network, X: Floats) -> None:
        start = _start(self, network)
        self._trained = trained = trainer.train(network, start, self)
        self.weights_, self.value_ = trained.weights, trained.value
        if not trained.converged:
            self._note_unconverged()
        self.notes_ += trainer.notes_on_chaos(trained, start, self, X)


class Nnet(_Twin, BaseNnet):
    __doc__ = BaseNnet.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        trainer = Trainer.of_classes(X, y, self._row_weights(len(X)), len(self.classes_))
        self._train(trainer, self.network(X.shape[1], len(self.classes_)), X)

    def _probability(self, X: Floats) -> Floats:
        return self._trained.probabilities(X)


class NnetRegressor(_Twin, BaseNnetRegressor):
    __doc__ = BaseNnetRegressor.__doc__

    def _fit(self, X: Floats, y: Floats) -> None:
        targets = y.reshape(len(X), -1)
        network = self.network(X.shape[1], targets.shape[1])
        self._train(Trainer(X, targets, self._row_weights(len(X)), network.loss), network, X)

    def _predict(self, X: Floats) -> Floats:
        return self._trained.outputs(X).reshape(len(X), *self._outcome_shape)


def grid_probabilities(
    X_train: ArrayLike, y_train: ArrayLike, X_new: ArrayLike, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """The probabilities of many `Nnet` fits to the same rows, which are prepared only once.

    Parameters
    ----------
    X_train, y_train : array
        The training rows, as numbers, and their classes.
    X_new : array
        The rows to predict. Columns are matched by position.
    grid : sequence of dict
        The parameters of each `Nnet`.

    Returns
    -------
    ndarray
        Each fit's `predict_proba(X_new)`; with two classes, only its second column.
    """
    inputs, labels = check_X_y(X_train, y_train, dtype=np.float64, order="C")
    new = check_array(X_new, dtype=np.float64, order="C")
    classes, outcome = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise NotEstimableError("The training rows must hold two classes or more.")
    if new.shape[1] != inputs.shape[1]:
        raise InputError(f"X_new has {new.shape[1]} columns. Give X_train's {inputs.shape[1]}.")
    trainer = Trainer.of_classes(inputs, outcome, np.ones(len(inputs)), len(classes))
    probabilities = []
    for parameters in grid:
        net = Nnet(**parameters)
        net.check_parameters()
        network = net.network(inputs.shape[1], len(classes))
        probabilities.append(trainer.train(network, _start(net, network), net).probabilities(new))
    return np.array(probabilities)


def _start(net: BaseNetwork, network: Network) -> Floats:
    seed, count = resolve_seed(net.random_state), network.weight_count
    if (given := net.given_start(network)) is not None:
        return given
    if net.rang == 0:
        return np.zeros(count)
    draws = _remembered(seed, count) if isinstance(seed, int) else _uniforms(seed, count)
    return -net.rang + 2.0 * net.rang * draws


def _uniforms(seed: Seed, count: int) -> Floats:
    return stream.uniforms(stream.set_seed(seed), count)


_remembered = lru_cache(maxsize=128)(_uniforms)
