"""Working out what one column is from its cells. The outcome is never consulted."""

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.bands import in_band_order
from osa_bridge.cohort.bare_numbers import unit_counts
from osa_bridge.cohort.cells import key_of, plain_number
from osa_bridge.cohort.guessing import measurements, roles
from osa_bridge.cohort.guessing.choices import common_choices, is_multi_select
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.levels import find_levels, is_labelled, listed_levels, slips
from osa_bridge.cohort.guessing.missing_codes import Codes, settle_codes
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.scales import on_scale
from osa_bridge.cohort.studyfile import ColumnSpec
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import ZERO_WORDS, Amounts
from osa_bridge.wording import counted

NOT_APPLICABLE = "not applicable"


def guess_column(
    column: Column, spec: ColumnSpec, codes: Codes, doubts: Doubts, *, is_skipped: bool = False
) -> ColumnSpec | str:
    """The column's settings as a predictor, with nothing left open; or why it is none."""
    missing = settle_codes(column, spec, codes, doubts)
    if column.na_rows is not None and "na" in map(key_of, spec.levels or ()):
        column = column.with_answer("NA", column.na_rows)
    column = column.without(missing)
    is_open = spec.type is None and spec.levels is None
    amounts = measurements.amounts_of(column, spec)
    parts = spec.parts or (measurements.pair_names(column) if spec.levels is None else None)
    numeric = bool(parts) or _is_numeric(column, amounts)
    units = set(amounts.units.values())
    is_timed = bool(units & {"hours", "minutes"}) and hints(column.name, "duration")
    durations = is_timed or ("years" in units and hints(column.name, "age"))
    reason = roles.why_unusable(column, numeric=numeric, durations=durations or bool(spec.unit))
    is_multiple = spec.type == "multiple" or (
        is_open and (not reason or bool(spec.role)) and is_multi_select(column, doubts)
    )
    if not (reason or numeric or is_multiple):
        reason = roles.why_text(column)
        if reason and is_open and not spec.role and _is_meant_as_numbers(column, amounts):
            measurements.ask_about_unreadable(column, ~_readable(column, amounts), doubts)
            return "numbers mixed with too much that is no number"
    if spec.role == "ignore" or (reason and is_open and not spec.role) or not len(column.texts):
        doubts.questions.clear()
        doubts.notes.clear()
        return reason or "the study file ignores it"

    found: dict[str, object] = {
        "role": "predictor",
        "label": spec.label or column.declared.label,
        "questionnaire": spec.questionnaire or column.declared.questionnaire,
        "missing": missing,
    }
    measured = parts or spec.range or spec.unit or spec.cut is not None
    if is_multiple:
        found |= {"type": "multiple", "levels": spec.levels or common_choices(column)}
        if not found["levels"]:
            return "a list of choices that are all rare"
    elif spec.type == "continuous" or (
        is_open and numeric and (measured or _is_measurement(column, amounts))
    ):
        found |= _continuous(
            column, amounts, spec.model_copy(update={"parts": parts}), missing, doubts
        )
    else:
        found |= _categorical(column, spec, numeric and not (parts or amounts.units), doubts)
    if is_skipped and spec.skipped is None and not is_multiple:
        found["skipped"] = spec.blank or _skipped_answer(found)
    return spec.model_copy(update=found)


def _readable(column: Column, amounts: Amounts) -> np.ndarray:
    """Which of the column's texts give a number, with or without a real unit."""
    readable = ~np.isnan(amounts.numbers)
    units = unit_counts(column, amounts)
    readable[[place for place, unit in amounts.units.items() if unit not in units]] = False
    return readable


def _is_numeric(column: Column, amounts: Amounts) -> bool:
    """Mostly numbers. Bands such as `5-9` or `3+` among a few numbers make categories."""
    readable = _readable(column, amounts)
    if not np.isnan(column.numbers).any():
        return True
    if not readable.any() or is_labelled(column):
        return False
    if len(column.texts) <= limit.MOST_BANDS and (
        on_scale(column.keys) or _are_bands(column, amounts)
    ):
        return False
    share = column.counts[readable | column.holds(ZERO_WORDS)].sum() / column.filled
    if readable.sum() <= limit.LARGEST_ITEM_SCORE:
        return bool(share >= 1 - limit.PARTLY_NUMERIC_SHARE)
    return bool(share >= limit.NUMERIC_SHARE)


def _are_bands(column: Column, amounts: Amounts) -> bool:
    if (column.numbers % 1 > 0).any() or np.nansum(column.numbers > limit.MOST_BANDS):
        return False
    exact = ~np.isnan(amounts.numbers) | column.holds(ZERO_WORDS)
    exact[list(amounts.signs)] = False
    return not exact.all() and bool(in_band_order(list(dict.fromkeys(column.keys))))


def _is_meant_as_numbers(column: Column, amounts: Amounts) -> bool:
    """Whether a column that looks like free text is a measurement with many unreadable cells."""
    readable = _readable(column, amounts)
    sample = column.texts[: limit.SAMPLED_TEXTS].tolist()
    like_amounts = [
        len(t) <= limit.LONGEST_AMOUNT and t.lstrip("<>~ ")[:1].isdigit() for t in sample
    ]
    repeats = column.counts.max() > 1 and len(column.texts) < limit.DISTINCT_SHARE * column.filled
    share = column.counts[readable].sum() / column.filled
    is_meant = share >= limit.PARTLY_NUMERIC_SHARE or (
        repeats and np.mean(like_amounts) >= 1 - limit.PARTLY_NUMERIC_SHARE
    )
    return bool(is_meant) and not hints(column.name, "text")


def _is_measurement(column: Column, amounts: Amounts) -> bool:
    numbers = column.distinct_numbers
    if len(numbers) <= limit.MAX_LEVELS and is_labelled(column):
        return False
    is_written = _readable(column, amounts) | column.holds(ZERO_WORDS)
    if (numbers % 1).any() or is_written.sum() > (~np.isnan(column.numbers)).sum():
        return True
    if len(numbers) <= limit.MAX_LEVELS and hints(column.name, "category"):
        return False
    is_large = np.abs(numbers).max(initial=0) > limit.LARGEST_ITEM_SCORE
    return bool(is_large or (len(numbers) > 2 and hints(column.name, "quantity")))


def _continuous(
    column: Column, amounts: Amounts, spec: ColumnSpec, missing: tuple[str, ...], doubts: Doubts
) -> dict[str, object]:
    if spec.levels or spec.scores:
        raise doubts.mistake("a continuous column has no levels or scores. Remove them.")
    if spec.reverse and not spec.range:
        raise doubts.mistake("to reverse a continuous column, give its range = [low, high].")
    if spec.skipped is not None and np.isnan(plain_number(spec.skipped)):
        raise doubts.mistake("skipped must be a number, as the column is continuous.")
    unit = measurements.settle_unit(column, amounts, spec, doubts)
    blanks = measurements.settle_words(column, amounts, unit, spec, doubts)
    roles.doubt_an_identifier(column, doubts, stated=bool(spec.role or spec.type))
    return {
        "type": "continuous",
        "unit": unit or None,
        "parts": spec.parts,
        "missing": (*missing, *blanks),
    }


def _categorical(
    column: Column, spec: ColumnSpec, numeric: bool, doubts: Doubts
) -> dict[str, object]:
    if spec.range or spec.cut is not None or spec.unit or spec.parts:
        raise doubts.mistake('range, cut, unit and parts need type = "continuous", with no levels.')
    if spec.levels is None and len(column.texts) > limit.MOST_STATED_LEVELS:
        raise doubts.mistake(
            f"its {counted(len(column.texts), 'different answer')} are too many for categories. "
            'List the levels to keep, or set role = "ignore".',
        )
    is_word = np.isnan(column.numbers)
    if numeric and spec.type == "nominal" and is_word.any():
        numeric = False
    elif numeric and spec.levels is None:
        measurements.settle_words(column, Amounts(column.numbers), "", spec, doubts)
    listed = list(map(key_of, spec.levels or ()))
    levels = find_levels(column.without(slips(column, listed)), numeric=numeric)
    if spec.levels is not None:
        levels = listed_levels(spec.levels, levels)
    names, scores = tuple(levels.scores), spec.scores or tuple(levels.scores.values())
    if len(scores) != len(names):
        raise doubts.mistake(f"it has {len(names)} levels and {len(scores)} scores. Match them.")
    if spec.type == "binary" and len(names) > 2:
        raise doubts.mistake(f'it has {len(names)} levels. Make it "ordinal" or "nominal".')
    kind = "binary" if len(names) <= 2 else "ordinal" if levels.ordered else "nominal"
    return {"type": spec.type or kind, "levels": names, "scores": scores}


def _skipped_answer(found: dict[str, object]) -> str:
    """0 for an amount, such as nights of snoring; otherwise a level of its own."""
    levels = found.get("levels")
    if not isinstance(levels, tuple):
        return "0"
    counts_up = found["type"] == "ordinal" and all(plain_number(level) > 0 for level in levels)
    return "0" if counts_up else NOT_APPLICABLE
