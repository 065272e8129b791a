"""Cells that a spreadsheet turned into dates."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.studyfile import setting
from osa_bridge.cohort.table import Column, Table
from osa_bridge.cohort.thresholds import MOST_BANDS, SMALL_NUMBER, STRAY_SHARE
from osa_bridge.cohort.times import MONTHS, TURNED_DATE, day_numbers
from osa_bridge.wording import listing

_NUMBER_OR_BAND = re.compile(r"[<>≤≥]?=? ?\d{1,3}([.,]\d+)?( ?- ?\d{1,3}| ?\+| or \w+)?")


class _Typed(NamedTuple):
    """The two numbers that were typed, in the order of the date's day and month."""

    day: int
    month: int

    def as_band(self) -> str:
        return "{}-{}".format(*sorted(self))


def dates_among_numbers(table: Table, options: Options) -> Iterator[Question]:
    """A question for each column in which `3-4` or `17.5` seems to have become a date."""
    if options.stored:
        return
    for name, column in table.columns.items():
        if column.declared.unusable or not (meant := _what_was_typed(column)):
            continue
        is_outcome = options.is_outcome(name)
        if name not in options.study.corrections and (is_outcome or not options.leaves_out(name)):
            lines = (setting("corrections", name, date, to=was) for date, was in meant.items())
            answers = {"If these were typed (check each)": "\n".join(lines)}
            if not is_outcome:
                answers["To leave the column out"] = setting("columns", name, "role", to="ignore")
            yield Question(
                f'Column "{name}" holds dates ({listing(meant, 3)}) where numbers or ranges seem '
                "meant. A spreadsheet does that to a cell typed as 3-4.",
                answers,
            )


def _what_was_typed(column: Column) -> dict[str, str]:
    days = day_numbers(column) if (column.numbers < SMALL_NUMBER).sum() > 1 else {}
    if not 0 < np.isnan(column.numbers).sum() + len(days) <= max(MOST_BANDS, len(column.texts) / 2):
        return {}
    words = column.words | days
    dates = {
        place: match for place, word in words.items() if (match := TURNED_DATE.fullmatch(word))
    }
    if not dates:
        return {}
    this_year = max(match["year"] or "" for match in dates.values())
    typed = {column.texts[place]: _typed(match, this_year) for place, match in dates.items()}
    others = [text for text in column.texts if _NUMBER_OR_BAND.fullmatch(text)]
    if len(others) > MOST_BANDS:
        # A few dates are blanked as strays, but a day number would be kept as a value.
        if not days and column.counts[list(dates)].sum() <= STRAY_SHARE * column.filled:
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
    return _Typed(int(day_first or number_after), MONTHS.index(month_after or month_first) + 1)
