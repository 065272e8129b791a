"""Penalised weighted least squares by coordinate descent: the inner loop of every family.

The method is that of Friedman, Hastie and Tibshirani (2010), with the strong rule of Tibshirani
and others (2012). At glmnet's default threshold a fit stops well short of the optimum, and where
it stops decides the path's length and the chosen penalty. So a faster-converging solver would not
be a twin: this one visits the columns in glmnet's order and stops by its tests.

The intercept is the last column, all ones, and has no penalty.
"""

import math
from typing import NamedTuple

from osa_bridge.estimators.base import Integers
from osa_bridge.native.arithmetic import add_multiple, assign_multiple, dot
from osa_bridge.native.glmnet.model import Model, column_at, take_products
from osa_bridge.native.kernels import fastmath_inlined, fastmath_kernel

_EXCLUDED, _STRONG, _ACTIVE = range(3)
# The products of this many columns cost about as much as one sweep over many rows. Few rows
# make them dearer.
_COLUMNS_PER_SWEEP = 10
_OVERHEAD_IN_ROWS = 60
PRODUCTS_READY = -1


class Penalty(NamedTuple):
    alpha: float
    lasso: float
    ridge: float
    tolerance: float
    """The change in the loss below which a sweep has settled."""


@fastmath_inlined
def _move(model: Model, j: int, gradient: float, penalty: Penalty) -> float:
    """Give column j its best coefficient; return the change."""
    curvature, old, factor = model.curvatures[j], model.coefficients[j], model.factors[j]
    pull, stiffness = gradient + curvature * old, curvature + factor * penalty.ridge
    shrunk = math.copysign(max(abs(pull) - factor * penalty.lasso, 0.0), pull)
    # The reciprocal does not wait for the previous column's change, as a division would.
    model.coefficients[j] = new = shrunk * (1 / stiffness) if stiffness > 0 else old
    return new - old


@fastmath_kernel
def _sweep_rows(model: Model, order: Integers, penalty: Penalty, fresh: bool) -> float:
    """Update each column in `order`, then the intercept; return the largest change in the loss.

    `fresh` says that the weights are new, so the curvatures must be taken again.
    """
    columns, residuals, weights = model.columns, model.residuals, model.weights
    largest, change, previous = 0.0, 0.0, columns[-1]
    for place in range(len(order) + 1):
        j = column_at(model, order, place)
        column, gradient, curvature = columns[j], 0.0, 0.0
        if change == 0 and not fresh:
            gradient = dot(residuals, column)
        else:
            # The previous column's change reaches the residuals in the same pass over the rows.
            for i in range(len(column)):
                residuals[i] -= change * (weights[i] * previous[i])
                gradient += residuals[i] * column[i]
                curvature += (weights[i] * column[i]) * column[i]
            model.curvatures[j] = curvature
        change, previous = _move(model, j, gradient, penalty), column
        largest = max(largest, model.curvatures[j] * change**2)
    add_multiple(residuals, -change, weights)
    return largest


@fastmath_kernel
def _sweep_products(model: Model, order: Integers, penalty: Penalty) -> float:
    largest, j = 0.0, column_at(model, order, 0)
    gradient = model.gradient[j]
    for place in range(len(order) + 1):
        change, following = _move(model, j, gradient, penalty), column_at(model, order, place + 1)
        # Worked out apart, so that the next move need not wait for the whole gradient.
        gradient = model.gradient[following] - change * model.products[j, following]
        if change != 0:
            add_multiple(model.gradient, -change, model.products[j])
            largest = max(largest, model.curvatures[j] * change**2)
        j = following
    return largest


@fastmath_kernel
def admit(model: Model, bar: float) -> int:
    """Add to the strong set each column whose score reaches `bar`; return the set's size."""
    count = 0
    for j in range(len(model.stages)):
        if model.stages[j] == _EXCLUDED and model.scores[j] >= bar * model.factors[j]:
            model.stages[j] = _STRONG
        if model.stages[j] != _EXCLUDED:
            model.strong[count] = j
            count += 1
    return count


@fastmath_kernel
def score_excluded(model: Model, first_class: bool) -> None:
    """Take the scores afresh, or for a later class of several, raise them to its own."""
    for j in range(len(model.stages)):
        if model.stages[j] == _EXCLUDED:
            score = abs(dot(model.residuals, model.columns[j]))
            model.scores[j] = score if first_class else max(score, model.scores[j])


@fastmath_kernel
def activate(model: Model) -> int:
    """Add to the active set each column that has just left zero; return the set's size."""
    count = 0
    for stage in model.stages:
        count += stage == _ACTIVE
    for j in range(len(model.stages)):
        if model.stages[j] == _STRONG and model.coefficients[j] != 0:
            model.stages[j] = _ACTIVE
            model.active[count] = j
            count += 1
    return count


@fastmath_kernel
def least_squares(
    model: Model, admitted: int, penalty: Penalty, full: bool, by_rows: int, budget: int
) -> int:
    """Solve the problem on the strong set; return what is left of `budget`, in sweeps.

    `full` says whether to begin with the whole strong set, or with the active columns. After
    `by_rows` sweeps the products take over, and the residuals go out of date.
    """
    count, left = 0 if full else activate(model), budget
    while left >= 0:
        order = model.strong[:admitted] if full else model.active[:count]
        done = budget - left
        if done == by_rows:
            take_products(model, model.strong[:admitted])
        if done < by_rows:
            change = _sweep_rows(model, order, penalty, done == 0)
        else:
            change = _sweep_products(model, order, penalty)
        settled = change < penalty.tolerance
        left -= 1
        if full:
            count = activate(model)
            if settled:
                break
        # Only the active columns are swept until they settle; then a full sweep checks the rest.
        full = settled
    return left


@fastmath_kernel
def newton_step(model: Model, admitted: int, penalty: Penalty, step: int, budget: int) -> int:
    """`least_squares` under new weights, by whichever of rows and products should cost less."""
    assign_multiple(model.before, 1.0, model.coefficients)
    # The same step at the previous penalty tells how many sweeps to expect.
    step, by_rows = min(step, len(model.sweeps) - 1), budget + 1
    if len(model.products):
        cost = 1 + admitted * (1 + _OVERHEAD_IN_ROWS / len(model.y)) / _COLUMNS_PER_SWEEP
        by_rows = 0 if model.sweeps[step] > cost else int(2 * cost)
    left = least_squares(model, admitted, penalty, True, by_rows, budget)
    model.sweeps[step] = budget - left
    return left


@fastmath_kernel
def largest_move(model: Model) -> float:
    """The largest change in the loss that one coefficient has made since `before`."""
    largest = 0.0
    for j in range(len(model.before)):
        largest = max(largest, model.curvatures[j] * (model.coefficients[j] - model.before[j]) ** 2)
    return largest


@fastmath_kernel
def update_logits(model: Model) -> None:
    for i in range(len(model.logits)):
        model.logits[i] = model.coefficients[-1] * model.columns[-1, i]
    for j in range(len(model.stages)):
        if model.coefficients[j] != 0:
            add_multiple(model.logits, model.coefficients[j], model.columns[j])
