"""The singular value decomposition."""

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.decomposition import SVD, finite_matrix

# As shares of a cross-product's largest eigenvalue: what rounding can add to any other, and the
# smallest one that is then still known to ten digits.
_ROUNDING = 1e-14
_ACCURATE = 1e-6


def svd(X: ArrayLike) -> SVD:
    """Base R's `svd(X)`, up to the sign of each pair of singular vectors.

    Parameters
    ----------
    X : array of shape (n, p)
        Finite numbers. They are neither centred nor scaled.

    Returns
    -------
    d, u, v
        A named tuple of the singular values and the left and right vectors, as columns.
    """
    u, d, v_transposed = np.linalg.svd(finite_matrix(X), full_matrices=False)
    return SVD(d, u, v_transposed.T)


def principal_axes(matrix: Floats, tol: float) -> tuple[Floats, Floats]:
    """The singular values above `tol`, and their right singular vectors as columns."""
    wide = matrix.shape[1] > len(matrix)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    largest = squares.max(initial=0)
    kept = squares > tol**2 - _ROUNDING * largest
    if (squares[kept] > _ACCURATE * largest).all():
        values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        return values, matrix.T @ (vectors / values) if wide else vectors
    # The cross-product is much quicker, but loses too many digits on nearly collinear columns.
    _, values, axes = np.linalg.svd(matrix, full_matrices=False)
    return values[values > tol], axes[values > tol].T
