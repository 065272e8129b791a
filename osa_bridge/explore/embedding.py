"""Coordinates for drawing subjects in a plane."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.spatial.distance import pdist
from sklearn.decomposition import KernelPCA

from osa_bridge.explore.space import DECIMALS, Floats, as_rows


def orientation(vectors: Floats) -> Floats:
    """The sign that makes each column's largest entry positive: a solver's own is arbitrary."""
    largest = np.abs(vectors).round(DECIMALS).argmax(axis=0)
    return np.where(vectors[largest, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)


def leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues, largest first, and their vectors as columns."""
    size = len(symmetric)
    values, vectors = eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1))
    if len(values) < min(count, size):
        # LAPACK can return too few when the range ends inside a run of equal eigenvalues.
        values, vectors = eigh(symmetric)
    return values[::-1][:count], (vectors * orientation(vectors))[:, ::-1][:, :count]


def kernel_pca(X: ArrayLike, components: int = 2) -> Floats:
    """Each row's leading components under a Gaussian kernel as wide as the median distance.

    Parameters
    ----------
    X : array-like
        One row per subject, with no blanks.
    components : int
        How many columns to return.
    """
    rows = as_rows(X)
    squared = pdist(rows, "sqeuclidean")
    if not squared.any():
        return np.zeros((len(rows), components))
    gamma = 1 / (2 * np.median(squared[squared > 0]))
    # The kernel is computed from dot products, which lose their digits far from the origin.
    return KernelPCA(components, kernel="rbf", gamma=gamma, random_state=0).fit_transform(
        rows - rows[0]
    )
