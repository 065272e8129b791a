"""A frame's Categorical and text columns as R's factors: their codes, and their contrasts."""

import unicodedata
from collections.abc import Hashable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from osa_bridge.errors import InputError
from osa_bridge.wording import listing

MOST_LEVELS = 1000
_DEGREES = {1: ".L", 2: ".Q", 3: ".C"}
_BEFORE_LETTERS = "\t\n _-\N{EN DASH},;:!?.'\"()[]{}@*/\\&#%`^+<=>|~\u2264\u2265$0123456789"


class Factor(NamedTuple):
    """One categorical column. A value's code is its place among the levels, from 0."""

    name: Hashable
    levels: pd.Index
    ordered: bool
    seen: NDArray[np.bool_]
    """Which levels occur in the training rows."""

    @classmethod
    def of(cls, column: pd.Series, *, drop_unused: bool = False) -> Self:
        """Text takes its sorted values as levels, as from R's `factor` in an English locale."""
        values = pd.Categorical(column)
        if infer_dtype(column) == "string":
            values = values.reorder_categories(sorted(values.categories, key=dictionary_order))
        if drop_unused:
            values = values.remove_unused_categories()
        if (count := len(values.categories)) > MOST_LEVELS:
            raise InputError(
                f'"{column.name}" has {count:,} levels, and a factor may have {MOST_LEVELS:,}. '
                "Drop the column if it is an identifier, or convert it if it holds numbers."
            )
        seen = np.bincount(values.codes[values.codes >= 0], minlength=count) > 0
        return cls(column.name, values.categories, bool(values.ordered), seen)

    def codes(self, column: pd.Series, *, seen_only: bool = False) -> NDArray[np.float64]:
        """Values are matched to the levels by label. A blank is NaN."""
        if isinstance(column.dtype, pd.CategoricalDtype) and self.levels.identical(
            column.dtype.categories
        ):
            codes = pd.Categorical(column).codes
        else:
            labels = pd.Index(column.to_numpy(dtype=object), dtype=object)
            codes = self.levels.astype(object).get_indexer(labels)
        known = self.seen if seen_only else np.ones_like(self.seen)
        blank = pd.isna(column.array)
        if (unseen := ~np.append(known, False)[codes] & ~blank).any():
            values = column.to_numpy(dtype=object)
            raise InputError(
                f'"{self.name}" holds {listing(map(repr, pd.unique(values[unseen])))}, which no '
                f"training row has. Use its levels ({listing(map(repr, self.levels[known]))}), "
                "or fit again on rows that include the new one."
            )
        return np.where(blank, np.nan, codes)

    @property
    def contrasts(self) -> NDArray[np.float64]:
        """A row for each level: R's `contr.poly` if ordered, and else `contr.treatment`."""
        count = len(self.levels)
        if count == 1:
            # R stops here. A constant column is something that every estimator already handles.
            return np.zeros((1, 1))
        return _orthogonal_polynomials(count) if self.ordered else np.eye(count)[:, 1:]

    @property
    def terms(self) -> list[str]:
        """The names that `model.matrix` gives to the contrasts."""
        if self.ordered and len(self.levels) > 1:
            return [f"{self.name}{_DEGREES.get(k, f'^{k}')}" for k in range(1, len(self.levels))]
        return [f"{self.name}{level}" for level in self.levels[1:]] or [str(self.name)]


Factors = dict[int, Factor]
"""The factors among a table's columns, by position."""


def find_factors(X: object, *, drop_unused: bool = False) -> Factors:
    """The Categorical and text columns of a frame. An array has none."""
    if not isinstance(X, pd.DataFrame):
        return {}
    return {
        index: Factor.of(X.iloc[:, index], drop_unused=drop_unused)
        for index, dtype in enumerate(X.dtypes.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype)
        or (dtype.kind in "OU" and infer_dtype(X.iloc[:, index]) == "string")
    }


def find_logical(X: object) -> list[int]:
    """The positions of a frame's True-or-False columns, with or without blanks."""
    if not isinstance(X, pd.DataFrame):
        return []
    candidates = (index for index, dtype in enumerate(X.dtypes) if dtype.kind in "bO")
    return [index for index in candidates if infer_dtype(X.iloc[:, index]) == "boolean"]


def with_codes(X: Any, factors: Factors, *, seen_only: bool = False) -> pd.DataFrame:
    """A copy of X in which each factor's values are replaced by their codes."""
    frame = pd.DataFrame(X).copy(deep=False)
    for index, factor in factors.items():
        frame.isetitem(index, factor.codes(frame.iloc[:, index], seen_only=seen_only))
    return frame


def design_matrix(coded: NDArray[np.float64], factors: Factors) -> NDArray[np.float64]:
    """R's `model.matrix` without its intercept, from numbers and codes with no blanks."""
    blocks, start = [], 0
    for index, factor in factors.items():
        blocks += [coded[:, start:index], factor.contrasts[coded[:, index].astype(np.int64)]]
        start = index + 1
    return np.hstack([*blocks, coded[:, start:]])


def dictionary_order(text: str) -> tuple[list[int], str, str]:
    """Signs, digits and then letters. Accents and then case only break ties, lower case first."""
    accented = unicodedata.normalize("NFD", text).casefold()
    places = [
        _BEFORE_LETTERS.index(sign) if sign in _BEFORE_LETTERS else len(_BEFORE_LETTERS) + ord(sign)
        for sign in accented
        if not unicodedata.combining(sign)
    ]
    return places, accented, text.swapcase()


def _orthogonal_polynomials(count: int) -> NDArray[np.float64]:
    """Degrees 1 to `count` - 1 at equally spaced points, each of length 1."""
    points = np.arange(count) - (count - 1) / 2
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        raised, lower = points * basis[:, degree - 1], basis[:, :degree]
        raised -= lower @ (raised @ lower)
        basis[:, degree] = raised / np.linalg.norm(raised)
    return basis[:, 1:]
