"""Twins of `glmnet` and `cv.glmnet` for two classes."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glmnet import BaseGlmnet, BaseGlmnetCV, diverged, require_usable_rows
from osa_bridge.estimators.separation import varying_columns
from osa_bridge.native.arithmetic import aligned_zeros
from osa_bridge.native.glmnet.path import follow_path
from osa_bridge.native.random import stream

# Ridge has no penalty at which every coefficient is 0, so its path starts as if alpha were this.
_SMALLEST_ALPHA = 1e-3
_SMALLEST_SCORED_PROBABILITY = 1e-5
_FEWEST_ROWS_PER_FOLD = 3
_NEGLIGIBLE_SCORE = 1e-15
# Where there is no optimum to reach, the solver stops after reading this many cells.
_WORK_WHEN_UNDEFINED = 5 * 10**9


class _Path(NamedTuple):
    """One model per penalty, from the largest down, on the scale of the original columns."""

    lambdas: Floats
    coefficients: Floats
    intercepts: Floats
    converged: bool
    """Whether the last model converged. The others always have."""


class Glmnet(BaseGlmnet):
    """Ridge, lasso, elastic-net or unpenalised logistic regression with glmnet's answer."""

    def _fit(self, X: Floats, y: Integers) -> None:
        maxit = min(self.maxit, _WORK_WHEN_UNDEFINED // X.size) if self.undefined_ else self.maxit
        design = _Design(X, y, self.standardize)
        path = design.path(np.array([0.0, self.lambda_]), self.alpha, self.thresh, maxit)
        if self.undefined_ and diverged(X @ path.coefficients[-1] + path.intercepts[-1], y):
            # Any answer is arbitrary here, but the end of a ridge path at least fits the rows.
            path = design.path(np.geomspace(10, 1e-6, 50), 0.0, self.thresh, maxit)
        self.coef_, self.intercept_ = path.coefficients[-1], float(path.intercepts[-1])
        self._refuse_divergence(X, y)
        if not (path.converged or self.undefined_):
            raise NotEstimableError(_not_converged(self.maxit))

    def _probability(self, X: Floats) -> Floats:
        return expit(X @ self.coef_ + self.intercept_)


class GlmnetCV(BaseGlmnetCV):
    """Cross-validated elastic net with R's folds, path and chosen penalty from R's seed."""

    def _fit(self, X: Floats, y: Integers) -> None:
        order = stream.sample(stream.set_seed(self.random_state), len(X), len(X))
        drawn = order % self.nfolds + 1
        self.foldid_ = drawn if self.foldid is None else np.asarray(self.foldid, dtype=np.int64)
        path = self._full_path(X, y)
        deviances = _deviances(self._held_out_logits(X, y, path.lambdas), y)
        self.lambdas_, self.cvm_ = path.lambdas, deviances.mean(axis=0)
        self.cvsd_ = _standard_errors(deviances, self.foldid_)
        best = int(self.cvm_.argmin())
        simplest = int(np.argmax(self.cvm_ <= self.cvm_[best] + self.cvsd_[best]))
        self.lambda_min_, self.lambda_1se_ = self.lambdas_[[best, simplest]].tolist()
        self.coef_path_, self.intercept_path_ = path.coefficients, path.intercepts

    def _probability(self, X: Floats) -> Floats:
        return expit(X @ self.coef_ + self.intercept_)

    def _full_path(self, X: Floats, y: Integers) -> _Path:
        design = _Design(X, y, self.standardize)
        largest = design.largest_score() / max(self.alpha, _SMALLEST_ALPHA)
        smallest_share = 0.01 if len(X) < X.shape[1] else 1e-4
        lambdas = largest * smallest_share ** np.linspace(0, 1, self.nlambda)
        path = design.path(lambdas, self.alpha, self.thresh, self.maxit)
        if path.converged:
            return path
        if len(path.lambdas) <= 3:
            raise NotEstimableError(_not_converged(self.maxit))
        note = f"The smallest penalties were left out. {_not_converged(self.maxit)}"
        if note not in self.notes_:
            self.notes_.append(note)
        return _Path(path.lambdas[:-1], path.coefficients[:-1], path.intercepts[:-1], True)

    def _held_out_logits(self, X: Floats, y: Integers, lambdas: Floats) -> Floats:
        logits = np.empty((len(X), len(lambdas)))
        for fold in range(1, self.foldid_.max() + 1):
            held = self.foldid_ == fold
            inputs, outcome = X[~held], y[~held]
            require_usable_rows(inputs, outcome, f"the rows outside fold {fold}")
            # Each fold follows its own sequence of penalties, and is read off at the common one.
            path = self._full_path(inputs, outcome)
            own = X[held] @ path.coefficients.T + path.intercepts
            logits[held] = _interpolate(own, path.lambdas, lambdas)
        return logits


class _Design:
    """The varying columns, centred and scaled, each contiguous, followed by a column of ones."""

    def __init__(self, X: Floats, y: Integers, standardize: bool) -> None:
        self.y, self.width, self.used = y.astype(np.float64), X.shape[1], varying_columns(X)
        self.columns = aligned_zeros(len(self.used) + 1, len(X))
        self.columns[-1, : len(X)] = 1
        inputs = self.inputs = self.columns[:-1, : len(X)]
        inputs[:] = X.T if len(self.used) == self.width else X.T[self.used]
        self.centres = inputs.mean(axis=1)
        inputs -= self.centres[:, None]
        # glmnet divides by n, not n - 1.
        self.spreads = np.sqrt(np.vecdot(inputs, inputs) / len(X))
        self.scales = self.spreads if standardize else np.ones(len(inputs))
        inputs /= self.scales[:, None]

    def largest_score(self) -> float:
        """The smallest lasso penalty that keeps every coefficient at 0."""
        scores = np.abs(self.inputs @ (self.y - self.y.mean())) / len(self.y)
        if (scores <= _NEGLIGIBLE_SCORE * self.spreads / self.scales).all():
            raise NotEstimableError(
                "The two classes have the same mean in every column, in the training rows or "
                "outside one fold, so there is no path of penalties. Use more rows or columns."
            )
        return scores.max()

    def path(self, lambdas: Floats, alpha: float, thresh: float, maxit: int) -> _Path:
        scaled, converged = follow_path(self.columns, self.y, lambdas, alpha, thresh, maxit)
        count = len(scaled)
        slopes = scaled[:, :-1] / self.scales
        coefficients = np.zeros((count, self.width))
        coefficients[:, self.used] = slopes
        intercepts = scaled[:, -1] - slopes @ self.centres
        return _Path(lambdas[:count], coefficients, intercepts, converged)


def _not_converged(maxit: int) -> str:
    return f"The solver did not converge within maxit = {maxit} sweeps. Raise maxit or thresh."


def _interpolate(values: Floats, known: Floats, wanted: Floats) -> Floats:
    """Columns for the `wanted` penalties, linear between the `known` ones and level beyond."""
    position = np.interp(-wanted, -known, np.arange(len(known)))
    left, right = np.floor(position).astype(int), np.ceil(position).astype(int)
    return values[:, left] + (position - left) * (values[:, right] - values[:, left])


def _deviances(logits: Floats, y: Integers) -> Floats:
    likelihoods = expit(logits * (2 * y - 1)[:, None])
    floor = _SMALLEST_SCORED_PROBABILITY
    return -2 * np.log(np.clip(likelihoods, floor, 1 - floor))


def _standard_errors(deviances: Floats, foldid: Integers) -> Floats:
    """Each column mean's standard error: between folds, or between rows if folds are tiny."""
    members = foldid == np.arange(1, foldid.max() + 1)[:, None]
    if len(foldid) < _FEWEST_ROWS_PER_FOLD * len(members):
        return deviances.std(axis=0) / np.sqrt(len(foldid) - 1)
    sizes = members.sum(axis=1)
    departures = members @ deviances / sizes[:, None] - deviances.mean(axis=0)
    return np.sqrt(sizes @ departures**2 / len(foldid) / (len(members) - 1))
