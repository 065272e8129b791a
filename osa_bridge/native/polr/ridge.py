"""Proportional odds with a ridge penalty, for data too wide for `polr`. R has no counterpart."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import logit

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers, Weighted, second_of_two
from osa_bridge.estimators.polr import CumulativeLink
from osa_bridge.estimators.separation import varying_columns
from osa_bridge.native.decomposition import principal_axes
from osa_bridge.native.polr.likelihood import (
    class_probabilities,
    cuts_of,
    minimise,
    parameters_of,
    problem_of,
)
from osa_bridge.parameters import require_nonnegative

_MAXIT, _RELTOL = 2000, 1e-14
# The loss is flat at its minimum, and fixes only seven digits. The gradient fixes the others.
_LAST_STEPS, _GTOL = 50, 1e-11
# A row's loss curves by about a quarter. Weights with this sum make the optimiser's first guess of
# the Hessian, the identity, nearly right.
_TOTAL_WEIGHT = 4.0
_NEGLIGIBLE_SPREAD = 1e-5


class RidgePolr(Weighted, CumulativeLink):
    """`Polr` with a ridge penalty, which gives a finite estimate for any number of columns.

    It minimises minus the log likelihood plus `penalty / 2` times the sum of the squared slopes of
    the standardised columns. The cut points have no penalty. The classes are ordered as by `Polr`.

    Parameters
    ----------
    penalty : float
        Above 0. It is the precision of a normal prior on the effect of one standard deviation.
    method : "logistic", "probit", "loglog" or "cloglog"
        As for `Polr`.

    Attributes
    ----------
    coef_, zeta_
        As for `Polr`, on the scale of the input. A constant column's coefficient is 0.

    Examples
    --------
    >>> from osa_bridge.native import RidgePolr
    >>> model = RidgePolr(penalty=0.5).fit([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 1, 2, 2])
    >>> model.predict([[1], [3.5], [6]])
    array([0, 1, 2])
    """

    def __init__(self, penalty: float = 1.0, method: str = "logistic") -> None:
        self.penalty = penalty
        self.method = method

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        super()._learn_inputs(X, y)
        require_nonnegative(self, "penalty")
        if self.penalty == 0:
            raise InputError("penalty is 0. Give a number above 0, or use Polr.")

    def _fit(self, X: Floats, y: Integers) -> None:
        self.coef_, self.zeta_ = _Components(X, y, self._row_weights(len(X))).fit(self)

    def _probability(self, X: Floats) -> Floats:
        return class_probabilities(X, self.coef_, self.zeta_, self.method)


def grid_probabilities(
    X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """What `RidgePolr` predicts for each `penalty` of a grid, from one set of components."""
    components, shares = _Components(X, y, np.ones(len(X))), []
    for candidate in grid:
        model = RidgePolr(candidate["penalty"], candidate.get("method", "logistic"))
        model._learn_inputs(X, y)
        shares.append(class_probabilities(new, *components.fit(model), model.method))
    return second_of_two(np.array(shares))


class _Components:
    """The principal components of the standardised columns.

    Rotating the slopes leaves the penalty as it is. In these directions the loss curves almost
    independently, so that few steps are needed, and there are no more of them than rows.
    """

    def __init__(self, X: Floats, y: Integers, weights: Floats) -> None:
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        self.y, self.total = y, weights.sum()
        self.shares = weights / self.total
        self.centres = self.shares @ X
        varying = varying_columns(X)
        centred = X[:, varying] - self.centres[varying]
        roots = np.sqrt(self.shares)[:, None]
        spreads = np.linalg.norm(centred * roots, axis=0)
        values, axes = principal_axes(centred * roots / spreads, _NEGLIGIBLE_SPREAD)
        self.variances = values**2
        self.to_slopes = np.zeros((X.shape[1], len(self.variances)))
        self.to_slopes[varying] = axes / spreads[:, None]
        self.lines = self.to_slopes[varying].T @ centred.T

    def fit(self, model: RidgePolr) -> tuple[Floats, Floats]:
        """The slopes and the cut points, on the scale of the input."""
        ridge = model.penalty * _TOTAL_WEIGHT / self.total
        units = 1 / np.sqrt(self.variances + ridge)
        cuts = logit(np.cumsum(np.bincount(self.y, self.shares))[:-1])
        # Half the logits are within reach of every link, even for a rare class.
        cuts /= 1 if model.method == "logistic" else 2
        weights = _TOTAL_WEIGHT * self.shares
        problem = problem_of(self.lines.T * units, self.y, weights, model.method, len(cuts))
        problem.ridge[:] = ridge * units**2
        parameters = parameters_of(np.zeros(len(units)), cuts)
        if not minimise(problem, parameters, _MAXIT, _RELTOL, 0.0)[1]:
            raise NotEstimableError(f"No optimum was found at penalty = {model.penalty}. Raise it.")
        minimise(problem, parameters, _LAST_STEPS, 0.0, _GTOL)
        slopes = self.to_slopes @ (units * parameters[: len(units)])
        return slopes, cuts_of(problem, parameters) + self.centres @ slopes
