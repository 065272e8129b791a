"""The methods for numbers: a Bayesian regression, then a near donor or a normal residual."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy.special import ndtri

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.mice.models import Problem
from osa_bridge.native.mice.posterior import Regression, draw_regression
from osa_bridge.native.random.stream import Stream, sample, sample_with_replacement
from osa_bridge.native.random.variates import normals

_RIDGED = "Imputed with a ridge penalty, as the regression was nearly singular"


class Normal(NamedTuple):
    """The method "norm"."""

    predictors: Integers
    regression: Regression

    @classmethod
    def fit(cls, problem: Problem, ridge: float, stream: Stream) -> Self:
        scatter, means, n = problem.scatter, problem.means, len(problem.rows)
        return cls(problem.predictors, draw_regression(scatter, means, n, ridge, stream))

    @property
    def warning(self) -> str | None:
        return _RIDGED if self.regression.ridged else None

    def means(self, table: Floats, rows: Integers) -> Floats:
        return linear_scores(table, rows, self.predictors, self.regression.drawn)

    def draw(self, table: Floats, rows: Integers, stream: Stream) -> Floats:
        return self.means(table, rows) + self.regression.sigma * normals(stream, len(rows))

    def draw_by_row(self, table: Floats, rows: Integers, uniforms: Floats) -> Floats:
        # The uniforms are whole multiples of 2^-32, and may be 0.
        return self.means(table, rows) + self.regression.sigma * ndtri(uniforms[:, 0] + 2.0**-33)


class Matcher(NamedTuple):
    """The method "pmm". Donors are scored by least squares, and recipients by a posterior draw."""

    normal: Normal
    scores: Floats  # the donors', ascending
    values: Floats  # the donors', in the same order
    pool: int

    @classmethod
    def fit(cls, problem: Problem, ridge: float, donors: int, stream: Stream) -> Self:
        normal, n = Normal.fit(problem, ridge, stream), len(problem.rows)
        # The shuffle decides the order of donors with equal scores.
        shuffle, table, rows = sample(stream, n, n), problem.table, problem.rows
        scores = linear_scores(table, rows, normal.predictors, normal.regression.fitted)
        order = shuffle[scores[shuffle].argsort(kind="stable")]
        values = table[rows[order], problem.column]
        return cls(normal, scores[order], values, min(donors, n))

    @property
    def warning(self) -> str | None:
        return self.normal.warning

    def draw(self, table: Floats, rows: Integers, stream: Stream) -> Floats:
        nearness = sample_with_replacement(stream, self.pool, len(rows))
        return self.values[_nth_nearest(self.scores, self.normal.means(table, rows), nearness)]

    def draw_by_row(self, table: Floats, rows: Integers, uniforms: Floats) -> Floats:
        nearness = (uniforms[:, 0] * self.pool).astype(np.int64)
        matched = self.scores[_nth_nearest(self.scores, self.normal.means(table, rows), nearness)]
        # Any donor with the same score. A frozen order would give every new row the same few.
        first = np.searchsorted(self.scores, matched, "left")
        end = np.searchsorted(self.scores, matched, "right")
        return self.values[first + (uniforms[:, 1] * (end - first)).astype(np.int64)]


@njit(cache=True, nogil=True)
def linear_scores(table: Floats, rows: Integers, columns: Integers, coefficients: Floats) -> Floats:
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
