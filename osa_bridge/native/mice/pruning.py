"""Which predictors mice sets aside: once for the whole table, and again for each regression."""

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.mice import Flags

_NEGLIGIBLE = 1e-4  # as a variance, and as the ratio of the extreme eigenvalues
_DUPLICATE = 0.999
_MOST_CANDIDATES = 256


def constant_columns(X: Floats) -> Flags:
    count = np.isfinite(X).sum(axis=0)
    return np.nanvar(X, axis=0) * count <= 1000 * np.finfo(float).eps * (count - 1)


def duplicate_columns(X: Floats) -> Flags:
    """Columns that match a fuller or earlier one, up to scale, on the rows that have both."""
    present = np.isfinite(X).astype(float)
    centred = np.nan_to_num(X - np.nanmean(X, axis=0))
    pairs, sums = np.maximum(present.T @ present, 1), centred.T @ present
    squares = np.square(centred).T @ present
    scatter = squares - sums**2 / pairs
    varies = scatter > 1e-12 * squares
    shared = centred.T @ centred - sums * sums.T / pairs
    alike = varies & varies.T & (shared**2 >= _DUPLICATE**2 * scatter * scatter.T)
    place = np.argsort(np.argsort(-present.sum(axis=0), kind="stable"))
    return (alike & (place[:, None] < place)).any(axis=0)


def usable_predictors(scatter: Floats, n: int, highest_correlation: float) -> Integers:
    """Positions to keep, given the scatter matrix of n rows with the target in the last place."""
    squares = scatter.diagonal()
    varies = squares > _NEGLIGIBLE * (n - 1)
    if n < 2 or not varies[-1]:
        return np.arange(0)
    lengths = np.sqrt(np.where(varies, squares, 1))
    correlation = scatter / lengths / lengths[:, None]
    with_target = correlation[-1, :-1]
    kept = (varies[:-1] & (with_target < highest_correlation)).nonzero()[0]
    # Far beyond n columns mice's choice is arbitrary, and the cost of making it is cubic.
    if len(kept) > (limit := max(2 * n, _MOST_CANDIDATES)):
        kept = np.sort(kept[np.argsort(-np.abs(with_target[kept]), kind="stable")[:limit]])
    if len(kept) < 2:
        return kept
    return kept[_survivors(correlation.take(kept, 0).take(kept, 1))]


def _survivors(correlation: Floats) -> Integers:
    """Each negligible direction, weakest first, costs the column in its heaviest position.

    mice reads that position off the full matrix but counts it among the columns still left. So
    after the first drop it may hit another column, or none, and dependent columns can remain.
    """
    size = len(correlation)
    # The largest eigenvalue is at most `size`, so one factorisation settles most cases.
    if dpotrf(correlation - _NEGLIGIBLE * size * np.eye(size))[1] == 0:
        return np.arange(size)
    strengths, directions = eigh(correlation, check_finite=False)
    heaviest = np.abs(directions[:, strengths < _NEGLIGIBLE * strengths[-1]]).argmax(axis=0)
    left = list(range(size))
    for weaker, position in enumerate(heaviest):
        if position < size - weaker:
            del left[position]
    return np.array(left)
