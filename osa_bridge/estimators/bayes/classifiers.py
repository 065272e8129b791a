"""Plain, tree-augmented and semi-hierarchical naive Bayes, as learnt by bnlearn."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier
from osa_bridge.estimators.bayes.information import information
from osa_bridge.estimators.bayes.latent import Group, Latent, check_groups, find_groups
from osa_bridge.estimators.bayes.levels import (
    UNKNOWN,
    Levels,
    as_levels,
    encode,
    numbers_or_objects,
    observed_levels,
    sizes_of,
)
from osa_bridge.estimators.bayes.network import Network
from osa_bridge.estimators.factors import MOST_LEVELS, Factors
from osa_bridge.estimators.labelled import in_order_of

_UNANSWERED = "In new rows, blanks and values outside the levels counted as unanswered."


class NetworkClassifier(LogOddsClassifier):
    """A Bayesian network in which every column is categorical and has the class as a parent."""

    _multi_class = True
    levels_: Levels
    kept_: NDArray[np.bool_]
    _names: NDArray[np.str_]
    _sizes: Integers

    def __init__(self, iss: float = 1.0, levels: Sequence[Collection[Any]] | None = None) -> None:
        self.iss = iss
        self.levels = levels

    @abstractmethod
    def _learn_network(self, codes: Integers, sizes: Integers, y: Integers) -> Network:
        """Learn from variables of two or more levels each."""

    def _find_factors(self, X: ArrayLike) -> Factors:
        """None are coded beforehand: every column has levels here, and new rows may lack them."""
        return {}

    def _validate(self, X: ArrayLike, **options: Any) -> Any:
        dtypes = list(X.dtypes) if isinstance(X, pd.DataFrame) else []
        if "y" in options:
            self._categories = {
                index: as_levels(dtype.categories)
                for index, dtype in enumerate(dtypes)
                if isinstance(dtype, pd.CategoricalDtype)
            }
        if isinstance(X, np.ndarray) and X.dtype == np.float64 and np.isfinite(X).all():
            return super()._validate(X, **options)
        if any(not isinstance(dtype, np.dtype) or dtype.kind == "O" for dtype in dtypes):
            X = pd.DataFrame(X).astype(object)
        return validate_data(self, X, dtype=None, ensure_all_finite=False, **options)

    def _learn_inputs(self, X: NDArray[Any], y: Integers) -> None:
        if not (isinstance(self.iss, Real) and 0 < self.iss < np.inf):
            raise InputError(f"iss is {self.iss!r}. Give a number above 0, so that no cell is 0.")
        X = numbers_or_objects(X)
        for index in np.flatnonzero(pd.isna(X).any(axis=0)):
            raise InputError(f"{self._column_name(index)} has blanks (NaN). Impute them first.")
        self.levels_ = self._resolve_levels(X)
        codes = encode(X, self.levels_)
        for index in np.flatnonzero(codes.min(axis=0) == UNKNOWN):
            name, value = self._column_name(index), X[codes[:, index].argmin(), index]
            raise InputError(f"{name} holds {value}, which `levels` lacks. Add it there.")

        names, sizes = self._learn_variables(codes, y)
        for name, size in zip(names, sizes, strict=True):
            if size > MOST_LEVELS:
                raise InputError(f'"{name}" has {size} levels. Cut it into a few categories.')
        # bnlearn stops at a factor with one level, which says nothing about the class anyway.
        self.kept_ = np.array(sizes) > 1
        if not self.kept_.any():
            raise NotEstimableError("Every column has only one level.")
        self._names, self._sizes = np.array(names), np.array(sizes)
        if not self.kept_.all():
            self._note(f"Dropped for having one level: {self._listed(~self.kept_)}.")
        if (sparse := self._sizes > max(20, len(y) / 2)).any():
            self._note(f"Most values occur only once, in: {self._listed(sparse)}.")

    def _listed(self, chosen: NDArray[np.bool_]) -> str:
        return ", ".join(f'"{name}"' for name in self._names[chosen])

    def _resolve_levels(self, X: NDArray[Any]) -> Levels:
        if self.levels is None:
            observed = enumerate(observed_levels(X))
            return [self._categories.get(index, values) for index, values in observed]
        levels = in_order_of(self._column_labels, "levels", self.levels)
        if len(levels) != X.shape[1] or not all(map(len, levels)):
            raise InputError(f"`levels` needs a list of values for each of {X.shape[1]} columns.")
        return [as_levels(values) for values in levels]

    def _learn_variables(self, codes: Integers, y: Integers) -> tuple[list[str], list[int]]:
        """The name and the number of levels of each variable of the network."""
        return self.terms_, sizes_of(self.levels_).tolist()

    def _variables(self, codes: Integers) -> Integers:
        return codes

    def _model_inputs(self, X: NDArray[Any]) -> NDArray[Any]:
        codes = encode(numbers_or_objects(X), self.levels_)
        if codes.min() == UNKNOWN:
            self._note(_UNANSWERED)
        variables = self._variables(codes)
        return variables if self.kept_.all() else variables[:, self.kept_]

    def _fit(self, X: NDArray[Any], y: Integers) -> None:
        self.network_ = self._learn_network(X, self._sizes[self.kept_], y)

    def _log_odds(self, X: NDArray[Any]) -> Floats:
        return self.network_.log_odds(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


class BaseNaiveBayes(NetworkClassifier):
    """Naive Bayes on categorical columns, as from `bnlearn::naive.bayes` and `bn.fit`.

    Parameters
    ----------
    iss, levels
        As for `TAN`.
    method : "bayes" or "mle"
        "mle", bnlearn's default, takes plain shares and so has no use for `iss`. One answer that
        a class never gave in training then rules that class out.

    Attributes
    ----------
    levels_, network_
        As for `TAN`.

    Examples
    --------
    >>> from osa_bridge.native import NaiveBayes
    >>> model = NaiveBayes(method="mle").fit([["yes"], ["yes"], ["yes"], ["no"]], [1, 1, 0, 0])
    >>> model.predict_proba([["yes"]]).round(3).tolist()
    [[0.333, 0.667]]
    """

    def __init__(
        self,
        iss: float = 1.0,
        levels: Sequence[Collection[Any]] | None = None,
        method: str = "bayes",
    ) -> None:
        super().__init__(iss, levels)
        self.method = method

    def _learn_inputs(self, X: NDArray[Any], y: Integers) -> None:
        if self.method not in ("bayes", "mle"):
            raise InputError(f'method is {self.method!r}. Give "bayes" or "mle".')
        if self.method == "mle" and self.iss != 1:
            raise InputError('iss has no effect with method="mle". Leave it out, or use "bayes".')
        super()._learn_inputs(X, y)


class BaseTAN(NetworkClassifier):
    """Tree-augmented naive Bayes, as from `bnlearn::tree.bayes` and `bn.fit(method = "bayes")`.

    Every column is categorical, and the tree is rooted at the first. In a new row, a blank or a
    value outside the levels counts as unanswered: the posterior sums over what it could have been.

    Parameters
    ----------
    iss : float
        The imaginary sample size, which is spread evenly over the cells of each table.
    levels : sequence of collections, optional
        The values that each column can take. By default, those of a Categorical, or else those
        in the training rows.

    Attributes
    ----------
    levels_, network_
        Each column's levels, and the fitted tables.
    edges_ : list of (parent, child, nats)
        The tree, with each edge's mutual information given the class.

    Examples
    --------
    >>> from osa_bridge.native import TAN
    >>> TAN().fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]).predict([[1, 1], [1, 0]])
    array([0, 1])
    """

    def _fit(self, X: NDArray[Any], y: Integers) -> None:
        super()._fit(X, y)
        names, tree = self._names[self.kept_], self.network_.tree
        parents, children = tree.parents[1:], np.arange(1, len(names))
        shared = information(X, tree.sizes, y, parents, children)
        self.edges_: list[tuple[str, str, float]] = list(
            zip(names[parents].tolist(), names[children].tolist(), shared.tolist(), strict=True)
        )


class BaseSHNB(BaseTAN):
    """TAN, after each group of dependent columns has been replaced by one latent variable.

    Parameters
    ----------
    groups : sequence of dict, optional
        Each is `{"modal": [column indices], "crossed": [column indices]}`, with an optional
        "name". Its value is the most frequent answer in the modal columns, crossed with normal
        (the lowest level; for text, the first) or abnormal in each crossed column.
    threshold : float, optional
        Without `groups`, they are disjoint cliques of the columns whose conditional mutual
        information exceeds this many nats: a pair is crossed, and a larger clique gives its modal
        answer. The default asks 0.1 nats, and more than chance explains at a family-wise 5%.
    iss, levels
        As for `TAN`.

    Attributes
    ----------
    groups_, levels_, network_, edges_
        The groups used, and `TAN`'s attributes.

    Examples
    --------
    >>> from osa_bridge.native import SHNB
    >>> model = SHNB(groups=[{"crossed": [0, 1]}])
    >>> model.fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]).predict([[1, 1], [1, 0]])
    array([0, 1])
    """

    def __init__(
        self,
        groups: Sequence[Group] | None = None,
        threshold: float | None = None,
        iss: float = 1.0,
        levels: Sequence[Collection[Any]] | None = None,
    ) -> None:
        super().__init__(iss, levels)
        self.groups = groups
        self.threshold = threshold

    def _learn_variables(self, codes: Integers, y: Integers) -> tuple[list[str], list[int]]:
        names, sizes = super()._learn_variables(codes, y)
        if self.groups is not None:
            check_groups(self.groups, len(names))
            self.groups_ = list(self.groups)
        elif self.threshold is None or (isinstance(self.threshold, Real) and self.threshold >= 0):
            self.groups_ = find_groups(codes, self.levels_, y, self.threshold)
        else:
            raise InputError(f"threshold is {self.threshold!r}. Give 0 or more nats, or None.")
        self._latents = [Latent.of(group, self.levels_, names) for group in self.groups_]
        grouped = {column for latent in self._latents for column in latent.modal + latent.crossed}
        self._ungrouped = [column for column in range(len(names)) if column not in grouped]
        return (
            [names[column] for column in self._ungrouped] + [each.name for each in self._latents],
            [sizes[column] for column in self._ungrouped] + [each.size for each in self._latents],
        )

    def _variables(self, codes: Integers) -> Integers:
        latent_values = [latent.values(codes) for latent in self._latents]
        return np.column_stack([codes[:, self._ungrouped], *latent_values])
