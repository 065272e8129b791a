"""A file's columns in one form, whatever format they came in."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import (
    BLANKS,
    DecimalMark,
    as_text,
    key_of,
    number_text,
    plain_number,
    tidy,
)
from osa_bridge.cohort.decimals import parse_columns
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.scales import NON_ANSWERS
from osa_bridge.cohort.source import Source
from osa_bridge.errors import InputError
from osa_bridge.wording import suggestion

IDENTIFIER, DATES = "an identifier", "dates or times"
"""Reasons why a column is no predictor."""
_MANY_TEXTS = 2_000


@dataclass(frozen=True)
class Declared:
    """What a file says about a column, beside its cells."""

    label: str | None = None
    value_labels: Mapping[str, str] = field(default_factory=dict)
    """The label of each code, in the file's order."""
    ordered: bool = False
    missing: tuple[str, ...] = ()
    questionnaire: str | None = None
    unusable: str | None = None
    """Why the column is no predictor."""
    multi_select: bool = False
    """Whether each cell lists the ticked choices between commas, so that `1,2` is no number."""
    import_id: str = ""
    """Qualtrics' own name for the column, which shows whether its answers are typed in."""

    @cached_property
    def label_keys(self) -> dict[str, str]:
        """The label of each code, in the form in which answers are compared."""
        return {code: key_of(label) for code, label in self.value_labels.items()}


@dataclass(frozen=True)
class Sheet:
    """What a reader found."""

    frame: pd.DataFrame
    declared: Mapping[str, Declared] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    id: str | None = None
    questions: tuple[Question, ...] = ()
    not_applicable: Mapping[str, np.ndarray] = field(default_factory=dict)
    source: Source = field(default_factory=Source)

    def about(self, name: str) -> Declared:
        return self.declared.get(name, Declared())

    def noting(self, *notes: str) -> "Sheet":
        return replace(self, notes=(*self.notes, *notes))

    def remembering(self, **rules: object) -> "Sheet":
        """The sheet with these fields of its `source` set."""
        return replace(self, source=self.source.model_copy(update=rules))


@dataclass(frozen=True)
class Column:
    """A column as its distinct cells, so that each is examined once however often it occurs."""

    name: str
    positions: np.ndarray
    """For each row, its place in `texts`; -1 for a blank."""
    texts: pd.Index
    numbers: np.ndarray
    """Each of `texts` as a number, or NaN."""
    declared: Declared
    ambiguous: str | None = None
    """A cell, such as 1,234, whose decimal mark nothing in the file settles."""
    marks: frozenset[DecimalMark] = frozenset()
    """The decimal marks that the study file states, or else the column or the whole file shows."""
    na_rows: np.ndarray | None = None
    """The rows whose cell reads `NA`. They are blank unless that is one of the answers."""
    not_applicable: np.ndarray | None = None
    """For each row, whether its cell is blank because the form skipped the question."""

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.positions + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def filled(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def keys(self) -> list[str]:
        return [
            key_of(text) if math.isnan(number) else number_text(number)
            for text, number in zip(self.texts.tolist(), self.numbers.tolist(), strict=True)
        ]

    @cached_property
    def distinct_numbers(self) -> np.ndarray:
        """From low to high."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def words(self) -> dict[int, str]:
        """The key of each cell that is no number, by its place in `texts`."""
        places = np.flatnonzero(np.isnan(self.numbers))
        return dict(zip(places.tolist(), map(key_of, self.texts[places].tolist()), strict=True))

    def holds(self, keys: Iterable[str]) -> np.ndarray:
        """Which of `texts` are among these answers, as a code or as its label."""
        wanted = set(keys)
        if not wanted:
            return np.zeros(len(self.texts), dtype=bool)
        wanted |= {k for k, label in self.declared.label_keys.items() if label in wanted}
        found = np.isin(self.numbers, pd.to_numeric(list(wanted), errors="coerce"))
        found[[place for place, word in self.words.items() if word in wanted]] = True
        return found

    def without(self, keys: Iterable[str]) -> "Column":
        """The column with these answers blank."""
        kept = ~self.holds(keys)
        if kept.all():
            return self
        positions = self.spread(np.where(kept, kept.cumsum() - 1, -1), -1)
        return replace(
            self, positions=positions, texts=self.texts[kept], numbers=self.numbers[kept]
        )

    def with_blanks_as(self, answer: str | None) -> "Column":
        """The column with this answer in its empty cells, as for a box that was not ticked."""
        return self if answer is None else self.with_answer(answer, self.positions < 0)

    def with_answer(self, answer: str, rows: np.ndarray) -> "Column":
        if not rows.any():
            return self
        texts, numbers = self.texts, self.numbers
        if answer not in texts:
            texts = texts.insert(len(texts), answer)
            numbers = np.append(numbers, plain_number(answer))
        positions = np.where(rows, texts.get_indexer_for([answer])[0], self.positions)
        return replace(self, positions=positions, texts=texts, numbers=numbers)

    def spread(self, values: np.ndarray, blank: object = np.nan) -> np.ndarray:
        """One value for each row, given one for each of `texts`."""
        return np.append(values, np.array([blank], dtype=values.dtype))[self.positions]


@dataclass(frozen=True)
class Table:
    title: str
    columns: dict[str, Column]
    row_count: int
    notes: tuple[str, ...]
    id: str | None
    questions: tuple[Question, ...] = ()
    """Doubts about how the file was read. The columns follow the likeliest answer to each."""
    source: Source = field(default_factory=Source)

    def find(self, name: str) -> str | None:
        """The column of this name; letter case matters only where it tells two apart."""
        name = tidy(name)
        if name in self.columns:
            return name
        alike = [other for other in self.columns if other.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, purpose: str) -> str:
        if found := self.find(name):
            return found
        raise InputError(
            f'The data has no column "{name}" ({purpose}). {suggestion(name, self.columns)}'
        )

    def matching(self, pattern: str, purpose: str) -> list[str]:
        """The column of this name, or else those that a pattern such as `psq*` matches."""
        if found := self.find(pattern):
            return [found]
        names = [name for name in self.columns if fnmatchcase(name, pattern)]
        return names or [self.require(pattern, purpose)]


def tabulate(sheet: Sheet, title: str, decimal: DecimalMark | None) -> Table:
    columns = {
        str(name): _column(str(name), cells, _with_distinct_labels(sheet.about(str(name))))
        for name, cells in sheet.frame.items()
    }
    for name, rows in sheet.not_applicable.items():
        columns[name] = replace(columns[name], not_applicable=rows)
    numerals = {name: c for name, c in columns.items() if not c.declared.multi_select}
    read, mark = _with_numerals(numerals, decimal, sheet.source.decimal)
    columns |= read
    source = sheet.remembering(decimal=mark, decimal_is_guessed=decimal is None).source
    return Table(title, columns, len(sheet.frame), sheet.notes, sheet.id, sheet.questions, source)


def _with_distinct_labels(declared: Declared) -> Declared:
    """Two codes are two answers, even where the file gives them one label."""
    uses = Counter(declared.label_keys.values())
    shared = {label for label, count in uses.items() if count > 1} - NON_ANSWERS
    labels = {
        code: f"{label} [{code}]" if key_of(label) in shared else label
        for code, label in declared.value_labels.items()
    }
    return replace(declared, value_labels=labels) if shared else declared


def _column(name: str, cells: pd.Series, declared: Declared) -> Column:
    """The column, with numbers only for the cells that are stored as numbers."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and not declared.value_labels:
        levels = {key_of(level): as_text(level) for level in cells.cat.categories}
        declared = replace(declared, value_labels=levels, ordered=bool(cells.cat.ordered))
    if cells.dtype.kind in "iuf":
        positions, values = pd.factorize(cells.where(np.isfinite(cells)))
        stored = values.to_numpy()
        # Going through text gives a single-precision 1.1 the value that was typed.
        numbers = (stored.astype(str) if stored.dtype == np.float32 else stored).astype(float)
        shown = map(number_text, numbers.tolist()) if cells.dtype.kind == "f" else stored
        return Column(name, positions, pd.Index(list(shown), dtype="str"), numbers, declared)
    if cells.dtype != object or pd.api.types.infer_dtype(cells) == "string":
        positions, texts = _filled_texts(cells)
        column = Column(name, positions, texts, np.full(len(texts), np.nan), declared)
        is_na = cells.isin(["NA"]).to_numpy() if (positions < 0).any() else None
        return replace(column, na_rows=is_na) if is_na is not None and is_na.any() else column
    # Cells of mixed types are compared as text, because True equals 1 and a list has no hash.
    positions, texts = _filled_texts(cells.map(as_text))
    is_stored = np.array([isinstance(cell, float) for cell in cells]) & (positions >= 0)
    numbers = np.full(len(texts), np.nan)
    numbers[positions[is_stored]] = cells[is_stored]
    return Column(name, positions, texts, numbers, declared)


def _filled_texts(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the distinct cells that are not blank, and those cells as text."""
    positions, values = pd.factorize(cells)
    if len(values) > _MANY_TEXTS and pd.api.types.infer_dtype(values) == "string":
        # A long column of ids is checked at once, and mostly needs no tidying cell by cell.
        texts = pd.Index(values, dtype="str")
        if texts.str.fullmatch("[!-~]+").all() and not texts.str.lower().isin(BLANKS).any():
            return positions.astype(np.int32), texts
    place_of: dict[str, int] = {}
    places = [
        -1 if text.lower() in BLANKS else place_of.setdefault(text, len(place_of))
        for text in map(as_text, values.tolist())
    ]
    texts = pd.Index(list(place_of), dtype="str")
    return np.array([*places, -1], dtype=np.int32)[positions], texts


def _with_numerals(
    columns: dict[str, Column], decimal: DecimalMark | None, usual: DecimalMark | None
) -> tuple[dict[str, Column], DecimalMark | None]:
    """The columns with the numbers that are written as text, and the file's decimal mark.

    The mark is the stated one, or else the one that the whole file shows, or else the usual one.
    """
    written = {name: np.isnan(column.numbers) for name, column in columns.items()}
    texts = [column.texts[written[name]] for name, column in columns.items()]
    numerals = dict(zip(columns, parse_columns(texts), strict=True))
    file_marks = {mark for found in numerals.values() for mark in found.marks}
    if usual and not file_marks:
        file_marks = {usual}
    read = {}
    for name, found in numerals.items():
        numbers = columns[name].numbers.copy()
        marks = {decimal} if decimal else found.marks or file_marks
        numbers[written[name]], ambiguous = found.read(marks)
        read[name] = replace(
            columns[name], numbers=numbers, ambiguous=ambiguous, marks=frozenset(marks)
        )
    return read, decimal or (min(file_marks) if len(file_marks) == 1 else None)


def unique_names(headers: Iterable[str]) -> list[str]:
    return numbered([header or f"unnamed {i}" for i, header in enumerate(headers, start=1)])


def numbered(names: list[str]) -> list[str]:
    """The names, with (2), (3) and so on after those that repeat."""
    taken, last = set(names), dict[str, int]()
    if len(taken) == len(names):
        return names
    unique = []
    for name in names:
        candidate = name
        if name in last:
            while candidate in taken:
                last[name] += 1
                candidate = f"{name} ({last[name]})"
            taken.add(candidate)
        last.setdefault(name, 1)
        unique.append(candidate)
    return unique
