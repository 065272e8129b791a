"""Multiple imputation by chained equations, as in mice."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.factors import Factor, Factors, dictionary_order
from osa_bridge.estimators.imputer import Imputer
from osa_bridge.estimators.labelled import in_order_of
from osa_bridge.estimators.seeds import RandomState, Seed, lasting_seed, resolve_seed
from osa_bridge.parameters import require_counts
from osa_bridge.wording import listing

Flags = NDArray[np.bool_]

_MOST_LEVELS = 50  # mice's own limit


class BaseMice(Imputer):
    """`mice::mice`: fills each column in turn from the others, for `m` completed tables.

    Unlike mice, it leaves no blank. `fit_transform` returns the first table.

    Parameters
    ----------
    maxit : int
        The number of sweeps over the columns.
    donors : int
        Predictive mean matching picks among this many nearest rows.
    ridge : float
        The penalty for a linear regression that is nearly singular.
    predictor_matrix : array of 0 and 1, optional
        R's `predictorMatrix`: row j marks the columns that predict column j. By default, all.
        A frame is matched by its labels.
    max_predictors : int, optional
        Without a `predictor_matrix`, predict each column by this many most correlated ones.
    random_state : int, Stream or None
        R's `seed`, or a stream to go on from.
    m : int
        The number of completed tables. R's default is 5.
    method : str, list or mapping, optional
        One for all columns, or one for each, in order or by name. As in R, the default is "pmm"
        for numbers, "logreg" for two levels, "polyreg" for more, and "polr" if those are ordered.
        There are also "norm" for numbers and "sample" for any column.

    Attributes
    ----------
    imputations_ : list
        The `m` completed tables: frames if the training rows were a frame, and else arrays.
    method_ : list of str
        Each column's method.
    notes_ : list of str
        The columns and predictors that were set aside, and the regressions that went badly.

    Examples
    --------
    >>> from osa_bridge.native import Mice
    >>> X = [[1, 2], [2, 1], [3, None], [4, 9], [None, 4]]
    >>> len(Mice(m=5, random_state=1).fit(X).imputations_)
    5
    """

    imputations_: list[Any]

    def __init__(
        self,
        maxit: int = 5,
        donors: int = 5,
        ridge: float = 1e-5,
        predictor_matrix: ArrayLike | None = None,
        max_predictors: int | None = None,
        random_state: RandomState = None,
        *,
        m: int = 1,
        method: str | Sequence[str] | Mapping[Hashable, str] | None = None,
    ) -> None:
        self.maxit = maxit
        self.donors = donors
        self.ridge = ridge
        self.predictor_matrix = predictor_matrix
        self.max_predictors = max_predictors
        self.random_state = random_state
        self.m = m
        self.method = method

    @abstractmethod
    def _impute(self, X: Floats, seed: Seed) -> list[Floats]:
        """The `m` completed tables."""

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        """Impute the training rows, and return the first table. The outcome `y` is ignored."""
        first = super().fit_transform(X)
        if isinstance(X, pd.DataFrame):
            self._note_unused_levels()
            self.imputations_ = [self._as_frame(table, X) for table in self.imputations_]
        return first

    def _note_unused_levels(self) -> None:
        for j, factor in self.factors_.items():
            if len(getattr(self._dtypes[j], "categories", ())) > len(factor.levels):
                self._note(
                    f"{self._column_name(j)} lost the levels that no row has, as by `droplevels`. "
                    "mice itself keeps them, and so draws otherwise."
                )

    def _fit(self, X: Floats) -> Floats:
        require_counts(m=self.m)
        self.predictors_ = self.predictors(X)
        self._discrete = self._discrete_columns(X)
        self.method_ = self._methods(np.isnan(X).any(axis=0))
        seed = resolve_seed(self.random_state)
        self.seed_ = lasting_seed(seed)
        tables = self._impute(X, seed)
        self.imputations_ = tables
        return tables[0].copy()

    def _discrete_columns(self, X: Floats) -> Factors:
        """The columns that are modelled as classes. One with a single value is just a constant."""
        logical = {j: Factor.of(pd.Series([False, True], dtype="category")) for j in self._logical}
        return {
            j: factor
            for j, factor in (self.factors_ | logical).items()
            if np.nanmax(X[:, j]) > np.nanmin(X[:, j])
        }

    def _methods(self, incomplete: Flags) -> list[str]:
        p = len(incomplete)
        given = in_order_of(self._column_labels, "method", self.method)
        asked = [given] * p if isinstance(given, str | None) else list(given)
        if len(asked) != p:
            raise InputError(f"method has {len(asked)} entries. Give one for each of {p} columns.")
        methods = []
        for j, method in enumerate(asked):
            factor = self._discrete.get(j)
            fitting = _fitting_methods(factor)
            if incomplete[j] and method not in (None, *fitting):
                raise InputError(
                    f"method {method!r} cannot fill {self._column_name(j)}, which holds "
                    f"{'classes' if factor else 'numbers'}. Use one of {listing(fitting)}, or "
                    f"convert the column to {'numbers' if factor else 'a Categorical'}."
                )
            methods.append(method if method in fitting else fitting[0])
            if (
                incomplete[j]
                and methods[j] != "sample"
                and factor
                and len(factor.levels) > _MOST_LEVELS
            ):
                raise InputError(
                    f"{self._column_name(j)} has {len(factor.levels)} levels, and mice models at "
                    f'most {_MOST_LEVELS}. Merge some, or give it the method "sample".'
                )
        return methods

    def predictors(self, X: Floats) -> Flags:
        """The predictor matrix that either engine uses for these training rows."""
        require_counts(donors=self.donors)
        require_counts(optional=True, max_predictors=self.max_predictors)
        require_counts(least=0, maxit=self.maxit)
        if not 0 <= self.ridge < np.inf:
            raise InputError(f"ridge is {self.ridge}. Give a small positive number, such as 1e-5.")
        p = X.shape[1]
        if p < 2:
            raise NotEstimableError("mice needs two columns or more, and got 1 feature(s).")
        others = ~np.eye(p, dtype=bool)
        if self.predictor_matrix is None:
            limit = self.max_predictors
            return others if limit is None else others & _most_correlated(X, limit)
        given = self._given_matrix()
        if given.shape != (p, p) or not np.isin(given, (0, 1)).all():
            raise InputError(
                f"predictor_matrix does not fit the {p} columns. Give {p} x {p} zeros and ones."
            )
        return others & given.astype(bool)

    def _given_matrix(self) -> NDArray[Any]:
        given = self.predictor_matrix
        if not isinstance(given, pd.DataFrame) or self._labels is None:
            return np.asarray(given)
        places = (pd.Series(range(len(axis)), axis) for axis in given.axes)
        order = (in_order_of(self._column_labels, "predictor_matrix", each) for each in places)
        return given.to_numpy()[np.ix_(*order)]


def _fitting_methods(factor: Factor | None) -> tuple[str, ...]:
    """The methods that can fill such a column, R's default first."""
    if factor is None:
        return "pmm", "norm", "sample"
    if len(factor.levels) == 2:
        return "logreg", "polyreg", "sample"
    return ("polr", "polyreg", "sample") if factor.ordered else ("polyreg", "polr", "sample")


def alphabetical_ranks(factor: Factor) -> Integers:
    """Each level's place in the order in which mice draws among them: by label, unless ordered."""
    places = range(len(factor.levels))
    if factor.ordered:
        return np.array(places)
    return np.argsort(sorted(places, key=lambda k: dictionary_order(str(factor.levels[k]))))


def _most_correlated(X: Floats, count: int) -> Flags:
    # Counting a blank as the mean discounts pairs seldom answered together, which would otherwise
    # win by chance: any two rows correlate perfectly.
    centred = np.nan_to_num(X - np.nanmean(X, axis=0))
    varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
    unit = centred / np.where(varies, np.linalg.norm(centred, axis=0), np.inf)
    # Rounding leaves ties to the order of the columns, and not to the machine's arithmetic.
    strength = np.abs(unit.T @ unit).round(12)
    np.fill_diagonal(strength, -1)
    chosen = np.zeros(strength.shape, dtype=bool)
    np.put_along_axis(chosen, np.argsort(-strength, kind="stable")[:, :count], True, axis=1)
    return chosen
