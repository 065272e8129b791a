"""The loss of a one-hidden-layer network, along a line and with its gradient.

A weight vector holds each hidden unit's weights in turn, then the output's bias and weights, then
any coordinates that only the decay acts on. Arrays over units and rows have one line per unit.
"""

import math
from typing import NamedTuple

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.arithmetic import (
    BLOCK,
    add_combination,
    assign_multiple,
    dot,
    logistic,
    project,
    surprise,
)
from osa_bridge.native.kernels import fastmath_kernel

SATURATION = 15.0
"""nnet's logistic is exactly 0 or 1 beyond this."""
_CERTAIN_AND_WRONG = -math.log(1e-80)


class Rows(NamedTuple):
    """Distinct training rows, and how often each has each outcome, padded to whole blocks."""

    inputs: Floats
    reach: Integers
    """For each row, how many leading columns hold all that is not zero in its block."""
    positives: Floats
    negatives: Floats


class Activity(NamedTuple):
    """The network's state on the training rows."""

    sums: Floats
    """What enters each hidden unit at the start of the line."""
    slopes: Floats
    """How those sums change with the step along the line."""
    hidden: Floats
    output: Floats


@fastmath_kernel
def unit_sums(rows: Rows, weights: Floats, sums: Floats) -> None:
    count, width = rows.inputs.shape
    for row in range(0, count, BLOCK):
        for unit in range(len(sums)):
            reached = weights[unit * width : unit * width + rows.reach[row]]
            project(rows.inputs[row:], reached, sums[unit, row:])


@fastmath_kernel
def entropy(rows: Rows, activity: Activity, weights: Floats, step: float) -> float:
    """The loss without decay at `weights`, which lie `step` along the line."""
    sums, slopes, hidden, output = activity
    size, count = sums.shape
    outer = weights[size * rows.inputs.shape[1] :]
    for row in range(count):
        output[row] = outer[0]
    for unit in range(size):
        weight = outer[unit + 1]
        for row in range(count):
            value = logistic(sums[unit, row] + step * slopes[unit, row], SATURATION)
            hidden[unit, row] = value
            output[row] += weight * value
    total = 0.0
    for row in range(count):
        logit, positives, negatives = output[row], rows.positives[row], rows.negatives[row]
        probability = logistic(logit, SATURATION)
        output[row] = probability
        wrong = negatives if logit > 0 else positives
        margin = _CERTAIN_AND_WRONG if abs(logit) > SATURATION else abs(logit)
        likelier = probability if logit > 0 else 1 - probability
        total += (positives + negatives) * surprise(likelier) + wrong * margin
    return total


@fastmath_kernel
def gradient_at(
    rows: Rows, activity: Activity, weights: Floats, decay: float, gradient: Floats
) -> None:
    """The gradient where `entropy` was last taken. It uses up `hidden` and `output`."""
    hidden, errors = activity.hidden, activity.output
    size, count = hidden.shape
    width = rows.inputs.shape[1]
    bias = size * width
    assign_multiple(gradient, 2 * decay, weights)
    total = 0.0
    for row in range(count):
        errors[row] = rows.negatives[row] * errors[row] - rows.positives[row] * (1 - errors[row])
        total += errors[row]
    gradient[bias] += total
    for unit in range(size):
        weight = weights[bias + 1 + unit]
        gradient[bias + 1 + unit] += dot(errors, hidden[unit])
        for row in range(count):
            hidden[unit, row] *= (1 - hidden[unit, row]) * errors[row] * weight
    for row in range(0, count, BLOCK):
        for unit in range(size):
            reached = gradient[unit * width : unit * width + rows.reach[row]]
            add_combination(reached, hidden[unit, row:], rows.inputs[row:])
