"""Twins of MASS's `lda` and `qda`."""

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.discriminant import BaseLDA, BaseQDA, within_classes
from osa_bridge.native.decomposition import principal_axes


class LDA(BaseLDA):
    __doc__ = BaseLDA.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        residuals = within_classes(X, y, self.means_)
        # MASS divides the pooled scatter by n - classes; scikit-learn divides by n.
        residuals *= 1 / (self.spread_ * np.sqrt(len(X) - len(self.prior_)))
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
