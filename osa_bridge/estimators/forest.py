"""Breiman's random forests, as in randomForest."""

from collections.abc import Hashable, Mapping, Sequence
from math import ceil, isqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, Regressor, Weighted
from osa_bridge.estimators.factors import Factor
from osa_bridge.estimators.labelled import in_order_of
from osa_bridge.estimators.seeds import RandomState
from osa_bridge.parameters import require_counts
from osa_bridge.wording import listing

MOST_LEVELS = 53
"""R keeps the levels that go left as the bits of one double."""
_LARGEST_OUTCOME = 1e140


class BaseForest(Weighted):
    """What the forests for classes and for a number share."""

    _factors_as = "codes"
    ntree: int
    mtry: int | None
    replace: bool
    nodesize: int
    importance: bool
    maxnodes: int | None

    def _check_settings(self, default_mtry: int) -> None:
        require_counts(ntree=self.ntree, nodesize=self.nodesize)
        require_counts(least=0, optional=True, mtry=self.mtry)
        require_counts(least=2, optional=True, maxnodes=self.maxnodes)
        for name, value in {"replace": self.replace, "importance": self.importance}.items():
            if value not in (True, False):
                raise InputError(f"{name} is {value!r}. Give True or False.")
        if self._sample_weight is not None and not self._sample_weight.all():
            raise InputError("A forest's sample_weight must be above zero. Drop the other rows.")
        level_counts = self._unordered_levels()
        for index in np.flatnonzero(level_counts > MOST_LEVELS):
            raise InputError(
                f"{self._column_name(index)} has {level_counts[index]} levels, and randomForest "
                f"takes {MOST_LEVELS}. Merge some, drop unused ones, or make the factor ordered."
            )
        p = self.n_features_in_
        self.mtry_ = default_mtry if self.mtry is None else int(min(max(self.mtry, 1), p))
        if self.mtry not in (None, self.mtry_):
            self._note(f"mtry = {self.mtry} is outside 1 to {p}, so {self.mtry_} was used.")

    def _plain_sample_size(self, sampsize: Any, rows: int) -> int:
        require_counts(optional=True, sampsize=sampsize)
        if sampsize is None:
            return rows if self.replace else ceil(0.632 * rows)
        if sampsize > rows:
            raise InputError(f"sampsize is {sampsize}. Give at most the number of rows, {rows}.")
        return int(sampsize)

    def _unordered_levels(self) -> Integers:
        """Per column, the number of levels if trees split it into subsets, and else 0."""
        counts = self._level_counts()
        counts[[index for index, factor in self.factors_.items() if factor.ordered]] = 0
        return np.where(counts > 1, counts, 0)

    def _model_inputs(self, X: Floats) -> Floats:
        # R splits an ordered factor by its codes, which start at 1.
        ordered = [index for index, factor in self.factors_.items() if factor.ordered]
        return X + np.isin(range(X.shape[1]), ordered) if ordered else X

    def _keep_importances(self, impurity: Floats, permutation: Floats | None) -> None:
        """`permutation` has a column for each class, if any, and a last one for all rows."""
        self.impurity_importance_ = impurity
        self.feature_importances_ = impurity / (impurity.sum() or 1)
        self._permutation = permutation if self.importance else None

    def _permutation_table(self) -> Floats:
        if (table := getattr(self, "_permutation", None)) is None:
            raise AttributeError("Permutation importances need a fit with importance=True.")
        return table

    @property
    def permutation_importance_(self) -> Floats:
        """R's `importance(type = 1)`."""
        return self._permutation_table()[:, -1]

    @property
    def oob_error_(self) -> float:
        """The out-of-bag error of the whole forest."""
        return float(self.oob_errors_[-1])

    oob_errors_: Floats
    sampsize_: list[int]


class BaseRandomForest(BaseForest, Classifier):
    """`randomForest` for two or more classes. Probabilities are shares of the trees' votes.

    A frame's Categorical and text columns are factors. An unordered one, of up to 53 levels, is
    split into two sets of levels. `fit` takes R's `weights` as `sample_weight`: they set each
    row's chance of being drawn, and nothing else.

    Parameters
    ----------
    ntree : int, default 500
        The number of trees.
    mtry : int, optional
        The columns tried at each split. The default is floor(sqrt(p)).
    replace : bool, default True
        Whether a tree's rows are drawn with replacement.
    nodesize : int, default 1
        A node is split only if it holds more distinct rows than this.
    importance : bool, default False
        Also find permutation importances. As in R, that uses up draws and so changes the trees.
    random_state : int or Stream, optional
        The argument of R's `set.seed`, or a stream to go on drawing from.
    sampsize : int, sequence or mapping, optional
        The rows drawn for each tree: by default n, or 63.2% of n without replacement. Several
        sizes, in level order or by label, are drawn one from each stratum.
    strata : array of one label per row, optional
        The groups that several sizes refer to. The default is the classes.
    classwt : sequence or mapping, optional
        The classes' priors, in the order of `classes_` or by label. They need not add up to 1.
    maxnodes : int, optional
        The most leaves that a tree may have.

    Attributes
    ----------
    oob_votes_ : array of shape (n, classes)
        Each row's shares of the votes of the trees that left it out; NaN if none did.
    oob_times_ : array of shape (n,)
        How many trees left each row out.
    oob_error_ : float
        The out-of-bag error rate. `oob_errors_` has it after each tree.
    confusion_ : array of shape (classes, classes)
        Counts of the true class (rows) against the out-of-bag class (columns).
    impurity_importance_ : array of shape (p,)
        R's MeanDecreaseGini, also named `gini_importance_`.
    feature_importances_ : array of shape (p,)
        The same as shares of their sum, which is scikit-learn's convention.
    permutation_importance_ : array of shape (p,)
        R's MeanDecreaseAccuracy, in standard errors. Needs `importance=True`.
    class_importance_ : array of shape (p, classes)
        The same within each class.
    mtry_ : int
        The value used.
    sampsize_ : list of int
        The rows drawn from each stratum.

    Examples
    --------
    >>> from osa_bridge import native
    >>> X, y = [[1], [2], [3], [11], [12], [13], [21], [22], [23]], list("aaabbbccc")
    >>> native.RandomForest(random_state=1).fit(X, y).predict([[2], [22]]).tolist()
    ['a', 'c']
    """

    _multi_class = True

    def __init__(
        self,
        ntree: int = 500,
        mtry: int | None = None,
        replace: bool = True,
        nodesize: int = 1,
        importance: bool = False,
        random_state: RandomState = None,
        *,
        sampsize: int | Sequence[int] | Mapping[Hashable, int] | None = None,
        strata: ArrayLike | None = None,
        classwt: Sequence[float] | Mapping[Hashable, float] | None = None,
        maxnodes: int | None = None,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.nodesize = nodesize
        self.importance = importance
        self.random_state = random_state
        self.sampsize = sampsize
        self.strata = strata
        self.classwt = classwt
        self.maxnodes = maxnodes

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        self._check_settings(default_mtry=isqrt(X.shape[1]))
        # randomForest redraws a tree that never splits, so here it would never return.
        if not np.ptp(X, axis=0).any():
            raise NotEstimableError("Every column is constant, so no tree can split.")
        self._stratum, self.sampsize_ = self._stratify(y)
        self._classwt = None
        if self.classwt is not None:
            self._classwt = np.array(_one_each("classwt", self.classwt, self.classes_.tolist()))
            is_numeric = self._classwt.dtype.kind in "iuf"
            if not (is_numeric and np.isfinite(self._classwt).all() and self._classwt.min() > 0):
                raise InputError(f"classwt is {self.classwt!r}. Give finite numbers above 0.")

    def _stratify(self, y: Integers) -> tuple[Integers, list[int]]:
        """Each row's stratum, and how many rows to draw from each."""
        if not pd.api.types.is_list_like(self.sampsize):
            if self.strata is not None:
                raise InputError("strata would have no effect. Give one sampsize for each stratum.")
            return np.zeros_like(y), [self._plain_sample_size(self.sampsize, len(y))]
        stratum, labels = y, self.classes_.tolist()
        if self.strata is not None:
            if np.shape(self.strata) != y.shape or pd.isna(np.asarray(self.strata, object)).any():
                raise InputError(f"strata needs one label, not blank, for each of {len(y)} rows.")
            column = pd.Series(self.strata, name="strata")
            groups = Factor.of(column, drop_unused=True)
            stratum, labels = groups.codes(column).astype(np.int64), groups.levels.tolist()
        sizes = _one_each("sampsize", self.sampsize, labels)
        for label, size, rows in zip(labels, sizes, np.bincount(stratum), strict=True):
            require_counts(sampsize=size)
            if size > rows:
                raise InputError(f"sampsize is {size} for {label!r}. Give at most its {rows} rows.")
        return stratum, list(map(int, sizes))

    def _keep_out_of_bag(
        self, y: Integers, votes: Floats, winners: Integers, errors: Floats
    ) -> None:
        """`winners` is -1 for a row that no tree left out."""
        self.oob_times_, self.oob_errors_ = votes.sum(axis=1).astype(np.int64), errors
        self.oob_votes_ = votes / np.where(self.oob_times_, self.oob_times_, np.nan)[:, None]
        self.confusion_ = np.zeros((len(self.classes_),) * 2, np.int64)
        np.add.at(self.confusion_, (y[winners >= 0], winners[winners >= 0]), 1)

    @property
    def gini_importance_(self) -> Floats:
        """R's MeanDecreaseGini."""
        return self.impurity_importance_

    @property
    def class_importance_(self) -> Floats:
        """The permutation importance within each class."""
        return self._permutation_table()[:, :-1]


def _one_each(name: str, given: Any, labels: list[Hashable]) -> list[Any]:
    """A value for each label, from a sequence in their order, or a mapping or Series by label."""
    if np.shape(values := in_order_of(labels, name, given)) == (len(labels),):
        return list(values)
    raise InputError(f"{name} is {given!r}. Give one for each of {listing(map(repr, labels))}.")


class BaseRandomForestRegressor(BaseForest, Regressor):
    """`randomForest` for a numeric outcome. A prediction is the mean over the trees.

    Factors and `sample_weight` are as in `RandomForest`.

    Parameters
    ----------
    ntree : int, default 500
        The number of trees.
    mtry : int, optional
        The columns tried at each split. The default is floor(p / 3), and at least 1.
    replace : bool, default True
        Whether a tree's rows are drawn with replacement.
    nodesize : int, default 5
        A node is split only if it holds more draws than this.
    importance : bool, default False
        Also find permutation importances. As in R, that uses up draws and so changes the trees.
    random_state : int or Stream, optional
        The argument of R's `set.seed`, or a stream to go on drawing from.
    sampsize : int, optional
        The rows drawn for each tree: by default n, or 63.2% of n without replacement.
    maxnodes : int, optional
        The most leaves that a tree may have.

    Attributes
    ----------
    oob_prediction_ : array of shape (n,)
        Each row's mean over the trees that left it out; NaN if none did.
    oob_times_ : array of shape (n,)
        How many trees left each row out.
    oob_error_ : float
        The out-of-bag mean squared error. `oob_errors_` has it after each tree.
    rsq_ : float
        The share of variance explained out of bag.
    impurity_importance_ : array of shape (p,)
        R's IncNodePurity.
    feature_importances_ : array of shape (p,)
        The same as shares of their sum, which is scikit-learn's convention.
    permutation_importance_ : array of shape (p,)
        R's %IncMSE, which is in standard errors. Needs `importance=True`.
    mtry_ : int
        The value used.

    Examples
    --------
    >>> from osa_bridge import native
    >>> X, y = [[0]] * 20 + [[1]] * 20, [3.0] * 20 + [7.0] * 20
    >>> native.RandomForestRegressor(random_state=1).fit(X, y).predict([[0], [1]]).tolist()
    [3.0, 7.0]
    """

    def __init__(
        self,
        ntree: int = 500,
        mtry: int | None = None,
        replace: bool = True,
        nodesize: int = 5,
        importance: bool = False,
        random_state: RandomState = None,
        *,
        sampsize: int | None = None,
        maxnodes: int | None = None,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.nodesize = nodesize
        self.importance = importance
        self.random_state = random_state
        self.sampsize = sampsize
        self.maxnodes = maxnodes

    def _learn_inputs(self, X: Floats, y: Floats) -> None:
        self._check_settings(default_mtry=max(X.shape[1] // 3, 1))
        self.sampsize_ = [self._plain_sample_size(self.sampsize, len(y))]
        if np.abs(y).max() > _LARGEST_OUTCOME:
            raise InputError("The outcome is too large for its squares to be added. Rescale it.")

    def _keep_out_of_bag(self, y: Floats, means: Floats, times: Floats, errors: Floats) -> None:
        self.oob_times_, self.oob_errors_ = times.astype(np.int64), errors
        self.oob_prediction_ = np.where(times, means, np.nan)
        self.rsq_ = 1 - self.oob_error_ / float(y.var() or np.nan)
