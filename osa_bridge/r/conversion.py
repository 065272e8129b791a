"""Python's values as R's and back, converted explicitly. docs/r-engine.md has the table.

rpy2's own pandas converter is not used: it turns a missing yes/no answer into TRUE.
"""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osa_bridge.r.arrays import RArray
from osa_bridge.r.values import NA, NA_INTEGER, NULL, Value, integers, is_na, strings

_LARGEST_EXACT = 2**53
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_SECOND, _DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")
_SCALARS = (int, float, complex, str, np.generic, datetime.date, datetime.timedelta)
_OBJECTS: dict[str, Any] = {
    "boolean": bool,
    "integer": np.int64,
    "floating": np.float64,
    "mixed-integer-float": np.float64,
    "complex": np.complex128,
    "date": "datetime64[D]",
}
"""The dtype for each kind of content that pandas infers in an array of objects."""


def to_r(value: Any) -> Value:
    """What R receives for a Python value."""
    if value is None:
        return NULL
    if isinstance(value, Value):
        return value
    if isinstance(value, str):
        return _text([value])
    if type(value) in (int, float):
        # A plain 3 is a double in R too, and R's integers overflow at 2^31.
        return Value("double", _doubles(np.array([value])))
    if isinstance(value, bytes):
        return Value("serialized", value)
    if value is pd.NA or value is np.ma.masked:
        return Value("logical", np.array([NA_INTEGER], dtype=np.int32))
    if isinstance(value, np.ndarray | np.generic | bool):
        return _array(np.asanyarray(value))
    if isinstance(value, Mapping):
        return _list(value.values()).having({"names": _names(value)})
    if isinstance(value, list | tuple | range):
        return _sequence(list(value))
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, pd.Series):
        named = pd.api.types.is_string_dtype(value.index) or value.index.dtype == "category"
        return _column(value).having({"names": _names(value.index)} if named else {})
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, _SCALARS):
        return _sequence([value])
    raise TypeError(f"A {type(value).__name__} cannot cross to R. Pass an array, dict or list.")


def _text(texts: list[Any]) -> Value:
    if any(text and "\0" in text for text in texts):
        raise ValueError("R's strings cannot hold the character NUL. Remove it.")
    return Value("character", texts)


def _names(names: Iterable[Any]) -> Value:
    return _text([None if name is None else str(name) for name in names])


def _list(items: Iterable[Any]) -> Value:
    return Value("list", [to_r(item) for item in items])


def _sequence(items: list[Any]) -> Value:
    """Scalars of one kind make a vector, in which None is NA. Anything else makes a list."""
    known = [item for item in items if item is not None and item is not pd.NA]
    if known and all(isinstance(item, _SCALARS) for item in known):
        return _objects(np.array(items, dtype=object))
    return _list(items)


def _doubles(numbers: NDArray[Any]) -> NDArray[np.float64]:
    if (
        numbers.dtype.kind != "f"
        and ((numbers > _LARGEST_EXACT) | (numbers < -_LARGEST_EXACT)).any()
    ):
        raise ValueError("R cannot hold a whole number beyond 2^53 exactly. Pass it as text.")
    return numbers.astype(np.float64, copy=False)


def _objects(items: NDArray[Any]) -> Value:
    blank = pd.isna(items)
    kind = pd.api.types.infer_dtype(items[~blank])
    is_nan = np.array([isinstance(item, float) for item in items[blank]], dtype=bool)
    if kind == "string" or (kind == "empty" and not is_nan.any()):
        return _text(
            [None if is_blank else item for item, is_blank in zip(items, blank, strict=True)]
        )
    if is_nan.any() and kind in ("empty", "integer", "floating", "mixed-integer-float"):
        # Among numbers a NaN is a number, and only None is NA.
        kind, blank[blank] = "floating", ~is_nan
    if kind in ("datetime", "datetime64", "timedelta", "timedelta64"):
        return _column(pd.Series(items.tolist()))
    if kind == "integer":
        _doubles(items[~blank])
    if kind not in _OBJECTS:
        return _list(items)
    filled = np.zeros(len(items), dtype=_OBJECTS[kind])
    filled[~blank] = items[~blank]
    return _vector(filled, blank)


def _vector(flat: NDArray[Any], blank: NDArray[np.bool_] | None = None) -> Value:
    def marked(data: NDArray[Any], missing: Any) -> NDArray[Any]:
        return data if blank is None else np.where(blank, missing, data)

    kind = flat.dtype.kind
    if kind == "b":
        return Value("logical", marked(flat.astype(np.int32), NA_INTEGER))
    if kind in "iu" and flat.min(initial=0) > NA_INTEGER and flat.max(initial=0) < -NA_INTEGER:
        return Value("integer", marked(flat.astype(np.int32), NA_INTEGER))
    if kind in "iuf":
        return Value("double", marked(_doubles(flat), NA))
    if kind == "c":
        return Value("complex", marked(flat.astype(np.complex128), NA))
    if kind in "UTO":
        return _objects(marked(flat.astype(object), None))
    if kind not in "Mm":
        raise TypeError(f"An array of {flat.dtype} cannot cross to R. Pass a DataFrame or text.")
    if kind == "m":
        count, about = flat / _SECOND, {"class": strings("difftime"), "units": strings("secs")}
    elif np.datetime_data(flat.dtype)[0] in "YMWD":
        count, about = (flat - _EPOCH) / _DAY, {"class": strings("Date")}
    else:
        count = (flat - _EPOCH) / _SECOND
        about = {"class": strings("POSIXct", "POSIXt"), "tzone": strings("UTC")}
    return Value("double", marked(np.where(np.isnat(flat), NA, count), NA), about)


def _array(array: NDArray[Any]) -> Value:
    flat = np.asarray(array).ravel("F")
    blank = np.ma.getmaskarray(array).ravel("F") if np.ma.isMaskedArray(array) else None
    r_type, names = (array.r_type, array.names) if isinstance(array, RArray) else (None, ())
    if r_type in ("logical", "integer") and flat.dtype.kind == "f":
        known = flat[~np.isnan(flat)]
        whole = np.nan_to_num(flat).astype(bool if r_type == "logical" else np.int64)
        # The array may have been written to since it left R.
        if (whole[~np.isnan(flat)] == known).all():
            flat, blank = whole, np.isnan(flat)
    vector = _list(flat) if r_type == "list" else _vector(flat, blank)
    if array.ndim < 2:
        return vector.having({"names": _names(names[0])}) if names and names[0] else vector
    attributes = {"dim": integers(array.shape)}
    if any(names):
        attributes["dimnames"] = Value("list", [_names(axis) if axis else NULL for axis in names])
    return vector.having(attributes)


def _column(column: pd.Series) -> Value:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(dtype=np.int32)
        classes = strings("ordered", "factor") if dtype.ordered else strings("factor")
        factor = {"levels": _names(dtype.categories), "class": classes}
        return integers(np.where(codes < 0, NA_INTEGER, codes + 1)).having(factor)
    if isinstance(dtype, pd.DatetimeTZDtype):
        # R reads a fixed offset such as UTC+02:00 with the opposite sign.
        zone = getattr(dtype.tz, "key", "UTC")
        return _vector(column.dt.tz_convert(None).to_numpy()).having({"tzone": strings(zone)})
    if isinstance(dtype, np.dtype):
        return _vector(column.to_numpy())
    if dtype.kind in "biuf":
        return _vector(column.to_numpy(dtype.numpy_dtype, na_value=0), column.isna().to_numpy())
    return _objects(column.to_numpy(dtype=object))


def _frame(frame: pd.DataFrame) -> Value:
    is_named = pd.api.types.is_string_dtype(frame.index) and frame.index.is_unique
    rows = _names(frame.index) if is_named else integers(np.arange(len(frame)) + 1)
    attributes = {"names": _names(frame.columns), "class": strings("data.frame"), "row.names": rows}
    return Value("list", [_column(column) for _, column in frame.items()], attributes)


def from_r(value: Value) -> Any:
    """What Python receives for an R value."""
    if value.type in ("NULL", "serialized"):
        return value.data or None
    if value.inherits("data.frame"):
        return _frame_from_r(value)
    names = value.attribute("names")
    if value.inherits("factor") or value.inherits("POSIXct"):
        column = _column_from_r(value)
        return pd.Series(column, names) if names else column
    is_flat = len(value.shape) == 1
    if value.type == "list" and is_flat and not any(value.labels):
        return {} if names == [] else [from_r(item) for item in value.data]
    if value.type == "list" and is_flat and names and all(names) and len({*names}) == len(names):
        return dict(zip(names, map(from_r, value.data), strict=True))
    if value.type == "character" and is_flat and not any(value.labels):
        return list(value.data)
    array = np.ascontiguousarray(_flat(value).reshape(value.shape, order="F"))
    is_widened = value.type in ("logical", "integer") and array.dtype.kind == "f"
    if is_widened or any(value.labels) or value.type == "list":
        return RArray.of(array, value.labels, value.type)
    return array


def _flat(value: Value) -> NDArray[Any]:
    data = value.data
    if value.type in ("character", "list"):
        items = data if value.type == "character" else map(from_r, data)
        return np.fromiter(items, dtype=object, count=len(data))
    if value.type == "complex":
        return np.array(data)
    if value.type == "double":
        # R's own NA is a signalling NaN, on which NumPy's arithmetic would warn.
        numbers = np.where(is_na(data), NA, data) if np.isnan(data).any() else np.array(data)
    elif (blank := data == NA_INTEGER).any():
        numbers = np.where(blank, NA, data)
    else:
        numbers = data.astype(bool if value.type == "logical" else np.int64)
    if value.inherits("Date"):
        return _EPOCH + np.floor(numbers) * _DAY
    if value.inherits("POSIXct"):
        return _EPOCH + _duration(numbers)
    if value.inherits("difftime"):
        return _duration(numbers * _SECONDS[value.attribute("units")[0]])
    return numbers


def _duration(seconds: NDArray[Any]) -> NDArray[Any]:
    return np.round(seconds * 1e6) * np.timedelta64(1, "us")


def _column_from_r(value: Value) -> Any:
    if value.inherits("factor"):
        levels = ["<NA>" if level is None else level for level in value.attribute("levels")]
        codes = np.maximum(value.data, 0) - 1
        return pd.Categorical.from_codes(codes, levels, ordered=value.inherits("ordered"))
    flat = _flat(value)
    if value.inherits("POSIXct"):
        zone = (value.attribute("tzone") or [""])[0]
        return pd.DatetimeIndex(flat, tz="UTC").tz_convert(zone or "UTC")
    if value.inherits("Date"):
        return flat.astype(object)
    if value.type in ("logical", "integer") and flat.dtype.kind == "f":
        return pd.array(flat, dtype="boolean" if value.type == "logical" else "Int64")
    return pd.array(flat, dtype="str") if value.type == "character" else flat


def _frame_from_r(value: Value) -> pd.DataFrame:
    rows = value.attributes["row.names"]
    index = pd.Index(rows.data) if rows.type == "character" else pd.RangeIndex(len(rows.data))
    frame = pd.DataFrame(dict(enumerate(map(_column_from_r, value.data))), index=index)
    return frame.set_axis(value.attribute("names") or [], axis="columns")
