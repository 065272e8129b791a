"""Nash's variable-metric method (BFGS with backtracking), taking the steps that nnet takes.

The inverse Hessian H is never formed. Each BFGS update lies in the plane of the directions before
and after it, so H = I + D' T D, where D holds the directions since the last restart and T is
tridiagonal. An iteration then costs directions x weights, not weights squared.
"""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.nnet import Network
from osa_bridge.native.arithmetic import (
    BLOCK,
    add_combination,
    add_multiple,
    aligned_zeros,
    assign_multiple,
    dot,
    padded,
    project,
)
from osa_bridge.native.kernels import fastmath_kernel
from osa_bridge.native.nnet.loss import Activity, Rows, gradient_at, loss_at, unit_sums

BACKTRACK = 0.2
SUFFICIENT_DECREASE = 1e-4
# A weight has not moved if adding this to it hides the change.
COARSE = 10.0


class Settings(NamedTuple):
    decay: float
    maxit: int
    abstol: float
    reltol: float
    most_updates: int
    """H restarts from the identity after more updates than this."""


class _History(NamedTuple):
    """D and T, and room for D g and T D g."""

    directions: Floats
    diagonal: Floats
    off_diagonal: Floats
    products: Floats
    factors: Floats


def minimise(
    rows: Rows, weights: Floats, network: Network, settings: Settings
) -> tuple[float, bool]:
    """Train `weights` in place; return the loss and whether it converged within `maxit`."""
    capacity = padded(min(settings.maxit, settings.most_updates) + 2)
    vectors = aligned_zeros(capacity + 3, len(weights))
    size, units = network.size, network.fed_by_inputs
    layers = aligned_zeros(2 * units + size + len(rows.targets) + 2, len(rows.inputs))
    return _descend(
        rows, weights, settings, (size, units), vectors, layers, np.zeros((4, capacity))
    )


@fastmath_kernel
def _descent_direction(history: _History, last: int, gradient: Floats, direction: Floats) -> None:
    """-H times `gradient`, with H built from the directions up to `last`."""
    directions, diagonal, off_diagonal, products, factors = history
    for k in range(0, last + 1, BLOCK):
        project(directions[k:], gradient, products[k:])
    for k in range(len(factors)):
        factors[k] = 0.0
    for k in range(last):
        factors[k] -= diagonal[k] * products[k] + off_diagonal[k] * products[k + 1]
        factors[k + 1] -= off_diagonal[k] * products[k]
    assign_multiple(direction, -1.0, gradient)
    for k in range(0, last + 1, BLOCK):
        add_combination(direction, factors[k:], directions[k:])


@fastmath_kernel
def _update(
    history: _History,
    last: int,
    step: float,
    slope: float,
    previous: Floats,
    gradient: Floats,
    turned: Floats,
) -> int:
    """Learn from the step along direction `last`, and add the next; return its index.

    With s the step taken and y the change in the gradient, BFGS adds s v' + v s' to H, where
    v = (stretch s - H y) / s'y. The index is 0, a restart, if s'y is not positive.
    """
    old = history.directions[last]
    _descent_direction(history, last, gradient, turned)
    s_y = s_g = y_h_y = g_h_y = 0.0
    for i in range(len(gradient)):
        # Both directions come from the same H, so their difference is H y.
        y, h_y = gradient[i] - previous[i], old[i] - turned[i]
        s_y += old[i] * y
        s_g += old[i] * gradient[i]
        y_h_y += y * h_y
        g_h_y += gradient[i] * h_y
    s_y, s_g = step * s_y, step * s_g
    if not s_y > 0:
        return 0
    stretch = (1 + y_h_y / s_y) / 2
    v_g = (stretch * s_g - g_h_y) / s_y
    along_old = (1 - stretch * step) * s_g / s_y - v_g * step
    new = history.directions[last + 1]
    assign_multiple(new, -step * slope / s_y, turned)
    add_multiple(new, along_old, old)
    history.diagonal[last] = 2 * (1 - step * (stretch + v_g)) / slope
    history.off_diagonal[last] = -1 / slope
    return last + 1


@fastmath_kernel
def _line_search(
    rows: Rows,
    activity: Activity,
    decay: float,
    weights: Floats,
    direction: Floats,
    value: float,
    slope: float,
    trial: Floats,
) -> tuple[float, float]:
    """The first step that lowers the loss enough and the loss there; 0 if no weight would move."""
    step = 1.0
    while step > 0:
        moved, squares = 0, 0.0
        for i in range(len(weights)):
            trial[i] = weights[i] + step * direction[i]
            moved += COARSE + trial[i] != COARSE + weights[i]
            squares += trial[i] * trial[i]
        if not moved:
            break
        ceiling = value + SUFFICIENT_DECREASE * step * slope
        # A long step often fails on its decay alone, and then the rows need not be looked at.
        if decay * squares <= ceiling:
            reached = decay * squares + loss_at(rows, activity, trial, step)
            if reached <= ceiling:
                return step, reached
        step *= BACKTRACK
    return 0.0, value


@fastmath_kernel
def _descend(
    rows: Rows,
    weights: Floats,
    settings: Settings,
    counts: tuple[int, int],
    vectors: Floats,
    layers: Floats,
    bands: Floats,
) -> tuple[float, bool]:
    decay, maxit, abstol, reltol, most_updates = settings
    size, units = counts
    rest = layers[2 * units :]
    activity = Activity(
        layers[:units], layers[units : 2 * units], rest[:size], rest[size:-2], rest[-2:]
    )
    history = _History(vectors[3:], bands[0], bands[1], bands[2], bands[3])
    gradient, previous, trial = vectors[0], vectors[1], vectors[2]

    unit_sums(rows, weights, activity.sums)
    value = decay * dot(weights, weights) + loss_at(rows, activity, weights, 0.0)
    gradient_at(rows, activity, weights, decay, gradient)
    iteration = 1
    # With a plain 0, numba would compile `_update` a second time for that constant.
    updates: int = np.int64(0)  # type: ignore[assignment]
    while maxit > 0:
        direction = history.directions[updates]
        if updates == 0:
            assign_multiple(direction, -1.0, gradient)
        slope = dot(direction, gradient)
        step, reached = 0.0, value
        if slope < 0:
            unit_sums(rows, direction, activity.slopes)
            step, reached = _line_search(
                rows, activity, decay, weights, direction, value, slope, trial
            )
        if step > 0:
            assign_multiple(weights, 1.0, trial)
            for unit in range(units):
                add_multiple(activity.sums[unit], step, activity.slopes[unit])
        progress = reached > abstol and value - reached > reltol * (value + reltol)
        value = reached
        if progress:
            previous, gradient = gradient, previous
            gradient_at(rows, activity, weights, decay, gradient)
            updates = _update(history, updates, step, slope, previous, gradient, trial)
            iteration += 1
        elif updates == 0:
            return value, True
        # After a stall, nnet tries steepest descent once, along the gradient from before the stall.
        if not progress or updates > most_updates:
            updates = 0
        if iteration >= maxit:
            break
    return value, False
