"""`glmnet`: fits at the penalties that the user gives, or along glmnet's own path."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, log_softmax

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.glmnet.families import Gaussian, Logistic
from osa_bridge.estimators.glmnet.path import ElasticNet, Outcome, Path
from osa_bridge.estimators.separation import SEPARATION, separated, why_not_unique, why_undefined


class GivenPenalty(ElasticNet):
    def __init__(
        self,
        alpha: float = 1.0,
        lambda_: ArrayLike | None = 0.0,
        standardize: bool = True,
        thresh: float = 1e-7,
        maxit: int = 100_000,
        s: float | None = None,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factor: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.lambda_ = lambda_
        self.standardize = standardize
        self.thresh = thresh
        self.maxit = maxit
        self.s = s
        self.nlambda = nlambda
        self.lambda_min_ratio = lambda_min_ratio
        self.penalty_factor = penalty_factor

    @property
    def _penalty(self) -> float:
        return float(self.lambdas_[-1]) if self.s is None else self._on_the_path(self.s)

    def _learn_inputs(self, X: Floats, y: Outcome) -> None:
        super()._learn_inputs(X, y)
        # glmnet itself gives no warning, and returns wherever its solver happened to stop.
        self.undefined_, self.finite_ = None, True
        lambdas, factors = self._given_lambdas(), self._penalty_factors(X.shape[1])
        free = np.isfinite(factors) if lambdas is not None and lambdas[-1] == 0 else factors == 0
        if not free.any():
            return
        rows = self._row_weights(len(X)) > 0
        X, y = (X, y) if rows.all() and free.all() else (X[np.ix_(rows, free)], y[rows])
        if self._family == "gaussian":
            self.undefined_ = why_not_unique(X)
        elif reason := why_undefined(X, y):
            self.undefined_, self.finite_ = reason, reason != SEPARATION and not separated(X, y)
        if self.undefined_:
            self._note(
                f"The unpenalised estimate is not defined: {self.undefined_}. Its predictions "
                "depend on where the solver stops; use a penalty, such as the lasso."
            )

    def _fit(self, X: Floats, y: Outcome) -> None:
        super()._fit(X, y)
        # glmnet never shortens a Newton step, and reports success after overshooting for good.
        path = Path(self.lambdas_, self.coef_path_, self.intercept_path_, self.dev_ratio_)
        if self._diverged(path, X, y):
            raise NotEstimableError(
                "glmnet's solver diverged, as it can with a rare class and a strong predictor. "
                "Raise lambda, or use the cross-validated lasso, which lowers it in small steps."
            )
        if self.s is not None:
            self._on_the_path(self.s)

    def _diverged(self, path: Path, X: Floats, y: Outcome) -> bool:
        """Whether the last fit is clearly worse than the intercept alone, as no optimum can be."""
        if self._family == "gaussian":
            return False
        logits, weights = (
            X @ path.coefficients[-1].T + path.intercepts[-1],
            self._row_weights(len(X)),
        )
        if logits.ndim == 1:
            losses = np.logaddexp(0, logits * (1 - 2 * y))
        else:
            losses = -log_softmax(logits, axis=1)[np.arange(len(y)), y]
        null_loss = entr(np.bincount(y, weights) / weights.sum()).sum()
        return not losses @ weights / weights.sum() <= 1.001 * null_loss


class BaseGlmnet(GivenPenalty, Logistic):
    """Ridge, lasso or elastic-net logistic regression, as from `glmnet`.

    Two classes are `family = "binomial"`, and more are `"multinomial"`.

    Parameters
    ----------
    alpha : float
        From 0 for ridge to 1 for the lasso.
    lambda_ : float, sequence of float, or None
        The penalty or penalties to fit. None is glmnet's own path.
    standardize : bool
        Whether the penalty applies to columns scaled to a variance of 1.
    thresh, maxit
        The solver's tolerance, and its most sweeps over the whole path.
    s : float, optional
        The penalty at which to predict, by default the smallest fitted. It can be changed after
        `fit`. Between two fitted penalties the coefficients are interpolated.
    nlambda, lambda_min_ratio
        The most penalties on glmnet's own path, and the last as a share of the first.
    penalty_factor : sequence or mapping, optional
        A multiple of the penalty for each of `terms_`, in order or by name. 0 leaves a column
        unpenalised, and infinity leaves it out.

    Attributes
    ----------
    coef_, intercept_
        At `s`, on the scale of the input: `decision_function` is `intercept_ + X @ coef_.T`.
    lambdas_, coef_path_, intercept_path_, dev_ratio_
        Each fitted penalty, from the largest down, with its fit and the deviance that explains.
    undefined_ : str or None
        Why the coefficients that have no penalty have no single best value.
    finite_ : bool
        False if that is so through separation.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from osa_bridge.native import Glmnet
    >>> Glmnet(lambda_=None, s=0.05).fit(*load_iris(return_X_y=True)).coef_.shape
    (3, 4)
    """


class BaseGlmnetRegressor(GivenPenalty, Gaussian):
    """Ridge, lasso or elastic-net linear regression, as from `glmnet(family = "gaussian")`.

    Parameters
    ----------
    alpha, lambda_, standardize, thresh, maxit, s, nlambda, lambda_min_ratio, penalty_factor
        As for `Glmnet`.

    Attributes
    ----------
    coef_, intercept_, lambdas_, coef_path_, intercept_path_, dev_ratio_, undefined_
        As for `Glmnet`.

    Examples
    --------
    >>> from osa_bridge.native import GlmnetRegressor
    >>> model = GlmnetRegressor(lambda_=0.5).fit([[0, 0], [2, 0], [0, 1], [2, 1]], [0, 4, 0, 4])
    >>> model.coef_.round(3).tolist()
    [1.5, 0.0]
    """
