"""The twin of `glm(family = binomial)`: iteratively reweighted least squares, from R's start."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.special import logit, ndtri

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.glm import BaseGlm
from osa_bridge.native.arithmetic import add_multiple, dot
from osa_bridge.native.kernels import fastmath_kernel, kernel

# R keeps fitted probabilities and their slopes this far from 0, beyond these linear predictors.
_EPSILON = float(np.finfo(np.float64).eps)
_LARGEST_LOGIT = 30.0
_LARGEST_PROBIT = -float(ndtri(_EPSILON))
# Cross-products keep ten digits if earlier columns leave each one this share of its length.
_WELL_CONDITIONED = 1e-3


class BinomialFit(NamedTuple):
    """The intercept comes first. An aliased column has NaN, where R has NA."""

    coefficients: Floats
    covariance: Floats
    """R's `cov.unscaled`: from the weights of the last iteration, not of the final estimate."""
    deviance: float
    iterations: int
    converged: bool
    finite: bool | None
    """Whether a finite estimate exists, or None if the iterations do not prove it either way."""


class Glm(BaseGlm):
    __doc__ = BaseGlm.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        fit = fit_binomial(X, y, self._row_weights(len(X)), epsilon=self.epsilon, maxit=self.maxit)
        self.intercept_, self.coef_ = float(fit.coefficients[0]), fit.coefficients[1:]
        self.covariance_, self.deviance_ = fit.covariance, fit.deviance
        self.n_iter_, self.converged_ = fit.iterations, fit.converged
        self._review(X, y, finite=fit.finite)


def fit_binomial(
    X: Floats,
    y: NDArray[np.integer | np.bool_],
    weights: Floats,
    *,
    probit: bool = False,
    epsilon: float = 1e-8,
    maxit: int = 25,
) -> BinomialFit:
    """`glm.fit(cbind(1, X), y, weights, family = binomial())`, for outcomes of 0 and 1."""
    if not weights.all():
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    outcome = y.astype(np.float64)
    basis, unweighted, to_columns, kept = _basis(X, min(1e-7, epsilon / 1000))
    start = (weights * outcome + 0.5) / (weights + 1)
    predictor = ndtri(start) if probit else logit(start)
    roots, residuals = np.empty((2, len(X)))
    deviance = _reweight(predictor, outcome, weights, probit, roots, residuals)
    # No coefficients give the starting predictor, so the first step must also fit that.
    residuals += roots * predictor
    estimate, weighted = np.zeros(len(basis)), np.empty_like(basis)
    iterations, converged = 0, False
    while iterations < maxit and not converged:
        iterations += 1
        if iterations == 1 and not np.ptp(weights):
            # R's start gives every row the same working weight.
            triangle = roots[0] * unweighted
        else:
            root = _cholesky(np.multiply(basis, roots, out=weighted))
            triangle = np.linalg.qr(weighted.T, mode="r") if root is None else root
        estimate += lapack.dpotrs(triangle, basis @ (roots * residuals))[0]
        before, predictor, earlier = predictor, estimate @ basis, deviance
        deviance = _reweight(predictor, outcome, weights, probit, roots, residuals)
        converged = abs(deviance - earlier) < epsilon * (abs(deviance) + 0.1)

    coefficients = np.full(X.shape[1] + 1, np.nan)
    covariance = np.full((len(coefficients),) * 2, np.nan)
    root = to_columns @ lapack.dtrtri(triangle)[0]
    coefficients[kept], covariance[np.ix_(kept, kept)] = to_columns @ estimate, root @ root.T
    finite = _proven_finite(before, predictor, outcome) if iterations > 1 else None
    return BinomialFit(coefficients, covariance, deviance, iterations, converged, finite)


def _proven_finite(before: Floats, after: Floats, y: Floats) -> bool | None:
    """What one Newton step proves about separation, which is slow to decide from the data."""
    if (after * (2 * y - 1)).min() > 1:
        return False
    # After so short a step every working residual keeps its sign. The normal equations then sum
    # the signed rows to zero under positive weights, which separated rows cannot do.
    return True if np.abs(after - before).max() < 0.01 else None


def _basis(X: Floats, tolerance: float) -> tuple[Floats, Floats, Floats, Integers]:
    """Well-conditioned lines that span the intercept and the columns, and their `_cholesky`.

    Also the matrix that takes their coefficients to those of the columns that R keeps, and
    those columns' places, counting the intercept as 0.
    """
    centres = np.append(0, X.mean(axis=0))
    lines = np.ones((len(centres), len(X)))
    np.subtract(X.T, centres[1:, None], out=lines[1:])
    spreads = np.sqrt(np.vecdot(lines, lines))
    floors = tolerance * np.hypot(spreads, centres * math.sqrt(len(X)))
    kept = np.flatnonzero(spreads > floors)
    if len(kept) < len(lines):
        lines, spreads, floors = lines[kept], spreads[kept], floors[kept]
    to_columns, root = np.eye(len(kept)), _cholesky(lines)
    if root is None or (root.diagonal() <= np.maximum(floors, _WELL_CONDITIONED * spreads)).any():
        triangle = np.zeros((min(lines.shape), len(lines)))
        independent = np.zeros(len(lines), dtype=np.bool_)
        lines = lines[: _orthonormalise(lines, floors, triangle, independent)]
        kept, to_columns = kept[independent], lapack.dtrtri(triangle[: len(lines), independent])[0]
        root = np.eye(len(lines))
    to_columns[0] -= centres[kept] @ to_columns
    return lines, root, to_columns, kept


def _cholesky(lines: Floats) -> Floats | None:
    """The upper root of the lines' cross-products, or None if those are singular."""
    if len(lines) > lines.shape[1]:
        return None
    triangle, failed = lapack.dpotrf((lines @ lines.T).T, overwrite_a=True)
    return None if failed else triangle


@fastmath_kernel
def _orthonormalise(
    lines: Floats, floors: Floats, triangle: Floats, independent: NDArray[np.bool_]
) -> int:
    """Gram-Schmidt in place, passing over each line of which less than its floor is left."""
    rank = 0
    for j in range(len(lines)):
        line = lines[j]
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            for k in range(rank):
                along = dot(lines[k], line)
                add_multiple(line, -along, lines[k])
                triangle[k, j] += along
        length = math.sqrt(dot(line, line))
        if length > floors[j]:
            independent[j], triangle[rank, j] = True, length
            for i in range(len(line)):
                lines[rank, i] = line[i] / length
            rank += 1
            if rank == len(line):
                break
    return rank


@kernel
def _reweight(
    predictor: Floats, y: Floats, weights: Floats, probit: bool, roots: Floats, residuals: Floats
) -> float:
    """Fill in the working weights' roots and the residuals times those; return the deviance."""
    deviance = 0.0
    for i, eta in enumerate(predictor):
        if probit:
            mean = 0.5 * math.erfc(-min(max(eta, -_LARGEST_PROBIT), _LARGEST_PROBIT) / math.sqrt(2))
            slope = max(math.exp(-eta * eta / 2) / math.sqrt(2 * math.pi), _EPSILON)
        elif abs(eta) > _LARGEST_LOGIT:
            mean, slope = (1.0 if eta > 0 else _EPSILON) / (1 + _EPSILON), _EPSILON
        else:
            odds = math.exp(eta)
            mean, slope = odds / (1 + odds), odds / (1 + odds) ** 2
        precision = math.sqrt(weights[i] / (mean * (1 - mean)))
        roots[i], residuals[i] = precision * slope, precision * (y[i] - mean)
        deviance -= 2 * weights[i] * math.log(mean if y[i] else 1 - mean)
    return deviance
