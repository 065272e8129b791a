"""Each subject's class or grade, by the outcome's rule."""

import operator
import re
from collections.abc import Sequence

import numpy as np

from osa_bridge.cohort.cells import key_of, number_text, plain_number
from osa_bridge.cohort.coding import Coded, answered, level_positions
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import FEWEST_DESCRIBED, Reading, Target
from osa_bridge.cohort.studyfile import Study
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import read_amounts, unit_named
from osa_bridge.cohort.variables import spellings
from osa_bridge.wording import counted, listing

COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
_CUT_OFF = re.compile(r"([<>]=?) ?(-?\d*[.,]?\d+)")
_RANGE = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:-|\N{EN DASH}|to) ?(\d+(?:[.,]\d+)?)")
MERGED = re.compile(" or (?!more|less)")
"""Parts the values that make one grade, as in `moderate or severe`."""
NEITHER = -1
"""The class of a value that the rule understands, and that is neither positive nor negative."""


def cut_off(text: str) -> tuple[str, float] | None:
    match = _CUT_OFF.fullmatch(text.replace("≥", ">=").replace("≤", "<="))
    return (match[1], float(match[2].replace(",", "."))) if match else None


def target_of(column: Column, study: Study) -> Target:
    """The rule that a filled-in study file states."""
    spec = study.columns[column.name]
    known = spellings(column, spec.levels) if spec.levels else {}
    positive, negative, grades = study.positive, study.negative, study.grades
    if grades and spec.levels:
        positive, negative = grades[1:], grades[:1]
        known = {key: _grade_of(level, grades) for key, level in known.items()}
    elif grades:
        positive, grades = grades, _bands(grades)
    reading = Reading(
        spellings=known,
        missing=spec.missing or (),
        blank=spec.blank,
        unit=unit_named(spec.unit or ""),
    )
    return Target(
        column=column.name,
        positive=positive,
        negative=negative,
        grades=grades,
        measured=spec.type == "continuous",
        reading=reading,
    )


def merging(target: Target, merged: Sequence[Sequence[int]]) -> str:
    """The option that makes one grade, or one of two classes, of each of these runs of grades."""
    if target.measured:
        values = [target.positive[run[0] - 1] for run in merged[1:]]
    else:
        values = [" or ".join(target.grades[grade] for grade in run) for run in merged]
    if len(merged) > 2:
        return f'--grades "{",".join(values)}"'
    *negative, positive = (MERGED.sub(",", value) for value in values)
    return f'--positive "{positive}"' + "".join(f' --negative "{value}"' for value in negative)


def classes(column: Column, target: Target) -> np.ndarray:
    """The class or NEITHER for each of the column's texts; NaN where the rule cannot tell."""
    if target.measured:
        return _by_cut_off(column, target)
    if target.grades:
        known = {grade: place for place, grade in enumerate(target.grades)}
    else:
        known = dict.fromkeys(target.reading.spellings.values(), NEITHER)
        known |= dict.fromkeys(target.negative, 0) | dict.fromkeys(target.positive, 1)
    places = level_positions(column, tuple(known), target.reading)
    return np.array([*known.values(), np.nan])[places]


def code_outcome(column: Column, target: Target, log: Log) -> tuple[np.ndarray, str]:
    """The class or NaN for each row, and what counts as positive, in words."""
    coded = Coded()
    column = answered(column, target.reading, coded)
    values = classes(column, target)
    values[values == NEITHER] = np.nan
    what = "a value that is neither positive nor negative read as blank"
    coded.remark_on(column, np.isnan(values), "unreadable", what)
    coded.log(column.name, log)
    positive, negative = (
        _named(column, target, side) for side in (target.positive, target.negative)
    )
    if target.grades:
        log.file("read", f'The grades of "{column.name}" rise as {", ".join(target.grades)}.')
        positive = target.positive[0] if target.measured else positive
    elif target.measured:
        others = f"; negative means {negative}" if any(map(cut_off, target.negative)) else ""
        log.file("read", f'Positive means "{column.name}" {positive}{others}.')
    else:
        log.file(
            "read", f'In "{column.name}", positive means {positive}; negative means {negative}.'
        )
    return column.spread(values), positive


def _named(column: Column, target: Target, values: Sequence[str]) -> str:
    """The values in words. One that few subjects have is only counted: the report is shared."""

    def is_rare(value: str) -> bool:
        keys = [key for key, level in target.reading.spellings.items() if level == value]
        return column.counts[column.holds([key_of(value), *keys])].sum() < FEWEST_DESCRIBED

    named = [v for v in values if (target.measured and cut_off(v)) or not is_rare(v)]
    rare = len(values) - len(named)
    return listing([*named, counted(rare, "rare value")] if rare else named, most=len(values))


def _grade_of(level: str, grades: Sequence[str]) -> str:
    def parts(grade: str) -> set[str]:
        return set(map(key_of, MERGED.split(grade)))

    return min((grade for grade in grades if parts(level) <= parts(grade)), key=len)


def _bands(cuts: Sequence[str]) -> tuple[str, ...]:
    """Names for the grades that these cut-offs part, such as `<1`, `1 to <5` and `>=5`."""
    others = [_OPPOSITES[sign] + number_text(at) for sign, at in filter(None, map(cut_off, cuts))]
    between = []
    for cut, short_of_next in zip(cuts, others[1:], strict=False):
        low, high = sorted([cut, short_of_next], reverse=True)
        between.append(f"{low.removeprefix('>=')} to {high.removeprefix('<=')}")
    return (others[0], *between, cuts[-1])


def _by_cut_off(column: Column, target: Target) -> np.ndarray:
    low, high = _bounds(column, target.reading.unit)
    if target.grades:
        return np.sum([_meets([cut], low, high) for cut in target.positive], axis=0)
    positive = _meets(target.positive, low, high)
    negative = _meets(target.negative, low, high) if any(map(cut_off, target.negative)) else None
    values = positive if negative is None else np.where(positive == 0, negative - 1, positive)
    for label, side in enumerate((target.negative, target.positive)):
        values[column.holds(key_of(value) for value in side if not cut_off(value))] = label
    return values


def _meets(side: Sequence[str], low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A result such as `<1` or `>30` counts if all that it may stand for falls on one side."""
    sign, limit = next(filter(None, map(cut_off, side)))
    at_low, at_high = (COMPARISONS[sign](bound, limit) for bound in (low, high))
    return np.where(np.isnan(low) | (at_low != at_high), np.nan, at_low)


def _bounds(column: Column, unit: str) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each text may stand for."""
    amounts = read_amounts(column, unit)
    low = amounts.in_unit(unit)
    high = low.copy()
    for place, sign in amounts.signs.items():
        far = np.inf if ">" in sign else -np.inf
        near = low[place] if "=" in sign else np.nextafter(low[place], far)
        low[place], high[place] = np.minimum(near, far), np.maximum(near, far)
    for place, word in column.words.items():
        if band := _RANGE.fullmatch(word):
            low[place], high[place] = sorted(map(plain_number, band.groups()))
    return low, high
