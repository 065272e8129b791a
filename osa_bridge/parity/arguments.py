"""The arguments that hold data, as frames, and back in the forms that the user gave them."""

from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.r.values import NA

Case = tuple[Any, ...]
Tables = dict[int, pd.DataFrame]
"""By the argument's place in its case."""

_SETTING_SHARE = 0.25
_LONGEST_SETTING = 5


def _table(argument: Any) -> pd.DataFrame | None:
    if isinstance(argument, pd.DataFrame):
        return argument
    if isinstance(argument, np.ma.MaskedArray) and argument.dtype.kind in "biuf":
        argument = np.ma.filled(argument.astype(float), NA)
    if isinstance(argument, list | tuple) and all(pd.api.types.is_scalar(x) for x in argument):
        return pd.Series(argument).to_frame()
    if isinstance(argument, pd.Series | pd.Categorical):
        return pd.Series(argument).to_frame()
    if isinstance(argument, np.ndarray) and argument.ndim in (1, 2):
        return pd.DataFrame(np.asarray(argument))
    return None


def tables_of(case: Case) -> Tables:
    """A short vector beside long data, such as three probabilities, is a setting and left out."""
    found = {place: _table(argument) for place, argument in enumerate(case)}
    tables = {place: table for place, table in found.items() if table is not None and table.size}
    shortest = min(_SETTING_SHARE * max(map(len, tables.values()), default=0), _LONGEST_SETTING)
    return {
        place: table
        for place, table in tables.items()
        if table.shape[1] > 1 or len(table) > max(shortest, 1)
    }


def _like(original: Any, table: pd.DataFrame) -> Any:
    if isinstance(getattr(original, "index", None), pd.RangeIndex):
        table = table.reset_index(drop=True)
    if isinstance(original, pd.DataFrame):
        return table
    column = table.iloc[:, 0]
    if isinstance(original, pd.Series):
        return column.rename(original.name)
    if isinstance(original, pd.Categorical):
        return column.array
    if isinstance(original, list | tuple):
        return type(original)(column.tolist())
    array = (table if original.ndim == 2 else column).to_numpy(copy=True)
    if isinstance(original, np.ma.MaskedArray):
        return np.ma.array(array, mask=pd.isna(array))
    return array.astype(str) if original.dtype.kind == "U" else array


def with_tables(case: Case, tables: Tables) -> Case:
    return tuple(
        _like(argument, tables[place]) if place in tables else argument
        for place, argument in enumerate(case)
    )
