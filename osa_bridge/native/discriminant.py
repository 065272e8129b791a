"""Twins of MASS's `lda` and `qda`."""

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.discriminant import BaseLDA, BaseQDA

# As shares of a cross-product's largest eigenvalue: what rounding can add to any other, and the
# smallest one that is then still known to ten digits.
_ROUNDING = 1e-14
_ACCURATE = 1e-6


def principal_axes(matrix: Floats, tol: float) -> tuple[Floats, Floats]:
    """The singular values above `tol`, and their right singular vectors as columns."""
    wide = matrix.shape[1] > len(matrix)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    kept = squares > tol**2 - _ROUNDING * squares[-1]
    if (squares[kept] > _ACCURATE * squares[-1]).all():
        values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        return values, matrix.T @ (vectors / values) if wide else vectors
    # The cross-product is much quicker, but loses too many digits on nearly collinear columns.
    _, values, axes = np.linalg.svd(matrix, full_matrices=False)
    return values[values > tol], axes[values > tol].T


class LDA(BaseLDA):
    __doc__ = BaseLDA.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        residuals = X - self.means_[y]
        # MASS divides the pooled scatter by n - classes; scikit-learn divides by n.
        residuals /= self.spread_ * np.sqrt(len(X) - len(self.prior_))
        values, axes = principal_axes(residuals, self.tol)
        if not values.size:
            raise NotEstimableError(f"No direction has a spread above tol = {self.tol}. Lower it.")
        if values.size < X.shape[1]:
            self.notes_.append(
                f"The {X.shape[1]} columns are collinear; LDA uses the {values.size} directions "
                "in which they vary within the classes."
            )
        whitener = axes / values / self.spread_[:, None]
        sizes = np.sqrt(len(X) * self.prior_ / (len(self.prior_) - 1))
        between = sizes[:, None] * (self.means_ - self._centre) @ whitener
        _, ratios, directions = np.linalg.svd(between, full_matrices=False)
        # The class means span one direction fewer than their number; the last is rounding.
        used = np.flatnonzero(ratios > self.tol * ratios[0])[: len(self.prior_) - 1]
        if not used.size:
            raise NotEstimableError("The classes have the same mean in every usable direction.")
        self._keep_discriminants(whitener @ directions[used].T, ratios[used])


class QDA(BaseQDA):
    __doc__ = BaseQDA.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        """Checking that each covariance can be inverted has already factored it."""
