"""A measurement's unit, and what to do about the cells that are not plain numbers."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from osa_bridge.cohort.cells import number_text
from osa_bridge.cohort.coding import PAIR
from osa_bridge.cohort.guessing import thresholds as limit
from osa_bridge.cohort.guessing.doubts import Doubts, are_few
from osa_bridge.cohort.guessing.names import hints, named_unit
from osa_bridge.cohort.studyfile import ColumnSpec, setting
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import (
    UNITS,
    ZERO_WORDS,
    Amounts,
    dimension,
    factor,
    read_amounts,
    unit_named,
)
from osa_bridge.wording import counted, listing

_USUAL = ("cm", "m", "mm", "kg", "g", "%", "fraction", "years", "hours", "minutes")
"""Units that a clinic leaves unwritten as a matter of course."""
_RIVALS = (*_USUAL, "in", "lb", "months", "weeks", "days")
_ELAPSED = ("years", "months", "weeks", "days")


def amounts_of(column: Column, spec: ColumnSpec) -> Amounts:
    """The column's numbers. A long column of text is not gone through."""
    sample = column.texts[: limit.SAMPLED_TEXTS]
    if len(sample) < len(column.texts) and np.mean([t[0].isalpha() for t in sample]) > 1 / 2:
        return Amounts(column.numbers)
    return read_amounts(column, expected_unit(column, spec.unit))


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


def pair_names(column: Column) -> tuple[str, str] | None:
    """Names for the halves of cells such as `120/80`, if they are blood pressures."""
    pairs = [PAIR.fullmatch(text.lower()) for text in column.texts[: limit.SAMPLED_TEXTS].tolist()]
    fitting = sum(bool(pair and 300 > int(pair[1]) > int(pair[2]) >= 20) for pair in pairs)
    return ("systolic", "diastolic") if fitting > len(pairs) / 2 else None


def settle_unit(column: Column, amounts: Amounts, spec: ColumnSpec, doubts: Doubts) -> str:
    """The unit of the variable, which is also that of its bare numbers."""
    if amounts.ambiguous:
        doubts.ask(
            f"holds {amounts.ambiguous}, where the comma may mark decimals or thousands.",
            {
                "If it marks decimals": setting("decimal", to=","),
                "If it marks thousands": setting("decimal", to="."),
            },
        )
    if spec.unit is not None:
        return unit_named(spec.unit)
    stated, named = unit_counts(column, amounts), named_unit(column)
    if not stated:
        return named
    commonest = min(stated, key=lambda unit: (-stated[unit], unit))
    if any(np.isnan(factor(unit, commonest)) for unit in stated):
        _ask_about_foreign_units(column, amounts, stated, doubts)
        return commonest
    if not np.isnan(factor(commonest, named)):
        return named
    is_bare = ~np.isnan(amounts.numbers)
    is_bare[list(amounts.units)] = False
    if not is_bare.any():
        return commonest
    bare = np.repeat(amounts.numbers[is_bare], column.counts[is_bare])
    span = (bare.min(), np.median(bare), bare.max())
    if are_few(len(bare), column) and len(stated) == 1:
        # So few numbers have no span, and are themselves what must fit.
        written = amounts.numbers[list(amounts.units)]
        if np.all(
            (bare >= written.min() / limit.UNIT_SLACK) & (bare <= written.max() * limit.UNIT_SLACK)
        ):
            return commonest
    if unit := fitting_unit(column, amounts, stated, *span):
        return unit
    examples = column.texts[list(amounts.units)]
    doubts.ask(
        f"holds {listing(examples, 3)} among numbers from {span[0]:g} to {span[2]:g} that have "
        "no unit.",
        {f"If those are in {unit}": doubts.settings(unit=unit) for unit in _rivals(stated)},
    )
    return commonest


def fitting_unit(
    column: Column, amounts: Amounts, stated: Counter[str], low: float, median: float, high: float
) -> str | None:
    """The unit of bare numbers with this span, if the cells that state theirs leave no doubt."""
    places, distances = [p for p, unit in amounts.units.items() if unit in stated], {}
    for unit in _rivals(stated):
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


def settle_words(
    column: Column, amounts: Amounts, unit: str, spec: ColumnSpec, doubts: Doubts
) -> list[str]:
    """Ask about cells that give no number, unless they are few. Gives any more missing codes."""
    numbers = amounts.in_unit(unit)
    if spec.parts:
        numbers = np.array([0 if PAIR.fullmatch(key) else np.nan for key in column.keys])
    is_zero = column.holds(ZERO_WORDS) & np.isnan(numbers)
    unread = np.isnan(numbers) & ~is_zero
    cells = int(column.counts[unread].sum())
    if not are_few(cells, column) and not doubts.questions:
        ask_about_unreadable(column, unread, doubts)
    known = numbers[~np.isnan(numbers)]
    if not len(known) or spec.parts:
        return []
    if not spec.range and not amounts.units and not doubts.questions:
        _doubt_two_units(column, doubts)
    return _settle_zeros(column, is_zero, known, doubts) if spec.missing is None else []


def ask_about_unreadable(column: Column, unread: np.ndarray, doubts: Doubts) -> None:
    texts, answers = column.texts[unread], {}
    if not unread.all():
        blanked = doubts.blanking(texts)
        answers["To read them as blank, or as numbers that you write in"] = blanked
    if len(column.texts) <= limit.MAX_LEVELS:
        answers["If every answer is a category"] = doubts.settings(type="nominal")
    doubts.ask(
        f"has {counted(column.counts[unread].sum(), 'cell')} that cannot be read as numbers: "
        f"{listing(texts, 6, 30)}.",
        answers | doubts.or_leave_out(),
    )


def _rivals(stated: Collection[str]) -> list[str]:
    """The units that bare numbers may have, beside these."""
    kind = dimension(first := min(stated))
    alike = [
        unit
        for unit in _RIVALS
        if dimension(unit) == kind and (unit in _ELAPSED) == (first in _ELAPSED)
    ]
    return list(dict.fromkeys([*alike, *sorted(stated)]))


def _ask_about_foreign_units(
    column: Column, amounts: Amounts, stated: Mapping[str, int], doubts: Doubts
) -> None:
    answers = {}
    for unit in sorted(stated):
        others = [p for p, own in amounts.units.items() if np.isnan(factor(own, unit))]
        blanked = doubts.blanking(column.texts[others])
        answers[f"To keep {unit}, with the others blank or as you convert them"] = blanked
    doubts.ask(
        f"mixes units that cannot be converted ({listing(sorted(stated))}).",
        answers | doubts.or_leave_out(),
    )


def _settle_zeros(
    column: Column, is_zero: np.ndarray, known: np.ndarray, doubts: Doubts
) -> list[str]:
    """`None` may be no cigarettes, or a program's word for a blank."""
    words = sorted({column.keys[place] for place in np.flatnonzero(is_zero)})
    if not words or hints(column.name, "never zero", "age"):
        return words
    is_count = not (known % 1).any() and 0 <= known.min() <= max(1, known.max() / limit.UNIT_RATIO)
    is_item = known.max() <= limit.LARGEST_ITEM_SCORE and not hints(column.name, "quantity")
    if is_count and (words != ["none"] or not (is_item or known.min() == 0)):
        return []
    if not is_count and are_few(column.counts[is_zero].sum(), column):
        return words
    texts = column.texts[is_zero]
    doubts.ask(
        f"holds {listing(texts)} among numbers from {known.min():g} to {known.max():g}.",
        {
            "If that means 0": doubts.corrections((text, "0") for text in texts),
            'If it means "no answer"': doubts.blanking(texts),
        },
    )
    return []


def _doubt_two_units(column: Column, doubts: Doubts) -> None:
    """Ask about two tight clusters in two units, such as 1.35 among 88 to 170."""
    values = np.unique(column.numbers[~np.isnan(column.numbers)])
    if len(values) <= limit.MOST_BANDS or values[0] <= 0:
        return
    cut = int(np.argmax(values[1:] / values[:-1])) + 1
    low, high = values[:cut], values[cut:]
    tight = all(side[-1] < limit.UNIT_RATIO * side[0] for side in (low, high))
    coldest, hottest = limit.BODY_CELSIUS
    if all(coldest <= degrees <= hottest for degrees in (*low, *(high - 32) / 1.8)):
        cells, how = column.numbers >= high[0], "To convert them from Fahrenheit"
        converted = ((column.numbers[cells] - 32) / 1.8).round(2)
    elif tight and high[0] >= limit.UNIT_GAP * low[-1]:
        scale = 10 ** round(np.log10(np.median(high) / np.median(low)))
        fewer, scale = (low, scale) if len(low) < len(high) else (high, 1 / scale)
        cells, how = np.isin(column.numbers, fewer), f"To multiply them by {scale:g}"
        converted = (column.numbers[cells] * scale).round(9)
    else:
        return
    texts = column.texts[cells]
    doubts.ask(
        f"holds {listing(texts, 3)}, far from its other values, as if in another unit.",
        {
            how: doubts.corrections(zip(texts, map(number_text, converted), strict=True)),
            "To read them as blank": doubts.blanking(texts),
            "If they are right": doubts.settings(range=[0, float(values[-1])]),
        },
    )
