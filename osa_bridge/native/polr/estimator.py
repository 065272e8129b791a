"""The twin of `polr`: R's starting values, its optimiser's steps and its standard errors."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.polr import RELTOL, BasePolr
from osa_bridge.native.glm import fit_binomial
from osa_bridge.native.polr.likelihood import (
    class_probabilities,
    cuts_of,
    differenced_hessian,
    minimise,
    parameters_of,
    problem_of,
)

_LOGITS_PER_PROBIT = 1.7


class OrdinalFit(NamedTuple):
    coefficients: Floats
    """NaN for an aliased column."""
    cuts: Floats
    deviance: float
    converged: bool
    restarted: bool
    """Whether R's starting values failed. R stops there; this fit then began from slopes of 0."""
    finite: bool | None
    """True if the estimate is known to be finite."""


class Polr(BasePolr):
    __doc__ = BasePolr.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        weights = self._row_weights(len(X))
        fit = fit_ordinal(X, y, weights, self.method, self.maxit, self.reltol)
        if fit.restarted:
            self._note_restart()
        self.covariance_ = _covariance(fit, X, y, weights, self.method)
        self.coef_, self.zeta_ = fit.coefficients, fit.cuts
        self.deviance_, self.converged_ = fit.deviance, fit.converged
        self._review(X, y, finite=fit.finite, ordered=True)

    def _probability(self, X: Floats) -> Floats:
        return class_probabilities(X, self.coef_, self.zeta_, self.method)


def fit_ordinal(
    X: Floats,
    y: Integers,
    weights: Floats,
    method: str = "logistic",
    maxit: int = 100,
    reltol: float = RELTOL,
) -> OrdinalFit:
    """`polr(y ~ X, weights)`, for classes coded from 0 of which the last has rows."""
    classes = int(y.max()) + 1
    # R starts from a binary fit at the middle cut, and spaces the other cuts evenly in probability.
    middle = classes // 2
    binary = fit_binomial(X, y >= middle, weights, probit=method != "logistic")
    spacing = logit(np.arange(1, classes) / classes)
    spacing /= 1 if method == "logistic" else _LOGITS_PER_PROBIT
    slopes = binary.coefficients[1:]
    cuts = spacing - spacing[middle - 1] - binary.coefficients[0]
    for restarted in (False, True)[not binary.converged :]:
        if restarted:
            slopes, cuts = np.zeros(X.shape[1]), spacing
        kept = ~np.isnan(slopes)
        problem = problem_of(X[:, kept], y, weights, method, len(cuts))
        parameters = parameters_of(slopes[kept], cuts)
        loss, converged = minimise(problem, parameters, int(maxit), float(reltol), 0.0)
        if math.isfinite(loss):
            slopes[kept] = parameters[: kept.sum()]
            cuts = cuts_of(problem, parameters)
            # Whatever separates ordered classes also separates them at the middle cut.
            finite = binary.finite or None
            return OrdinalFit(slopes, cuts, 2 * loss, converged, restarted, finite)
    raise NotEstimableError("polr's likelihood is 0 at its starting values. Check the weights.")


def _covariance(fit: OrdinalFit, X: Floats, y: Integers, weights: Floats, method: str) -> Floats:
    """R's `vcov`: a generalised inverse of the differenced Hessian, carried over to the cuts."""
    kept, cuts = ~np.isnan(fit.coefficients), len(fit.cuts)
    problem = problem_of(X[:, kept], y, weights, method, cuts)
    covariance = np.full((len(kept) + cuts,) * 2, np.nan)
    with np.errstate(divide="ignore"):
        hessian = differenced_hessian(problem, parameters_of(fit.coefficients[kept], fit.cuts))
    if np.isfinite(hessian).all():
        jacobian = np.eye(len(hessian))
        jacobian[-cuts:, -cuts:] = np.tri(cuts) * np.append(1, np.diff(fit.cuts))
        places = np.flatnonzero(np.append(kept, np.ones(cuts)))
        inverse = np.linalg.pinv(hessian, rcond=RELTOL, hermitian=True)
        covariance[np.ix_(places, places)] = jacobian @ inverse @ jacobian.T
    return covariance
