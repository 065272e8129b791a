"""The likelihood of ordered classes, minimised in the steps of R's `optim`.

R stops about 1e-4 short of the optimum, so a faster-converging solver would not give its numbers.
The parameters are the slopes, the first cut point, and the logarithms of the gaps to the others.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.polr import HESSIAN_STEP, METHODS
from osa_bridge.native.arithmetic import add_multiple, dot
from osa_bridge.native.kernels import fastmath_kernel, inlined, kernel
from osa_bridge.native.nnet.optimiser import BACKTRACK, COARSE, SUFFICIENT_DECREASE

_LOGISTIC, _PROBIT, _LOGLOG, _CLOGLOG = range(len(METHODS))
_FARTHEST = 100.0
_ROUNDING = 1e-12  # of a sum over the rows, as a share of it


class Problem(NamedTuple):
    columns: Floats
    y: Integers
    weights: Floats
    link: int
    ridge: Floats
    """The loss gains half of each slope's square, times this."""
    cuts: Floats
    """Room for the cut points, between minus and plus infinity."""
    by_row: Floats
    """Room for the loss's derivative by each row's linear predictor."""


def class_probabilities(
    X: Floats, coefficients: Floats, cuts: Floats, method: str = "logistic"
) -> Floats:
    """A column for each class. A coefficient of NaN counts as 0."""
    shares = np.empty((len(X), len(cuts) + 1))
    _fill_shares(X @ np.nan_to_num(coefficients), cuts, METHODS.index(method), shares)
    return shares


def problem_of(X: Floats, y: Integers, weights: Floats, method: str, cuts: int) -> Problem:
    ends = np.concatenate([[-np.inf], np.zeros(cuts), [np.inf]])
    columns, ridge = np.ascontiguousarray(X.T), np.zeros(X.shape[1])
    return Problem(columns, y, weights, METHODS.index(method), ridge, ends, np.empty(len(X)))


def parameters_of(slopes: Floats, cuts: Floats) -> Floats:
    return np.concatenate([slopes, cuts[:1], np.log(np.diff(cuts))])


def cuts_of(problem: Problem, parameters: Floats) -> Floats:
    _place_cuts(problem, parameters)
    return problem.cuts[1:-1].copy()


@inlined
def _distribution(z: float, link: int) -> tuple[float, float]:
    """The probability below z, and the density there."""
    if link == _LOGISTIC:
        odds = math.exp(-z)
        below = 1 / (1 + odds)
        return below, odds * below * below
    if link == _PROBIT:
        return 0.5 * math.erfc(-z / math.sqrt(2)), math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    hazard = math.exp(-z if link == _LOGLOG else z)
    tail = math.exp(-hazard)
    return tail if link == _LOGLOG else 1 - tail, hazard * tail


@kernel
def _fill_shares(predictor: Floats, cuts: Floats, link: int, shares: Floats) -> None:
    for i in range(len(predictor)):
        lower = 0.0
        for k in range(len(cuts)):
            upper = _distribution(cuts[k] - predictor[i], link)[0]
            shares[i, k], lower = upper - lower, upper
        shares[i, -1] = 1 - lower


@kernel
def _place_cuts(problem: Problem, parameters: Floats) -> None:
    cuts, own = problem.cuts, parameters[len(problem.columns) :]
    cuts[1] = own[0]
    for k in range(1, len(own)):
        cuts[k + 1] = cuts[k] + math.exp(own[k])


@fastmath_kernel
def _predict(problem: Problem, parameters: Floats, predictor: Floats) -> None:
    for i in range(len(predictor)):
        predictor[i] = 0.0
    for j in range(len(problem.columns)):
        add_multiple(predictor, parameters[j], problem.columns[j])


@kernel
def _loss(problem: Problem, parameters: Floats, predictor: Floats, gradient: Floats) -> float:
    """Minus the log likelihood. Fills in `problem.by_row`, and the cuts' part of `gradient`."""
    _place_cuts(problem, parameters)
    cuts, link, slopes = problem.cuts, problem.link, len(problem.columns)
    by_cut = gradient[slopes:]
    for k in range(len(by_cut)):
        by_cut[k] = 0.0
    loss = 0.0
    for j in range(slopes):
        loss += problem.ridge[j] * parameters[j] * parameters[j] / 2
    for i, k in enumerate(problem.y):
        upper, at_upper = _distribution(min(cuts[k + 1] - predictor[i], _FARTHEST), link)
        lower, at_lower = _distribution(max(cuts[k] - predictor[i], -_FARTHEST), link)
        if not upper > lower:
            return math.inf
        loss -= problem.weights[i] * math.log(upper - lower)
        scale = problem.weights[i] / (upper - lower)
        problem.by_row[i] = scale * (at_upper - at_lower)
        if k < len(by_cut):
            by_cut[k] -= scale * at_upper
        if k > 0:
            by_cut[k - 1] += scale * at_lower
    # Widening a gap moves every cut above it.
    for k in range(len(by_cut) - 1, 0, -1):
        by_cut[k - 1] += by_cut[k]
        by_cut[k] *= math.exp(parameters[slopes + k])
    return loss


@fastmath_kernel
def _finish_gradient(problem: Problem, parameters: Floats, gradient: Floats) -> None:
    for j in range(len(problem.columns)):
        gradient[j] = dot(problem.columns[j], problem.by_row) + problem.ridge[j] * parameters[j]


def differenced_hessian(problem: Problem, parameters: Floats) -> Floats:
    slopes, rows = problem.columns.shape
    hessian, by_row = np.zeros((len(parameters),) * 2), np.zeros((len(parameters), rows))
    spare = np.empty(rows), np.empty(len(parameters))
    _difference(problem, parameters, parameters[:slopes] @ problem.columns, *spare, hessian, by_row)
    hessian[:, :slopes] = by_row @ problem.columns.T
    return (hessian + hessian.T) / 2


@kernel
def _difference(
    problem: Problem,
    parameters: Floats,
    predictor: Floats,
    moved: Floats,
    gradient: Floats,
    hessian: Floats,
    by_row: Floats,
) -> None:
    """For each parameter, central differences of the gradient by row and by cut."""
    slopes = len(problem.columns)
    for j, centre in enumerate(parameters):
        for step in (HESSIAN_STEP, -HESSIAN_STEP):
            parameters[j] = centre + step
            for i in range(len(moved)):
                moved[i] = predictor[i] + (step * problem.columns[j, i] if j < slopes else 0.0)
            possible = math.isfinite(_loss(problem, parameters, moved, gradient))
            factor = 0.5 / step if possible else math.nan
            add_multiple(hessian[j, slopes:], factor, gradient[slopes:])
            add_multiple(by_row[j], factor, problem.by_row)
        parameters[j] = centre


@njit(cache=True, nogil=True, error_model="numpy")
def minimise(
    problem: Problem, point: Floats, maxit: int, reltol: float, gtol: float
) -> tuple[float, bool]:
    """Nash's variable-metric method, in place. Returns the loss, and whether it converged.

    The steps are nnet's, but with so few parameters the inverse Hessian is kept whole. With a
    `gtol` above 0 they go on where rounding hides any gain, until the gradient is that short.
    """
    size, predictor = len(point), np.empty(len(problem.y))
    gradient, reached_gradient = np.empty(size), np.empty(size)
    trial, direction, change = np.empty(size), np.empty(size), np.empty(size)
    inverse = np.empty((size, size))
    _predict(problem, point, predictor)
    value = _loss(problem, point, predictor, gradient)
    _finish_gradient(problem, point, gradient)
    iteration, updates = 1, 0
    while math.isfinite(value) and iteration < maxit:
        for j in range(size):
            if updates == 0:
                for k in range(size):
                    inverse[j, k] = j == k
            direction[j] = -dot(inverse[j], gradient)
        slope, step, reached, accepted = dot(direction, gradient), 1.0, value, False
        while -math.inf < slope < 0:
            moved = False
            for j in range(size):
                trial[j] = point[j] + step * direction[j]
                moved |= COARSE + trial[j] != COARSE + point[j]
            if not moved:
                break
            _predict(problem, trial, predictor)
            loss = _loss(problem, trial, predictor, reached_gradient)
            if loss <= value + SUFFICIENT_DECREASE * step * slope + (gtol > 0) * _ROUNDING * value:
                reached, accepted = loss, True
                for j in range(size):
                    point[j] = trial[j]
                break
            step *= BACKTRACK
        progress, value = value - reached > reltol * (value + reltol), reached
        if progress := progress or (accepted and gtol > 0):
            _finish_gradient(problem, point, reached_gradient)
            for j in range(size):
                direction[j] *= step
                change[j], gradient[j] = reached_gradient[j] - gradient[j], reached_gradient[j]
            if dot(gradient, gradient) < gtol * gtol:
                return value, True
            iteration += 1
            updates = updates + 1 if _update(inverse, direction, change, trial) else 0
        elif updates == 0:
            return value, True
        if not progress or updates > 2 * size:
            updates = 0
    return value, False


@fastmath_kernel
def _update(inverse: Floats, step: Floats, change: Floats, turned: Floats) -> bool:
    """The BFGS update of the inverse Hessian, unless the step showed no curvature."""
    curvature = dot(step, change)
    if not curvature > 0:
        return False
    for j in range(len(step)):
        turned[j] = dot(inverse[j], change)
    stretch = 1 + dot(turned, change) / curvature
    for j in range(len(step)):
        add_multiple(inverse[j], (stretch * step[j] - turned[j]) / curvature, step)
        add_multiple(inverse[j], -step[j] / curvature, turned)
    return True
