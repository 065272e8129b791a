"""The elastic-net path of logistic regression, by coordinate descent inside Newton's method.

The method is that of Friedman, Hastie and Tibshirani (2010), with the strong rule of Tibshirani
and others (2012). At glmnet's default threshold a fit stops well short of the optimum, and where
it stops decides the path's length and the chosen penalty. So a faster-converging solver would not
be a twin: this one visits the columns in glmnet's order and stops by its tests.

The intercept is the last column, all ones, and has no penalty.
"""

import math
from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.arithmetic import (
    add_multiple,
    aligned_zeros,
    assign_multiple,
    dot,
    logistic,
    surprise,
)
from osa_bridge.native.kernels import fastmath_kernel

_SMALLEST_PROBABILITY = 1e-9
_LARGEST_LOGIT = math.log(1 / _SMALLEST_PROBABILITY - 1)
_SHORTEST_PATH = 5
_SMALLEST_GAIN = 1e-5
_MOST_EXPLAINED = 0.999
_EXCLUDED, _STRONG, _ACTIVE = range(3)


class Model(NamedTuple):
    """The coefficients, and the weighted least-squares problem that approximates the loss there."""

    columns: Floats
    y: Floats
    logits: Floats
    weights: Floats
    residuals: Floats
    coefficients: Floats
    curvatures: Floats
    """Each column's weighted sum of squares."""
    scores: Floats
    """The size of each excluded column's gradient, when it was last checked."""
    strong: Integers
    """The columns that the strong rule has admitted, in their own order."""
    active: Integers
    """The columns that have been non-zero, in order of entry."""
    stages: Integers
    """How far each column has come: excluded, strong or active."""


@fastmath_kernel
def _reweight(model: Model) -> float:
    """Approximate the loss at the current coefficients; return the rows' total weight."""
    logits, share = model.logits, 1 / len(model.y)
    assign_multiple(logits, model.coefficients[-1], model.columns[-1])
    for j in range(len(model.stages)):
        if model.coefficients[j] != 0:
            add_multiple(logits, model.coefficients[j], model.columns[j])
    total = 0.0
    for i in range(len(model.y)):
        probability = logistic(logits[i], _LARGEST_LOGIT)
        model.residuals[i] = share * (model.y[i] - probability)
        model.weights[i] = share * probability * (1 - probability)
        total += model.weights[i]
    return total


@fastmath_kernel
def _mean_loss(model: Model) -> float:
    total = 0.0
    for i in range(len(model.y)):
        margin = min(abs(model.logits[i]), _LARGEST_LOGIT)
        wrong = (model.logits[i] > 0) != (model.y[i] > 0)
        total += surprise(logistic(margin, _LARGEST_LOGIT)) + wrong * margin
    return total / len(model.y)


@fastmath_kernel
def _sweep(model: Model, order: Integers, lasso: float, ridge: float, fresh: bool) -> float:
    """Update each column in `order`, then the intercept; return the largest change in the loss.

    `fresh` says that the weights are new, so the curvatures must be taken again.
    """
    columns, residuals, weights = model.columns, model.residuals, model.weights
    largest, change, previous = 0.0, 0.0, columns[-1]
    for place in range(len(order) + 1):
        j = order[place] if place < len(order) else len(columns) - 1
        if place == len(order):
            lasso = ridge = 0.0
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
        curvature, old = model.curvatures[j], model.coefficients[j]
        pull = gradient + curvature * old
        shrunk = math.copysign(max(abs(pull) - lasso, 0.0), pull)
        new = shrunk / (curvature + ridge) if curvature + ridge > 0 else old
        model.coefficients[j] = new
        change, previous = new - old, column
        largest = max(largest, curvature * change**2)
    add_multiple(residuals, -change, weights)
    return largest


@fastmath_kernel
def _admit(model: Model, bar: float) -> int:
    """Add to the strong set each column whose score reaches `bar`; return the set's size."""
    count = 0
    for j in range(len(model.stages)):
        if model.stages[j] == _EXCLUDED and model.scores[j] >= bar:
            model.stages[j] = _STRONG
        if model.stages[j] != _EXCLUDED:
            model.strong[count] = j
            count += 1
    return count


@fastmath_kernel
def _score_excluded(model: Model) -> None:
    for j in range(len(model.stages)):
        if model.stages[j] == _EXCLUDED:
            model.scores[j] = abs(dot(model.residuals, model.columns[j]))


@fastmath_kernel
def _activate(model: Model) -> int:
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
def _least_squares(
    model: Model, strong: Integers, lasso: float, ridge: float, tolerance: float, budget: int
) -> int:
    """Solve the penalised least-squares problem; return what is left of `budget`, in sweeps."""
    full, count, left = True, 0, budget
    while left >= 0:
        order = strong if full else model.active[:count]
        settled = _sweep(model, order, lasso, ridge, left == budget) < tolerance
        left -= 1
        if full:
            count = _activate(model)
            if settled:
                break
        # Only the active columns are swept until they settle; then a full sweep checks the rest.
        full = settled
    return left


@fastmath_kernel
def _newton(
    model: Model,
    before: Floats,
    bar: float,
    lasso: float,
    ridge: float,
    tolerance: float,
    budget: int,
) -> tuple[int, bool]:
    """Fit one penalty; return what is left of `budget`, and whether every row is now certain."""
    count = _admit(model, bar)
    while True:
        assign_multiple(before, 1.0, model.coefficients)
        budget = _least_squares(model, model.strong[:count], lasso, ridge, tolerance, budget)
        model.curvatures[-1] = _reweight(model)
        saturated = not model.curvatures[-1] > _SMALLEST_PROBABILITY
        if saturated or budget < 0:
            return budget, saturated
        largest = 0.0
        for j in range(len(before)):
            largest = max(largest, model.curvatures[j] * (model.coefficients[j] - before[j]) ** 2)
        if largest < tolerance:
            _score_excluded(model)
            admitted, count = count, _admit(model, lasso)
            if count == admitted:
                return budget, False


def follow_path(
    columns: Floats, y: Floats, lambdas: Floats, alpha: float, thresh: float, maxit: int
) -> tuple[Floats, bool]:
    """A row of coefficients per penalty, until more would gain nothing; did the last converge?

    `columns` is padded with zeros beyond the length of `y`. The first of `lambdas` only seeds the
    strong rule: its row is the model with an intercept alone.
    """
    width = len(columns)
    model = Model(
        columns, y, *aligned_zeros(3, len(y)), *np.zeros((3, width)),
        *np.zeros((3, width - 1), dtype=np.int64),
    )  # fmt: skip
    path = np.zeros((len(lambdas), width))
    count, converged = _follow(model, lambdas, float(alpha), float(thresh), int(maxit), path)
    return path[:count], converged


@fastmath_kernel
def _follow(
    model: Model, lambdas: Floats, alpha: float, thresh: float, maxit: int, path: Floats
) -> tuple[int, bool]:
    positives = dot(model.y, model.y)
    path[0, -1] = model.coefficients[-1] = math.log(positives / (len(model.y) - positives))
    _reweight(model)
    _score_excluded(model)
    null_loss = _mean_loss(model)
    budget, explained = maxit, 0.0
    for k in range(1, len(lambdas)):
        lasso, ridge = alpha * lambdas[k], (1 - alpha) * lambdas[k]
        bar = 2 * lasso - alpha * lambdas[k - 1]
        budget, saturated = _newton(model, path[k], bar, lasso, ridge, thresh * null_loss, budget)
        assign_multiple(path[k], 1.0, model.coefficients)
        earlier, explained = explained, 1 - _mean_loss(model) / null_loss
        exhausted = explained > _MOST_EXPLAINED or explained - earlier < _SMALLEST_GAIN
        if budget < 0 or saturated or (exhausted and k + 1 >= _SHORTEST_PATH):
            return k + 1, budget >= 0
    return len(lambdas), True
