"""Unpenalised logistic regression, as in R's `glm`."""

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier, Weighted
from osa_bridge.estimators.separation import SEPARATION, separated, separation_note
from osa_bridge.parameters import require_counts, require_nonnegative
from osa_bridge.wording import listing


class MaximumLikelihood(Weighted):
    """What `glm` and `polr` report of a fit, and what they should say of a doubtful one."""

    coef_: Floats
    covariance_: Floats
    deviance_: float
    converged_: bool
    aliased_: NDArray[np.bool_]
    finite_: bool
    maxit: int

    @property
    def standard_errors_(self) -> Floats:
        variances = self.covariance_.diagonal()
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

    @property
    def undefined_(self) -> str | None:
        return None if self.finite_ else SEPARATION

    def _review(
        self, X: Floats, y: Integers, *, finite: bool | None = None, ordered: bool = False
    ) -> None:
        """Turn R's NA coefficients into 0, and note them. `finite` is decided here if not known."""
        self.aliased_ = np.isnan(self.coef_)
        if self.aliased_.any():
            self.coef_[self.aliased_] = 0
            names = listing(map(self._column_name, np.flatnonzero(self.aliased_)))
            self._note(f"Left out as constant, or a combination of earlier columns: {names}.")
        if finite is None:
            rows = self._row_weights(len(X)) > 0
            finite = not separated(X[rows][:, ~self.aliased_], y[rows], ordered=ordered)
        self.finite_ = finite
        if not finite:
            self._note(separation_note("a penalty"))
        elif not self.converged_:
            self._note(f"Stopped at maxit = {self.maxit} before converging.")


class BaseGlm(MaximumLikelihood, LogOddsClassifier):
    """Logistic regression for two classes, as from `glm(family = binomial)`.

    Parameters
    ----------
    epsilon : float
        The fit stops when the deviance changes by less than this share.
    maxit : int
        The most iterations.

    Attributes
    ----------
    coef_, intercept_
        The log odds of the second class are `intercept_ + X @ coef_`. `terms_` names the columns.
    aliased_ : array of bool
        The columns that earlier ones determine. Their coefficient is 0, where R prints NA.
    covariance_, standard_errors_
        For the intercept and then each column. NaN for an aliased column.
    deviance_, n_iter_, converged_
        R's `deviance`, `iter` and `converged`.
    finite_ : bool
        False under separation, where no finite estimate exists even if `converged_` is true.

    Examples
    --------
    >>> from osa_bridge.native import Glm
    >>> model = Glm().fit([[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1])
    >>> model.coef_.round(3), model.finite_
    (array([1.386]), True)
    """

    _drops_unused_levels = True
    intercept_: float

    def __init__(self, epsilon: float = 1e-8, maxit: int = 25) -> None:
        self.epsilon = epsilon
        self.maxit = maxit

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_nonnegative(self, "epsilon")
        require_counts(maxit=self.maxit)

    def _log_odds(self, X: Floats) -> Floats:
        return X @ self.coef_ + self.intercept_
