"""A case as R code and as Python code, for the user to paste."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.parity.arguments import Case
from osa_bridge.r.conversion import to_r
from osa_bridge.r.values import NA_INTEGER, Value, is_na

MOST_VALUES = 300


def count_values(value: Value) -> int:
    return sum(map(count_values, value.data)) if value.type == "list" else len(value.data)


def _r_cell(cell: Any, kind: str) -> str:
    if kind == "character":
        return "NA_character_" if cell is None else json.dumps(cell, ensure_ascii=False)
    if kind == "logical":
        return {0: "FALSE", 1: "TRUE"}.get(cell, "NA")
    if kind == "integer":
        return "NA_integer_" if cell == NA_INTEGER else f"{cell}L"
    if kind == "complex":
        real, imaginary = (_r_cell(part, "double") for part in (cell.real, cell.imag))
        return f"complex(real = {real}, imaginary = {imaginary})"
    if is_na(cell):
        return "NA_real_"
    return repr(cell).removesuffix(".0").replace("nan", "NaN").replace("inf", "Inf")


def as_r(value: Value) -> str:
    if value.type == "NULL":
        return "NULL"
    if value.type == "serialized":
        return f"unserialize(as.raw(c({', '.join(map(str, value.data))})))"
    attributes = dict(value.attributes)
    if value.inherits("factor") and "names" not in attributes:
        levels = value.attributes["levels"]
        labels = [levels.data[code - 1] if code > 0 else None for code in value.data]
        maker = "ordered" if value.inherits("ordered") else "factor"
        return f"{maker}({as_r(Value('character', labels))}, levels = {as_r(levels)})"
    if value.type == "list":
        cells, maker = [as_r(item) for item in value.data], "list"
    else:
        data = value.data if value.type == "character" else value.data.tolist()
        cells, maker = [_r_cell(cell, value.type) for cell in data], "c" if data else value.type
    if names := attributes.pop("names", None):
        keys = [_r_cell(name, "character") + " = " if name else "" for name in names.data]
        cells = [key + cell for key, cell in zip(keys, cells, strict=True)]
    if value.inherits("data.frame"):
        rows = attributes["row.names"]
        cells += [f"row.names = {as_r(rows)}"] * (rows.type == "character")
        return f"data.frame({', '.join([*cells, 'check.names = FALSE'])})"
    is_bare = maker == "c" and len(cells) == 1 and not names
    code = cells[0] if is_bare else f"{maker}({', '.join(cells)})"
    if attributes.keys() == {"dim"} and len(value.shape) == 2:
        return f"matrix({code}, nrow = {value.shape[0]})"
    rest = [f"{name} = {as_r(attribute)}" for name, attribute in attributes.items()]
    return f"structure({', '.join([code, *rest])})" if rest else code


def _python_column(column: pd.Series) -> str:
    dtype, cells = column.dtype, as_python(column.tolist())
    if isinstance(dtype, pd.CategoricalDtype):
        levels = as_python(dtype.categories.tolist())
        return f"pd.Categorical({cells}, {levels}{', ordered=True' * bool(dtype.ordered)})"
    is_implied = str(dtype) in ("float64", "int64", "bool", "str", "object")
    return cells if is_implied else f"pd.array({cells}, dtype={str(dtype)!r})"


def as_python(value: Any) -> str:
    """Code that needs `np` and `pd`, and `datetime` for Python's own dates."""
    if isinstance(value, pd.DataFrame | pd.Series):
        is_numbered = value.index.equals(pd.RangeIndex(len(value)))
        index = "" if is_numbered else f", index={as_python(value.index.tolist())}"
        if isinstance(value, pd.Series):
            name = "" if value.name is None else f", name={value.name!r}"
            return f"pd.Series({_python_column(value)}{index}{name})"
        columns = (f"{name!r}: {_python_column(column)}" for name, column in value.items())
        return f"pd.DataFrame({{{', '.join(columns)}}}{index})"
    if isinstance(value, pd.Categorical):
        return _python_column(pd.Series(value))
    if isinstance(value, np.ma.MaskedArray):
        return f"np.ma.array({as_python(value.data)}, mask={np.ma.getmaskarray(value).tolist()})"
    if isinstance(value, np.ndarray):
        is_implied = value.dtype in (np.float64, np.int64, bool) or value.dtype.kind == "U"
        dtype = "" if is_implied else f", dtype={str(value.dtype)!r}"
        return f"np.array({as_python(value.tolist())}{dtype})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {as_python(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(as_python, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float):
        return repr(float(value)).replace("nan", "np.nan").replace("inf", "np.inf")
    if value is pd.NA or value is pd.NaT:
        return "pd.NA" if value is pd.NA else "pd.NaT"
    return "pd." * isinstance(value, pd.Timestamp | pd.Timedelta) + repr(value)


def example(case: Case, names: Sequence[str], r_call: str, python_call: str) -> str:
    """Both programs: each argument under its name, and then the call."""
    values = [to_r(argument) for argument in case]
    if (count := sum(map(count_values, values))) > MOST_VALUES:
        return f"The example has {count:,} values, which are too many to print."
    in_r = [f"{name} <- {as_r(value)}" for name, value in zip(names, values, strict=True)]
    in_python = [f"{name} = {as_python(each)}" for name, each in zip(names, case, strict=True)]
    return "\n".join(["# R", *in_r, r_call, "# Python", *in_python, python_call])
