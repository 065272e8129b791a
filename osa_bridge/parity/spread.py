"""The seed test, on the nested results of a random function."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from osa_bridge.estimators.base import Floats
from osa_bridge.parity.differences import Tolerance, worst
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


def _standardised(parts: list[Floats], tolerance: Tolerance) -> tuple[Floats, Floats]:
    """Each cell that varies, in units of its spread, with blanks as a cell of their own."""
    cells = np.concatenate(parts, axis=2)
    is_finite = np.isfinite(cells)
    cells = np.concatenate([np.where(is_finite, cells, 0), ~is_finite], axis=2)
    spread = cells.std(axis=(0, 1))
    varies = spread > tolerance.rtol * np.abs(cells).max(axis=(0, 1))
    theirs, ours = cells[..., varies] / spread[varies] if varies.any() else 0 * cells
    return theirs, ours


def _is_fixed(repeats: Sequence[Pair]) -> np.ndarray:
    """The cells that no seed changes, on either side."""
    sides = np.array([[each.theirs, each.ours] for each in repeats])
    return np.asarray((sides == sides[0]).all(axis=(0, 1)))


def by_spread(draw: Draw, tolerance: Tolerance) -> Finding:
    """Each cell's distribution is tested, and then that of each part's sorted values.

    The second sees what the first dilutes, such as a sample drawn with replacement.
    """
    findings, seeds = [], LOOKS[0]
    views: list[Callable[[Floats], Floats]] = [np.asarray]
    views += [np.sort] * any(pair.theirs.size > 1 for pair in draw(0))
    for view in views:

        def seen(seeds: int, view: Callable[[Floats], Floats] = view) -> tuple[Floats, Floats]:
            return _standardised([view(part) for part in _stacked(draw, seeds)], tolerance)

        gap, theirs, _ = gap_when_clear(seen)
        summary = gap.described(len(theirs)) + " in the sorted values" * (view is np.sort) + "."
        seeds = max(seeds, len(theirs))
        if (verdict := gap.against(MARGIN)) != "equivalent":
            cells = np.concatenate([view(part) for part in _stacked(draw, len(theirs))], axis=2)
            summary += " " + spread_and_shift(*np.nan_to_num(cells, posinf=0, neginf=0))
        findings.append(Finding(verdict, summary, gap.estimate, MARGIN))
    repeats = zip(*map(draw, range(seeds)), strict=True)
    wrong = [tolerance.exceeded(each[0]) & _is_fixed(each) for each in repeats]
    if difference := worst(draw(0), wrong):
        return Finding("different", f"From every seed, {difference}")
    return overall(findings)
