"""Cells that a spreadsheet turned into dates."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from osa_bridge.cohort.questions import Question, quoted
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.table import Column, Table
from osa_bridge.wording import listing

_MOST_BANDS = 12
_STRAY_SHARE = 0.05
"""Among measurements, no more dates than this share are left to be blanked as strays."""
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(
    rf"(?P<year>\d{{4}})-(\d\d)-(\d\d)(?: 00:00:00)?|(\d\d?)[-. ]+({_MONTH})|({_MONTH})[- ](\d\d?)"
)
_NUMBER_OR_BAND = re.compile(r"[<>≤≥]?=? ?\d{1,3}([.,]\d+)?( ?- ?\d{1,3}| ?\+| or \w+)?")


class _Typed(NamedTuple):
    """The two numbers that were typed, in the order of the date's day and month."""

    day: int
    month: int

    def as_band(self) -> str:
        return "{}-{}".format(*sorted(self))


def dates_among_numbers(table: Table, options: Options) -> Iterator[Question]:
    """A question for each column in which `3-4` or `17.5` seems to have become a date."""
    if options.like:
        return
    for name, column in table.columns.items():
        if column.declared.unusable or not (meant := _what_was_typed(column)):
            continue
        if not (options.leaves_out(name) or name in options.study.corrections):
            key = f"corrections.{quoted(name)}"
            lines = (f"{key}.{quoted(date)} = {quoted(was)}" for date, was in meant.items())
            yield Question(
                f'Column "{name}" holds dates ({listing(meant, 3)}) where numbers or ranges seem '
                "meant. A spreadsheet does that to a cell typed as 3-4.",
                {
                    "If these were typed (check each)": "\n".join(lines),
                    "To leave the column out": f'columns.{quoted(name)}.role = "ignore"',
                },
            )


def _what_was_typed(column: Column) -> dict[str, str]:
    words = np.flatnonzero(np.isnan(column.numbers))
    if not 0 < len(words) <= max(_MOST_BANDS, len(column.texts) / 2):
        return {}
    dates = {place: m for place in words if (m := _DATE.fullmatch(column.texts[place].lower()))}
    if not dates:
        return {}
    this_year = max(match["year"] or "" for match in dates.values())
    typed = {column.texts[place]: _typed(match, this_year) for place, match in dates.items()}
    others = [text for text in column.texts if _NUMBER_OR_BAND.fullmatch(text)]
    if len(others) > _MOST_BANDS:
        if column.counts[list(dates)].sum() <= _STRAY_SHARE * column.counts.sum():
            return {}
        return {date: f"{day}.{month}" for date, (day, month) in typed.items()}
    bands = sorted(sorted(pair) for pair in typed.values())
    are_ranges = len(bands) > 1 and all(low < high for low, high in bands)
    adjoin = are_ranges and all(b[0] - a[1] in (0, 1) for a, b in pairwise(bands))
    return {date: pair.as_band() for date, pair in typed.items()} if others or adjoin else {}


def _typed(match: re.Match[str], this_year: str) -> _Typed:
    year, month, day, day_first, month_after, month_first, number_after = match.groups()
    if year:
        # 10-15 is no day and month, so it becomes 1 October 2015.
        return _Typed(int(year[2:] if int(day) == 1 and year != this_year else day), int(month))
    return _Typed(int(day_first or number_after), _MONTHS.index(month_after or month_first) + 1)
