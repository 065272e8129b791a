"""The fit at one penalty, and its loss, for the Gaussian, binomial and multinomial families.

Each `fit_` function takes the size of the strong set and a budget of sweeps. It returns what is
left of the budget, and whether every row has become certain.
"""

import math
from typing import NamedTuple

from osa_bridge.estimators.base import Floats
from osa_bridge.native.arithmetic import assign_multiple, dot, logistic, minus_log
from osa_bridge.native.glmnet.descent import (
    PRODUCTS_READY,
    Penalty,
    activate,
    admit,
    largest_move,
    least_squares,
    newton_step,
    score_excluded,
    update_logits,
)
from osa_bridge.native.glmnet.model import Model
from osa_bridge.native.kernels import fastmath_inlined, fastmath_kernel

_SMALLEST_PROBABILITY = 1e-9
_LARGEST_LOGIT = math.log(1 / _SMALLEST_PROBABILITY - 1)
_LARGEST_ODDS = 1 / _SMALLEST_PROBABILITY - 1
_LARGEST_EXPONENT = 250.0


class Classes(NamedTuple):
    """What the multinomial family keeps for each class. They take turns in one `Model`."""

    y: Floats
    coefficients: Floats
    odds: Floats
    """Each class's probability for each row, times that row's entry in `totals`."""
    totals: Floats
    spare: Floats
    """Room for one more than twice as many numbers as there are classes."""


@fastmath_kernel
def fit_gaussian(
    model: Model, admitted: int, penalty: Penalty, warm: bool, budget: int
) -> tuple[int, bool]:
    """Here the flag is `warm`: once the active set has been swept alone, each fit starts on it."""
    full = not warm
    while True:
        by_rows = PRODUCTS_READY if len(model.products) else budget + 1
        left = least_squares(model, admitted, penalty, full, by_rows, budget)
        warm, budget, full = warm or budget - left > 1, left, True
        score_excluded(model, True)
        for j in range(len(model.products)):
            model.scores[j] = abs(model.gradient[j])
        earlier, admitted = admitted, admit(model, penalty.lasso)
        if admitted == earlier or budget < 0:
            return budget, warm


@fastmath_kernel
def gaussian_loss(model: Model, first_gradient: Floats) -> float:
    """The mean squared error, of an outcome whose variance is 1."""
    if len(model.products):
        slopes = model.coefficients[:-1]
        return 1 - dot(slopes, first_gradient) - dot(slopes, model.gradient)
    total = 0.0
    for i in range(len(model.y)):
        total += model.residuals[i] ** 2 / model.shares[i]
    return total


@fastmath_kernel
def reweight_binomial(model: Model) -> float:
    """Approximate the loss at the current coefficients; return the rows' total weight."""
    update_logits(model)
    total = 0.0
    for i in range(len(model.y)):
        probability = logistic(model.logits[i], _LARGEST_LOGIT)
        model.residuals[i] = model.shares[i] * (model.y[i] - probability)
        model.weights[i] = model.shares[i] * probability * (1 - probability)
        total += model.weights[i]
    return total


@fastmath_kernel
def fit_binomial(model: Model, admitted: int, penalty: Penalty, budget: int) -> tuple[int, bool]:
    step = 0
    while True:
        budget, step = newton_step(model, admitted, penalty, step, budget), step + 1
        model.curvatures[-1] = reweight_binomial(model)
        saturated = not model.curvatures[-1] > _SMALLEST_PROBABILITY
        if saturated or budget < 0:
            return budget, saturated
        if largest_move(model) < penalty.tolerance:
            score_excluded(model, True)
            earlier, admitted = admitted, admit(model, penalty.lasso)
            if admitted == earlier:
                return budget, False


@fastmath_kernel
def binomial_loss(model: Model) -> float:
    total = 0.0
    for i in range(len(model.y)):
        margin = min(abs(model.logits[i]), _LARGEST_LOGIT)
        wrong = (model.logits[i] > 0) != (model.y[i] > 0)
        total += model.shares[i] * (minus_log(logistic(margin, _LARGEST_LOGIT)) + wrong * margin)
    return total


@fastmath_kernel
def _reweight_class(model: Model, classes: Classes, k: int) -> float:
    """Approximate the loss in class k's coefficients alone; return the rows' total weight."""
    total = 0.0
    for i in range(len(model.y)):
        share = classes.odds[k, i] / classes.totals[i]
        share = 0.0 if share < _SMALLEST_PROBABILITY else share
        share = 1.0 if share > (1 - _SMALLEST_PROBABILITY) ** 2 else share
        model.residuals[i] = model.shares[i] * (classes.y[k, i] - share)
        model.weights[i] = model.shares[i] * share * (1 - share)
        total += model.weights[i]
    return total


@fastmath_kernel
def score_classes(model: Model, classes: Classes) -> None:
    for k in range(len(classes.y)):
        _reweight_class(model, classes, k)
        score_excluded(model, k == 0)


@fastmath_kernel
def fit_multinomial(
    model: Model, classes: Classes, admitted: int, penalty: Penalty, budget: int
) -> tuple[int, bool]:
    """One Newton step for each class in turn, until none of them moves."""
    step = -1
    while True:
        largest, saturated, step = 0.0, True, step + 1
        for k in range(len(classes.y)):
            if _reweight_class(model, classes, k) <= _SMALLEST_PROBABILITY:
                continue
            saturated = False
            assign_multiple(model.coefficients, 1.0, classes.coefficients[k])
            budget = newton_step(model, admitted, penalty, step, budget)
            if budget < 0:
                return budget, False
            assign_multiple(classes.coefficients[k], 1.0, model.coefficients)
            largest = max(largest, largest_move(model))
            _update_odds(model, classes.odds[k], classes.totals)
        _recentre(model, classes, penalty)
        if saturated:
            return budget, True
        if largest <= penalty.tolerance:
            score_classes(model, classes)
            earlier, admitted = admitted, admit(model, penalty.lasso)
            if admitted == earlier:
                return budget, False


@fastmath_inlined
def _update_odds(model: Model, odds: Floats, totals: Floats) -> None:
    update_logits(model)
    for i in range(len(model.y)):
        others = totals[i] - odds[i]
        own = math.exp(min(max(model.logits[i], -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
        odds[i] = min(max(own, others / _LARGEST_ODDS), others * _LARGEST_ODDS)
        totals[i] = others + odds[i]


@fastmath_kernel
def _recentre(model: Model, classes: Classes, penalty: Penalty) -> None:
    """Shift each column's coefficients, in all classes alike, to where their penalty is least."""
    shifts, active = model.coefficients, activate(model)
    for j in range(len(shifts)):
        shifts[j] = 0.0
    for place in range(active + 1):
        j = model.active[place] if place < active else len(shifts) - 1
        values = classes.coefficients[:, j]
        alpha = penalty.alpha if model.factors[j] > 0 else 0.0
        shifts[j] = -_cheapest_centre(values, alpha, classes.spare)
        for k in range(len(values)):
            values[k] += shifts[j]
    update_logits(model)
    for i in range(len(model.y)):
        model.logits[i] = math.exp(model.logits[i])
    for k in range(len(classes.y)):
        for i in range(len(model.y)):
            classes.odds[k, i] *= model.logits[i]
    for i in range(len(model.y)):
        classes.totals[i] *= model.logits[i]


@fastmath_kernel
def _cheapest_centre(values: Floats, alpha: float, spare: Floats) -> float:
    """The c that minimises the elastic-net penalty of `values - c`.

    For the lasso it is their median. Otherwise it is the median of the values together with the
    points at which the penalty would be level if 0, 1, 2 and so on of them lay below.
    """
    count, mean = len(values), 0.0
    for value in values:
        mean += value / count
    size = count if alpha == 1 else 2 * count + 1
    for k in range(size):
        below = k - count
        new = values[k] if below < 0 else mean + alpha / (1 - alpha) * (1 - 2 * below / count)
        place = k
        while place > 0 and spare[place - 1] > new:
            spare[place] = spare[place - 1]
            place -= 1
        spare[place] = new
    return (spare[(size - 1) // 2] + spare[size // 2]) / 2


@fastmath_kernel
def multinomial_loss(model: Model, classes: Classes) -> float:
    total = 0.0
    for k in range(len(classes.y)):
        for i in range(len(model.y)):
            if classes.y[k, i]:
                total -= model.shares[i] * math.log(classes.odds[k, i] / classes.totals[i])
    return total
