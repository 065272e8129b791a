"""Clock times and dates, and the hours or years between two of them."""

import re

import numpy as np
import pandas as pd

from osa_bridge.cohort.codes import HIGH_CODES
from osa_bridge.cohort.model import Clock, DateOrder
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.thresholds import SMALL_NUMBER, SPREADSHEET_DAYS
from osa_bridge.errors import InputError

_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ t])?(\d{1,2})(?:[:.h](\d\d))?(?::\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?"
)
_EARLIEST_BEDTIME = 5
"""On a 12-hour clock, a start from this hour on is in the evening."""
_SHORTEST_NIGHT, _LONGEST_NIGHT = 3, 16
_YEAR_FIRST = r"^(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?:[ T].*)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:[ T,].*)?$"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = "|".join(MONTHS)
TURNED_DATE = re.compile(
    rf"(?P<year>\d{{4}})-(\d\d)-(\d\d)(?: 00:00:00)?|(\d\d?)[-. ]+({_MONTH})|({_MONTH})[- ](\d\d?)"
)
"""What a spreadsheet makes of a cell typed as 3-4."""
_EPOCH = pd.Timestamp("1899-12-30")
FIRST_DAY, LAST_DAY = 2_101, 73_050
"""Late 1905 to 2099. A lower number is a year, an age or a code, and an earlier date a stand-in."""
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


def day_numbers(column: Column) -> dict[int, str]:
    """The date behind each cell such as 45413, by its place, if all its large numbers are such."""
    numbers, (first, last) = column.numbers, SPREADSHEET_DAYS
    # Codes such as 9999 or 44444 are meant, and so are round figures.
    places = np.flatnonzero((numbers >= SMALL_NUMBER) & ~_is_code(numbers) & (numbers != 44_444))
    large = numbers[places]
    if not (((large >= first) & (large <= last) & (large % 1 == 0)).all() and (large % 100).any()):
        return {}
    dates = (_EPOCH + pd.to_timedelta(large, unit="D")).strftime("%Y-%m-%d")
    return dict(zip(places.tolist(), dates, strict=True))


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
    iso = texts.str.replace(_YEAR_FIRST, r"\1-\2\4-\3\5", regex=True)
    iso = iso.str.replace(_YEAR_LAST, numeric, regex=True)
    dates = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce")
    dates = dates.fillna(pd.to_datetime(iso, format="%y-%m-%d", errors="coerce"))
    spelt = texts.where(texts.str.contains(r"^[^:]*[^\W\d]{3}[^:]*$"))
    dates = dates.fillna(pd.to_datetime(spelt, format="mixed", errors="coerce"))
    days = (dates - _EPOCH).dt.days.to_numpy(dtype=float)
    days = np.where(np.isnan(days) & ~_is_code(column.numbers), np.floor(column.numbers), days)
    return column.spread(np.where((days >= FIRST_DAY) & (days <= LAST_DAY), days, np.nan))


def _is_code(numbers: np.ndarray) -> np.ndarray:
    return np.isin(numbers, list(HIGH_CODES))
