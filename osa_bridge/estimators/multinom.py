"""Multinomial logistic regression, as in nnet."""

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.nnet import Descent
from osa_bridge.estimators.rescaling import Rescaling
from osa_bridge.estimators.separation import SEPARATION, separated, separation_note


class BaseMultinom(Descent, Rescaling):
    """`multinom(y ~ .)`: the log odds of each class against the first are linear in the inputs.

    Parameters
    ----------
    decay : float
        The loss gains `decay` times the sum of all squared coefficients, intercepts included.
    maxit : int
        The most iterations.
    abstol, reltol : float
        Stop when the loss falls below `abstol`, or improves by less than the share `reltol`.
    Hess : bool
        Whether to work out `covariance_` and `standard_errors_`.

    Attributes
    ----------
    intercept_, coef_ : ndarray
        A value, or a row over `terms_`, for each class but the first.
    deviance_, aic_ : float
        As in R, both include twice the decay.
    standard_errors_ : ndarray
        With `Hess`, a row for each class but the first, starting with the intercept's.
    covariance_ : ndarray
        With `Hess`, the covariance of the estimates, in the order of `standard_errors_.ravel()`.
    converged_ : bool
        Whether the fit ended before `maxit`.
    finite_ : bool
        False under separation with no decay, where no finite estimate exists.
    notes_ : list of str
        Whether the fit stopped early, or the estimates are not unique.

    Examples
    --------
    >>> from osa_bridge.native import Multinom
    >>> X, y = [[0], [0], [0], [1], [1], [1]], list("aabbba")
    >>> Multinom().fit(X, y).predict_proba([[1]]).round(2)
    array([[0.33, 0.67]])
    """

    _multi_class = True
    intercept_: Floats
    coef_: Floats
    aic_: float

    def __init__(
        self,
        decay: float = 0.0,
        maxit: int = 100,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        Hess: bool = False,
    ) -> None:
        self.decay = decay
        self.maxit = maxit
        self.abstol = abstol
        self.reltol = reltol
        self.Hess = Hess

    @property
    def undefined_(self) -> str | None:
        return None if self.finite_ else SEPARATION

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        super()._learn_inputs(X, y)
        rows = self._row_weights(len(X)) > 0
        self.finite_ = self.decay > 0 or not separated(X[rows], y[rows])
        if not self.finite_:
            self._note(separation_note("a decay"))

    def _unscale(self, centres: Floats, spreads: Floats) -> None:
        change = np.diag(np.append(1, 1 / spreads))
        change[0, 1:] = -centres / spreads
        before = np.column_stack([self.intercept_, self.coef_])
        table = before @ change.T
        self.intercept_, self.coef_ = table[:, 0], table[:, 1:]
        self.deviance_ += (added := 2 * self.decay * (table**2 - before**2).sum())
        self.aic_ += added
        if self.Hess:
            change = np.kron(np.eye(len(table)), change)
            self._keep_covariance(change @ self.covariance_ @ change.T)

    def _require_optimal(self, names: str) -> None:
        # The decay weighs the coefficients in the user's units, so other units change the model.
        if self.decay > 0:
            raise NotEstimableError(
                f"multinom stops short of the optimum on the scale of {names}. "
                "Standardise the columns, which a decay assumes."
            )

    def _keep_covariance(self, vcov: Floats) -> None:
        self.covariance_ = vcov
        self.standard_errors_ = np.sqrt(vcov.diagonal().clip(0)).reshape(len(self.coef_), -1)

    def _keep(
        self, estimates: Floats, value: float, converged: bool, rank: int, vcov: Floats | None
    ) -> None:
        """Store an engine's results. `estimates` and `rank` count the intercept."""
        self.converged_ = converged
        if not converged:
            self._note_unconverged()
        table = estimates.reshape(len(self.classes_) - 1, -1)
        self.intercept_, self.coef_ = table[:, 0], table[:, 1:]
        self.deviance_, self.aic_ = 2 * value, 2 * (value + len(table) * rank)
        if rank < table.shape[1] and self.decay == 0:
            self._note(
                "The columns are linearly dependent, so the coefficients are not unique. "
                "Drop the redundant ones, or set a decay."
            )
        if vcov is None:
            return
        self._keep_covariance(vcov)
        if np.linalg.matrix_rank(vcov, rtol=1e-12, hermitian=True) < len(vcov):
            # R's generalised inverse gives no variance at all to the least certain directions.
            self._note(
                "The information matrix is nearly singular, so the standard errors are too small. "
                "Scale the inputs, and look for columns that are redundant or separate the classes."
            )
