"""The search's arithmetic. Rows that meet the same conditions are fitted as one cell."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.kernels import inlined
from osa_bridge.native.score.conditions import BLANK

_SETTLED = 1e-9
_MOST_STEPS = 50

_compiled = njit(cache=True, nogil=True, error_model="numpy")


class Problem(NamedTuple):
    """The distinct training rows, and the conditions that a card may use."""

    bins: NDArray[np.uint8]
    """Inputs by rows."""
    cases: Floats
    counts: Floats
    columns: Integers
    """Each condition's input."""
    members: Integers
    """For each condition, a bit for each bin that meets it."""
    signs: Integers
    """For each input, the sign that its points must have, or 0."""
    forced: NDArray[np.bool_]
    penalty: float
    """Half of this, times each item's squared log odds ratio, is added to the loss."""


@_compiled
def _cells(problem: Problem, chosen: Integers) -> tuple[Integers, Floats, Floats, Floats]:
    """Each row's cell; then each cell's design row, with the intercept first, cases and rows."""
    rows = len(problem.counts)
    cell, size = np.zeros(rows, np.int64), 1
    for condition in chosen:
        bins, members = problem.bins[problem.columns[condition]], problem.members[condition]
        halves, size = np.full(2 * size, -1), 0
        for i in range(rows):
            half = 2 * cell[i] + (members >> bins[i] & 1)
            if halves[half] < 0:
                halves[half] = size
                size += 1
            cell[i] = halves[half]
    design, cases, counts = np.ones((size, len(chosen) + 1)), np.zeros(size), np.zeros(size)
    for i in range(rows):
        if counts[cell[i]] == 0:
            for j, condition in enumerate(chosen):
                bin_ = problem.bins[problem.columns[condition], i]
                design[cell[i], j + 1] = problem.members[condition] >> bin_ & 1
        cases[cell[i]] += problem.cases[i]
        counts[cell[i]] += problem.counts[i]
    return cell, design, cases, counts


@inlined
def _terms(row: Floats, coefficients: Floats, cases: float, count: float) -> tuple[float, ...]:
    """A cell's log loss, and that loss's first and second derivatives in its log odds."""
    log_odds = 0.0
    for j in range(len(row)):
        log_odds += row[j] * coefficients[j]
    small = np.exp(-abs(log_odds))
    risk = (1.0 if log_odds > 0 else small) / (1 + small)
    loss = count * (max(log_odds, 0.0) + np.log(1 + small)) - cases * log_odds
    return loss, count * risk - cases, count * small / (1 + small) ** 2


@inlined
def _solve(hessian: Floats, step: Floats) -> float:
    """From a gradient to Newton's step, in place. Returns twice the gain that it promises."""
    size, gain = len(step), 0.0
    for j in range(size):
        gain += step[j] ** 2 / hessian[j, j]
        for i in range(j + 1, size):
            ratio = hessian[j, i] / hessian[j, j]
            step[i] -= ratio * step[j]
            for m in range(i, size):
                hessian[i, m] -= ratio * hessian[j, m]
    for j in range(size - 1, -1, -1):
        for i in range(j + 1, size):
            step[j] -= hessian[j, i] * step[i]
        step[j] /= hessian[j, j]
    return gain


@_compiled
def _logistic(
    design: Floats, cases: Floats, counts: Floats, ridge: float, coefficients: Floats
) -> float:
    """Newton's method, from `coefficients` and in place. Returns the penalised loss."""
    size, lowest = len(coefficients), np.inf
    step, gradient, hessian = np.zeros(size), np.zeros(size), np.zeros((size, size))
    for _ in range(_MOST_STEPS):
        loss = gradient[0] = hessian[:] = 0.0
        hessian[0, 0] = _SETTLED
        for j in range(1, size):
            loss += ridge * coefficients[j] ** 2 / 2
            gradient[j], hessian[j, j] = ridge * coefficients[j], ridge
        for c in range(len(counts)):
            share, slope, curvature = _terms(design[c], coefficients, cases[c], counts[c])
            loss += share
            for j in range(size):
                if design[c, j] != 0:
                    gradient[j] += slope * design[c, j]
                    for m in range(j, size):
                        hessian[j, m] += curvature * design[c, j] * design[c, m]
        if loss > lowest:
            for j in range(size):
                step[j] /= 2
                coefficients[j] += step[j]
            continue
        lowest = loss
        if _solve(hessian, gradient) < _SETTLED * loss:
            break
        # Where risks are near 0 or 1, a full step can be of any length.
        longest = 4.0
        for j in range(size):
            longest = max(longest, abs(gradient[j]))
        for j in range(size):
            step[j] = gradient[j] * 4 / longest
            coefficients[j] -= step[j]
    return lowest


@_compiled
def fit_weights(problem: Problem, chosen: Integers, coefficients: Floats) -> float:
    """The loss with weights that need not be whole, fitted in place. No points can do better."""
    _, design, cases, counts = _cells(problem, chosen)
    while True:
        loss = _logistic(design, cases, counts, problem.penalty, coefficients)
        worst, wrong_by = 0, 0.0
        for j, condition in enumerate(chosen):
            signed = coefficients[j + 1] * problem.signs[problem.columns[condition]]
            if signed < wrong_by:
                worst, wrong_by = j + 1, signed
        if not worst:
            return loss
        design[:, worst] = coefficients[worst] = 0.0


@_compiled
def gains(problem: Problem, chosen: Integers, coefficients: Floats) -> Floats:
    """For each condition, the score test's estimate of the loss that adding it would save."""
    cell, design, _, counts = _cells(problem, chosen)
    risks, spreads = np.empty(len(counts)), np.empty(len(counts))
    for c in range(len(counts)):
        _, risks[c], spreads[c] = _terms(design[c], coefficients, 0.0, 1.0)
    residuals, weights, total = np.empty(len(cell)), np.empty(len(cell)), _SETTLED
    for i, c in enumerate(cell):
        residuals[i] = problem.cases[i] - problem.counts[i] * risks[c]
        weights[i] = problem.counts[i] * spreads[c]
        total += weights[i]
    found, sums, summed = np.zeros(len(problem.columns)), np.zeros((BLANK + 1, 2)), -1
    for condition, column in enumerate(problem.columns):
        if column != summed:
            sums[:], summed = 0.0, column
            for i, bin_ in enumerate(problem.bins[column]):
                sums[bin_, 0] += residuals[i]
                sums[bin_, 1] += weights[i]
        residual = weight = 0.0
        for bin_ in range(BLANK + 1):
            if problem.members[condition] >> bin_ & 1:
                residual += sums[bin_, 0]
                weight += sums[bin_, 1]
        gain = residual**2 / (weight * (total - weight) / total + problem.penalty) / 2
        found[condition] = gain if residual * problem.signs[column] >= 0 else -gain
    return found


@_compiled
def _fit_line(
    design: Floats, cases: Floats, counts: Floats, penalty: float, points: Floats, line: Floats
) -> float:
    """The loss with these points. `line`, the intercept and slope, is fitted in place."""
    lowest = span = squares = 0.0
    for each in points:
        lowest, span, squares = lowest + min(each, 0.0), span + abs(each), squares + each**2
    size = int(span) + 1
    totals, cases_at, counts_at = np.ones((size, 2)), np.zeros(size), np.zeros(size)
    for place in range(size):
        totals[place, 1] = lowest + place
    for c in range(len(counts)):
        total = -lowest
        for j in range(len(points)):
            total += design[c, j + 1] * points[j]
        cases_at[int(total)] += cases[c]
        counts_at[int(total)] += counts[c]
    ridge = penalty * max(squares, 1.0)
    loss = _logistic(totals, cases_at, counts_at, ridge, line)
    if line[1] < 0:
        # More points must never mean less risk, even where a forced item says so.
        totals[:, 1] = line[1] = 0.0
        return _logistic(totals, cases_at, counts_at, ridge, line)
    return loss


@_compiled
def fit_points(
    problem: Problem, chosen: Integers, coefficients: Floats, most: int
) -> tuple[float, Floats, Floats]:
    """The loss, whole points and line: the best rounding at any scale, then steps of one point."""
    _, design, cases, counts = _cells(problem, chosen)
    size, largest = len(chosen), _SETTLED
    low, high = np.full(size, -float(most)), np.full(size, float(most))
    for j, condition in enumerate(chosen):
        column = problem.columns[condition]
        sign, least = problem.signs[column], 1.0 * problem.forced[column]
        if sign > 0 or (least and sign == 0 and coefficients[j + 1] >= 0):
            low[j] = least
        elif sign < 0 or least:
            high[j] = -least
        largest = max(largest, abs(coefficients[j + 1]))

    lowest, best, best_line = np.inf, np.zeros(size), np.zeros(2)
    points = np.full(size, np.nan)
    for top in np.arange(0.75, most + 2, 0.25):
        is_new = False
        for j in range(size):
            rounded = min(max(np.rint(coefficients[j + 1] * top / largest), low[j]), high[j])
            is_new, points[j] = is_new or rounded != points[j], rounded
        if is_new:
            line = np.array([coefficients[0], largest / top])
            loss = _fit_line(design, cases, counts, problem.penalty, points, line)
            if loss < lowest * (1 - 10 * _SETTLED):
                lowest, best, best_line = loss, points.copy(), line

    move = unimproved = 0
    while unimproved < 2 * size:
        j, points, line = move // 2 % size, best.copy(), best_line.copy()
        points[j] += 1 if move % 2 else -1
        move, unimproved = move + 1, unimproved + 1
        if low[j] <= points[j] <= high[j]:
            loss = _fit_line(design, cases, counts, problem.penalty, points, line)
            if loss < lowest * (1 - 10 * _SETTLED):
                lowest, best, best_line, unimproved = loss, points, line, 0
    return lowest, best, best_line
