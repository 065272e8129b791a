"""Predictive mean matching for one column: a Bayesian regression, then a near donor."""

from typing import NamedTuple

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.mice.posterior import draw_regression
from osa_bridge.native.mice.pruning import usable_predictors
from osa_bridge.native.random.stream import Stream, sample


class Matcher(NamedTuple):
    """Donors are scored by least squares and recipients by a posterior draw: mice's type 1."""

    predictors: Integers
    drawn: Floats  # the intercept, then the slopes
    scores: Floats  # the donors', ascending
    values: Floats  # the donors', in the same order
    ridged: bool

    def donors(self, table: Floats, rows: Integers, nearness: Integers) -> Integers:
        """The place of each row's nearest donor (`nearness` 0), or the next (1), and so on."""
        return _nth_nearest(self.scores, _score(table, rows, self.predictors, self.drawn), nearness)


def fit_matcher(
    table: Floats,
    rows: Integers,
    column: int,
    candidates: Integers,
    highest_correlation: float,
    ridge: float,
    stream: Stream,
) -> Matcher:
    """Regress `column` on the usable `candidates`, over the `rows` where it was observed."""
    n = len(rows)
    centred, means = _centre(table, rows, np.append(candidates, column))
    scatter = centred.T @ centred
    kept = usable_predictors(scatter, n, highest_correlation)
    block = np.append(kept, len(candidates))
    fitted, drawn, ridged = draw_regression(
        scatter.take(block, 0).take(block, 1), means[block], n, ridge, stream
    )
    # The shuffle decides the order of donors with equal scores.
    shuffled, predictors = rows[sample(stream, n, n)], candidates[kept]
    scores = _score(table, shuffled, predictors, fitted)
    order = scores.argsort(kind="stable")
    values = table[shuffled[order], column]
    return Matcher(predictors, drawn, scores[order], values, ridged)


@njit(cache=True, nogil=True)
def _centre(table: Floats, rows: Integers, columns: Integers) -> tuple[Floats, Floats]:
    block, means = np.empty((len(rows), len(columns))), np.zeros(len(columns))
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            block[i, j] = table[row, column]
            means[j] += block[i, j]
    means /= len(rows)
    for i in range(len(rows)):
        for j in range(len(columns)):
            block[i, j] -= means[j]
    return block, means


@njit(cache=True, nogil=True)
def _score(table: Floats, rows: Integers, columns: Integers, coefficients: Floats) -> Floats:
    # Not a matrix product: BLAS rounds a row by its position, which would split equal rows' ties.
    scores = np.empty(len(rows))
    for i, row in enumerate(rows):
        total = coefficients[0]
        for j, column in enumerate(columns):
            total += table[row, column] * coefficients[j + 1]
        scores[i] = total
    return scores


@njit(cache=True, nogil=True)
def _nth_nearest(ascending: Floats, wanted: Floats, nearness: Integers) -> Integers:
    places = np.searchsorted(ascending, wanted)
    for i, score in enumerate(wanted):
        below, above = places[i] - 1, places[i]
        for _ in range(nearness[i] + 1):
            if above == len(ascending) or (
                below >= 0 and score - ascending[below] < ascending[above] - score
            ):
                places[i], below = below, below - 1
            else:
                places[i], above = above, above + 1
    return places
