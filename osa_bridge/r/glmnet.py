"""The models of glmnet."""

from typing import Any

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glmnet import BaseGlmnet, BaseGlmnetCV
from osa_bridge.r.base import RClassifier

# The last is how cv.glmnet fails on a fold whose classes have the same means.
_GLMNET_REFUSALS = "did not converge|1 or 0 observations|zero variance|NA subscripts"


class Glmnet(RClassifier, BaseGlmnet):
    """`glmnet::glmnet(family = "binomial")` at one penalty."""

    _package, _predictor, _refusals = "glmnet", "predict_glmnet", _GLMNET_REFUSALS

    def _fit(self, X: Floats, y: Integers) -> None:
        try:
            fitted = self._fit_in_r(
                "fit_glmnet",
                X,
                y,
                alpha=self.alpha,
                standardize=self.standardize,
                thresh=self.thresh,
                maxit=self.maxit,
                **{"lambda": self.lambda_},
            )
        except NotEstimableError as error:
            if not self.undefined_:
                raise
            raise NotEstimableError(
                f"The unpenalised estimate is not defined: {self.undefined_}, and glmnet did not "
                "converge. Use a penalty, such as the lasso."
            ) from error
        self.coef_, self.intercept_ = fitted["coef"], fitted["intercept"].item()
        self._refuse_divergence(X, y)


class GlmnetCV(RClassifier, BaseGlmnetCV):
    """`glmnet::cv.glmnet(family = "binomial")`."""

    _package, _predictor, _refusals = "glmnet", "predict_glmnet", _GLMNET_REFUSALS

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r(
            "fit_cv_glmnet",
            X,
            y,
            alpha=self.alpha,
            nfolds=self.nfolds,
            nlambda=self.nlambda,
            foldid=None if self.foldid is None else np.asarray(self.foldid),
            standardize=self.standardize,
            thresh=self.thresh,
            maxit=self.maxit,
        )
        self.coef_path_, self.intercept_path_ = fitted["coef"].T, fitted["intercept"]
        self.foldid_ = fitted["foldid"].astype(np.int64)
        self.lambdas_, self.cvm_ = fitted["lambdas"], fitted["cvm"]
        self.lambda_min_ = fitted["lambda_min"].item()
        self.lambda_1se_ = fitted["lambda_1se"].item()

    def _probability(self, X: Floats, **arguments: Any) -> Floats:
        return super()._probability(X, s=self.s)
