"""A path of penalised fits: its parameters, the data that it refuses, and the fit at any `s`."""

from abc import abstractmethod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Weighted
from osa_bridge.estimators.labelled import in_order_of
from osa_bridge.estimators.separation import varying_columns
from osa_bridge.parameters import require_counts, require_nonnegative

Outcome = NDArray[Any]
"""Classes coded from 0, or numbers."""


class Path(NamedTuple):
    """One fit for each penalty, from the largest down, on the scale of the original columns."""

    lambdas: Floats
    coefficients: Floats
    """Of shape (penalties, columns), or for a multinomial fit (penalties, classes, columns)."""
    intercepts: Floats
    explained: Floats


def interpolate(values: Floats, known: Floats, wanted: Floats) -> Floats:
    """`values` at the `wanted` penalties: linear between the `known` ones, and level beyond."""
    position = np.interp(-wanted, -known, np.arange(len(known)))
    left, right = np.floor(position).astype(int), np.ceil(position).astype(int)
    share = (position - left).reshape(-1, *[1] * (values.ndim - 1))
    return values[left] + share * (values[right] - values[left])


class ElasticNet(Weighted):
    """An engine supplies `_fit_path`. `coef_` and the predictions follow `s`, even after `fit`."""

    alpha: float
    lambda_: ArrayLike | None
    nlambda: int
    lambda_min_ratio: float | None
    penalty_factor: ArrayLike | None
    standardize: bool
    thresh: float
    maxit: int

    @property
    @abstractmethod
    def _family(self) -> str:
        """R's name for it."""

    @property
    @abstractmethod
    def _penalty(self) -> float:
        """`s` as a number."""

    @abstractmethod
    def _fit_path(self, X: Floats, y: Outcome) -> Path: ...

    def _fit(self, X: Floats, y: Outcome) -> None:
        path = self._fit_path(X, y)
        self.lambdas_, self.coef_path_, self.intercept_path_, self.dev_ratio_ = path

    @property
    def coef_(self) -> Floats:
        return interpolate(self.coef_path_, self.lambdas_, np.array([self._penalty]))[0]

    @property
    def intercept_(self) -> Any:
        return interpolate(self.intercept_path_, self.lambdas_, np.array([self._penalty]))[0]

    def _linear(self, X: Floats) -> Floats:
        return X @ self.coef_.T + self.intercept_

    def _on_the_path(self, s: object) -> float:
        if not isinstance(s, Real) or not 0 <= float(s) < np.inf:
            raise InputError(f"s is {s!r}. Give one penalty of 0 or more.")
        low, high = self.lambdas_[-1], np.inf if self.lambda_ is None else self.lambdas_[0]
        if not low <= float(s) <= high:
            if len(self.lambdas_) == 1:
                raise InputError(
                    f"s is {s!r}, but only the penalty {low:g} was fitted. Set lambda_ to the "
                    "penalty that you want, or to None for the whole path, and fit again."
                )
            self._note(f"s = {s!r} lies beyond the path, so the fit at its nearer end was used.")
        return float(s)

    def _given_lambdas(self) -> Floats | None:
        """The user's penalties from the largest down, or None for glmnet's own."""
        if self.lambda_ is None:
            return None
        lambdas = np.atleast_1d(self.lambda_)
        numbers = lambdas.dtype.kind in "iuf" and lambdas.ndim == 1 and lambdas.size
        if not (numbers and np.isfinite(lambdas).all() and lambdas.min() >= 0):
            raise InputError(
                f"lambda_ is {self.lambda_!r}. Give one or more finite numbers of 0 or more, or "
                "None for the whole path."
            )
        return -np.sort(-lambdas.astype(np.float64))

    def _given_factors(self) -> Floats | None:
        """The user's `penalty_factor` in the order of `terms_`."""
        if self.penalty_factor is None:
            return None
        labels = self.terms_ if self.factors_ else self._column_labels
        return np.asarray(in_order_of(labels, "penalty_factor", self.penalty_factor), np.float64)

    def _penalty_factors(self, columns: int) -> Floats:
        """Scaled as by glmnet, to a mean of 1, in which an excluded column counts as 1."""
        if (factors := self._given_factors()) is None:
            return np.ones(columns)
        usable = factors[np.isfinite(factors)]
        if factors.shape != (columns,) or not (factors >= 0).all() or not usable.any():
            raise InputError(
                f"penalty_factor needs a number of 0 or more for each of the {columns} fitted "
                "columns (a factor has one for each contrast), and some finite and above 0."
            )
        return factors * columns / (usable.sum() + columns - len(usable))

    def _learn_inputs(self, X: Floats, y: Outcome) -> None:
        require_nonnegative(self, "alpha", "thresh")
        require_counts(maxit=self.maxit)
        require_counts(least=3, nlambda=self.nlambda)
        if self.alpha > 1:
            raise InputError(
                f"alpha is {self.alpha!r}. Give a number from 0 (ridge) to 1 (lasso); "
                "the penalty's strength is lambda."
            )
        ratio = self.lambda_min_ratio
        if not (ratio is None or (isinstance(ratio, Real) and 1e-6 <= float(ratio) < 1)):
            raise InputError(f"lambda_min_ratio is {ratio!r}. Give a share from 1e-6 to below 1.")
        if self._given_lambdas() is not None and (ratio is not None or self.nlambda != 100):
            raise InputError(
                "nlambda and lambda_min_ratio shape glmnet's own path, which lambda_ replaces. "
                "Leave them out, or set lambda_=None."
            )
        self._require_usable(X, y, self._row_weights(len(X)), "the training rows")

    def _require_usable(self, X: Floats, y: Outcome, weights: Floats, rows: str) -> None:
        """Refuse the data that glmnet refuses."""
        if X.shape[1] < 2:
            raise NotEstimableError(
                "glmnet needs two or more columns (n_features=1). Add a column."
            )
        if self._family != "gaussian":
            counts = np.bincount(y, minlength=len(self.classes_))
            if counts.min() < 2 or not np.bincount(y, weights).all():
                raise NotEstimableError(f"glmnet needs two or more rows of each class in {rows}.")
        elif ((weighed := y[weights > 0]) == weighed[:1]).all():
            raise NotEstimableError(f"The outcome is constant in {rows} (n_samples={len(y)}).")
        varying = varying_columns(X if weights.all() else X[weights > 0])
        if not np.isfinite(self._penalty_factors(X.shape[1])[varying]).any():
            raise NotEstimableError(f"Every column is constant in {rows}.")
