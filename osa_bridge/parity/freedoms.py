"""What a result leaves open, such as the sign of an eigenvector, and how it is taken out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from osa_bridge.errors import InputError
from osa_bridge.wording import suggestion

FREEDOMS = ("sign", "order", "columns", "labels", "names")
Free = str | Iterable[str] | Mapping[str, str | Iterable[str]]
_NEAR = 1e-6
"""In sorting rows, numbers this near, beside their column's largest, count as tied."""


@dataclass(frozen=True)
class Freedoms:
    by_part: Mapping[str | None, frozenset[str]]
    """Under the name of a part of the result, or under None for all of it."""

    @classmethod
    def of(cls, free: Free = ()) -> "Freedoms":
        parts: Mapping[Any, Any] = free if isinstance(free, Mapping) else {None: free}
        by_part = {
            part: frozenset([named] if isinstance(named, str) else named)
            for part, named in parts.items()
        }
        for name in frozenset().union(*by_part.values()).difference(FREEDOMS):
            raise InputError(f'"{name}" cannot be declared free. {suggestion(name, FREEDOMS)}')
        return cls(by_part)

    def at(self, path: tuple[str | int, ...]) -> frozenset[str]:
        found = (named for part, named in self.by_part.items() if part is None or part in path)
        return frozenset().union(*found)

    def without(self, freedom: str) -> "Freedoms":
        return Freedoms({part: named - {freedom} for part, named in self.by_part.items()})


def _ranks(column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keys to sort by: one that rounding cannot change, and one to break its ties."""
    if not all(isinstance(cell, float | complex) for cell in column.tolist()):
        codes = pd.factorize(column)[0]
        return codes, codes
    numbers = np.real(np.array(column.tolist())) + np.imag(np.array(column.tolist())) / np.pi
    distinct, places = np.unique(numbers, return_inverse=True)
    near = _NEAR * np.abs(distinct[np.isfinite(distinct)]).max(initial=0)
    return np.append(0, np.cumsum(~(np.diff(distinct) <= near)))[places], places


def matching_rows(theirs: ArrayLike, ours: ArrayLike) -> list[int]:
    """For each of the port's rows, the place of the row of R's that is sorted next to it."""
    both = np.concatenate([np.asarray(theirs), np.asarray(ours)])
    coarse, fine = zip(*map(_ranks, both.reshape(len(both), -1).T), strict=True)
    their_keys, our_keys = np.hsplit(np.array([*coarse, *fine][::-1]), 2)
    places = np.empty(len(both) // 2, dtype=int)
    places[np.lexsort(our_keys)] = np.lexsort(their_keys)
    return places.tolist()


def _numbered(groups: NDArray[Any]) -> NDArray[Any]:
    codes = pd.factorize(groups.ravel())[0].reshape(groups.shape)
    return np.where(codes < 0, np.nan, codes + 1)


def align(
    theirs: NDArray[Any], ours: NDArray[Any], free: frozenset[str]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """R's cells, brought as near to the port's as the freedoms allow."""
    if "labels" in free:
        return _numbered(theirs), _numbered(ours)
    if not theirs.size:
        return theirs, ours
    is_signed = "sign" in free and theirs.dtype != object
    size = np.abs if is_signed else np.asarray
    if "columns" in free and theirs.ndim == 2:
        tables = [size(side) for side in (theirs, ours)]
        if "order" in free:
            tables = [np.sort(table, axis=0) for table in tables]
        theirs = theirs[:, matching_rows(tables[0].T, tables[1].T)]
    if "order" in free:
        theirs = theirs[matching_rows(size(theirs), size(ours))]
    if is_signed:
        theirs = theirs * np.where(np.nansum(theirs * ours.conj(), axis=0).real < 0, -1, 1)
    return theirs, ours
