"""The rows that are taken for subjects, and how another row compares with them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.readers.likeness import (
    ColumnSample,
    Row,
    column_samples,
    is_answer,
    likeness,
)

Statistic: TypeAlias = Callable[[np.ndarray], float]

_SAMPLED_ROWS = 40
_UNSAMPLED_AT_END = 12
"""The last rows may be notes, and would vouch for each other."""
_AGREEING_SHARE = 0.8
_FEWEST_AGREEING = 2
_NUMBER = re.compile(r"[+-]?\d+(?:[.,](\d+))?")


@dataclass(frozen=True)
class Subjects:
    body: np.ndarray
    excluded: frozenset[int] = frozenset()
    _parsed: dict[int, np.ndarray] = field(default_factory=dict)
    """Each column's numbers, shared between all the selections from one body."""

    def without(self, places: Iterable[int]) -> Self:
        excluded = self.excluded.union(places)
        return self if excluded == self.excluded else replace(self, excluded=excluded)

    def row(self, place: int) -> Row:
        return [as_text(cell) for cell in self.body[place]]

    @cached_property
    def places(self) -> np.ndarray:
        return np.delete(np.arange(len(self.body)), list(self.excluded))

    @cached_property
    def answers(self) -> list[ColumnSample]:
        """Each column's cells in a sample of the rows."""
        count = max(len(self.places) - _UNSAMPLED_AT_END, (len(self.places) + 1) // 2)
        spread = np.linspace(0, count - 1, min(count, _SAMPLED_ROWS), dtype=int)
        return column_samples([self.row(place) for place in self.places[spread]])

    def gives_answers(self, row: Row) -> bool:
        """Whether it has words, an id or a date as subjects do. A summary has numbers."""
        return any(
            is_answer(cell) and not answers.are_numbers and answers.admit(cell)
            for cell, answers in zip(row, self.answers, strict=False)
        )

    def could_include(self, place: int, row: Row) -> bool:
        """Whether the row, given here without its label, could be one of them."""
        found = likeness(row, self.answers)
        return 2 * found.alike >= len(row) - 1 and not found.unlike and not self.odd_cells(place)

    def odd_cells(self, place: int) -> set[int]:
        """Where a row has a number that no subject would: a huge one, or a fraction of an item."""
        return {
            i
            for i, others in self._numbers.items()
            if (value := self._parsed[i][place]) > 2 * others.max() - others.min()
            or (value % 1 > 0 and not (others % 1).any())
        }

    def summarised_cells(self, place: int, statistics: tuple[Statistic, ...]) -> set[int]:
        """Where a row has these statistics of theirs, to the digits shown, if it mostly does."""
        row, compared, agreeing = self.row(place), 0, set()
        for i, others in self._numbers.items():
            if number := _NUMBER.fullmatch(row[i]):
                compared += 1
                rounding = 0.5 * 10.0 ** -min(len(number[1] or ""), 6) + 1e-9
                if any(abs(self._parsed[i][place] - of(others)) <= rounding for of in statistics):
                    agreeing.add(i)
        fewest = min(_FEWEST_AGREEING, sum(map(bool, row)))
        return agreeing if len(agreeing) >= max(fewest, _AGREEING_SHARE * compared) else set()

    @cached_property
    def _numbers(self) -> dict[int, np.ndarray]:
        """Their numbers in each column that has several."""
        found = {}
        for i in (i for i, answers in enumerate(self.answers) if answers.are_numbers):
            if i not in self._parsed:
                places, cells = pd.factorize(self.body[:, i])
                texts = np.array([str(cell).replace(",", ".") for cell in cells], dtype=object)
                parsed = pd.to_numeric(texts, errors="coerce").astype(float)
                self._parsed[i] = np.where(np.abs(parsed) < 1e100, parsed, np.nan)[places]
            numbers = self._parsed[i][self.places]
            found[i] = numbers[~np.isnan(numbers)]
        return {i: numbers for i, numbers in found.items() if len(numbers) > 1}
