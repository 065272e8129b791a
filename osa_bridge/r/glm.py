"""Logistic regression by R's `glm`."""

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glm import BaseGlm
from osa_bridge.r.base import RClassifier


class Glm(RClassifier, BaseGlm):
    __doc__ = BaseGlm.__doc__

    _package, _predictor = "R", "predict_glm"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r("fit_glm", X, y, epsilon=self.epsilon, maxit=self.maxit)
        self.intercept_, self.coef_ = float(fitted["coef"][0]), fitted["coef"][1:]
        self.covariance_, self.deviance_ = fitted["covariance"], fitted["deviance"].item()
        self.n_iter_ = int(fitted["iterations"].item())
        self.converged_ = bool(fitted["converged"].item())
        self._review(X, y)
