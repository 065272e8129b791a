"""The loss of a one-hidden-layer network, along a line and with its gradient.

A weight vector starts with the units that the inputs feed: the hidden ones, then the outputs if
there are skip-layer connections. Next come each output's other weights, its bias first unless the
skip layer holds it. Last are any coordinates that only the decay acts on. Arrays over units and
rows have one line per unit.
"""

import math
from typing import NamedTuple

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import Loss
from osa_bridge.native.arithmetic import (
    BLOCK,
    add_combination,
    add_multiple,
    assign_multiple,
    dot,
    exp_share,
    logistic,
    minus_log,
    project,
)
from osa_bridge.native.kernels import fastmath_inlined, fastmath_kernel

SATURATION = 15.0
"""nnet's logistic is exactly 0 or 1 beyond this."""
_CERTAIN_AND_WRONG = -math.log(1e-80)
# A softmax probability underflows past the first of these, and then costs the second.
_UNDERFLOW, _IMPOSSIBLE = 1075 * math.log(2), 1000.0
_ENTROPY, _SOFTMAX, _LOGISTIC = int(Loss.ENTROPY), int(Loss.SOFTMAX), int(Loss.LOGISTIC_SQUARES)


class Rows(NamedTuple):
    """Distinct training rows and their outcomes, padded to whole blocks."""

    inputs: Floats
    reach: Integers
    """For each row, how many leading columns hold all that is not zero in its block."""
    weights: Floats
    targets: Floats
    """A line for each class, with its weight in each row; or for each outcome, with its mean."""
    scatter: float
    """The squared error about those means, which no network can remove."""
    loss: int
    outputs: int
    """If there is one class more than this, the first class's score is held at 0."""


class Activity(NamedTuple):
    """The network's state on the training rows."""

    sums: Floats
    """What the inputs give each unit at the start of the line."""
    slopes: Floats
    """How those sums change with the step along the line."""
    hidden: Floats
    output: Floats
    """A line for each line of targets: the scores, and then the loss's derivatives by them."""
    spare: Floats


@fastmath_kernel
def unit_sums(rows: Rows, weights: Floats, sums: Floats) -> None:
    count, width = rows.inputs.shape
    for row in range(0, count, BLOCK):
        for unit in range(len(sums)):
            reached = weights[unit * width : unit * width + rows.reach[row]]
            project(rows.inputs[row:], reached, sums[unit, row:])


@fastmath_inlined
def _entropy(targets: Floats, output: Floats) -> float:
    total = 0.0
    for row in range(output.shape[1]):
        logit, negatives, positives = output[1, row], targets[0, row], targets[1, row]
        probability = logistic(logit, SATURATION)
        output[1, row] = negatives * probability - positives * (1 - probability)
        wrong = negatives if logit > 0 else positives
        margin = _CERTAIN_AND_WRONG if abs(logit) > SATURATION else abs(logit)
        likelier = probability if logit > 0 else 1 - probability
        total += (positives + negatives) * minus_log(likelier) + wrong * margin
    return total


@fastmath_inlined
def _softmax_entropy(rows: Rows, output: Floats, top: Floats, shares: Floats) -> float:
    classes, count = output.shape
    for row in range(count):
        if classes > rows.outputs:
            output[0, row] = 0.0
        top[row], shares[row] = output[0, row], 0.0
    for k in range(1, classes):
        for row in range(count):
            top[row] = max(top[row], output[k, row])
    total = 0.0
    for k in range(classes):
        for row in range(count):
            margin = top[row] - output[k, row]
            total += rows.targets[k, row] * (_IMPOSSIBLE if margin > _UNDERFLOW else margin)
            output[k, row] = exp_share(-margin)
            shares[row] += output[k, row]
    for row in range(count):
        total += rows.weights[row] * math.log(shares[row])
    for k in range(classes):
        for row in range(count):
            expected = rows.weights[row] * output[k, row] / shares[row]
            output[k, row] = expected - rows.targets[k, row]
    return total


@fastmath_inlined
def _squared_error(rows: Rows, output: Floats) -> float:
    total, squashed = rows.scatter, rows.loss == _LOGISTIC
    for k in range(len(output)):
        for row in range(output.shape[1]):
            fitted = logistic(output[k, row], SATURATION) if squashed else output[k, row]
            error = fitted - rows.targets[k, row]
            total += rows.weights[row] * error * error
            steepness = fitted * (1 - fitted) if squashed else 1.0
            output[k, row] = 2 * rows.weights[row] * error * steepness
    return total


@fastmath_kernel
def loss_at(rows: Rows, activity: Activity, weights: Floats, step: float) -> float:
    """The loss without decay at `weights`, which lie `step` along the line."""
    sums, slopes, hidden, output, spare = activity
    size, count = hidden.shape
    for unit in range(size):
        for row in range(count):
            hidden[unit, row] = logistic(sums[unit, row] + step * slopes[unit, row], SATURATION)
    place = len(sums) * rows.inputs.shape[1]
    for k in range(rows.outputs):
        score = output[len(output) - rows.outputs + k]
        if len(sums) > size:
            for row in range(count):
                score[row] = sums[size + k, row] + step * slopes[size + k, row]
        else:
            bias, place = weights[place], place + 1
            for row in range(count):
                score[row] = bias
        for unit in range(size):
            add_multiple(score, weights[place + unit], hidden[unit])
        place += size
    if rows.loss == _ENTROPY:
        return _entropy(rows.targets, output)
    if rows.loss == _SOFTMAX:
        return _softmax_entropy(rows, output, spare[0], spare[1])
    return _squared_error(rows, output)


@fastmath_kernel
def gradient_at(
    rows: Rows, activity: Activity, weights: Floats, decay: float, gradient: Floats
) -> None:
    """The gradient where the loss was last taken. It overwrites `slopes`."""
    _, blame, hidden, output, _ = activity
    size, count = hidden.shape
    width = rows.inputs.shape[1]
    assign_multiple(gradient, 2 * decay, weights)
    place = len(blame) * width
    for k in range(rows.outputs):
        errors = output[len(output) - rows.outputs + k]
        if len(blame) > size:
            assign_multiple(blame[size + k], 1.0, errors)
        else:
            total = 0.0
            for row in range(count):
                total += errors[row]
            gradient[place] += total
            place += 1
        for unit in range(size):
            weight = weights[place + unit]
            gradient[place + unit] += dot(errors, hidden[unit])
            for row in range(count):
                share = hidden[unit, row] * ((1 - hidden[unit, row]) * errors[row] * weight)
                blame[unit, row] = blame[unit, row] + share if k else share
        place += size
    for row in range(0, count, BLOCK):
        for unit in range(len(blame)):
            reached = gradient[unit * width : unit * width + rows.reach[row]]
            add_combination(reached, blame[unit, row:], rows.inputs[row:])
