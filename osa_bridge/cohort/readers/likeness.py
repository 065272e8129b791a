"""How much a row of cells resembles the subjects' rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TypeAlias

from osa_bridge.cohort.cells import BLANKS
from osa_bridge.cohort.scales import NON_ANSWERS

Row: TypeAlias = Sequence[str]

_NUMERIC_SHARE = 0.8
"""A column holds numbers if this share of its answers are numbers, limits or have a unit."""
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")
_QUANTITY = re.compile(rf"[<>≤≥~]?=? ?{_NUMBER.pattern} ?(%|\+|[^\W\d]{{1,6}})?")
_NO_ANSWERS = BLANKS | NON_ANSWERS
_DIGITS = re.compile(r"\d+")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_answer(text: str) -> bool:
    return text.lower() not in _NO_ANSWERS


@dataclass(frozen=True)
class ColumnSample:
    """What some subjects have in one column."""

    cells: list[str]

    @cached_property
    def shapes(self) -> set[str]:
        return set(map(_shape, set(self.cells)))

    @cached_property
    def are_numbers(self) -> bool:
        quantities = sum(n for cell, n in Counter(self.cells).items() if _QUANTITY.fullmatch(cell))
        return quantities > 0 and quantities >= _NUMERIC_SHARE * len(self.cells)

    @cached_property
    def are_categories(self) -> bool:
        distinct = {cell.casefold() for cell in self.cells}
        return not self.are_numbers and 0 < 2 * len(distinct) <= len(self.cells)

    def admit(self, cell: str) -> bool:
        """Whether the cell is one more of these: a number, an answer, or an id of this form."""
        if self.are_numbers and _QUANTITY.fullmatch(cell):
            return True
        return _shape(cell) in self.shapes


@dataclass(frozen=True)
class Likeness:
    alike: int
    """Cells that a subject could have."""
    over_numbers: int
    """Different words in columns of numbers."""
    over_categories: int
    """Different words that none of a column's repeated answers equals."""

    @property
    def unlike(self) -> int:
        return self.over_numbers + self.over_categories


def column_samples(rows: Sequence[Row]) -> list[ColumnSample]:
    return [
        ColumnSample(list(filter(is_answer, cells))) for cells in zip_longest(*rows, fillvalue="")
    ]


def likeness(row: Row, columns: Sequence[ColumnSample]) -> Likeness:
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=False) if is_answer(cell)]
    strange = [(cell.casefold(), column) for cell, column in pairs if not column.admit(cell)]
    return Likeness(
        alike=len(pairs) - len(strange),
        over_numbers=len({cell for cell, column in strange if column.are_numbers}),
        over_categories=len({cell for cell, column in strange if column.are_categories}),
    )


def _shape(cell: str) -> str:
    """`P007` and `P12` have one shape, and so have two dates."""
    return _DIGITS.sub("0", cell.casefold())
