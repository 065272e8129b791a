"""From rows and starting weights in R's order to trained weights, and from those to outputs."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import Descent, Loss, Network
from osa_bridge.native.arithmetic import BLOCK, aligned_zeros, padded
from osa_bridge.native.nnet.loss import SATURATION, Rows
from osa_bridge.native.nnet.optimiser import Settings, minimise

_NUDGE = 1e-14
_AGREEMENT = 1e-6
_LARGEST_REFIT = 500_000  # rows times weights


class Trained(NamedTuple):
    """A network with its weights, in R's order."""

    network: Network
    weights: Floats
    value: float
    converged: bool

    def outputs(self, X: Floats) -> Floats:
        """A column for each output unit, or with softmax for each class."""
        size, (fed, outer) = self.network.size, _places(self.network)
        inner, last = self.weights[fed], self.weights[outer]
        sums = X @ inner[:, 1:].T + inner[:, 0]
        hidden = _saturating_logistic(sums[:, :size])
        if self.network.skip:
            scores = hidden @ last.T + sums[:, size:]
        else:
            scores = hidden @ last[:, 1:].T + last[:, 0]
        if self.network.loss == Loss.LINEAR_SQUARES:
            return scores
        if self.network.loss != Loss.SOFTMAX:
            return _saturating_logistic(scores)
        baseline = np.zeros((len(X), int(self.network.baseline)))
        return softmax(np.hstack([baseline, scores]), axis=1)

    def probabilities(self, X: Floats) -> Floats:
        """A column for each class, or of two classes the second's probability alone."""
        outputs = self.outputs(X)
        return outputs[:, 0] if self.network.loss == Loss.ENTROPY else outputs


class Trainer:
    """The training rows in the smallest form on which the optimiser takes the same steps.

    Repeated rows are merged. With fewer rows than columns, a unit's weights are rotated into the
    span of the rows. What lies outside it is only ever shrunk by the decay, all by one factor, so
    its length is the one coordinate needed for it.
    """

    def __init__(self, X: Floats, targets: Floats, weights: Floats, loss: Loss) -> None:
        if not weights.all():
            X, targets, weights = X[weights > 0], targets[weights > 0], weights[weights > 0]
        inputs, group = _distinct(np.column_stack([np.ones(len(X)), X]))
        totals = np.bincount(group, weights)
        merged = np.array([np.bincount(group, weights * column) for column in targets.T])
        scatter = 0.0
        if loss in (Loss.LINEAR_SQUARES, Loss.LOGISTIC_SQUARES):
            merged /= totals
            scatter = float(weights @ np.square(targets - merged.T[group]).sum(axis=1))

        count, width = inputs.shape
        self.columns = X.shape[1]
        rank = min(count, width)
        self.basis = np.eye(width, padded(rank))
        reach = np.full(padded(count), padded(rank))
        if count < width:
            self.basis[:, :rank], triangle = np.linalg.qr(inputs.T)
            self.basis[:, rank:] = 0
            inputs, reach = triangle.T, np.arange(padded(count)) + BLOCK
        lines, table = aligned_zeros(1 + len(merged), count), aligned_zeros(padded(count), rank)
        lines[0, :count], lines[1:, :count], table[:count, :rank] = totals, merged, inputs
        self.rows = Rows(table, reach, lines[0], lines[1:], scatter, int(loss), len(merged))

    @classmethod
    def of_classes(cls, X: Floats, y: Integers, weights: Floats, classes: int) -> Self:
        """For outcomes coded from 0."""
        return cls(X, np.eye(classes)[y], weights, Loss.of_classes(classes))

    def train(self, network: Network, start: Floats, model: Descent) -> Trained:
        """Descend from `start`, with the decay and the stopping rules of `model`."""
        fed, outer = _places(network)
        inner = start[fed]
        inside = inner @ self.basis
        outside = inner - inside @ self.basis.T
        length = np.linalg.norm(outside)

        middle, end = inside.size, inside.size + outer.size
        rotated = aligned_zeros(1, end + 1)[0]
        rotated[:middle], rotated[middle:end], rotated[end] = inside.flat, start[outer].flat, length
        tolerances = float(model.abstol), float(model.reltol)
        settings = Settings(float(model.decay), int(model.maxit), *tolerances, 2 * len(start))
        rows = self.rows._replace(outputs=network.outputs)
        value, converged = minimise(rows, rotated, network, settings)
        if not np.isfinite(value):
            raise NotEstimableError("The loss overflows. Rescale the inputs and the outcome.")

        inner += (rotated[:middle].reshape(inside.shape) - inside) @ self.basis.T
        if length > 0:
            inner += (rotated[end] / length - 1) * outside
        weights = np.empty_like(start)
        weights[fed], weights[outer] = inner, rotated[middle:end].reshape(outer.shape)
        return Trained(network, weights, value, converged)

    def notes_on_chaos(
        self, trained: Trained, start: Floats, model: Descent, X: Floats
    ) -> list[str]:
        """If the fit is small, repeat it on inputs changed about as much as rounding would."""
        if len(X) * len(start) > _LARGEST_REFIT:
            return []
        nudged = copy(self)
        nudged.rows = self.rows._replace(inputs=self.rows.inputs * (1 + _NUDGE))
        outputs = trained.outputs(X)
        gap = np.abs(nudged.train(trained.network, start, model).outputs(X) - outputs).max()
        if gap <= _AGREEMENT * max(1, np.abs(outputs).max()):
            return []
        return [
            f"The fit is chaotic: a change in the inputs' 15th digit moved a fitted value by "
            f"{gap:.1g}, so R's fit will differ too. Scale the inputs, or raise the decay."
        ]


def _distinct(inputs: Floats) -> tuple[Floats, Integers]:
    """The distinct rows, and which of them each row is."""
    as_bytes = np.ascontiguousarray(inputs).view(f"V{inputs[0].nbytes}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    return inputs[first], group


@lru_cache(maxsize=32)
def _places(network: Network) -> tuple[Integers, Integers]:
    """Where R keeps the weights of the units that the inputs feed, and the outputs' others."""
    places, size, width = np.arange(network.weight_count), network.size, network.inputs + 1
    hidden = places[: size * width].reshape(size, width)
    outer = places[size * width :].reshape(network.outputs, -1)
    if not network.skip:
        return hidden, outer
    return np.vstack([hidden, np.delete(outer, range(1, size + 1), 1)]), outer[:, 1 : size + 1]


def _saturating_logistic(sums: Floats) -> Floats:
    return np.where(np.abs(sums) > SATURATION, sums > 0, expit(sums))
