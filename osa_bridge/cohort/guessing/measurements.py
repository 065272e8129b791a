"""A measurement's unit, and what to do about the cells that are not plain numbers."""

from collections.abc import Mapping

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.bare_numbers import (
    expected_unit,
    fitting_unit,
    possible_units,
    unclear_durations,
    unit_counts,
)
from osa_bridge.cohort.cells import number_text
from osa_bridge.cohort.coding import PAIR
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.names import hints, named_unit
from osa_bridge.cohort.strays import are_few
from osa_bridge.cohort.studyfile import ColumnSpec, setting
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import (
    ZERO_WORDS,
    Amounts,
    factor,
    read_amounts,
    unit_named,
)
from osa_bridge.wording import counted, listing


def amounts_of(column: Column, spec: ColumnSpec) -> Amounts:
    """The column's numbers. A long column of text is not gone through."""
    sample = column.texts[: limit.SAMPLED_TEXTS]
    if len(sample) < len(column.texts) and np.mean([t[0].isalpha() for t in sample]) > 1 / 2:
        return Amounts(column.numbers)
    return read_amounts(column, expected_unit(column, spec.unit))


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
    if _doubt_durations(column, expected_unit(column, spec.unit), doubts):
        return "hours"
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
        {f"If those are in {unit}": doubts.settings(unit=unit) for unit in possible_units(stated)},
    )
    return commonest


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


def _doubt_durations(column: Column, unit: str, doubts: Doubts) -> bool:
    """Ask whether cells such as `12:30` count hours or minutes, if nothing shows it."""
    bare = column.distinct_numbers
    unclear = unclear_durations(column, unit, bare[0] if len(bare) else 0)
    if not unclear.any():
        return False
    texts = column.texts[unclear]
    answers = {
        "If the column is in minutes, and they are mm:ss": doubts.settings(unit="mm:ss"),
        "If it is in hours, and they are h:mm": doubts.settings(unit="hours"),
    }
    if len(bare):
        smaller = map(number_text, read_amounts(column).in_unit("minutes")[unclear])
        lines = doubts.corrections(zip(texts, smaller, strict=True))
        answers["If they are h:mm among minutes, or mm:ss among seconds"] = lines
    doubts.ask(f"holds {listing(texts, 3)}, which may count hours or minutes.", answers)
    return True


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
    values = column.distinct_numbers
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
