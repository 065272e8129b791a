"""Chained predictive mean matching, as in mice."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Imputer
from osa_bridge.estimators.seeds import RandomState
from osa_bridge.parameters import require_counts

Flags = NDArray[np.bool_]


class BaseMice(Imputer):
    """`mice(m = 1, method = "pmm")` on numbers and integer codes.

    `predictor_matrix` is R's `predictorMatrix`: row j marks the columns that predict column j.
    Without one, each column is predicted by all the others, or by the `max_predictors` that are
    most correlated with it.
    """

    def __init__(
        self,
        maxit: int = 5,
        donors: int = 5,
        ridge: float = 1e-5,
        predictor_matrix: ArrayLike | None = None,
        max_predictors: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.maxit = maxit
        self.donors = donors
        self.ridge = ridge
        self.predictor_matrix = predictor_matrix
        self.max_predictors = max_predictors
        self.random_state = random_state

    def predictors(self, X: Floats) -> Flags:
        """The predictor matrix that either engine uses for these training rows."""
        require_counts(donors=self.donors)
        require_counts(optional=True, max_predictors=self.max_predictors)
        require_counts(least=0, maxit=self.maxit)
        if not 0 <= self.ridge < np.inf:
            raise InputError(f"ridge is {self.ridge}. Give a small positive number, such as 1e-5.")
        p = X.shape[1]
        if p < 2:
            raise NotEstimableError("mice needs two columns or more, and got 1 feature(s).")
        others = ~np.eye(p, dtype=bool)
        if self.predictor_matrix is None:
            limit = self.max_predictors
            return others if limit is None else others & _most_correlated(X, limit)
        given = np.asarray(self.predictor_matrix)
        if given.shape != (p, p) or not np.isin(given, (0, 1)).all():
            raise InputError(
                f"predictor_matrix does not fit the {p} columns. Give {p} x {p} zeros and ones."
            )
        return others & given.astype(bool)


def _most_correlated(X: Floats, count: int) -> Flags:
    # Counting a blank as the mean discounts pairs seldom answered together, which would otherwise
    # win by chance: any two rows correlate perfectly.
    centred = np.nan_to_num(X - np.nanmean(X, axis=0))
    varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
    unit = centred / np.where(varies, np.linalg.norm(centred, axis=0), np.inf)
    # Rounding leaves ties to the order of the columns, and not to the machine's arithmetic.
    strength = np.abs(unit.T @ unit).round(12)
    np.fill_diagonal(strength, -1)
    chosen = np.zeros(strength.shape, dtype=bool)
    np.put_along_axis(chosen, np.argsort(-strength, kind="stable")[:, :count], True, axis=1)
    return chosen
