"""Whether R's answer is defined well enough to hold a port to it.

R is asked again with the last digits of the inputs changed. A value that this moves as far as the
port is from it says nothing about the port: it is rounding noise, or the problem is ill-posed.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from osa_bridge.parity.arguments import Case
from osa_bridge.parity.differences import ROUNDING, Mask, largest
from osa_bridge.parity.pairing import Pair
from osa_bridge.r.conversion import to_r
from osa_bridge.r.values import NA, NA_INTEGER, Value

NUDGES = (2.0**-48, 2.0**-46, 2.0**-44)
"""Relative changes, all in one direction: a step, as in rounding, moves R once and no further."""
ALLOWANCE = 10
"""A port may be this many times as far from R as R is from itself."""
_NEGLIGIBLE = 1e-10
UNCONVERGED = re.compile(r"not converge|failed to converge", re.I)
_UNDEFINED = re.compile(rf"{UNCONVERGED.pattern}|numerically 0 or 1|perfect fit", re.I)
LEFT_OUT = re.compile("(Dropped|Left out) as constant")
"""This warning is ours: a column was taken out, where R would have stopped or given NA."""
UNSETTLED = "R warns that its own answer is not settled."
_DOUBTFUL = re.compile(
    rf"dangerous ground|per fold|rank-deficient|ill-conditioned|chaotic|{LEFT_OUT.pattern}"
)


def warned_undefined(warnings: Sequence[str]) -> bool:
    """Whether R itself says that its answer is only where it stopped."""
    return any(map(_UNDEFINED.search, warnings))


def doubts(warnings: Sequence[str]) -> bool:
    """The lower bar for a probe, which is an input that nobody chose: any doubt of the fit."""
    return warned_undefined(warnings) or any(map(_DOUBTFUL.search, warnings))


def _is_plain_number(value: Value) -> bool:
    return value.type in ("double", "integer") and "class" not in value.attributes


def _nudged(value: Value, size: float, whole: bool) -> Value:
    if value.type == "list":
        return Value("list", [_nudged(item, size, whole) for item in value.data], value.attributes)
    if not _is_plain_number(value) or (value.type == "integer" and not whole):
        return value
    numbers = np.where(value.data == NA_INTEGER, NA, value.data)
    # The direction comes from a number's bits, so ties stay ties, and on any machine.
    mixed = np.abs(numbers).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(56)
    is_kept = ~np.isfinite(numbers)
    if not whole or len(numbers) == 1:
        is_kept |= numbers == numbers.round()
    moved = numbers * (1 + size * (mixed / 128 - 1))
    return Value("double", np.where(is_kept, numbers, moved), value.attributes)


def nudged(case: Case, *, whole: bool) -> list[Case]:
    """The case at each of `NUDGES`. Whole numbers may be counts or codes, so they are a choice."""
    return [tuple(_nudged(to_r(argument), size, whole) for argument in case) for size in NUDGES]


def scale_of(value: Value) -> float:
    """The largest number in a value."""
    if value.type == "list":
        return max(map(scale_of, value.data), default=0)
    is_number = _is_plain_number(value)
    return largest(value.data[value.data != NA_INTEGER].astype(float)) if is_number else 0


@np.errstate(all="ignore")
def _moves(repeats: Sequence[Pair]) -> NDArray[np.float64]:
    return ALLOWANCE * np.abs(np.diff([each.theirs for each in repeats], axis=0))


@np.errstate(all="ignore")
def is_noise(pair: Pair, repeats: Sequence[Pair], scale: float) -> Mask:
    """The cells in which both sides have zero, but for rounding."""
    negligible = _NEGLIGIBLE * max(scale, largest(pair.theirs), 1)
    noise = np.minimum(_moves([pair, *repeats]).max(axis=0), negligible)
    # R's formula may round less than the port's, which can lose the inputs' last digits.
    is_small = np.abs(pair.ours) <= np.maximum(noise, ROUNDING * scale)
    return np.asarray((np.abs(pair.theirs) <= noise) & is_small)


@np.errstate(all="ignore")
def is_unsettled(pair: Pair, repeats: Sequence[Pair], wrong: Mask) -> Mask:
    """The wrong cells in which R is as far from itself as the port is from R.

    Such a cell speaks for its column, as one entry of an arbitrary eigenvector does for the rest.
    """
    error, moves = np.abs(pair.ours - pair.theirs), _moves(repeats).min(axis=0)
    return wrong & (error <= np.where(wrong & (error <= moves), moves, 0).max(axis=0, initial=0))
