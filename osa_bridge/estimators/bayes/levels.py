"""Categories as codes: 0, 1, ... in the order of a column's levels, and UNKNOWN for the rest."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers

UNKNOWN = -1
Levels = list[NDArray[Any]]


def as_levels(values: Iterable[Any]) -> NDArray[Any]:
    """Each value once: numbers from low to high, anything else in the order given."""
    distinct = list(dict.fromkeys(values))
    if all(issubclass(kind, Real | np.bool_) for kind in set(map(type, distinct))):
        return np.array(sorted(distinct), dtype=np.float64)
    return np.array(distinct, dtype=object)


def numbers_or_objects(values: NDArray[Any]) -> NDArray[Any]:
    """The form that the functions below take: doubles or objects, stored column by column."""
    return np.asfortranarray(values, dtype=np.float64 if values.dtype.kind in "biuf" else object)


def observed_levels(values: NDArray[Any]) -> Levels:
    if values.dtype == object:
        return [as_levels(sorted(dict.fromkeys(column), key=str)) for column in values.T]
    columns = np.sort(values.T)
    is_new = np.ones(columns.shape, dtype=bool)
    is_new[:, 1:] = columns[:, 1:] != columns[:, :-1]
    return [column[new] for column, new in zip(columns, is_new, strict=True)]


def encode(values: NDArray[Any], levels: Levels) -> Integers:
    flat = np.concatenate(levels)
    if values.dtype != object and flat.dtype != object:
        return _encode_numbers(values.T, flat, sizes_of(levels)).T
    codes = np.empty(values.shape, dtype=np.int64, order="F")
    for index, (column, known) in enumerate(zip(values.T, levels, strict=True)):
        position = {level: code for code, level in enumerate(known)}
        codes[:, index] = [position.get(value, UNKNOWN) for value in column]
    return codes


@njit(cache=True, nogil=True)
def _encode_numbers(columns: Floats, flat_levels: Floats, sizes: Integers) -> Integers:
    codes = np.full(columns.shape, UNKNOWN)
    start = 0
    for column in range(len(columns)):
        values, found = columns[column], codes[column]
        for code in range(sizes[column]):
            level = flat_levels[start + code]
            for row in range(len(values)):
                found[row] = code if values[row] == level else found[row]
        start += sizes[column]
    return codes


def sizes_of(levels: Levels) -> Integers:
    return np.array([len(known) for known in levels], dtype=np.int64)
