"""Clock times and dates, and the hours or years between two of them."""

import re

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Clock, DateOrder
from osa_bridge.cohort.table import Column
from osa_bridge.errors import InputError

_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ t])?(\d{1,2})(?:[:.h](\d\d))?(?::\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?"
)
_EARLIEST_BEDTIME = 5
"""On a 12-hour clock, a start from this hour on is in the evening."""
_SHORTEST_NIGHT, _LONGEST_NIGHT = 3, 16
_YEAR_FIRST = r"^(\d{4})([-/.]?)(\d\d?)[-/.]?(\d\d?)(?:[ T].*)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:[ T,].*)?$"
SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
_SPREADSHEET_DAYS = (1, 73_050)
_DAYS_IN_YEAR = 365.25


def hours_between(start: Column, end: Column, clock: Clock | None) -> np.ndarray:
    """The hours from one clock time to the next, across midnight if need be."""
    began, ended = _clock_times(start, evening=clock == 12), _clock_times(end, evening=False)
    return np.round((ended - began) % 24, 6)


def need_a_12_hour_clock(start: Column, end: Column) -> np.ndarray:
    """The rows that give a night's sleep only if a start such as 9:30 is in the evening."""
    literal, evening = hours_between(start, end, 24), hours_between(start, end, 12)
    is_night = [(h >= _SHORTEST_NIGHT) & (h <= _LONGEST_NIGHT) for h in (literal, evening)]
    return is_night[1] & ~is_night[0]


def years_between(start: Column, end: Column, order: DateOrder | None) -> np.ndarray:
    """The years from one date to a later one; NaN if it is earlier."""
    years = (_days(end, order) - _days(start, order)) / _DAYS_IN_YEAR
    return np.where(years >= 0, years.round(6), np.nan)


def date_orders(*columns: Column) -> list[DateOrder]:
    """The orders that dates such as 01/02/2020 allow. Empty if none is written so."""
    written = pd.concat([c.texts.str.extract(_YEAR_LAST) for c in columns]).dropna().astype(int)
    if written.empty:
        return []
    day_first, month_first = (written[0] > 12).any(), (written[1] > 12).any()
    if day_first == month_first:
        return ["day first", "month first"]
    return ["day first" if day_first else "month first"]


def _clock_times(column: Column, *, evening: bool) -> np.ndarray:
    """Hours since midnight. Bare numbers such as 21.5 or 21.30 are too ambiguous to guess."""
    if (unclear := column.numbers % 1 > 0).any():
        raise InputError(
            f'Column "{column.name}" holds {column.texts[unclear][0]}, where the fraction may be '
            "minutes or part of an hour. Write its times as 21:30 or 9:30 pm."
        )
    return column.spread(np.array([_hours(text, evening) for text in column.texts], dtype=float))


def _hours(text: str, evening: bool) -> float:
    match = _CLOCK.fullmatch(text.casefold())
    if not match:
        return np.nan
    hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
    if minute > 59 or hour > 24:
        return np.nan
    if evening and not half:
        half = "p" if _EARLIEST_BEDTIME <= hour < 12 else "a"
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    return hour + minute / 60


def _days(column: Column, order: DateOrder | None) -> np.ndarray:
    """Each row's date as a spreadsheet's day number, or NaN."""
    texts = pd.Series(column.texts)
    numeric = {"day first": r"\3-\2-\1", "month first": r"\3-\1-\2", None: ""}[order]
    iso = texts.str.replace(_YEAR_FIRST, r"\1-\3-\4", regex=True)
    iso = iso.str.replace(_YEAR_LAST, numeric, regex=True)
    dates = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce")
    dates = dates.fillna(pd.to_datetime(iso, format="%y-%m-%d", errors="coerce"))
    spelt = texts.where(texts.str.contains(r"^[^:]*[^\W\d]{3}[^:]*$"))
    dates = dates.fillna(pd.to_datetime(spelt, format="mixed", errors="coerce"))
    days = (dates - SPREADSHEET_EPOCH).dt.days.to_numpy(dtype=float)
    first, last = _SPREADSHEET_DAYS
    is_day_number = (column.numbers >= first) & (column.numbers <= last)
    return column.spread(np.where(is_day_number, np.floor(column.numbers), days))
