"""The models of glmnet."""

from typing import Any

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.glmnet.chosen import BaseGlmnetCV, BaseGlmnetCVRegressor, ChosenPenalty
from osa_bridge.estimators.glmnet.given import BaseGlmnet, BaseGlmnetRegressor, GivenPenalty
from osa_bridge.estimators.glmnet.path import ElasticNet, Outcome, Path
from osa_bridge.r.base import RClassifier, RPredictor, RRegressor


class _Glmnet(RPredictor, ElasticNet):
    _package, _predictor = "glmnet", "predict_glmnet"
    # "NA subscripts" is how cv.glmnet fails on a fold whose classes have the same means.
    _refusals = "did not converge|1 or 0 observations|zero variance|NA subscripts|y is constant"

    def _path_in_r(
        self, function: str, X: Floats, y: Outcome, **arguments: Any
    ) -> tuple[Path, dict[str, Any]]:
        fitted = self._fit_in_r(
            function,
            X,
            y,
            family=self._family,
            alpha=self.alpha,
            nlambda=self.nlambda,
            ratio=self.lambda_min_ratio,
            factors=self._given_factors(),
            standardize=self.standardize,
            thresh=self.thresh,
            maxit=self.maxit,
            **{"lambda": self._given_lambdas()},
            **arguments,
        )
        lambdas = fitted["lambdas"]
        shape = lambdas.shape + (self.classes_.shape if self._family == "multinomial" else ())
        coefficients = fitted["coef"].T.reshape(*shape, X.shape[1])
        intercepts = fitted["intercept"].T.reshape(shape)
        return Path(lambdas, coefficients, intercepts, fitted["explained"]), fitted

    def _predict_in_r(self, X: Floats, columns: int = 1, **arguments: Any) -> Floats:
        return super()._predict_in_r(X, columns, s=self._penalty)


class _GivenPenalty(_Glmnet, GivenPenalty):
    def _fit_path(self, X: Floats, y: Outcome) -> Path:
        try:
            return self._path_in_r("fit_glmnet", X, y)[0]
        except NotEstimableError as error:
            if not self.undefined_:
                raise
            raise NotEstimableError(
                f"The unpenalised estimate is not defined: {self.undefined_}, and glmnet did not "
                "converge. Use a penalty, such as the lasso."
            ) from error


class _ChosenPenalty(_Glmnet, ChosenPenalty):
    def _fit_path(self, X: Floats, y: Outcome) -> Path:
        foldid = None if self.foldid is None else np.asarray(self.foldid)
        path, fitted = self._path_in_r(
            "fit_cv_glmnet", X, y, nfolds=self.nfolds, foldid=foldid, measure=self._measure
        )
        self.foldid_ = fitted["foldid"].astype(np.int64)
        self.cvm_, self.cvsd_ = fitted["cvm"], fitted["cvsd"]
        self.lambda_min_ = fitted["lambda_min"].item()
        self.lambda_1se_ = fitted["lambda_1se"].item()
        return path


class Glmnet(_GivenPenalty, RClassifier, BaseGlmnet):
    __doc__ = BaseGlmnet.__doc__


class GlmnetRegressor(_GivenPenalty, RRegressor, BaseGlmnetRegressor):
    __doc__ = BaseGlmnetRegressor.__doc__


class GlmnetCV(_ChosenPenalty, RClassifier, BaseGlmnetCV):
    __doc__ = BaseGlmnetCV.__doc__


class GlmnetCVRegressor(_ChosenPenalty, RRegressor, BaseGlmnetCVRegressor):
    __doc__ = BaseGlmnetCVRegressor.__doc__
