"""A failing case made small: fewer rows, fewer columns and rounder numbers."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from osa_bridge.parity.arguments import Case, Tables, tables_of, with_tables

TRIES = 200
_SECONDS = 5
"""About how much of R's time a smaller example is worth."""
FEWEST_ROWS = 3
"""With fewer, most statistics are degenerate, and would fail for another reason."""
_DIGITS = (1, 2, 3)


class _SpentError(Exception):
    """No tries are left."""


def affordable_tries(seconds: float, calls: int) -> int:
    """If each try takes so many calls of R, of so many seconds."""
    return min(TRIES, int(_SECONDS / (calls * max(seconds, 1e-3))))


def _without_a_part(size: int, fewest: int) -> Iterator[np.ndarray]:
    """The places that are left without one half, then without one quarter, and so on."""
    step = size // 2
    while step:
        for start in range(0, size, step):
            if len(kept := np.r_[:start, start + step : size]) >= fewest:
                yield kept
        step //= 2


def _rounded(column: pd.Series, digits: int) -> pd.Series:
    """To so many digits of the column's range, so that an offset or a scale survives."""
    if column.dtype != np.float64 or not (finite := column[np.isfinite(column)]).any():
        return column
    places = digits - 1 - int(np.floor(np.log10(np.ptp(finite) or finite.abs().max())))
    return column.where(column.isna(), [round(number, places) + 0.0 for number in column.tolist()])


def shrink(case: Case, still_fails: Callable[[Case], bool], tries: int = TRIES) -> Case:
    """The smallest case after `tries` cuts. Arguments of one size lose the same rows or columns."""
    tables = tables_of(case)

    def accepted(changed: Tables) -> bool:
        nonlocal tries
        if (tries := tries - 1) < 0:
            raise _SpentError
        if is_failing := still_fails(with_tables(case, tables | changed)):
            tables.update(changed)
        return is_failing

    def cut(places: list[int], axis: int, fewest: int) -> bool:
        return any(
            accepted({place: tables[place].take(kept, axis=axis) for place in places})
            for kept in _without_a_part(tables[places[0]].shape[axis], fewest)
        )

    def groups(axis: int) -> list[list[int]]:
        sizes = dict.fromkeys(table.shape[axis] for table in tables.values())
        return [[p for p, table in tables.items() if table.shape[axis] == size] for size in sizes]

    cuts = [(places, 1, 1) for places in groups(1)] + [(p, 0, FEWEST_ROWS) for p in groups(0)]
    with suppress(_SpentError):
        while sum(cut(*each) for each in cuts):
            pass
    tries = len(_DIGITS) * len(tables)
    for place in list(tables):
        any(accepted({place: _all_rounded(tables[place], digits)}) for digits in _DIGITS)
    return with_tables(case, tables)


def _all_rounded(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    table = table.copy()
    for index in range(table.shape[1]):
        table.isetitem(index, _rounded(table.iloc[:, index], digits))
    return table
