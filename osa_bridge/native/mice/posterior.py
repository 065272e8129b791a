"""One draw from the posterior of a linear regression (Rubin, 1987), as mice makes it."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg.lapack import dgeqrf, dtrcon, dtrtrs

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.random.stream import Stream
from osa_bridge.native.random.variates import chi_square, normals

_ALIASED = 1e-10  # the share of a column's scatter that earlier columns leave unexplained


class Regression(NamedTuple):
    fitted: Floats
    drawn: Floats
    sigma: float
    ridged: bool
    """Whether the draw needed the ridge."""


def draw_regression(
    scatter: Floats, means: Floats, n: int, ridge: float, stream: Stream
) -> Regression:
    """Fit by least squares, and draw coefficients and a residual spread.

    `scatter` and `means` describe n rows, with the target last. Coefficients start with the
    intercept. As in R's `lm`, a column that earlier ones determine gets none.
    """
    root = _cholesky_skipping_aliased(scatter, n - 1)
    fitted = _least_squares(root, means)
    sigma = root[-1, -1] / np.sqrt(chi_square(stream, max(n - len(fitted), 1)))
    aliased = root.diagonal()[:-1] == 0
    # mice takes the covariance with aliased columns moved to the end, and does not move them back.
    design = _small_design(root, means, n, aliased.argsort(kind="stable"))
    noise, ridged = _correlated(normals(stream, len(fitted)), design, ridge)
    noise[1:][aliased] = 0
    return Regression(fitted, fitted + sigma * noise, sigma, ridged)


def _correlated(standard: Floats, design: Floats, ridge: float) -> tuple[Floats, bool]:
    """`standard` times the lower Cholesky factor of inv(X'X), and whether that took the ridge.

    That factor is the inverse of the QR triangle of X with its columns reversed.
    """
    triangle = dgeqrf(design)[0]
    ridged = dtrcon(triangle)[0] ** 2 < np.finfo(float).eps
    if ridged:
        if ridge == 0:
            raise NotEstimableError("A regression is singular at ridge = 0. Use ridge = 1e-5.")
        penalty = np.diag(np.sqrt(ridge) * np.linalg.norm(design, axis=0))
        triangle = dgeqrf(np.vstack([design, penalty]))[0][: len(design)]
    return dtrtrs(triangle, standard[::-1] * np.sign(triangle.diagonal()))[0][::-1], ridged


@njit(cache=True, nogil=True)
def _cholesky_skipping_aliased(scatter: Floats, rank: int) -> Floats:
    """The upper factor, with a row of zeros for each aliased column."""
    root = np.zeros(scatter.shape)
    for j in range(len(root)):
        row = scatter[j, j:].copy()
        for earlier in range(j):
            factor, other = root[earlier, j], root[earlier, j:]
            for i in range(len(row)):
                row[i] -= factor * other[i]
        if rank > 0 and row[0] > _ALIASED * scatter[j, j]:
            rank -= 1
            for i in range(len(row)):
                root[j, j + i] = row[i] / np.sqrt(row[0])
    return root


@njit(cache=True, nogil=True)
def _least_squares(root: Floats, means: Floats) -> Floats:
    k = len(means) - 1
    coefficients = np.zeros(k + 1)
    coefficients[0] = means[k]
    for j in range(k - 1, -1, -1):
        if root[j, j] > 0:
            rest = root[j, k]
            for later in range(j + 1, k):
                rest -= root[j, later] * coefficients[later + 1]
            coefficients[j + 1] = rest / root[j, j]
            coefficients[0] -= means[j] * coefficients[j + 1]
    return coefficients


@njit(cache=True, nogil=True)
def _small_design(root: Floats, means: Floats, n: int, order: Integers) -> Floats:
    """A square matrix with X's cross-products: columns in reversed `order`, then the intercept."""
    k = len(order)
    design = np.zeros((k + 1, k + 1))
    for place, j in enumerate(order[::-1]):
        for i in range(j + 1):
            design[i, place] = root[i, j]
        design[k, place] = np.sqrt(n) * means[j]
    design[k, k] = np.sqrt(n)
    return design
