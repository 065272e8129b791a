"""The conditions among which a card chooses, worked out from the training rows."""

import math
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers

MOST_CUTS = 20
"""An input with more values than this gets one cut point in each twentieth of its rows."""
MOST_NAMED = 30
"""Past this many levels of an unordered input, the rarer ones count as one."""
ALL_SUBSETS = 5
"""Up to this many levels of an unordered input, every way to part them in two is tried."""
FEWEST_BLANKS = 10
"""Fewer blanks say too little about the outcome, and go the way of most answers."""
BLANK = MOST_NAMED + 1
"""The bin of a blank, after those of the answers."""


class Condition(NamedTuple):
    """An answer meets it by reaching `cut`, or by being among `levels`. `negated` reverses that."""

    column: int
    cut: float | None
    levels: tuple[float, ...]
    negated: bool
    blank: bool
    """Whether a blank meets it."""

    def met_by(self, values: Floats) -> NDArray[np.bool_]:
        met = np.isin(values, self.levels) if self.cut is None else values >= self.cut
        return np.where(np.isnan(values), self.blank, met != self.negated)

    def opposite(self) -> "Condition":
        return self._replace(negated=not self.negated, blank=not self.blank)


class Choices(NamedTuple):
    """One input's conditions. The rows of one bin meet the same ones."""

    bins: Integers
    conditions: list[Condition]
    members: list[int]
    """For each condition, a bit for each bin that meets it."""


def roundest(low: float, high: float) -> float:
    """The number above `low` and up to `high` that is easiest to read, such as 30 or 27.5."""
    for digits in count(-math.ceil(math.log10(max(abs(low), abs(high))))):
        if digits > 300 or 10.0**-digits < math.ulp(high):
            break
        for step in (10, 5):
            below = math.floor(high / 10.0**-digits * 10 / step)
            # The division may fall just short of a whole number, and text gives an exact decimal.
            for multiple in (below + 1, below):
                if low < (number := float(f"{multiple * step}e{-digits - 1}")) <= high:
                    return number
    return high


def ordered_choices(column: int, values: Floats, min_rows: int, *, codes: bool) -> Choices:
    """Cut points. With `codes`, each is a level that at least `min_rows` rows have."""
    answered = np.sort(values[~np.isnan(values)])
    rows = len(answered)
    starts = np.flatnonzero(answered[1:] != answered[:-1]) + 1
    if codes:
        starts = starts[np.diff(starts, append=rows) >= min_rows]
    starts = starts[(starts >= min_rows) & (starts <= rows - min_rows)]
    windows = [(start - 1, start) for start in starts.tolist()]
    if len(starts) > MOST_CUTS:
        ends = np.searchsorted(starts, np.linspace(starts[0], starts[-1], MOST_CUTS))
        windows = list(pairwise([starts[0] - 1, *starts[np.unique(ends)]]))
    cuts = [
        float(answered[high]) if codes else roundest(answered[low], answered[high])
        for low, high in windows
    ]
    bins = np.searchsorted(cuts, values, side="right")
    sides = [(cut, (), range(place + 1, len(cuts) + 1)) for place, cut in enumerate(cuts)]
    return _with_blanks(column, values, bins, sides, min_rows)


def unordered_choices(column: int, values: Floats, y: Integers, min_rows: int) -> Choices:
    """Sets of levels. Only a level that at least `min_rows` rows have is ever named."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_NAMED])
    named = levels[common[counts[common] >= min_rows]]
    size = len(named)
    bins = np.where(np.isin(values, named), np.searchsorted(named, values), size)
    if size <= ALL_SUBSETS:
        sets = [[j for j in range(size) if bits >> j & 1] for bits in range(1, 2**size)]
    else:
        order = np.argsort([y[bins == j].mean() for j in range(size)], kind="stable").tolist()
        sets = [[j] for j in range(size)]
        sets += [sorted(part) for j in range(2, size) for part in (order[:j], order[-j:])]
    if size == len(levels):
        # With no other answer, a set and its complement are one condition.
        everything = set(range(size))
        halves = (sorted(everything - set(each)) if 0 in each else each for each in sets)
        sets = list(map(list, dict.fromkeys(map(tuple, halves))))
    sides = [(None, tuple(named[each].tolist()), each) for each in sets]
    return _with_blanks(column, values, bins, sides, min_rows)


def _with_blanks(
    column: int, values: Floats, bins: Integers, sides: list, min_rows: int
) -> Choices:
    """Each side, as its cut, levels and bins, with each rule for a blank that may be learned."""
    bins[np.isnan(values)] = BLANK
    *counts, blanks = np.bincount(bins, minlength=BLANK + 1).tolist()
    choices, answered = Choices(bins, [], []), len(values) - blanks
    for cut, levels, places in sides:
        meeting = sum(counts[place] for place in places)
        if min(meeting, answered - meeting) >= min_rows:
            for blank in (False, True) if blanks >= FEWEST_BLANKS else (2 * meeting > answered,):
                choices.conditions.append(Condition(column, cut, levels, False, blank))
                choices.members.append(sum(1 << place for place in places) | blank << BLANK)
    return choices
