"""Reading numbers whose decimal mark may be a point or a comma."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import DecimalMark, parse_numbers

_TICKS = r"(?:0|[1-9]\d?)(?:, ?[1-9]\d?)*"
_MOST_COMBINATIONS, _MOST_BOXES = 4096, 20


@dataclass(frozen=True)
class Numerals:
    """A column's distinct texts as numbers under either decimal mark, or NaN."""

    texts: pd.Index
    with_point: np.ndarray
    with_comma: np.ndarray

    @property
    def marks(self) -> set[DecimalMark]:
        """The marks that some number cannot be read without. Free text gives no evidence."""
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        if 2 * (point | comma).sum() <= len(self.texts):
            return set()
        needed: dict[DecimalMark, np.ndarray] = {".": point & ~comma, ",": comma & ~point}
        if needed[","].any() and may_be_ticks(self.texts):
            return set()
        return {mark for mark, cells in needed.items() if cells.any()}

    def read(self, marks: set[DecimalMark]) -> tuple[np.ndarray, str | None]:
        """The numbers, and a cell such as 1,234 if the marks in use do not settle it."""
        point, comma = self.with_point, self.with_comma
        first, second = (comma, point) if marks == {","} else (point, comma)
        numbers = np.where(np.isnan(first), second, first)
        unsettled = self.texts[np.abs(comma) < np.abs(point)]
        return numbers, unsettled[0] if len(unsettled) and len(marks) != 1 else None


def may_be_ticks(texts: pd.Index) -> bool:
    """Whether every cell could list ticked boxes by number, as `1,2` and `3` do. Halves do not."""
    if len(texts) > _MOST_COMBINATIONS or not texts.str.fullmatch(_TICKS).all():
        return False
    lists = [list(map(int, text.split(","))) for text in texts if "," in text]
    rising = all(ticks == sorted(set(ticks)) for ticks in lists)
    if not rising or all(ticks[1:] == [5] for ticks in lists):
        return False
    # A box or two may have a code such as 99, but heights of 1,54 and 1,84 list no boxes.
    boxes = {int(box) for text in texts for box in text.split(",")}
    return 2 * sum(box > _MOST_BOXES for box in boxes) <= len(boxes)


def parse_columns(columns: Sequence[pd.Index]) -> Iterator[Numerals]:
    """All are parsed together, since each call to the parser costs more than a column's cells."""
    texts = pd.Index([], dtype="str").append(list(columns))
    starts = np.cumsum([len(column) for column in columns])
    points, commas, lists = (
        np.split(found, starts)
        for found in (
            parse_numbers(texts, "."),
            parse_numbers(texts, ","),
            texts.str.fullmatch(r"\d+(?:,\d+){2,}"),
        )
    )
    for column, point, comma, is_list in zip(columns, points, commas, lists, strict=False):
        # Beside 1,2,4 the cell 1,2 is a list of ticked boxes too.
        yield Numerals(column, point, point if np.isnan(point[is_list]).any() else comma)
