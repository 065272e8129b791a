"""Regression for ordered classes, as in MASS's `polr`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Classifier, Floats, Integers
from osa_bridge.estimators.glm import MaximumLikelihood
from osa_bridge.estimators.rescaling import Rescaling
from osa_bridge.parameters import require_counts, require_nonnegative
from osa_bridge.wording import listing, suggestion

METHODS = ("logistic", "probit", "loglog", "cloglog")
RELTOL = 2.0**-26
"""The default of R's `optim`."""
HESSIAN_STEP = 1e-3
"""R takes the Hessian from differences of the gradient, over steps of this size."""
# A column of this size makes those differences wrong by about 1%.
_TOO_LARGE_FOR_THE_STEP = 0.25 / HESSIAN_STEP


class CumulativeLink(Classifier):
    """A model of P(Y <= k) = F(zeta_k - x'coef), for classes that have an order."""

    _multi_class = True
    method: str
    zeta_: Floats

    def _learn_outcome(self, values: NDArray[Any], given: ArrayLike) -> Integers:
        outcome = super()._learn_outcome(values, given)
        declared = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
        if isinstance(self.classes_[0], str) and not declared:
            if isinstance(given, pd.Series | pd.DataFrame):
                raise InputError(
                    f"The outcome is text ({listing(self.classes_)}), which has no order. Give a "
                    "pandas Categorical whose categories run from low to high."
                )
            # scikit-learn requires a classifier to take an array of text.
            self._note(f"The classes were ordered alphabetically: {listing(self.classes_)}.")
        return outcome

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        if self.method not in METHODS:
            raise InputError(f"method is {self.method!r}. {suggestion(str(self.method), METHODS)}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On classes that have no order.
        return tags


class BasePolr(MaximumLikelihood, Rescaling, CumulativeLink):
    """Proportional odds regression, as from `MASS::polr`: P(Y <= k) = F(zeta_k - x'coef).

    The classes are ordered by the levels of a Categorical outcome, or else by their values.

    Parameters
    ----------
    method : "logistic", "probit", "loglog" or "cloglog"
        The distribution F.
    maxit, reltol
        The `control` of R's `optim`. Its default stops about 1e-4 short of the optimum.

    Attributes
    ----------
    coef_ : array
        One for each of `terms_`. A positive one makes the higher classes more likely.
    zeta_ : array
        The cut points between neighbouring classes.
    aliased_ : array of bool
        The columns that earlier ones determine. Their coefficient is 0, where R leaves them out.
    covariance_, standard_errors_
        For `coef_` and then `zeta_`. NaN for an aliased column.
    deviance_, converged_
        Minus twice the log likelihood, and whether the fit ended before `maxit`.
    finite_ : bool
        False under separation, where no finite estimate exists.

    Examples
    --------
    >>> from osa_bridge.native import Polr
    >>> model = Polr().fit([[1], [2], [3], [4], [5], [6]], [0, 1, 0, 2, 1, 2])
    >>> model.predict([[1], [6]])
    array([0, 2])
    """

    def __init__(self, method: str = "logistic", maxit: int = 100, reltol: float = RELTOL) -> None:
        self.method = method
        self.maxit = maxit
        self.reltol = reltol

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        super()._learn_inputs(X, y)
        require_counts(maxit=self.maxit)
        require_nonnegative(self, "reltol")
        if (large := np.sqrt((X**2).mean(axis=0)) > _TOO_LARGE_FOR_THE_STEP).any():
            names = listing(map(self._column_name, np.flatnonzero(large)))
            self._note(
                f"polr's standard errors are unreliable beside values as large as those of "
                f"{names}. Centre them, or use larger units."
            )

    def _unscale(self, centres: Floats, spreads: Floats) -> None:
        change = np.diag(np.append(1 / spreads, np.ones_like(self.zeta_)))
        change[len(spreads) :, : len(spreads)] = centres / spreads
        estimates = change @ np.append(self.coef_, self.zeta_)
        self.coef_, self.zeta_ = np.split(estimates, [len(spreads)])
        known = change @ np.nan_to_num(self.covariance_) @ change.T
        self.covariance_ = np.where(np.isnan(self.covariance_), np.nan, known)

    def _note_restart(self) -> None:
        self._note("polr's own starting values failed, so the fit began with every slope at 0.")
