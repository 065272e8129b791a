"""Which subjects are positive."""

import operator
import re
from collections.abc import Sequence

import numpy as np

from osa_bridge.cohort.cells import key_of
from osa_bridge.cohort.levels import find_levels, strays
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.plan import Plan
from osa_bridge.cohort.roles import MAX_LEVELS
from osa_bridge.cohort.scales import bare
from osa_bridge.cohort.table import Column
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, listing

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_CUT_OFF = re.compile(r"([<>]=?) ?(-?\d*[.,]?\d+)")


def code_outcome(plan: Plan, name: str, log: Log) -> tuple[np.ndarray, str]:
    """1, 0 or NaN for each row, and what counts as positive, in words."""
    column = plan.table.columns[name]
    wanted = _wanted(column, plan.study.positive)
    listed = list(map(key_of, [*wanted, *(plan.specs[name].levels or ())]))
    missing = [key for key in plan.missing[name] if key not in listed]
    answered = column.without(missing)
    if len(answered.texts) < len(column.texts):
        found = [key for key in missing if column.holds([key]).any()]
        log.column(column.name, "missing code", f"{listing(found)} read as no outcome")
    if not len(answered.texts):
        raise InputError(f'Outcome column "{column.name}" is blank. Name another with --outcome.')
    answered.require_clear_numbers()
    if negative := _wanted(column, plan.study.negative):
        named = answered.holds(map(key_of, [*wanted, *negative]))
        answered = answered.without(np.array(answered.keys)[~named].tolist())
    if odd := strays(answered, listed):
        cells = counted(answered.counts[answered.holds(odd)].sum(), "cell")
        log.column(
            name, "unreadable", f"{cells} with none of the usual answers, read as no outcome"
        )
        answered = answered.without(odd)

    cut_off = _cut_off(wanted)
    if cut_off and not answered.holds(map(key_of, wanted)).any():
        values, words = _by_cut_off(answered, *cut_off), f"{cut_off[0]}{cut_off[1]:g}"
        log.file("read", f'Positive means "{column.name}" {words}.')
        if unread := answered.counts[np.isnan(values)].sum():
            reason = f"{counted(unread, 'cell')} with no number, read as no outcome"
            log.column(name, "unreadable", reason)
    else:
        values, words = _by_value(answered, wanted, log)
    if len(classes := np.unique(values[~np.isnan(values)])) == 1:
        raise InputError(
            f'With --positive "{words}", {"every" if classes[0] else "no"} subject is positive in '
            f'"{column.name}". A study needs both classes: check the column and --positive.'
        )
    return answered.spread(values), words


def _wanted(column: Column, positive: Sequence[str]) -> list[str]:
    """The values asked for. Commas part them, unless the whole is one value or a cut-off."""
    return [
        part.strip()
        for text in positive
        for part in ([text] if _is_whole(column, text) else text.split(","))
        if part.strip()
    ]


def _is_whole(column: Column, text: str) -> bool:
    return bool(_cut_off([text]) or column.holds([key_of(text)]).any())


def _cut_off(wanted: Sequence[str]) -> tuple[str, float] | None:
    if len(wanted) != 1:
        return None
    match = _CUT_OFF.fullmatch(wanted[0].replace("≥", ">=").replace("≤", "<="))
    return (match[1], float(match[2].replace(",", "."))) if match else None


def _by_cut_off(column: Column, sign: str, limit: float) -> np.ndarray:
    compare = _COMPARISONS[sign]
    values = np.where(np.isnan(column.numbers), np.nan, compare(column.numbers, limit))
    for place, word in column.words.items():
        # A result such as "<1" or ">30" counts if all that it may stand for falls on one side.
        if bound := _cut_off([word]):
            far = np.inf if ">" in bound[0] else -np.inf
            near = bound[1] if "=" in bound[0] else np.nextafter(bound[1], far)
            if compare(near, limit) == compare(far, limit):
                values[place] = compare(far, limit)
    unread = np.isnan(values)
    if column.counts[unread].sum() > 0.2 * column.counts.sum():
        raise InputError(
            f'A cut-off needs numbers, but "{column.name}" holds {listing(column.texts[unread], 6)}'
            ". Give --positive the values that count as positive, parted by commas."
        )
    return values


def _by_value(column: Column, wanted: Sequence[str], log: Log) -> tuple[np.ndarray, str]:
    if len(set(column.keys)) > MAX_LEVELS:
        way_out = (
            'Give a cut-off, such as --positive ">=5"'
            if len(column.words) < len(column.texts) / 2
            else "Name a column with a few classes, using --outcome"
        )
        raise InputError(
            f'Outcome column "{column.name}" has over {MAX_LEVELS} different values. {way_out}.'
        )
    levels = find_levels(column, numeric=not column.words)
    names = list(levels.scores)
    spellings = {bare(key): level for key, level in levels.spellings.items()} | levels.spellings
    unknown = [value for value in wanted if key_of(value) not in spellings]
    if unknown or not wanted:
        lacks = f'no value "{unknown[0]}". It has ' if unknown else ""
        example = ",".join(names[1:] if levels.ordered and names[1:] else names[-1:])
        raise InputError(
            f'Outcome column "{column.name}" has {lacks}{counted(len(names), "value")} '
            f"({listing(names, MAX_LEVELS)}). Say which count as positive, as in: "
            f'--positive "{example}"'
        )
    chosen = {spellings[key_of(value)] for value in wanted}
    words = ", ".join(name for name in names if name in chosen)
    others = listing(name for name in names if name not in chosen)
    log.file("read", f'In "{column.name}", positive means {words}; negative means {others}.')
    answers = np.array([levels.spellings[key] for key in column.keys])
    lone = [name for name in names if column.counts[answers == name].sum() == 1]
    if lone := [name for name in lone if name not in chosen and column.words]:
        reason = f"only one subject has {listing(lone)}, which counts as negative"
        log.column(column.name, "suspect", reason)
    return np.isin(answers, list(chosen)).astype(float), words
