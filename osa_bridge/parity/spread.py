"""The seed test, on the nested results of a random function."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from osa_bridge.estimators.base import Floats
from osa_bridge.parity.differences import Mask, Tolerance, worst
from osa_bridge.parity.equivalence import gap_when_clear
from osa_bridge.parity.explanations import spread_and_shift
from osa_bridge.parity.pairing import Pair
from osa_bridge.parity.rules import LOOKS, MARGIN
from osa_bridge.parity.verdicts import Finding, overall

Draw = Callable[[int], Sequence[Pair]]
"""Both sides' results from the seed with this number."""


def _stacked(draw: Draw, seeds: int) -> list[Floats]:
    """For each part of the result, its numbers by side, seed and cell."""
    parts = []
    for repeats in zip(*map(draw, range(seeds)), strict=True):
        cells = np.array([[each.theirs.ravel(), each.ours.ravel()] for each in repeats])
        if cells.dtype == object:
            cells = pd.factorize(cells.astype(str).ravel(), sort=True)[0].reshape(cells.shape)
        cells = np.concatenate([cells.real, cells.imag], 2) if cells.dtype.kind == "c" else cells
        parts.append(cells.swapaxes(0, 1).astype(float))
    return parts


def _standardised(part: Floats, tolerance: Tolerance) -> Floats:
    """Each cell that varies, in units of its spread, with blanks as cells of their own.

    Every part has the same weight, so that a long vector does not drown a single number.
    """
    is_finite = np.isfinite(part)
    cells = np.concatenate([np.where(is_finite, part, 0), ~is_finite], axis=2)
    spread = cells.std(axis=(0, 1))
    varies = spread > tolerance.rtol * np.abs(cells).max(axis=(0, 1))
    return np.asarray(cells[..., varies] / spread[varies] / np.sqrt(varies.sum()))


def _joined(parts: list[Floats]) -> tuple[Floats, Floats]:
    cells = np.concatenate(parts, axis=2)
    theirs, ours = cells if cells.size else np.zeros((2, cells.shape[1], 1))
    return theirs, ours


def _never_meet(part: Floats, pair: Pair) -> Mask:
    """The cells in which all of one side's values lie beyond all of the other's."""
    cells = np.where(np.isnan(part), np.inf, part)
    is_apart = cells.min(axis=1).max(axis=0) > cells.max(axis=1).min(axis=0)
    # A complex cell is two numbers.
    return np.asarray(is_apart.reshape(-1, *pair.theirs.shape).any(axis=0))


def by_spread(draw: Draw, tolerance: Tolerance) -> Finding:
    """Each cell's distribution is tested, and then that of each part's sorted values.

    The second sees what the first dilutes, such as a sample drawn with replacement.
    """
    findings = []
    views: list[Callable[[Floats], Floats]] = [np.asarray]
    views += [np.sort] * any(pair.theirs.size > 1 for pair in draw(0))
    for view in views:

        def seen(seeds: int, view: Callable[[Floats], Floats] = view) -> tuple[Floats, Floats]:
            return _joined([_standardised(view(part), tolerance) for part in _stacked(draw, seeds)])

        gap, theirs, _ = gap_when_clear(seen)
        summary = gap.described(len(theirs)) + " in the sorted values" * (view is np.sort) + "."
        if (verdict := gap.against(MARGIN)) != "equivalent":
            cells = np.concatenate([view(part) for part in _stacked(draw, len(theirs))], axis=2)
            summary += " " + spread_and_shift(*np.nan_to_num(cells, posinf=0, neginf=0))
        findings.append(Finding(verdict, summary, gap.estimate, MARGIN))
    # One wrong cell among many hardly moves the gap. By chance, 1 cell in 7e10 is so far apart.
    parts = zip(_stacked(draw, LOOKS[1]), draw(0), strict=True)
    wrong = [
        tolerance.exceeded(pair) & (_never_meet(part, pair) if part.size else False)
        for part, pair in parts
    ]
    if difference := worst(draw(0), wrong):
        return Finding(
            "different", f"No seed brings the two sides together. From one, {difference}"
        )
    return overall(findings)
