"""Regression for ordered classes by MASS's `polr`."""

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.polr import BasePolr
from osa_bridge.r.base import RClassifier


class Polr(RClassifier, BasePolr):
    __doc__ = BasePolr.__doc__

    _package, _predictor = "MASS", "predict_polr"
    _refusals = "3 or more levels|is not finite"

    def _fit(self, X: Floats, y: Integers) -> None:
        fitted = self._fit_in_r(
            "fit_polr", X, y, method=self.method, maxit=self.maxit, reltol=self.reltol
        )
        if fitted["restarted"].item():
            self._note_restart()
        self.coef_, self.zeta_ = fitted["coef"], fitted["zeta"]
        self.covariance_, self.deviance_ = fitted["covariance"], fitted["deviance"].item()
        self.converged_ = bool(fitted["converged"].item())
        self._review(X, y, ordered=True)
