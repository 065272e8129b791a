"""Telling a code for "no answer" from a real value."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.cells import key_of, number_text, plain_number
from osa_bridge.cohort.codes import (
    HIGH_CODES,
    LOW_CODES,
    NINES,
    REPEATED_DIGITS,
    is_impossible,
    is_likely_low_code,
    is_low_code,
    non_answers,
)
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.measurements import amounts_of
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.scales import is_non_answer
from osa_bridge.cohort.strays import are_few
from osa_bridge.cohort.studyfile import ColumnSpec
from osa_bridge.cohort.table import Column
from osa_bridge.wording import counted, listing


@dataclass
class Codes:
    """The conventional codes in one column."""

    certain: list[str] = field(default_factory=list)
    likely: list[str] = field(default_factory=list)
    """Codes in a file that uses nines, or the same code, elsewhere. Otherwise unclear."""
    unlikely: list[str] = field(default_factory=list)
    """A lone 7 or 88: a value, unless the file uses nines elsewhere or many cells hold it."""
    unclear: list[str] = field(default_factory=list)
    """What the rest of the file cannot settle."""


def find_codes(columns: Mapping[str, Column]) -> dict[str, Codes]:
    """Each column's codes, with those settled that the file's other columns can settle."""
    found = {name: _codes(column) for name, column in columns.items()}
    uses_nines = any(plain_number(code) in NINES for c in found.values() for code in c.certain)
    in_use = {code for codes in found.values() for code in codes.certain}
    for name, codes in found.items():
        for code in codes.likely:
            (codes.certain if uses_nines or code in in_use else codes.unclear).append(code)
        is_stray = are_few(_cells(columns[name], codes.unlikely), columns[name])
        if uses_nines and is_stray:
            codes.certain += codes.unlikely
        # Without nines, 7 is sooner the nights of a week.
        elif uses_nines or not (is_stray or codes.unlikely == ["7"]):
            codes.unclear += codes.unlikely
    return found


def outcome_codes(column: Column) -> Codes:
    """The outcome's certain codes, and as unclear all that may be one. No other column decides."""
    codes = _codes(column)
    below = column.numbers[column.numbers < 0].tolist()
    low = list(map(number_text, below)) if LOW_CODES.issuperset(below) else []
    doubted = [*codes.unclear, *codes.likely, *codes.unlikely, *low]
    return Codes(codes.certain, unclear=[code for code in doubted if code not in codes.certain])


def settle_codes(
    column: Column,
    spec: ColumnSpec,
    codes: Codes,
    doubts: Doubts,
    *,
    any_cell_matters: bool = False,
) -> tuple[str, ...]:
    """The study file's codes; else those declared or found that it does not call answers."""
    if spec.missing is not None:
        return tuple(map(key_of, spec.missing))
    listed = set(map(key_of, spec.levels or ()))
    low, high = spec.range or (np.inf, np.inf)
    labels = column.declared.label_keys

    def unlisted(found: list[str]) -> list[str]:
        return [
            code
            for code in dict.fromkeys(found)
            if not listed & {code, labels.get(code, code)} and not low <= plain_number(code) <= high
        ]

    missing = unlisted([*column.declared.missing, *codes.certain])
    # A stated range or list of levels has already said what becomes of any other value.
    if not spec.range and (unclear := unlisted(codes.unclear)) and (any_cell_matters or not listed):
        cells = _cells(column, unclear)
        if are_few(cells, column) and not any_cell_matters:
            doubts.notes.append(
                "holds what may be a missing code, far from the rest; it was kept as a value"
            )
        else:
            doubts.ask(
                f"holds {listing(unclear)} in {counted(cells, 'cell')}, far from its other values.",
                {
                    'If that is a code for "no answer"': doubts.settings(missing=missing + unclear),
                    "If it is a real value": doubts.settings(missing=missing),
                },
            )
    return tuple(missing)


def _cells(column: Column, codes: list[str]) -> int:
    return int(column.counts[column.holds(codes)].sum())


def _codes(column: Column) -> Codes:
    codes = Codes(certain=non_answers(column))
    rest = column.without([*column.declared.missing, *codes.certain])
    numbers = amounts_of(rest, ColumnSpec()).numbers
    is_number = ~np.isnan(numbers)
    values, places = np.unique(numbers[is_number], return_inverse=True)
    counts = np.bincount(places, weights=rest.counts[is_number])
    labels = column.declared.label_keys
    if labels and all(key in labels for key in rest.keys):
        # Where every value has a meaning, each is an answer wherever it stands.
        return codes
    if len(values) == 1 and rest.words and abs(values[0]) in NINES:
        # The only number among words.
        codes.certain.append(number_text(values[0]))
        return codes
    start = _low_codes(column.name, values, counts, codes)
    _high_codes(column.name, values[start:], counts[start:], codes)
    for code in [*codes.certain, *codes.likely]:
        if code in labels and not is_non_answer(labels[code]):
            (codes.certain if code in codes.certain else codes.likely).remove(code)
            codes.unclear.append(code)
    # 99% and 99 kg are no codes.
    return Codes(
        *(
            [code for code in found if _cells(column, [code]) or code in labels]
            for found in astuple(codes)
        )
    )


def _low_codes(name: str, values: np.ndarray, counts: np.ndarray, codes: Codes) -> int:
    """Note the codes at the bottom, and give the place of the first value above them."""
    end = 0
    while end < len(values) - 1 and values[end] in LOW_CODES:
        end += 1
    # -2, -1, 1, 2 is a scale.
    if end and values[0] == -values[-1] > -limit.LARGEST_ITEM_SCORE:
        return 0
    while end and not is_low_code(values[end - 1], values[end], values[-1]):
        gap, span = values[end] - values[end - 1], values[-1] - values[end]
        if values[end] >= 0 and gap >= max(2, span / 2) and not hints(name, "signed"):
            is_lone = end == 1 and counts[0] <= limit.CODE_SHARE * counts.sum()
            (codes.certain if is_lone else codes.likely).extend(map(number_text, values[:end]))
            return end
        if is_likely_low_code(values[end - 1], values[end], values[-1]):
            codes.likely += map(number_text, values[:end])
            return end
        end -= 1
    codes.certain += map(number_text, values[:end])
    never_zero = hints(name, "never zero")
    fewest = limit.LARGEST_ITEM_SCORE if never_zero else limit.MAX_LEVELS
    if len(values) - end > fewest and values[end] == 0:
        first, median, third = np.quantile(
            np.repeat(values[end + 1 :], counts[end + 1 :].astype(int)), [0.25, 0.5, 0.75]
        )
        spread = third - first
        if values[end + 1] > spread and (never_zero or median > limit.ZERO_SPREADS * spread):
            (codes.certain if never_zero else codes.unclear).append("0")
            return end + 1
    return end


def _high_codes(name: str, values: np.ndarray, counts: np.ndarray, codes: Codes) -> None:
    """Note the longest run of conventional codes at the top that stands apart from the rest."""
    first = len(values)
    while first > 1 and (values[first - 1] in HIGH_CODES or values[first - 1] in REPEATED_DIGITS):
        first -= 1
    for start in range(first, len(values)):
        share = counts[start:].sum() / counts.sum()
        run, rest = values[start:].tolist(), values[:start]
        judge = _judge_one_digit if run[0] < 10 else _judge_several_digits
        if run[0] >= limit.CODE_RATIO * rest[-1] and (
            verdict := judge(name, run, rest, share, counts[start - 1])
        ):
            if (
                verdict != "certain"
                and run[0] < run[-1]
                and is_impossible(run[-1], rest[0], run[-2])
            ):
                # The 99 of 7, 8, 99 is a code whatever the others are.
                codes.certain.append(number_text(run[-1]))
                return _high_codes(name, values[:-1], counts[:-1], codes)
            getattr(codes, verdict).extend(map(number_text, run))
            return None
    return None


def _stands_apart(run: list[float], rest: np.ndarray, at_top: float) -> bool:
    """Whether a gap parts the run from the other values, whose highest `at_top` subjects have."""
    gap, span = run[0] - rest[-1], rest[-1] - rest[0]
    if not NINES.intersection(run):
        is_rating = rest[0] >= 0 and len(rest) == span + 1
        return bool(gap >= span or (run == [8] and is_rating and gap >= limit.CLEAR_GAP))
    crowded = gap >= span / 4 and at_top >= limit.CROWDED
    return bool(gap >= (span / 2 if run[0] > 10 else span) or crowded)


def _judge_one_digit(
    name: str, run: list[float], rest: np.ndarray, share: float, at_top: float
) -> str | None:
    """The field of `Codes` that the run belongs in, or None if it holds values.

    One digit is a code only on an item, whose scores are small whole numbers.
    """
    is_item = -3 <= rest[0] <= 2 and not (rest % 1).any()
    if not is_item or share > limit.VALUE_SHARE or not _stands_apart(run, rest, at_top):
        return None
    if hints(name, "quantity") and len(rest) > 2:
        return "unclear" if 9 in run and run[0] - rest[-1] >= limit.CLEAR_GAP else None
    if 9 not in run:
        return "unlikely"
    clear = run[0] - rest[-1] >= limit.CLEAR_GAP and (rest[0] < 2 or run[0] == 9)
    most = 1 / 2 if rest[-1] <= 2 else limit.CODE_SHARE
    return "certain" if clear and share <= most else "likely"


def _judge_several_digits(
    name: str, run: list[float], rest: np.ndarray, share: float, at_top: float
) -> str | None:
    is_item = rest[-1] <= 10 and not (rest % 1).any() and not hints(name, "quantity")
    if (run[0] not in HIGH_CODES and not is_item) or (
        run[0] <= 100 and hints(name, "to a hundred")
    ):
        return None
    if is_impossible(run[0], rest[0], rest[-1]):
        if run[-1] in NINES or run[0] > 100 or is_item:
            return "certain" if run[0] > 50 else "unclear"
        return "unlikely"
    if (
        run[0] not in HIGH_CODES
        or share > limit.VALUE_SHARE
        or not _stands_apart(run, rest, at_top)
    ):
        return None
    if hints(name, "never zero") and run[0] <= limit.POSSIBLE_RATIO * rest[-1]:
        return "unclear"
    return "likely" if NINES.intersection(run) else "unlikely"
