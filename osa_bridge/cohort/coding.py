"""Turning cells into answers by fixed rules, alike for a study's subjects and for new ones."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import key_of, plain_number
from osa_bridge.cohort.log import Action, Log
from osa_bridge.cohort.model import Reading, Variable
from osa_bridge.cohort.scales import is_non_answer, undecorated, yes_or_no
from osa_bridge.cohort.table import Column, Table, numbered
from osa_bridge.cohort.times import hours_between, years_between
from osa_bridge.cohort.units import ZERO_WORDS, factor, read_amounts
from osa_bridge.wording import counted, listing

Answers: TypeAlias = np.ndarray | pd.Categorical

PAIR = re.compile(r"(\d+) ?/ ?(\d+)(?: ?mm ?hg)?")
"""Two numbers in a cell, as in a blood pressure."""
NO_CHOICE = ZERO_WORDS | {"none of the above", "none of these", "nothing"}


class Remark(NamedTuple):
    """Something that was done to some of a column's cells. It quotes no answer."""

    action: Action
    what: str
    rows: np.ndarray


@dataclass
class Coded:
    answers: Answers = field(default_factory=lambda: np.empty(0))
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, action: Action, what: str, rows: np.ndarray) -> None:
        if rows.any():
            self.remarks.append(Remark(action, what, rows))

    def remark_on(self, column: Column, cells: np.ndarray, action: Action, what: str) -> None:
        """A remark on the rows that hold these of the column's texts."""
        if cells.any():
            self.remark(action, what, column.spread(cells, False))

    @property
    def unread(self) -> np.ndarray:
        """The rows whose cell was filled in, and could not be read."""
        rows = [remark.rows for remark in self.remarks if remark.action == "unreadable"]
        return np.any([np.zeros(len(self.answers), dtype=bool), *rows], axis=0)

    def log(self, name: str, log: Log) -> None:
        for action, what, rows in self.remarks:
            log.column(name, action, f"{what} in {counted(rows.sum(), 'cell')}")


def code(table: Table, variable: Variable, reading: Reading) -> Coded:
    """The variable's answers, and what was done to get them."""
    coded = Coded()
    names = reading.columns(variable.name)
    column, *others = (table.columns[table.require(name, "a predictor")] for name in names)
    if others:
        coded.answers = _interval(column, others[0], reading, coded)
        return coded
    skipped = skipped_rows(table, column, reading.follows) & (reading.skipped is not None)
    coded.remark("converted", "a skipped question read as not applicable", skipped)
    column = answered(_with_na(column, variable, reading, coded), reading, coded)
    if variable.kind == "continuous":
        numbers = column.spread(_measurements(column, reading, coded))
        coded.answers = np.where(skipped, plain_number(reading.skipped or ""), numbers)
        return coded
    if reading.choice is None:
        places = level_positions(column, variable.levels, reading)
        coded.remark_on(column, places < 0, "unreadable", "an unknown answer read as blank")
    else:
        places = _ticks(column, reading, coded)
    positions = column.spread(places, -1)
    if reading.skipped is not None:
        positions[skipped] = variable.levels.index(reading.skipped)
    coded.answers = pd.Categorical.from_codes(positions, dtype=variable.dtype)
    return coded


def answered(column: Column, reading: Reading, coded: Coded) -> Column:
    """The column with the answer that a blank stands for, and without its missing codes."""
    column = column.with_blanks_as(reading.blank)
    is_missing = column.holds(reading.missing)
    if is_missing.any():
        found = [key for key in reading.missing if column.holds([key]).any()]
        # A listed word, or a remark as in "unknown (adopted)", may be one subject's free text.
        codes = [
            re.sub(r"(?<=^missing)\W*[(:,/-].*", "", undecorated(key))
            for key in found
            if is_non_answer(key)
            or key in column.declared.missing
            or not np.isnan(plain_number(key))
        ]
        named = listing(dict.fromkeys(codes + ["a listed word"] * (len(codes) < len(found))))
        coded.remark_on(column, is_missing, "missing code", f"{named} read as blank")
    return column.without(reading.missing)


def skipped_rows(table: Table, column: Column, follows: str | None) -> np.ndarray:
    """The rows that were not asked this question."""
    skipped = np.zeros(table.row_count, dtype=bool)
    if column.not_applicable is not None:
        skipped |= column.not_applicable
    if follows:
        gate = table.columns[table.require(follows, f'which "{column.name}" follows')]
        says_no = np.array([yes_or_no(key) is False for key in labelled_keys(gate)], dtype=bool)
        skipped |= gate.spread(says_no, False) & (column.positions < 0)
    return skipped


def labelled_keys(column: Column) -> list[str]:
    """The key of each cell's label, or of the cell itself if it has none."""
    return [column.declared.label_keys.get(key, key) for key in column.keys]


def ticked(text: str) -> list[str]:
    """The choices that a multi-select cell lists."""
    return [choice.strip() for choice in re.split(r"[,;|](?![^(]*\))", text) if choice.strip()]


def choices_ticked(column: Column) -> list[set[str]]:
    """The keys of the choices in each of the column's texts, by their labels."""
    labels = column.declared.label_keys
    return [{labels.get(k, k) for k in map(key_of, ticked(text))} for text in column.texts]


def level_positions(column: Column, levels: tuple[str, ...], reading: Reading) -> np.ndarray:
    """The place among the levels of each of the column's texts; -1 if it has none."""
    position = {level: i for i, level in enumerate(levels)}
    by_name = {key_of(level): i for level, i in position.items()}
    by_spelling = {key: position[level] for key, level in reading.spellings.items()}
    # A label outranks its code, which another file may have given to another answer. A label
    # that is itself a number, such as 4 for the code 2 of a reversed item, is no code.
    by_cell, by_label = by_name | by_spelling, by_spelling | by_name
    labels = column.declared.label_keys.items()
    by_cell |= {code: by_label[label] for code, label in labels if label in by_label}
    return np.array([by_cell.get(key, -1) for key in column.keys], dtype=int)


def subject_names(table: Table, id: str | None) -> pd.Index:
    """Each row's id, or else its number, made unique."""
    if not id:
        return pd.RangeIndex(1, table.row_count + 1, name="subject").astype("str")
    column = table.columns[id]
    ids = column.spread(column.texts.to_numpy(dtype=object), None)
    names = [f"row {row}" if text is None else text for row, text in enumerate(ids, start=1)]
    return pd.Index(numbered(names), dtype="str", name="subject")


def _with_na(column: Column, variable: Variable, reading: Reading, coded: Coded) -> Column:
    """Among categories in words, `NA` may be one of them, such as North America."""
    if column.na_rows is None or variable.kind == "continuous":
        return column
    if "na" in reading.spellings:
        return column.with_answer("NA", column.na_rows)
    if column.words and variable.kind != "ordinal" and yes_or_no(column.keys[0]) is None:
        coded.remark("missing code", "NA (not among the levels) read as blank", column.na_rows)
    return column


def _measurements(column: Column, reading: Reading, coded: Coded) -> np.ndarray:
    if reading.part is not None:
        pairs = [PAIR.fullmatch(key) for key in column.keys]
        numbers = np.array([float(pair[reading.part + 1]) if pair else np.nan for pair in pairs])
    else:
        amounts = read_amounts(column, reading.unit)
        numbers = amounts.in_unit(reading.unit)
        is_read, places = ~np.isnan(numbers), np.arange(len(numbers))
        other_unit = [
            place for place, unit in amounts.units.items() if factor(unit, reading.unit) != 1
        ]
        is_zero = column.holds(ZERO_WORDS) & ~is_read
        numbers[is_zero] = 0
        for cells, what in (
            (np.isin(places, other_unit) & is_read, f"another unit converted to {reading.unit}"),
            (np.isin(places, list(amounts.signs)) & is_read, "a limit (< or >) read as its number"),
            (is_zero, "a word for nothing read as 0"),
        ):
            coded.remark_on(column, cells, "converted", what)
    numbers = _within(numbers, reading)
    what = f"what gives no {reading.number_in_words} read as blank"
    coded.remark_on(column, np.isnan(numbers), "unreadable", what)
    return sum(reading.range) - numbers if reading.reverse and reading.range else numbers


def _ticks(column: Column, reading: Reading, coded: Coded) -> np.ndarray:
    cells = choices_ticked(column)
    others = [bool(keys - NO_CHOICE - reading.spellings.keys()) for keys in cells]
    coded.remark_on(column, np.array(others), "converted", "an unlisted choice passed over")
    own = {key for key, choice in reading.spellings.items() if choice == reading.choice}
    return np.array([bool(keys & own) for keys in cells], dtype=int)


def _interval(start: Column, end: Column, reading: Reading, coded: Coded) -> np.ndarray:
    if reading.hours_between:
        numbers = _within(hours_between(start, end, reading.clock), reading)
    else:
        numbers = _within(years_between(start, end, reading.dates), reading)
    unread = (start.positions >= 0) & (end.positions >= 0) & np.isnan(numbers)
    coded.remark("unreadable", f"what gives no {reading.number_in_words} read as blank", unread)
    return numbers


def _within(numbers: np.ndarray, reading: Reading) -> np.ndarray:
    low, high = reading.range or (-np.inf, np.inf)
    return np.where((numbers >= low) & (numbers <= high), numbers, np.nan)
