"""Which paired values differ by more than a tolerance, and which of them differs most."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.errors import InputError
from osa_bridge.modelling.parity_rules import CLOSED_FORM
from osa_bridge.parity.pairing import Pair
from osa_bridge.r.values import is_na

Mask = NDArray[np.bool_]
ROUNDING = 1e-13
"""Beside the largest of its neighbours, how far rounding can move a value that is truly zero."""


def largest(cells: NDArray[Any]) -> float:
    return float(np.abs(cells[np.isfinite(cells)]).max(initial=0))


@dataclass(frozen=True)
class Tolerance:
    """A value is right within `atol + rtol * |R's value|`."""

    rtol: float = CLOSED_FORM
    atol: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < 1 and 0 <= self.atol < np.inf):
            raise InputError(
                f"rtol is {self.rtol} and atol {self.atol}. Give an rtol from 0 to below 1, and a "
                "finite atol of 0 or more."
            )

    @np.errstate(all="ignore")
    def exceeded(self, pair: Pair, scale: float = 1.0) -> Mask:
        """The wrong cells. `scale` is the size of the inputs, for where R gives nothing but 0."""
        theirs, ours = pair.theirs, pair.ours
        if not pair.is_numeric:
            return np.asarray(theirs != ours, dtype=bool)
        error = np.abs(ours - theirs)
        allowed = self.atol + (0 if pair.is_whole else self.rtol) * np.abs(theirs)
        # A tiny probability is not zero, and has no two signs.
        is_zero = (theirs == 0) | (np.sign(theirs.real) * np.sign(ours.real) < 0)
        noise = np.where(is_zero & (not pair.is_whole), ROUNDING * (largest(theirs) or scale), 0)
        is_near = np.isfinite(theirs) & (error <= np.maximum(allowed, noise))
        # NumPy has only NaN, which stands for either of R's blanks. None or pd.NA stands for NA.
        is_blank = np.isnan(theirs) & np.isnan(ours) & (is_na(theirs.real) | ~is_na(ours.real))
        return ~(is_near | is_blank | (theirs == ours))


@np.errstate(all="ignore")
def relative_errors(pair: Pair) -> NDArray[np.float64]:
    """Infinite where text differs, or only one side has a number."""
    if not pair.is_numeric:
        return np.where(pair.theirs != pair.ours, np.inf, 0)
    theirs, ours = pair.theirs, pair.ours
    errors = np.abs(ours - theirs) / np.abs(np.where(theirs == 0, ours, theirs))
    is_same = (theirs == ours) | (np.isnan(theirs) & np.isnan(ours))
    return np.where(is_same, 0, np.where(np.isnan(errors), np.inf, errors))


def _shown(cell: Any) -> str:
    if cell is None or (isinstance(cell, float) and is_na(cell)):
        return "NA"
    if isinstance(cell, float | complex):
        return "NaN" if np.isnan(cell) else f"{cell:.12g}"
    return repr(cell) if isinstance(cell, str) else str(cell)


@dataclass(frozen=True, eq=False)
class Difference:
    """The worst of the wrong values."""

    pair: Pair
    wrong: Mask
    cell: tuple[int, ...]
    size: float
    """Its relative error."""
    count: int
    """How many values are wrong in the whole result."""
    total: int

    def __str__(self) -> str:
        theirs, ours = (_shown(side[self.cell]) for side in (self.pair.theirs, self.pair.ours))
        text = f"{self.pair.place(self.cell)} is {ours} where R has {theirs}"
        if 0 < self.size < np.inf:
            text += f", a relative difference of {self.size:.2g}"
        return f"{text}." + f" Values that differ: {self.count:,} of {self.total:,}." * (
            self.total > 1
        )


def worst(paired: Sequence[Pair], wrong: Sequence[Mask]) -> Difference | None:
    """None if no cell is marked wrong."""
    count, total = sum(int(mask.sum()) for mask in wrong), sum(mask.size for mask in wrong)
    found = []
    for pair, mask in zip(paired, wrong, strict=True):
        if mask.any():
            errors = np.where(mask, relative_errors(pair), -1)
            cell = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
            found.append(Difference(pair, mask, cell, float(errors[cell]), count, total))
    return max(found, key=lambda each: each.size, default=None)
