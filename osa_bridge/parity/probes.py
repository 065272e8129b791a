"""Inputs on which ports go wrong, derived from a user's own.

A case is a tuple of arguments. Those that hold data are changed, and the others are left alone. An
estimator's case is `(X, y, X_test)` with `outcome=1`. No probe is random, so all can be recorded.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osa_bridge.errors import InputError
from osa_bridge.parity.arguments import Case, Tables, tables_of, with_tables
from osa_bridge.r.values import NA
from osa_bridge.wording import suggestion

FEW_ROWS = 5
_WIDE_ROWS = 8
MOST_CLASSES = 10
"""A column of whole numbers with more values than this holds measurements."""
_OFFSET = 1e5
"""In standard deviations: enough to spoil a variance that is computed from a sum of squares."""

Column = tuple[int, int]
"""An argument's place in its case, and the column's place in that argument."""


def _is_class(column: pd.Series) -> bool:
    if column.dtype.kind == "f":
        return column.nunique() == 2
    return column.dtype.kind in "Obiu" and 2 <= column.nunique() <= MOST_CLASSES


class Prober:
    """Derives the probes of one case. The argument at the place `outcome` only ever loses rows."""

    def __init__(self, case: Case, outcome: int | None = None) -> None:
        self.case, self.outcome, self.tables = case, outcome, tables_of(case)
        self.columns = {
            (place, index): column
            for place, table in self.tables.items()
            for index, (_, column) in enumerate(table.items())
        }
        numbers = [
            each
            for each, column in self.columns.items()
            if each[0] != outcome and column.dtype.kind in "iuf" and column.nunique() > 2
        ]
        # Beside fractions, whole numbers are likely to be counts or codes.
        fractions = [each for each in numbers if self.columns[each].dtype.kind == "f"]
        self.measurements = fractions or numbers
        measured = (self.columns[each] for each in reversed(self.measurements))
        self._first = {column.name: column for column in measured}

    def forms(self, name: str) -> Iterator[Case]:
        """The forms of one probe, of which the first that R accepts is to be used.

        There are none if the case has nothing for the probe to change.
        """
        if self.tables:
            yield from (with_tables(self.case, each) for each in PROBES[name](self) if each)

    def changed(self, change: Callable[[pd.Series], Any], where: Iterable[Column]) -> Tables:
        new = {each: change(self.columns[each]) for each in where}
        tables, columns = {}, self.columns | new
        for place in dict.fromkeys(place for place, _ in new):
            table = self.tables[place]
            own = {index: columns[place, index] for index in range(table.shape[1])}
            tables[place] = pd.DataFrame(own, table.index).set_axis(table.columns, axis=1)
        return tables

    def measured(self, change: Callable[[pd.Series], Any]) -> Iterator[Tables]:
        """Every measurement changed, and then those of one argument at a time."""
        yield self.changed(change, self.measurements)
        # An estimator's training and test rows are in the same units.
        places = dict.fromkeys(place for place, _ in self.measurements)
        if self.outcome is None and len(places) > 1:
            for place in places:
                yield self.changed(change, [each for each in self.measurements if each[0] == place])

    def namesake(self, column: pd.Series) -> pd.Series:
        """The first measurement with this column's name, so that X and X_test change alike."""
        return self._first[column.name]

    def classes(self, rows: int) -> pd.Series | None:
        """The first column of this length that holds classes: the outcome, if it does."""
        others = self.columns.keys() - self.measurements
        in_order = sorted(others, key=lambda each: (each[0] != self.outcome, each))
        columns = (self.columns[each] for each in in_order)
        return next((each for each in columns if len(each) == rows and _is_class(each)), None)

    def first_rows(self, count: int) -> Tables:
        """So many rows of each argument, taken from each class in turn."""
        tables = {}
        for place, table in self.tables.items():
            rows = np.arange(len(table))
            if (column := self.classes(len(table))) is not None:
                turns = column.groupby(pd.factorize(column)[0]).cumcount()
                rows = np.argsort(turns.to_numpy(), kind="stable")
            tables[place] = table.iloc[np.sort(rows[:count])]
        return tables


def _floats(column: pd.Series) -> NDArray[np.float64]:
    return column.to_numpy(float, na_value=np.nan)


def _ties(data: Prober) -> Iterator[Tables]:
    def coarse(column: pd.Series) -> Any:
        """Each value becomes the nearest of a few, which two samples share if they overlap."""
        values, first = _floats(column), _floats(data.namesake(column))
        own, known = values[~np.isnan(values)], first[~np.isnan(first)]
        if not known.min() <= np.median(own) <= known.max():
            known = own
        shares = np.linspace(0.1, 0.9, min(max(len(known) // 3, 2), 5))
        kept = np.quantile(known, shares, method="nearest")
        nearest = kept[np.abs(values[:, None] - kept).argmin(axis=1)]
        return pd.array(np.where(np.isnan(values), values, nearest), dtype=column.dtype)

    return data.measured(coarse)


def _blanks(data: Prober) -> Iterator[Tables]:
    made = 0

    def blanked(column: pd.Series) -> Any:
        nonlocal made
        made += 1
        numbers = _floats(column).copy()
        numbers[made % len(numbers)] = NA
        return numbers

    return data.measured(blanked)


def _constant_column(data: Prober) -> Iterator[Tables]:
    def constant(column: pd.Series) -> Any:
        return np.full(len(column), column.dropna().iloc[0])

    last_of_each = dict(data.measurements)
    places = sorted(last_of_each, key=lambda place: -data.tables[place].shape[1])
    for place in places if data.outcome is None else places[:1]:
        yield data.changed(constant, [(place, last_of_each[place])])


def _offset(data: Prober) -> Iterator[Tables]:
    def shifted(column: pd.Series) -> Any:
        spread = data.namesake(column).std()
        return column + _OFFSET * 10 ** np.floor(np.log10(spread) if np.isfinite(spread) else 0)

    return data.measured(shifted)


def _few_rows(data: Prober) -> Iterator[Tables]:
    longest = max(map(len, data.tables.values()))
    return (data.first_rows(count) for count in (FEW_ROWS, 2 * FEW_ROWS) if count < longest)


def _wide_data(data: Prober) -> Iterator[Tables]:
    tables = data.first_rows(_WIDE_ROWS)
    widths = [table.shape[1] for table in tables.values()]
    # Column j of every table is made from its own column j, so that X and X_test stay alike.
    for place, table in tables.items():
        sources = [index for where, index in data.measurements if where == place]
        if sources and table.shape[1] == max(widths) > 1:
            tables[place] = table = table.copy()
            random = np.random.RandomState(place)
            for index in range(table.shape[1], _WIDE_ROWS + 2):
                source = data.tables[place].iloc[:, sources[index % len(sources)]].dropna()
                name = f"wide{index}" if isinstance(table.columns[0], str) else index
                table[name] = random.choice(source.to_numpy(), len(table))
    if any(table.shape[1] > len(table) for table in tables.values()):
        yield tables


def _rare_class(data: Prober) -> Iterator[Tables]:
    for rows in sorted({len(table) for table in data.tables.values()}, reverse=True):
        if (column := data.classes(rows)) is not None:
            codes = pd.factorize(column)[0]
            is_rare = codes == np.bincount(codes[codes >= 0]).argmin()
            for count in (1, 2, 4):
                if not (kept := ~is_rare | (is_rare.cumsum() <= count)).all():
                    yield {p: table[kept] for p, table in data.tables.items() if len(table) == rows}


def _unseen_level(data: Prober) -> Iterator[Tables]:
    def unseen(column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = column.cat.categories
            level = levels.max() + 1 if levels.dtype.kind in "iuf" else "unseen"
            if level in levels:
                return column
            column = column.cat.add_categories(level)
            # With no other table to lack it, the level is one that no row has.
            return column.where(np.arange(len(column)) > 0, level) if is_shared else column
        return column.where(np.arange(len(column)) > 0, "unseen")

    found = [
        (place, index, column)
        for (place, index), column in data.columns.items()
        if place != data.outcome and column.dtype.kind == "O" and _is_class(column)
        if column.dtype == "category" or pd.api.types.is_string_dtype(column.dropna())
    ]
    for place, index, column in found[-1:]:
        is_shared = sum(other.name == column.name for *_, other in found) > 1
        yield data.changed(unseen, [(place, index)])


PROBES: dict[str, Callable[[Prober], Iterator[Tables]]] = {
    "ties": _ties,
    "blanks": _blanks,
    "constant column": _constant_column,
    "large scale": lambda data: data.measured(lambda column: column * 1e5),
    "tiny scale": lambda data: data.measured(lambda column: column * 1e-9),
    "large offset": _offset,
    "few rows": _few_rows,
    "wide data": _wide_data,
    "rare class": _rare_class,
    "unseen level": _unseen_level,
}


def chosen(probes: bool | str | Iterable[str] | None) -> list[str]:
    """The names that a user's `probes=` stands for."""
    if probes is None or isinstance(probes, bool) or probes == "all":
        return list(PROBES) if probes else []
    names = [name.strip() for name in (probes.split(",") if isinstance(probes, str) else probes)]
    for name in names:
        if name not in PROBES:
            raise InputError(f'There is no probe "{name}". {suggestion(name, PROBES)}')
    return names


def not_exercised(reasons: Mapping[str, str]) -> str:
    """A sentence, from the name of each probe that was not compared and the reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    parts = [f"{', '.join(names)} ({reason})" for reason, names in by_reason.items()]
    return f"Not exercised: {'; '.join(parts)}." if parts else ""
