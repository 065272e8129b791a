"""Penalised logistic regression, as in glmnet."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier
from osa_bridge.estimators.separation import separated, varying_columns, why_undefined
from osa_bridge.parameters import require_counts, require_nonnegative


def require_usable_rows(X: Floats, y: Integers, rows: str = "the training rows") -> None:
    """Refuse the data that glmnet refuses."""
    if X.shape[1] < 2:
        raise NotEstimableError("glmnet needs two or more columns (n_features=1). Add a column.")
    if np.bincount(y, minlength=2).min() < 2:
        raise NotEstimableError(f"glmnet needs two or more rows of each class in {rows}.")
    if not varying_columns(X).size:
        raise NotEstimableError(f"Every column is constant in {rows}.")


def diverged(logits: Floats, y: Integers) -> bool:
    """Whether a fit is clearly worse than the intercept alone, which no optimum can be."""
    null_loss = entr(np.bincount(y) / len(y)).sum()
    return not np.logaddexp(0, logits * (1 - 2 * y)).mean() <= 1.001 * null_loss


class _ElasticNet(LogOddsClassifier):
    alpha: float
    standardize: bool
    thresh: float
    maxit: int

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_nonnegative(self, "alpha", "thresh")
        require_counts(maxit=self.maxit)
        if self.alpha > 1:
            raise InputError(
                f"alpha is {self.alpha!r}. Give a number from 0 (ridge) to 1 (lasso); "
                "the penalty's strength is lambda."
            )
        require_usable_rows(X, y)

    def _log_odds(self, X: Floats) -> Floats:
        return X @ self.coef_ + self.intercept_


class BaseGlmnet(_ElasticNet):
    """`glmnet(family = "binomial")` at one penalty.

    Fitted: `coef_`, `intercept_`, and `undefined_`: why the estimate does not exist, or None.
    """

    coef_: Floats
    intercept_: float

    def __init__(
        self,
        alpha: float = 1.0,
        lambda_: float = 0.0,
        standardize: bool = True,
        thresh: float = 1e-7,
        maxit: int = 100_000,
    ) -> None:
        self.alpha = alpha
        self.lambda_ = lambda_
        self.standardize = standardize
        self.thresh = thresh
        self.maxit = maxit

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_nonnegative(self, "lambda_")
        super()._learn_inputs(X, y)
        # glmnet itself gives no warning, and returns wherever its solver happened to stop.
        self.undefined_ = why_undefined(X, y) if self.lambda_ == 0 else None
        self.finite_ = not (self.undefined_ and separated(X, y))
        if self.undefined_:
            self.notes_.append(
                f"The unpenalised estimate is not defined: {self.undefined_}. Its probabilities "
                "depend on where the solver stops; use a penalty, such as the lasso."
            )

    def _refuse_divergence(self, X: Floats, y: Integers) -> None:
        # glmnet never shortens a Newton step, and reports success after overshooting for good.
        if diverged(X @ self.coef_ + self.intercept_, y):
            raise NotEstimableError(
                "glmnet's solver diverged, as it can with a rare class and a strong predictor. "
                "Raise lambda, or use the cross-validated lasso, which lowers it in small steps."
            )


class BaseGlmnetCV(_ElasticNet):
    """`cv.glmnet(family = "binomial")`, predicting at `s`: "lambda.1se" or "lambda.min".

    `foldid` gives each row's fold, from 1, in place of `nfolds` random ones.
    Fitted: `foldid_`, `lambdas_`, `cvm_`, `lambda_min_`, `lambda_1se_`, `coef_`, `intercept_`.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        nfolds: int = 10,
        nlambda: int = 100,
        s: str = "lambda.1se",
        standardize: bool = True,
        thresh: float = 1e-7,
        maxit: int = 100_000,
        foldid: ArrayLike | None = None,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.nfolds = nfolds
        self.nlambda = nlambda
        self.s = s
        self.standardize = standardize
        self.thresh = thresh
        self.maxit = maxit
        self.foldid = foldid
        self.random_state = random_state

    @property
    def _chosen(self) -> int:
        penalty = self.lambda_min_ if self.s == "lambda.min" else self.lambda_1se_
        return int(np.argmax(self.lambdas_ == penalty))

    @property
    def coef_(self) -> Floats:
        return self.coef_path_[self._chosen]

    @property
    def intercept_(self) -> float:
        return float(self.intercept_path_[self._chosen])

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_counts(least=3, nfolds=self.nfolds, nlambda=self.nlambda)
        if self.s not in ("lambda.1se", "lambda.min"):
            raise InputError(f's is {self.s!r}. Give "lambda.1se" or "lambda.min".')
        if self.foldid is not None:
            folds = np.unique(self.foldid)
            if np.shape(self.foldid) != y.shape or (folds != np.arange(len(folds)) + 1).any():
                raise InputError("foldid needs one fold for each row, numbered 1, 2, 3 and so on.")
            if len(folds) < 3:
                raise NotEstimableError(f"cv.glmnet needs three folds or more, not {len(folds)}.")
        super()._learn_inputs(X, y)
