"""Twins of `glmnet` and `cv.glmnet`."""

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.glmnet.chosen import BaseGlmnetCV, BaseGlmnetCVRegressor, ChosenPenalty
from osa_bridge.estimators.glmnet.given import BaseGlmnet, BaseGlmnetRegressor, GivenPenalty
from osa_bridge.estimators.glmnet.path import ElasticNet, Outcome, Path, interpolate
from osa_bridge.native.glmnet.measures import summarise
from osa_bridge.native.glmnet.path import Design
from osa_bridge.native.random import stream

# Where there is no optimum to reach, the solver stops after reading this many cells.
_WORK_WHEN_UNDEFINED = 5 * 10**9
_FEWEST_USEFUL_PENALTIES = 3


def _not_converged(maxit: int) -> str:
    return f"The solver did not converge within maxit = {maxit} sweeps. Raise maxit or thresh."


class _Solver(ElasticNet):
    def _converged_path(self, X: Floats, y: Outcome, weights: Floats) -> Path:
        lambdas = self._given_lambdas()
        path, converged = Design(self, X, y, weights).path(lambdas, self.alpha, self.maxit)
        if converged:
            return path
        if len(path.lambdas) <= (_FEWEST_USEFUL_PENALTIES if lambdas is None else 1):
            raise NotEstimableError(_not_converged(self.maxit))
        self._note(f"The smallest penalties were left out. {_not_converged(self.maxit)}")
        return Path(*(part[:-1] for part in path))


class _GivenPenalty(_Solver, GivenPenalty):
    def _fit_path(self, X: Floats, y: Outcome) -> Path:
        weights, lambdas = self._row_weights(len(X)), self._given_lambdas()
        if lambdas is None or len(lambdas) > 1:
            return self._converged_path(X, y, weights)
        maxit = min(self.maxit, _WORK_WHEN_UNDEFINED // X.size) if self.undefined_ else self.maxit
        design = Design(self, X, y, weights)
        path, converged = design.path(lambdas, self.alpha, maxit)
        if self.undefined_ and self._diverged(path, X, y):
            # Any answer is arbitrary here, but the end of a ridge path at least fits the rows.
            ridge = design.path(np.geomspace(10, 1e-6, 50), 0.0, maxit)[0]
            return Path(lambdas, *(part[-1:] for part in ridge[1:]))
        if not (converged or self.undefined_ or self._diverged(path, X, y)):
            raise NotEstimableError(_not_converged(self.maxit))
        return path


class _ChosenPenalty(_Solver, ChosenPenalty):
    def _fit_path(self, X: Floats, y: Outcome) -> Path:
        state, weights = stream.set_seed(self.random_state), self._row_weights(len(X))
        if self.foldid is None:
            self.foldid_ = stream.sample(state, len(X), len(X)) % self.nfolds + 1
        else:
            self.foldid_ = np.asarray(self.foldid, dtype=np.int64)
        path = self._converged_path(X, y, weights)
        predicted = np.empty((*path.intercepts.shape, len(X)))
        for fold in range(1, self.foldid_.max() + 1):
            held = self.foldid_ == fold
            rest = X[~held], y[~held], weights[~held]
            self._require_usable(*rest, f"the rows outside fold {fold}")
            # Each fold follows its own sequence of penalties, and is read off at the common one.
            own = self._converged_path(*rest)
            linear = own.coefficients @ X[held].T + own.intercepts[..., None]
            predicted[..., held] = interpolate(linear, own.lambdas, path.lambdas)
        measure = self._measure
        self.cvm_, self.cvsd_ = summarise(
            measure, self._family, predicted, y, weights, self.foldid_
        )
        if np.isnan(self.cvm_).any():
            raise NotEstimableError("No fold holds both classes, so none has an AUC.")
        errors = -self.cvm_ if measure == "auc" else self.cvm_
        best = errors.argmin()
        simplest = np.argmax(errors <= errors[best] + self.cvsd_[best])
        self.lambda_min_, self.lambda_1se_ = path.lambdas[[best, simplest]].tolist()
        return path


class Glmnet(_GivenPenalty, BaseGlmnet):
    __doc__ = BaseGlmnet.__doc__


class GlmnetRegressor(_GivenPenalty, BaseGlmnetRegressor):
    __doc__ = BaseGlmnetRegressor.__doc__


class GlmnetCV(_ChosenPenalty, BaseGlmnetCV):
    __doc__ = BaseGlmnetCV.__doc__


class GlmnetCVRegressor(_ChosenPenalty, BaseGlmnetCVRegressor):
    __doc__ = BaseGlmnetCVRegressor.__doc__
