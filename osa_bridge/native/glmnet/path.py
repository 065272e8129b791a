"""glmnet's sequence of penalties: where it starts, when it ends, and the fits along it."""

from typing import NamedTuple

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.glmnet.path import ElasticNet, Outcome, Path
from osa_bridge.estimators.separation import varying_columns
from osa_bridge.native.arithmetic import aligned_zeros, assign_multiple
from osa_bridge.native.glmnet import families
from osa_bridge.native.glmnet.descent import Penalty, admit, score_excluded
from osa_bridge.native.glmnet.families import Classes
from osa_bridge.native.glmnet.model import ROWS_IN_CACHE, Model
from osa_bridge.native.kernels import fastmath_kernel

# Ridge has no penalty at which every coefficient is 0, so its path starts as if alpha were this.
_SMALLEST_ALPHA = 1e-3
_OVERWHELMING = 9.9e35
_SHORTEST_PATH = 5
_SMALLEST_GAIN = 1e-5
_MOST_EXPLAINED = 0.999
_NEGLIGIBLE_SCORE = 1e-15
# From this many columns, glmnet's Gaussian fit screens them and does without cross-products.
_TOO_WIDE_FOR_PRODUCTS = 500


class _Settings(NamedTuple):
    alpha: float
    thresh: float
    maxit: int
    automatic: bool
    """Whether the penalties are shares of the largest useful one, and may end early."""


class Design:
    """The usable columns, centred and scaled, each contiguous, followed by a column of ones."""

    def __init__(self, net: ElasticNet, X: Floats, y: Outcome, weights: Floats) -> None:
        self.net, self.shape = net, X.shape
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        self.shares = weights / weights.sum()
        factors, varying = net._penalty_factors(X.shape[1]), varying_columns(X)
        self.used = varying[np.isfinite(factors[varying])]
        self.factors = np.append(factors[self.used], 0)
        self.columns = aligned_zeros(len(self.used) + 1, len(X))
        self.columns[-1, : len(X)] = 1
        inputs = self.inputs = self.columns[:-1, : len(X)]
        inputs[:] = X.T if len(self.used) == X.shape[1] else X.T[self.used]
        self.centres = inputs @ self.shares
        inputs -= self.centres[:, None]
        # glmnet divides by n, not n - 1.
        self.spreads = np.sqrt(np.einsum("ji,ji,i->j", inputs, inputs, self.shares))
        self.scales = self.spreads if net.standardize else np.ones(len(inputs))
        inputs *= 1 / self.scales[:, None]

        self.y = y.astype(np.float64)[None]
        self.origin, self.unit = 0.0, 1.0
        if net._family == "multinomial":
            self.y = (y == np.arange(y.max() + 1)[:, None]).astype(np.float64)
        elif net._family == "gaussian":
            # glmnet scales the outcome too, which weakens the ridge part of its penalty.
            self.origin = float(y @ self.shares)
            self.unit = float(np.sqrt((y - self.origin) ** 2 @ self.shares))
            self.y = (self.y - self.origin) / self.unit

    def path(self, lambdas: Floats | None, alpha: float, maxit: int) -> tuple[Path, bool]:
        """The fits at `lambdas`, or at glmnet's own penalties; and whether the last converged."""
        model, first_gradient, classes = self._null_model()
        penalties = self._shares_of_largest() if lambdas is None else lambdas / self.unit
        settings = _Settings(float(alpha), float(self.net.thresh), int(maxit), lambdas is None)
        scaled = np.zeros((len(penalties), len(self.y), len(self.columns)))
        explained = np.zeros(len(penalties))
        count, converged = _follow(
            model, first_gradient, classes, settings, penalties, scaled, explained
        )
        slopes = scaled[:count, :, :-1] * (self.unit / self.scales)
        coefficients = np.zeros((count, len(self.y), self.shape[1]))
        coefficients[..., self.used] = slopes
        intercepts = self.origin + self.unit * scaled[:count, :, -1] - slopes @ self.centres
        if classes is None:
            coefficients, intercepts = coefficients[:, 0], intercepts[:, 0]
        else:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        lambdas = penalties * self.unit if lambdas is None else lambdas
        return Path(lambdas[:count], coefficients, intercepts, explained[:count]), converged

    def _shares_of_largest(self) -> Floats:
        departures = (self.y - (self.y @ self.shares)[:, None]) * self.shares
        negligible = np.abs(departures @ self.inputs.T) <= (
            _NEGLIGIBLE_SCORE * self.spreads / self.scales
        )
        if negligible[:, self.factors[:-1] > 0].all():
            raise NotEstimableError(
                "No penalised column is related to the outcome (classes have the same mean), in "
                "the training rows or outside one fold, so there is no path of penalties. Use "
                "more rows or columns."
            )
        rows, columns = self.shape
        smallest = self.net.lambda_min_ratio or (0.01 if rows < columns else 1e-4)
        return smallest ** (np.arange(self.net.nlambda) / (self.net.nlambda - 1))

    def _null_model(self) -> tuple[Model, Floats | None, Classes | None]:
        width, rows = len(self.columns), len(self.shares)
        # Products that must be taken at each step pay only if they are smaller than the rows.
        useful = self.net._family == "gaussian" or width <= rows
        lines = width if useful and self.shape[1] < _TOO_WIDE_FOR_PRODUCTS else 0
        strong, active, stages = np.zeros((3, width - 1), dtype=np.int64)
        coefficients, curvatures, before, scores = np.zeros((4, width))
        logits, weights, residuals = aligned_zeros(3, rows)
        model = Model(
            self.columns, self.shares, self.factors, self.y[0], coefficients,
            logits, weights, residuals, curvatures, before, scores,
            gradient=aligned_zeros(1, width)[0],
            products=aligned_zeros(lines, width),
            weighted=aligned_zeros(4, min(rows, ROWS_IN_CACHE)),
            strong=strong, active=active, stages=stages, sweeps=np.zeros(3, dtype=np.int64),
        )  # fmt: skip
        means = self.y @ self.shares
        if self.net._family == "binomial":
            model.coefficients[-1] = np.log(means[0] / (1 - means[0]))
            return model, None, None
        if self.net._family == "multinomial":
            coefficients = np.zeros((len(means), width))
            coefficients[:, -1] = np.log(means) - np.log(means).mean()
            odds = np.exp(coefficients[:, -1:]).repeat(rows, axis=1)
            spare = np.empty(2 * len(means) + 1)
            return model, None, Classes(self.y, coefficients, odds, odds.sum(axis=0), spare)
        model.weights[:rows], model.residuals[:rows] = self.shares, self.shares * model.y
        model.curvatures[:] = np.append((self.spreads / self.scales) ** 2, 1)
        model.gradient[: width - 1] = self.inputs @ model.residuals[:rows]
        if lines:
            weighted = self.inputs * np.sqrt(self.shares)
            model.products[:-1, : width - 1] = weighted @ weighted.T
        return model, model.gradient.copy(), None


@fastmath_kernel
def _follow(
    model: Model,
    first_gradient: Floats | None,
    classes: Classes | None,
    settings: _Settings,
    lambdas: Floats,
    path: Floats,
    explained: Floats,
) -> tuple[int, bool]:
    """Fill in `path` and `explained`; return how many fits there are, and if the last converged.

    Only the Gaussian family has a `first_gradient`, and only the multinomial `classes`. numba
    compiles this once for each, without the branches of an argument that is None.
    """
    alpha, thresh, budget, automatic = settings
    budget += 1  # glmnet does not hold the last, confirming sweep against maxit.
    null_loss = _start(model, first_gradient, classes)
    previous, warm, saturated = 0.0, False, False
    for k in range(len(lambdas)):
        strength = _OVERWHELMING if automatic and k == 0 else lambdas[k]
        penalty = Penalty(alpha, alpha * strength, (1 - alpha) * strength, thresh * null_loss)
        admitted = admit(model, alpha * (2 * strength - previous))
        loss, smallest_gain = null_loss, _SMALLEST_GAIN
        if first_gradient is not None:
            budget, warm = families.fit_gaussian(model, admitted, penalty, warm, budget)
            loss = families.gaussian_loss(model, first_gradient)
            smallest_gain *= 1 - loss
        elif classes is not None:
            budget, saturated = families.fit_multinomial(model, classes, admitted, penalty, budget)
            loss = families.multinomial_loss(model, classes)
        else:
            budget, saturated = families.fit_binomial(model, admitted, penalty, budget)
            loss = families.binomial_loss(model)
        assign_multiple(path[k, 0], 1.0, model.coefficients)
        if classes is not None:
            for label in range(len(classes.y)):
                assign_multiple(path[k, label], 1.0, classes.coefficients[label])
        explained[k] = 1 - loss / null_loss
        if automatic and k == 0:
            assign_multiple(lambdas, _largest_penalty(model, alpha), lambdas)
        previous = lambdas[k]
        exhausted = (
            automatic
            and k + 1 >= _SHORTEST_PATH
            and (explained[k] > _MOST_EXPLAINED or explained[k] - explained[k - 1] < smallest_gain)
        )
        if budget < 0 or saturated or exhausted:
            return k + 1, budget >= 0
    return len(lambdas), True


@fastmath_kernel
def _start(model: Model, first_gradient: Floats | None, classes: Classes | None) -> float:
    """Score the columns at the model with an intercept alone; return that model's loss."""
    if first_gradient is not None:
        score_excluded(model, True)
        if len(model.products):
            admit(model, 0.0)
        return 1.0
    if classes is not None:
        families.score_classes(model, classes)
        return families.multinomial_loss(model, classes)
    families.reweight_binomial(model)
    score_excluded(model, True)
    return families.binomial_loss(model)


@fastmath_kernel
def _largest_penalty(model: Model, alpha: float) -> float:
    """The smallest penalty that keeps every penalised coefficient at 0."""
    largest = 0.0
    for j in range(len(model.stages)):
        if model.factors[j] > 0:
            largest = max(largest, model.scores[j] / model.factors[j])
    return largest / max(alpha, _SMALLEST_ALPHA)
