"""The twin of `nnet`, for one fit or for a grid of fits to the same rows."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import check_array, check_X_y

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import BaseNnet
from osa_bridge.estimators.seeds import Seed, resolve_seed
from osa_bridge.native.arithmetic import BLOCK, aligned_zeros, padded
from osa_bridge.native.nnet.loss import SATURATION, Rows
from osa_bridge.native.nnet.optimiser import Settings, minimise
from osa_bridge.native.random import stream


class Nnet(BaseNnet):
    """A network with one hidden layer that starts from R's weights and takes R's steps."""

    def _fit(self, X: Floats, y: Integers) -> None:
        self.weights_, self.value_, converged = _Trainer(X, y).train(self)
        if not converged:
            self._note_unconverged()

    def _probability(self, X: Floats) -> Floats:
        return _predict(self.weights_, X)


def grid_probabilities(
    X_train: ArrayLike, y_train: ArrayLike, X_new: ArrayLike, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """`Nnet(**parameters).fit(X_train, y_train).predict_proba(X_new)[:, 1]` for each of `grid`.

    The rows are checked and prepared once. Columns are matched by position.
    """
    inputs, labels = check_X_y(X_train, y_train, dtype=np.float64, order="C")
    new = check_array(X_new, dtype=np.float64, order="C")
    classes, outcome = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise NotEstimableError(f"The training rows must hold two classes, not {len(classes)}.")
    if new.shape[1] != inputs.shape[1]:
        raise InputError(f"X_new has {new.shape[1]} columns. Give X_train's {inputs.shape[1]}.")
    trainer = _Trainer(inputs, outcome)
    probabilities = np.empty((len(grid), len(new)))
    for index, parameters in enumerate(grid):
        net = Nnet(**parameters)
        net.check_parameters()
        probabilities[index] = _predict(trainer.train(net)[0], new)
    return probabilities


class _Trainer:
    """The training rows in the smallest form on which the optimiser takes the same steps.

    Repeated rows are merged. With fewer rows than columns, a unit's weights are rotated into the
    span of the rows. What lies outside it is only ever shrunk by the decay, all by one factor, so
    its length is the one coordinate needed for it.
    """

    def __init__(self, X: Floats, y: Integers) -> None:
        inputs, positives, negatives = _merge_repeats(np.column_stack([np.ones(len(X)), X]), y)
        count, self.width = inputs.shape
        rank = min(count, self.width)
        self.basis = np.eye(self.width, padded(rank))
        reach = np.full(padded(count), padded(rank))
        if count < self.width:
            self.basis[:, :rank], triangle = np.linalg.qr(inputs.T)
            self.basis[:, rank:] = 0
            inputs, reach = triangle.T, np.arange(padded(count)) + BLOCK
        self.rows = Rows(aligned_zeros(padded(count), rank), reach, *aligned_zeros(2, count))
        self.rows.inputs[:count, :rank] = inputs
        self.rows.positives[:count], self.rows.negatives[:count] = positives, negatives

    def train(self, net: BaseNnet) -> tuple[Floats, float, bool]:
        """The weights in R's order, the final loss, and whether the fit converged."""
        seed = resolve_seed(net.random_state)
        count = net.size * (self.width + 1) + 1
        draws = _remembered(seed, count) if isinstance(seed, int) else _uniforms(seed, count)
        weights = -net.rang + 2.0 * net.rang * draws
        inner, outer = _layers(weights, self.width)
        inside = inner @ self.basis
        outside = inner - inside @ self.basis.T
        length = np.linalg.norm(outside)

        end = inside.size + len(outer)
        rotated = aligned_zeros(1, end + 1)[0]
        rotated[: inside.size], rotated[inside.size : end], rotated[end] = (
            inside.flat,
            outer,
            length,
        )
        settings = Settings(
            float(net.decay), int(net.maxit), float(net.abstol), float(net.reltol), 2 * len(weights)
        )
        value, converged = minimise(self.rows, rotated, net.size, settings)

        inner += (rotated[: inside.size].reshape(inside.shape) - inside) @ self.basis.T
        if length > 0:
            inner += (rotated[end] / length - 1) * outside
        outer[:] = rotated[inside.size : end]
        return weights, value, converged


def _merge_repeats(inputs: Floats, y: Integers) -> tuple[Floats, Floats, Floats]:
    """The distinct rows, and each one's count of positive and of negative outcomes."""
    as_bytes = np.ascontiguousarray(inputs).view(f"V{inputs[0].nbytes}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    return inputs[first], np.bincount(group, weights=y), np.bincount(group, weights=1 - y)


def _uniforms(seed: Seed, count: int) -> Floats:
    return stream.uniforms(stream.set_seed(seed), count)


_remembered = lru_cache(maxsize=128)(_uniforms)


def _layers(weights: Floats, width: int) -> tuple[Floats, Floats]:
    """Views of the hidden units' weights and of the output's, each with its bias first."""
    size = len(weights) // (width + 1)
    return weights[: size * width].reshape(size, width), weights[size * width :]


def _predict(weights: Floats, X: Floats) -> Floats:
    inner, outer = _layers(weights, X.shape[1] + 1)
    hidden = _saturating_logistic(X @ inner[:, 1:].T + inner[:, 0])
    return _saturating_logistic(hidden @ outer[1:] + outer[0])


def _saturating_logistic(sums: Floats) -> Floats:
    return np.where(np.abs(sums) > SATURATION, sums > 0, expit(sums))
