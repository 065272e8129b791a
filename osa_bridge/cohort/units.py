"""Numbers as clinics write them: `1.35 m`, `4y 6m`, `8:30`, `<0.7`."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge.cohort.decimals import parse_columns
from osa_bridge.cohort.table import Column


class Unit(NamedTuple):
    dimension: str
    size: float
    spellings: str
    subunit: str = ""
    """What a second number counts if it names no unit, as in `7h30`."""


MINUTES_SECONDS = "minutes:seconds"
"""Minutes, in a column whose 8:30 is eight and a half of them. Elsewhere that is in hours."""
UNITS = {
    "mm": Unit("length", 0.1, "millimetre millimeter"),
    "cm": Unit("length", 1, "centimetre centimeter"),
    "m": Unit("length", 100, "metre meter", "cm"),
    "in": Unit("length", 2.54, "inch inches \" '' ”"),
    "ft": Unit("length", 30.48, "foot feet '", "in"),
    "g": Unit("mass", 0.001, "gm gr gram gramm gramme"),
    "kg": Unit("mass", 1, "kilo kilogram"),
    "oz": Unit("mass", 0.028349523125, "ounce"),
    "lb": Unit("mass", 0.45359237, "pound", "oz"),
    "st": Unit("mass", 6.35029318, "stone", "lb"),
    "seconds": Unit("time", 1 / 3600, "sec second sekunden"),
    "minutes": Unit("time", 1 / 60, "min minute minuten minuto"),
    MINUTES_SECONDS: Unit("time", 1 / 60, "mm:ss m:ss min:sec"),
    "hours": Unit("time", 1, "h:mm hh:mm h hr hour std stunde stunden heure hora", "minutes"),
    "days": Unit("time", 24, "d day tag tage jour día dia"),
    "weeks": Unit("time", 168, "w wk week woche wochen semaine semana", "days"),
    "months": Unit("time", 730.5, "mo mon mth month monat monate mois mes meses mesi"),
    "years": Unit("time", 8766, "y yr yo y/o y.o year jahr jahre ans año ano anni jaar", "months"),
    "/h": Unit("rate", 1, "/hr /hour events/h events/hr events/hour ev/h e/h"),
    "%": Unit("share", 0.01, "percent pct"),
    "fraction": Unit("share", 1, ""),
}
ZERO_WORDS = frozenset({"none", "nil", "no", "never", "zero"})
"""Words that stand for 0 among numbers."""

_SPELT = {word: name for name, unit in UNITS.items() for word in [name, *unit.spellings.split()]}
_SIGNS = {"≤": "<=", "up to": "<=", "≥": ">=", "at least": ">=", "+": ">=", "or more": ">="}
_SIGNS |= {"or less": "<="} | dict.fromkeys(["under", "below", "less than"], "<")
_SIGNS |= dict.fromkeys(["over", "above", "more than"], ">")
_AMOUNT = re.compile(
    r"(?P<sign>[<>]=?|[≤≥]|under|below|less than|up to|over|above|more than|at least)? ?"
    r"(?P<number>[+-]?(?:\d+(?:[., ']\d{3})*(?:[.,]\d+)?|[.,]\d+))(?P<plus>\+)? ?"
    r"(?:(?P<unit>[%\"”]|''?|[°/]?[^\W\d](?:[^\W\d]|[/.²]){0,11}?|[^\W\d]+/\w+|/\d{2,3}$)"
    r"(?:,? ?(?:and )?(?P<rest>\d+(?:\.\d+)?) ?(?P<subunit>[\"”]|''|[^\W\d]+)?)?)?"
    r"(?: old| (?P<open>or more|or less))?"
)
_WITH_COLON = re.compile(
    r"(?:(?P<days>\d) days?,? )?(?P<first>\d{1,3}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?: ?(?P<unit>h|hrs?|hours|min|mins|minutes))?"
)
_WEEKS_DAYS = re.compile(r"([2-4]\d) ?\+ ?([0-6])(?: ?(?:w|wks?|weeks))?")
_YEARS_MONTHS = re.compile(r"(\d\d?)[;:] ?(0?\d|1[01])(?::00)?")
_TWELFTHS = re.compile(r"(\d\d?)/12")
_FRACTION = re.compile(r"(?<![\d.,/])(?:(\d+) (\d\d?)/([2-4]|12)\b|(\d*) ?([¼½¾⅓⅔]))")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)(?: (?:per)?centile| %ile)?$")


def unit_named(word: str, beside: str = "") -> str:
    """The one spelling of a unit. Beside a unit of time, `m` is minutes or months."""
    word = word.casefold().rstrip(".")
    if word == "m" and dimension(beside) == "time":
        return "minutes" if UNITS[beside].size <= 1 else "months"
    singular = word.removesuffix("s") if len(word) > 2 else word
    return _SPELT.get(word) or _SPELT.get(singular, singular)


def dimension(unit: str) -> str | None:
    return UNITS[unit].dimension if unit in UNITS else None


def factor(unit: str, target: str) -> float:
    """How many of `target` make one `unit`; NaN if they cannot be converted."""
    if unit == target:
        return 1.0
    if dimension(unit) and dimension(unit) == dimension(target):
        return UNITS[unit].size / UNITS[target].size
    return np.nan


@dataclass(frozen=True)
class Amounts:
    """What a column's distinct cells say as numbers. The keys are places among its texts."""

    numbers: np.ndarray
    """Each in its own unit, or NaN."""
    units: dict[int, str] = field(default_factory=dict)
    signs: dict[int, str] = field(default_factory=dict)
    """The `<` or `>=` of each cell that gives only a limit."""
    ambiguous: str | None = None
    """A number, such as 1,234, whose decimal mark nothing settles."""

    def in_unit(self, target: str) -> np.ndarray:
        """The numbers in this unit, which bare numbers are taken to have; NaN if they cannot be."""
        numbers = self.numbers.copy()
        for place, unit in self.units.items():
            if unit != target:
                numbers[place] = round(numbers[place] * factor(unit, target), 9)
        return numbers


def read_amounts(column: Column, unit: str = "") -> Amounts:
    """The column's numbers. `unit` is the one expected, which tells metres from months."""
    words = _without_ordinal_endings(column.words, unit) | _durations(column, unit)
    found = {
        place: match
        for place, word in words.items()
        if (match := _AMOUNT.fullmatch(_spelt_out(word, unit)))
    }
    if not found:
        return Amounts(column.numbers, ambiguous=column.ambiguous)
    spelt = {unit_named(word) for word in {match["unit"] or "" for match in found.values()}}
    beside = unit or min((name for name in spelt if dimension(name) == "time"), default="")
    (written,) = parse_columns([pd.Index([m["number"] for m in found.values()], dtype="str")])
    firsts, ambiguous = written.read(written.marks or set(column.marks))
    numbers, units, signs = column.numbers.copy(), {}, {}
    for (place, match), first in zip(found.items(), firsts.tolist(), strict=True):
        own = unit_named(match["unit"] or "", beside)
        numbers[place] = first + _remainder(match, own)
        if np.isnan(numbers[place]):
            continue
        if own:
            units[place] = own
        if sign := match["sign"] or match["plus"] or match["open"]:
            signs[place] = _SIGNS.get(sign, sign)
    return Amounts(numbers, units, signs, column.ambiguous or ambiguous)


def hours_or_minutes(column: Column, unit: str) -> list[int]:
    """The places of the cells such as `8:30`, which may count either."""
    found = _with_colons(column, unit)
    # A spreadsheet adds :00 to each of them. Otherwise three numbers start with the hours.
    padded = all(match["third"] == "00" for match in found.values())
    return [p for p, match in found.items() if not match["unit"] and (padded or not match["third"])]


def _with_colons(column: Column, unit: str) -> dict[int, re.Match[str]]:
    is_age = unit in ("years", "months")
    return {
        place: match
        for place, word in column.words.items()
        if ":" in word
        and (match := _WITH_COLON.fullmatch(word))
        and not (is_age and _YEARS_MONTHS.fullmatch(word))
    }


def _durations(column: Column, unit: str) -> dict[int, str]:
    """The cells such as `8:30`, as a number and its unit."""
    in_minutes = set(hours_or_minutes(column, unit) if unit == MINUTES_SECONDS else ())
    spelt = {}
    for place, match in _with_colons(column, unit).items():
        days, first, second, third = (int(part or 0) for part in match.groups()[:4])
        own = "min" if place in in_minutes or ("min" in match[0] and not match["third"]) else "h"
        spelt[place] = f"{24 * days + first + second / 60 + third / 3600:.12f} {own}"
    return spelt


def _without_ordinal_endings(words: dict[int, str], unit: str) -> dict[int, str]:
    """`97th` as 97. With no such cell beside it, `5st` is stones, as is `21st` in a weight."""
    ordinals = {place: word for place, word in words.items() if _ORDINAL.search(word)}
    may_be_stones = all(word.endswith("st") for word in ordinals.values())
    are_firsts = all(re.search(r"(?<!1)1st", word) for word in ordinals.values())
    if may_be_stones and (dimension(unit) == "mass" or not are_firsts):
        return words
    return words | {place: _ORDINAL.sub("", word) for place, word in ordinals.items()}


def _spelt_out(word: str, unit: str) -> str:
    """Shorthand as numbers and units: a gestation of `38+2`, an age of `4;6` or `18/12`."""
    if unit in ("years", "months"):
        if match := _YEARS_MONTHS.fullmatch(word):
            return f"{match[1]} y {match[2]}"
        if match := _TWELFTHS.fullmatch(word):
            return f"{match[1]} months"
    if match := _WEEKS_DAYS.fullmatch(word):
        return f"{match[1]} w {match[2]}"
    word = re.sub(r"-(\w+)-old$", r" \1", word.replace("\N{MINUS SIGN}", "-"))
    return _FRACTION.sub(_as_decimal, word).replace(" per hour", "/h")


def _as_decimal(fraction: re.Match[str]) -> str:
    whole, above, below, before_sign, sign = fraction.groups()
    part = unicodedata.numeric(sign) if sign else int(above) / int(below)
    # Eight places, since three would look like thousands.
    return f"{int(whole or before_sign or 0) + part:.8f}"


def _remainder(match: re.Match[str], unit: str) -> float:
    """The `6m` of `4y 6m` in years. NaN unless it is less than one of the first unit."""
    if not match["rest"]:
        return 0.0
    if unit not in UNITS:
        return np.nan
    subunit = unit_named(match["subunit"] or UNITS[unit].subunit, unit)
    part = float(match["rest"]) * factor(subunit, unit)
    return round(part, 9) if part < 1 else np.nan
