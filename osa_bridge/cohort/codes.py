"""The conventional codes for "no answer", and the values that no measurement could have."""

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.cells import key_of
from osa_bridge.cohort.scales import is_non_answer
from osa_bridge.cohort.table import Column

_ONES = [int("1" * digits) for digits in range(1, 9)]
NINES = frozenset(9 * ones for ones in _ONES) | {99.9, 999.9, 99.99, 999.99}
HIGH_CODES = NINES | {
    code for ones in _ONES for code in (7 * ones, 8 * ones, 9 * ones - 2, 9 * ones - 1)
}
LOW_CODES = frozenset(-code for code in HIGH_CODES | {1, 2, 3, 9.99})
REPEATED_DIGITS = frozenset(digit * ones for digit in range(1, 10) for ones in _ONES[1:])
"""Such as 55 or 111: codes too, but only beside the few scores of an item."""
_LONGEST_NON_ANSWER = 30


def non_answers(column: Column) -> list[str]:
    if len(column.texts) > limit.SAMPLED_TEXTS and np.isnan(column.numbers).all():
        # An id or free text would take long to go through, and a non-answer repeats.
        words = set(map(key_of, column.texts[column.counts > 1].tolist()))
    else:
        words = set(column.words.values())
    signs = {"-"} if "+" in words or "++" in words else set()
    found = [w for w in words - signs if len(w) < _LONGEST_NON_ANSWER and is_non_answer(w)]
    labels = column.declared.label_keys.items()
    return sorted(found) + [c for c, label in labels if is_non_answer(label) and label not in signs]


def is_impossible(value: float | np.ndarray, low: float, high: float) -> np.ndarray:
    """Whether a value is too far from the span of the others to be the same measurement."""
    reach = limit.POSSIBLE_SPANS * (high - low)
    ceiling = max(high + reach, limit.POSSIBLE_RATIO * high)
    floor = min(low - reach, 0)
    # Metres among centimetres lie close to the span by difference, and far from it by ratio.
    if 0 < high < limit.NARROW_RATIO * low and low > limit.LARGEST_ITEM_SCORE:
        floor = low / limit.UNIT_RATIO
    return np.logical_or(value > ceiling, value < floor)


def is_low_code(code: float, low: float, high: float) -> bool:
    """Whether a negative number is a code beyond doubt, beside values from `low` to `high`."""
    if code not in LOW_CODES:
        return False
    if code <= -limit.LARGEST_ITEM_SCORE:
        return low >= 0 or low - code >= high - low
    return low >= limit.CROWDED


def is_likely_low_code(code: float, low: float, high: float) -> bool:
    """Whether a number such as -9 stands apart from values that may be negative themselves."""
    return (
        code in LOW_CODES and code <= -limit.LARGEST_ITEM_SCORE and low - code >= (high - low) / 2
    )
