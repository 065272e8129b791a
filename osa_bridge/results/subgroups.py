"""The subgroups that results are given for: a column's values, or bands of a continuous one."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from osa_bridge.results.measures import FEWEST_OF_A_CLASS
from osa_bridge.results.schema import Tables

SMALLEST = 10
"""Results are withheld for a subgroup of fewer independent subjects."""
BLANK = "(blank)"

_BANDS = 3
_MOST_VALUES = 6
"""A column of numbers with more distinct values is cut into bands."""


def _edges(values: pd.Series) -> np.ndarray:
    """Tertiles, rounded to about a tenth of the spread so that none is one subject's value."""
    spread = values.quantile(0.9) - values.quantile(0.1) or np.ptp(values)
    digits = -int(np.floor(np.log10(spread / 5)))
    tertiles = values.quantile(np.arange(1, _BANDS) / _BANDS, interpolation="higher")
    edges = np.unique(tertiles.round(digits))
    if not len(edges := edges[edges > values.min()]):
        # Most subjects share the lowest value, and the others are one band.
        return values[values > values.min()].nsmallest(1).round(digits).to_numpy()
    return edges


def _levels(column: pd.Series) -> pd.Series:
    """The column as a categorical of texts, in the order in which to show them."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Codes with no order, such as regions 1 to 16, are not measurements.
        measured = column.cat.ordered and numbers.count() == column.count()
        if not measured or numbers.nunique() <= _MOST_VALUES:
            return column
    elif numbers.nunique() <= _MOST_VALUES:
        return numbers.astype("category").cat.rename_categories("{:.12g}".format)
    edges = _edges(numbers.dropna())
    texts = [f"{edge:.12g}" for edge in edges]
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    labels = [f"under {texts[0]}", *inner, f"{texts[-1]} or more"]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], right=False, labels=labels)


def concealed(classes: np.ndarray) -> np.ndarray:
    """Which of a column's groups a report must say nothing about, beyond their size.

    `classes` has a row per group, with its cases and its controls. Where either are just a few,
    any interval would give their number away. So would the total less the other groups, so one
    more is concealed: the smallest, among those with enough of both if there are any.
    """
    few = classes < FEWEST_OF_A_CLASS
    hidden = (few & (classes > 0)).any(axis=1)
    if hidden.any():
        hidden[np.lexsort((classes.sum(axis=1), few.any(axis=1), hidden))[0]] = True
    return hidden


def subgroup_tables(strata: pd.DataFrame, by: Sequence[str]) -> Tables:
    """Each subject's level of each column in `by`, in the order of the levels."""
    parts = []
    for name in by:
        levels = _levels(strata[name]).sort_values(kind="stable").astype(object).fillna(BLANK)
        parts.append(pd.DataFrame({"subject": levels.index, "column": name, "level": levels.array}))
    return {"subgroups": pd.concat(parts, ignore_index=True)} if parts else {}
