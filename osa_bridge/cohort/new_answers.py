"""Reading one variable of new subjects, whose answers may go beyond the study's."""

from collections.abc import Set
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from osa_bridge.cohort.bands import in_band_order
from osa_bridge.cohort.bare_numbers import (
    expected_unit,
    fitting_unit,
    unclear_durations,
    unit_counts,
)
from osa_bridge.cohort.cells import key_of, number_text, plain_number
from osa_bridge.cohort.codes import (
    HIGH_CODES,
    LOW_CODES,
    NINES,
    is_impossible,
    is_likely_low_code,
    is_low_code,
    non_answers,
)
from osa_bridge.cohort.coding import (
    NO_CHOICE,
    Coded,
    choices_ticked,
    code,
    labelled_keys,
    level_positions,
)
from osa_bridge.cohort.model import Reading, Variable
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.scales import on_scale, yes_or_no
from osa_bridge.cohort.strays import are_few, are_too_many
from osa_bridge.cohort.table import Column, Table
from osa_bridge.cohort.thresholds import NEW_CATEGORY_SHARE, UNREAD_SHARE
from osa_bridge.cohort.times import (
    LAST_DAY,
    TURNED_DATE,
    date_orders,
    day_numbers,
    need_a_12_hour_clock,
)
from osa_bridge.cohort.units import ZERO_WORDS, read_amounts, unit_named
from osa_bridge.wording import listing

_FEWEST_TO_COMPARE = 10
"""So many subjects show whether a whole column is shifted or rescaled."""
_SHIFTED_SHARE = 0.1
_OUTSIDE_SHARE, _INSIDE_SHARE, _MEDIAN_RATIO = 0.25, 0.9, 1.25
"""A column is in another unit if so much of it lies outside the study's span, and converting it
brings so much inside, with a median this near the study's."""
_FACTORS = (10, 12, 60, 100, 1000)
_BODY_FACTORS = (2.2046, 2.54, 18, 38.67)
"""Between the two usual units of a weight, a length, glucose and cholesterol."""


@dataclass
class NewAnswers:
    coded: Coded
    misfit: str | None = None
    """Why the column as a whole is not the study's."""
    withheld: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that can get no risk, by reason."""


def read_answers(
    table: Table, variable: Variable, reading: Reading, in_use: Set[float]
) -> NewAnswers:
    """The variable's answers. `in_use` holds the missing codes of the study's other columns."""
    column, *others = (table.columns[table.find(n) or n] for n in reading.columns(variable.name))
    if others:
        return _derived(table, column, others[0], variable, reading)
    reading = with_declared_blanks(column, reading)
    column = column.with_blanks_as(reading.blank).without(reading.missing)
    if misfit := _false_dates(column, variable, reading):
        return NewAnswers(code(table, variable, reading), misfit)
    if variable.kind == "continuous":
        return _measured(table, column, variable, reading, in_use)
    if reading.choice:
        return NewAnswers(code(table, variable, reading), _unknown_choices(column, reading))
    return _categorical(table, column, variable, reading, nines=bool(in_use & NINES))


def _false_dates(column: Column, variable: Variable, reading: Reading) -> str | None:
    """Names the cells that a spreadsheet has made dates of, where the study had none."""
    column = column.without([*reading.spellings, *map(key_of, variable.levels)])
    places = list(day_numbers(column))
    if span := reading.range or reading.seen:
        places = [place for place in places if is_impossible(column.numbers[place], *span)]
    written = [place for place, word in column.words.items() if TURNED_DATE.fullmatch(word)]
    # Among measurements a few written dates are blank, as in the study. A band would be lost whole.
    if variable.levels or not are_few(column.counts[written].sum(), column):
        places += written
    return dates_in_words(column, places) if places else None


def dates_in_words(column: Column, places: list[int]) -> str:
    return (
        f"holds {listing(column.texts[places], 3)}, as if a spreadsheet had made a date of a cell "
        "such as 3-4 or 17.5"
    )


def with_declared_blanks(column: Column, reading: Reading) -> Reading:
    """The reading with this file's own codes and words for "no answer"."""
    found = [*column.declared.missing, *non_answers(column)]
    return reading.with_missing([key for key in found if key not in reading.spellings])


def with_yes_and_no(column: Column, levels: tuple[str, ...], reading: Reading) -> Reading:
    """Yes/No, TRUE/FALSE and 1/0 are one coding, unless the study gave digits other meanings."""
    sides = {yes_or_no(key_of(level)): level for level in levels if level != reading.skipped}
    if sides.keys() != {False, True} or len(levels) > 2 + (reading.skipped is not None):
        return reading
    has_codes = any(key.isdigit() for key in reading.spellings.keys() - {"0", "1"})
    found = {
        key: sides[said]
        for key in {*column.keys, *labelled_keys(column)}
        if (said := yes_or_no(key)) is not None and not (has_codes and key.isdigit())
    }
    return reading.model_copy(update={"spellings": found | reading.spellings})


def _derived(
    table: Table, start: Column, end: Column, variable: Variable, reading: Reading
) -> NewAnswers:
    orders = date_orders(start, end) if reading.years_between else []
    if len(orders) == 1:
        reading = reading.model_copy(update={"dates": orders[0]})
    new = _checked_against_span(code(table, variable, reading), variable, reading)
    for column in (start, end) if reading.years_between else ():
        is_day_number = column.spread(column.numbers <= LAST_DAY, False) & ~pd.isna(
            new.coded.answers
        )
        new.coded.remark("converted", "a spreadsheet's day number read as a date", is_day_number)
    if len(orders) > 1 and not reading.dates:
        new.misfit = "comes from dates whose day and month cannot be told apart: write 2024-01-31"
    if reading.hours_between and not reading.clock:
        reason = f'"{start.name}" may be on a 12-hour clock; write it as 21:30 or 9:30 pm'
        new.withheld = {reason: need_a_12_hour_clock(start, end), **new.withheld}
    return new


def _measured(
    table: Table, column: Column, variable: Variable, reading: Reading, in_use: Set[float]
) -> NewAnswers:
    unit = known_unit = unit_named(reading.unit)
    amounts = read_amounts(column, expected_unit(column, unit))
    low, high = reading.range or reading.seen or (-np.inf, np.inf)
    if not unit and (stated := unit_counts(column, amounts)) and reading.seen:
        unit = fitting_unit(column, amounts, stated, *reading.span) or ""
        # 120 cm is near enough to a study's 35 to 70, which are inches.
        unit = unit if unit and low <= np.nanmedian(amounts.in_unit(unit)) <= high else ""
    never_zero = hints(column.name, "never zero", "age") and low > 0
    codes = sorted(ZERO_WORDS) if never_zero or low > high / 10 > 0 else []
    if not reading.range:
        codes += [
            number_text(number)
            for number in column.distinct_numbers.tolist()
            if (number in HIGH_CODES and number > 10 and is_impossible(number, low, high))
            or is_low_code(number, low, high)
            or (number in in_use and is_likely_low_code(number, low, high))
            or (number == 0 < low and hints(column.name, "never zero"))
        ]
    reading = reading.model_copy(update={"unit": unit}).with_missing(codes)
    new = _checked_against_span(code(table, variable, reading), variable, reading)
    if amounts.ambiguous:
        new.misfit = f"holds {amounts.ambiguous}, where the comma may mark decimals or thousands"
    if reading.part is None and amounts.units:
        unclear = unclear_durations(column, known_unit, low)
        reason = f'"{variable.name}" may count hours or minutes; write it with its unit'
        new.withheld[reason] = column.spread(unclear, False)
        foreign = np.isnan(amounts.in_unit(unit)) & ~np.isnan(amounts.numbers)
        reason = f'"{variable.name}" has a unit that may not be the study\'s; write a bare number'
        new.withheld[reason] = column.spread(foreign, False)
    return new


def _checked_against_span(coded: Coded, variable: Variable, reading: Reading) -> NewAnswers:
    values = np.asarray(coded.answers)
    new = NewAnswers(coded)
    if are_too_many(coded.unread.sum(), coded.unread.sum() + (~np.isnan(values)).sum()):
        new.misfit = f"has {coded.unread.sum():,} cells that give no {reading.number_in_words}"
    if reading.range or not reading.seen:
        return new
    low, high = reading.seen
    span = f"the study's {low:g} to {high:g}"
    impossible, outside = is_impossible(values, low, high), (values < low) | (values > high)
    new.withheld[f'"{variable.name}" is far outside {span}; check the unit'] = impossible
    coded.remark("suspect", f"a value outside {span} kept", outside & ~impossible)
    known = values[~np.isnan(values)]
    mostly_impossible = are_too_many(impossible.sum(), len(known), 1 - _OUTSIDE_SHARE)
    if mostly_impossible or _is_rescaled(variable.name, known, int(outside.sum()), reading):
        new.misfit = (
            f"runs from {known.min():g} to {known.max():g}, as if in another unit than {span}"
        )
    return new


def _is_rescaled(name: str, values: np.ndarray, outside: int, reading: Reading) -> bool:
    if len(values) < _FEWEST_TO_COMPARE or outside < _OUTSIDE_SHARE * len(values):
        return False
    low, median, high = reading.span
    for factor in _FACTORS + (_BODY_FACTORS if hints(name, "never zero") else ()):
        for converted in (values * factor, values / factor):
            inside = ((converted >= low) & (converted <= high)).mean()
            ratio = np.median(converted) / median if median else 0
            if inside >= _INSIDE_SHARE and 1 / _MEDIAN_RATIO <= ratio <= _MEDIAN_RATIO:
                return True
    return False


def _categorical(
    table: Table, column: Column, variable: Variable, reading: Reading, nines: bool
) -> NewAnswers:
    reading = with_yes_and_no(column, variable.levels, reading)
    numbers = _numbered_levels(variable, reading)
    top = max(numbers, default=0)
    unknown = level_positions(column, variable.levels, reading) < 0
    codes = [
        number_text(number)
        for number in column.numbers[unknown].tolist()
        if (number in LOW_CODES and min(numbers, default=0) >= 0)
        or (number in HIGH_CODES and number > top + 2 and (nines or number in NINES or number > 10))
    ]
    reading, column = reading.with_missing(codes), column.without(codes)
    unknown = level_positions(column, variable.levels, reading) < 0
    answers = compress(zip(column.keys, labelled_keys(column), strict=True), unknown)
    nearest = {
        key: level
        for key, answer in answers
        if (level := _nearest_level(answer, variable, reading, numbers))
    }
    coded = code(
        table, variable, reading.model_copy(update={"spellings": nearest | reading.spellings})
    )
    what = "an answer that the study did not have counted as the nearest that it had"
    coded.remark_on(column, column.holds(nearest), "converted", what)

    unread = column.texts[unknown & ~column.holds(nearest)]
    most = UNREAD_SHARE if variable.kind != "nominal" else NEW_CATEGORY_SHARE
    # Codes where the study had words, or words where it had codes, however few the subjects.
    is_foreign = 0 < len(unread) == len(column.texts) and (
        not column.words if not numbers else bool(column.words) and _has_only_numbers(variable)
    )
    if (
        is_foreign
        or are_too_many(coded.unread.sum(), column.filled, most)
        or _is_shifted(column, variable, numbers)
    ):
        held = listing(sorted(column.texts), 8, 20)
        return NewAnswers(coded, f"holds {held}, where the study has {listing(variable.levels, 8)}")
    return NewAnswers(coded)


def _has_only_numbers(variable: Variable) -> bool:
    return not np.isnan([plain_number(level) for level in variable.levels]).any()


def _numbered_levels(variable: Variable, reading: Reading) -> dict[float, str]:
    """The level that each number stands for."""
    spelt = {key_of(level): level for level in variable.levels} | reading.spellings
    numbers = {plain_number(key): level for key, level in spelt.items()}
    return {number: level for number, level in numbers.items() if not np.isnan(number)}


def _nearest_level(
    answer: str, variable: Variable, reading: Reading, numbers: dict[float, str]
) -> str | None:
    """The level nearest to an answer on the same scale. Of two as near, the more symptomatic."""
    levels = {key_of(level): level for level in variable.levels if level != reading.skipped}
    is_yes_no = variable.kind == "binary" and (set(numbers) <= {0, 1, 2} and len(numbers) > 0)
    if variable.kind == "nominal" or is_yes_no or not levels:
        return None
    if numbers and not np.isnan(number := plain_number(answer)):
        places = {level: place for place, level in numbers.items()}
        if is_impossible(number, min(numbers), max(numbers)):
            return None
    elif steps := on_scale([*levels, answer]):
        number = steps[answer].place
        places = {level: steps[key].place for key, level in levels.items()}
    elif bands := in_band_order([*levels, answer]):
        number = bands.index(answer)
        places = {level: bands.index(key) for key, level in levels.items()}
    else:
        return None
    ranked = [level for level in reversed(variable.levels) if level in places]
    return min(ranked, key=lambda level: abs(places[level] - number))


def _is_shifted(column: Column, variable: Variable, numbers: dict[float, str]) -> bool:
    """Whether the codes count from another start than the study's, as 1/2 does beside 0/1."""
    counts = pd.Series(column.counts, column.numbers).groupby(level=0).sum()
    own = set(numbers)
    if variable.kind == "binary" and own <= {0, 1, 2}:
        if len(own) < 2:
            own = set() if yes_or_no(key_of(variable.levels[0])) is None else {0, 1}
        found = set(counts.index)
        return bool(
            own and found - own and any(found <= {n + step for n in own} for step in (1, -1))
        )
    if len(own) < 2 or counts.sum() < _FEWEST_TO_COMPARE:
        return False
    for step, first, last in ((1, min(own), max(own)), (-1, max(own), min(own))):
        moved = {first + step, last + step} <= set(counts.index) and first not in counts.index
        if moved and counts[last + step] >= _SHIFTED_SHARE * counts.sum():
            return True
    return False


def _unknown_choices(column: Column, reading: Reading) -> str | None:
    cells = [keys - NO_CHOICE for keys in choices_ticked(column)]
    unknown = [bool(keys) and not keys & reading.spellings.keys() for keys in cells]
    listed = column.counts[[bool(keys) for keys in cells]].sum()
    if not are_too_many(column.counts[unknown].sum(), listed, NEW_CATEGORY_SHARE):
        return None
    choices = listing(dict.fromkeys(reading.spellings.values()), 8)
    return f"holds {listing(column.texts[unknown], 6, 20)}, where the study has {choices}"
