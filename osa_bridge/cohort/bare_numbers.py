"""The unit of numbers that are written without one, from the name or from the other cells."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.names import hints, named_unit
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import (
    UNITS,
    Amounts,
    dimension,
    hours_or_minutes,
    read_amounts,
    unit_named,
)

_USUAL = ("cm", "m", "mm", "kg", "g", "%", "fraction", "years", "hours", "minutes")
"""Units that a clinic leaves unwritten as a matter of course."""
_RIVALS = (*_USUAL, "in", "lb", "months", "weeks", "days")
_ELAPSED = ("years", "months", "weeks", "days")


def expected_unit(column: Column, stated: str | None) -> str:
    """The unit that the study file or the name gives. An age is otherwise thought of in years."""
    unit = unit_named(stated or "") or named_unit(column)
    return unit or ("years" if hints(column.name, "age") else "")


def is_known_unit(unit: str) -> bool:
    """Whether this is a known unit or a ratio such as `mg/l`, and not `approx` or `/22`."""
    return unit in UNITS or ("/" in unit and not unit[-1].isdigit())


def unit_counts(column: Column, amounts: Amounts) -> Counter[str]:
    """How many cells state each unit. A word such as `approx` is one only if it is the only one."""
    counts = Counter[str]()
    for place, unit in amounts.units.items():
        counts[unit] += int(column.counts[place])
    real = Counter({unit: n for unit, n in counts.items() if is_known_unit(unit)})
    is_one_word = len(counts) == 1 and len(column.texts) > limit.LARGEST_ITEM_SCORE
    return counts if is_one_word else real


def fitting_unit(
    column: Column, amounts: Amounts, stated: Counter[str], low: float, median: float, high: float
) -> str | None:
    """The unit of bare numbers with this span, if the cells that state theirs leave no doubt."""
    places, distances = [p for p, unit in amounts.units.items() if unit in stated], {}
    for unit in possible_units(stated):
        typical = np.median(np.repeat(amounts.in_unit(unit)[places], column.counts[places]))
        if (
            low - abs(low) * (1 - 1 / limit.UNIT_SLACK)
            <= typical
            <= high + abs(high) * (limit.UNIT_SLACK - 1)
        ):
            distances[unit] = abs(np.log(typical / median)) if typical * median > 0 else np.inf
    ranked = sorted(distances, key=distances.__getitem__)
    if hints(column.name, "age") and "years" in stated and "years" in ranked:
        return "years"
    if not ranked:
        return None
    best = ranked[0]
    usual = [unit for unit in ranked if unit in stated and unit in _USUAL]
    too_few = stated.total() < limit.FEWEST_FOR_A_MEDIAN
    if usual and (usual[0] == best or too_few):
        best = usual[0]
    elif too_few and ranked[1:] and best not in _USUAL:
        # 44 lb is an ordinary child among pounds and among kilograms.
        return None
    elif best not in {*stated, *_USUAL} or (
        ranked[1:] and (usual or distances[best] > limit.CLEARLY_CLOSER * distances[ranked[1]])
    ):
        return None
    # "6 months" among bare years and "45 min" among bare hours may fit only by chance.
    may_be_years = best in _ELAPSED[1:] and low < limit.OLDEST_CHILD
    may_be_hours = best == "minutes" and high <= limit.HOURS_IN_A_DAY
    return None if may_be_years or may_be_hours else best


def possible_units(stated: Collection[str]) -> list[str]:
    """The units that bare numbers may have, beside these."""
    kind = dimension(first := min(stated))
    alike = [
        unit
        for unit in _RIVALS
        if dimension(unit) == kind and (unit in _ELAPSED) == (first in _ELAPSED)
    ]
    return list(dict.fromkeys([*alike, *sorted(stated)]))


def unclear_durations(column: Column, unit: str, lowest: float) -> np.ndarray:
    """Which texts, such as `8:30`, are read as hours and minutes and may be minutes and seconds.

    `unit` is the column's, if known, and `lowest` its lowest bare number, or 0.
    """
    unclear = np.zeros(len(column.texts), dtype=bool)
    if unit not in ("", "minutes", "seconds") or not (places := hours_or_minutes(column, unit)):
        return unclear
    longest = read_amounts(column, "hours").numbers[places].max()
    is_named = hints(column.name, "in hours") and longest <= limit.HOURS_IN_A_DAY
    # Among nights of 400 minutes and more, 7:30 is no seven and a half.
    unclear[places] = not (is_named or (unit == "minutes" and longest < lowest / limit.UNIT_RATIO))
    return unclear
