"""`cv.glmnet`: a path, and the penalties on it that cross-validation prefers."""

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glmnet.families import Gaussian, Logistic
from osa_bridge.estimators.glmnet.path import ElasticNet, Outcome
from osa_bridge.estimators.seeds import RandomState
from osa_bridge.parameters import require_counts
from osa_bridge.wording import listed

_MEASURES = {
    "gaussian": ("mse", "deviance", "mae"),
    "binomial": ("deviance", "class", "auc", "mse", "mae"),
    "multinomial": ("deviance", "class", "mse", "mae"),
}
"""Each family's `type.measure`s, with its default first."""
_FEWEST_ROWS_FOR_AN_AUC = 10


class ChosenPenalty(ElasticNet):
    foldid_: Integers
    cvm_: Floats
    cvsd_: Floats
    lambda_min_: float
    lambda_1se_: float

    def __init__(
        self,
        alpha: float = 1.0,
        nfolds: int = 10,
        nlambda: int = 100,
        s: str | float = "lambda.1se",
        standardize: bool = True,
        thresh: float = 1e-7,
        maxit: int = 100_000,
        foldid: ArrayLike | None = None,
        random_state: RandomState = None,
        type_measure: str = "default",
        lambda_: ArrayLike | None = None,
        lambda_min_ratio: float | None = None,
        penalty_factor: ArrayLike | None = None,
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
        self.type_measure = type_measure
        self.lambda_ = lambda_
        self.lambda_min_ratio = lambda_min_ratio
        self.penalty_factor = penalty_factor

    @property
    def _penalty(self) -> float:
        if not isinstance(self.s, str):
            return self._on_the_path(self.s)
        self._check_named_s()
        return self.lambda_min_ if self.s == "lambda.min" else self.lambda_1se_

    @property
    def s_(self) -> float:
        """The penalty that `s` stands for."""
        return self._penalty

    @property
    def _measure(self) -> str:
        return _MEASURES[self._family][0] if self.type_measure == "default" else self.type_measure

    def _check_named_s(self) -> None:
        if isinstance(self.s, str) and self.s not in ("lambda.1se", "lambda.min"):
            raise InputError(f's is {self.s!r}. Give "lambda.1se", "lambda.min" or a penalty.')

    def _learn_inputs(self, X: Floats, y: Outcome) -> None:
        require_counts(least=3, nfolds=self.nfolds)
        self._check_named_s()
        if self._measure not in (measures := _MEASURES[self._family]):
            raise InputError(
                f"type_measure is {self.type_measure!r}. "
                f"A {self._family} fit takes {listed(map(repr, measures))}."
            )
        if self.lambda_ is not None and np.size(self.lambda_) < 2:
            raise InputError("lambda_ needs two or more penalties to choose from, or None.")
        count = min(self.nfolds, len(y))
        if self.foldid is not None:
            folds = np.unique(self.foldid)
            if np.shape(self.foldid) != y.shape or (folds != np.arange(len(folds)) + 1).any():
                raise InputError("foldid needs one fold for each row, numbered 1, 2, 3 and so on.")
            if (count := len(folds)) < 3:
                raise NotEstimableError(f"cv.glmnet needs three folds or more, not {count}.")
        if self._measure == "auc" and len(y) < _FEWEST_ROWS_FOR_AN_AUC * count:
            # R warns, and scores by deviance instead.
            raise NotEstimableError(
                f"An AUC needs {_FEWEST_ROWS_FOR_AN_AUC} rows in each of the {count} folds, and "
                f"there are {len(y)} in all. Use fewer folds, or another type_measure."
            )
        super()._learn_inputs(X, y)


class BaseGlmnetCV(ChosenPenalty, Logistic):
    """`Glmnet` with its penalty chosen by cross-validation, as from `cv.glmnet`.

    Parameters
    ----------
    nfolds, foldid
        The number of random folds, or in their place each row's fold, from 1.
    s : "lambda.1se", "lambda.min" or float
        The penalty at which to predict. It can be changed after `fit`.
    type_measure : "deviance" (the default), "class", "auc", "mse" or "mae"
        The held-out measure. "auc" is for two classes.
    random_state : int, Stream or None
        R's `set.seed`, for the folds.
    alpha, nlambda, standardize, thresh, maxit, lambda_, lambda_min_ratio, penalty_factor
        As for `Glmnet`, but the default is glmnet's own path.

    Attributes
    ----------
    cvm_, cvsd_
        For each of `lambdas_`, the mean of the measure and its standard error.
    lambda_min_, lambda_1se_
        The best penalty, and the largest within one standard error of it.
    foldid_
        Each row's fold.
    coef_, intercept_, lambdas_, coef_path_, intercept_path_, dev_ratio_
        As for `Glmnet`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from osa_bridge.native import GlmnetCV
    >>> model = GlmnetCV(random_state=1).fit(*load_iris(return_X_y=True))
    >>> model.lambda_min_ < model.lambda_1se_
    True
    """


class BaseGlmnetCVRegressor(ChosenPenalty, Gaussian):
    """`GlmnetRegressor` with its penalty chosen by cross-validation, as from `cv.glmnet`.

    Parameters
    ----------
    type_measure : "mse" (the default), "deviance", which is the same, or "mae"
        The held-out measure.
    alpha, nfolds, nlambda, s, standardize, thresh, maxit, foldid, random_state, lambda_,
    lambda_min_ratio, penalty_factor
        As for `GlmnetCV`.

    Attributes
    ----------
    cvm_, cvsd_, lambda_min_, lambda_1se_, foldid_, coef_, intercept_, lambdas_, coef_path_,
    intercept_path_, dev_ratio_
        As for `GlmnetCV`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from osa_bridge.native import GlmnetCVRegressor
    >>> GlmnetCVRegressor(random_state=1).fit(*load_diabetes(return_X_y=True)).coef_.shape
    (10,)
    """
