"""The paper's five distances, defined for every pair of rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import pdist, squareform

from osa_bridge.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

DECIMALS = 12
"""Cosines and correlations are rounded here, so that rounding error cannot break a tie."""


def as_rows(X: ArrayLike) -> Floats:
    """`X` as a matrix of finite numbers."""
    rows = np.asarray(X, dtype=np.float64)
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"Expected one row per subject, but the data has shape {rows.shape}.")
    if not np.isfinite(rows).all():
        raise InputError("The data holds blank or infinite values. Impute or drop them first.")
    return rows


def unit_range(X: ArrayLike) -> Floats:
    """Each column scaled to run from 0 to 1. A constant column becomes 0.

    Parameters
    ----------
    X : array-like
        One row per subject, with no blanks.
    """
    rows = as_rows(X)
    span = np.ptp(rows, axis=0)
    shifted = rows - rows.min(axis=0)
    return np.divide(shifted, np.where(span > 0, span, 1), out=shifted)


def _cosines(rows: Floats) -> Floats:
    """A row of zeros has no direction: it is like other such rows, and unrelated to the rest."""
    length = np.linalg.norm(rows, axis=1)
    flat = length == 0
    unit = rows / np.where(flat, 1, length)[:, None]
    cosines = unit @ unit.T
    cosines[np.ix_(flat, flat)] = 1
    return cosines.round(DECIMALS, out=cosines)


def _row_correlations(rows: Floats) -> Floats:
    # The mean of equal values can miss them by a rounding error, but a mean of zeros cannot.
    shifted = rows - rows[:, :1]
    return _cosines(shifted - shifted.mean(axis=1, keepdims=True))


DISTANCES: dict[str, Callable[[Floats], Floats]] = {
    "euclidean": lambda rows: squareform(pdist(rows, "euclidean")),
    "cosine": lambda rows: 1 - _cosines(rows),
    "correlation": lambda rows: 1 - _row_correlations(rows),
    "manhattan": lambda rows: squareform(pdist(rows, "cityblock")),
    "pearson": lambda rows: 1 - np.abs(_row_correlations(rows)),
}


def distances(X: ArrayLike, metric: str = "euclidean") -> Floats:
    """The square matrix of distances between rows.

    Parameters
    ----------
    X : array-like
        One row per subject, with no blanks.
    metric : str
        euclidean, manhattan, cosine, correlation (1 - r) or pearson (1 - |r|).
    """
    if metric not in DISTANCES:
        raise InputError(f'"{metric}" is not a distance. Choose one of: {", ".join(DISTANCES)}.')
    return DISTANCES[metric](np.ascontiguousarray(as_rows(X)))
