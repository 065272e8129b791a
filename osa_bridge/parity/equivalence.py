"""Whether two random procedures give the same spread of answers, to within a margin."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, squareform
from scipy.special import stdtrit

from osa_bridge.estimators.base import Floats
from osa_bridge.parity.recording import NotRecordedError
from osa_bridge.parity.rules import ERROR_RATE, LOOKS, MARGIN, SMALLEST_SPREAD

_TINY = 1e-20


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def against(self, margin: float) -> Literal["equivalent", "different", "inconclusive"]:
        """Either claim needs the whole interval on its side, so weak evidence gives neither."""
        if self.high < margin:
            return "equivalent"
        return "different" if self.low > margin else "inconclusive"

    def size(self) -> "Interval":
        """The interval of the distance from zero."""
        low = max(self.low, -self.high, 0)
        return Interval(abs(self.estimate), low, max(self.high, -self.low))

    def described(self, seeds: int) -> str:
        return (
            f"Gap {self.estimate:z.3f} of R's own spread ({self.low:z.3f} to {self.high:z.3f}, "
            f"margin {MARGIN}) after {seeds} seeds"
        )


def interval(estimate: float, error: float, count: int) -> Interval:
    reach = float(stdtrit(count - 1, 1 - ERROR_RATE)) * error
    return Interval(estimate, estimate - reach, estimate + reach)


def _distances(left: Floats, right: Floats) -> Floats:
    """Root-mean-square distances between answers, with those from one seed left out as zero."""
    distances = cdist(left, right) / np.sqrt(left.shape[1])
    np.fill_diagonal(distances, 0)
    return distances


def _mean_and_jackknife(pairs: Floats) -> Floats:
    """The mean over all pairs of distinct seeds, then the same without each seed in turn."""
    seeds, total = len(pairs), pairs.sum()
    without_each = (total - 2 * pairs.sum(axis=1)) / ((seeds - 1) * (seeds - 2))
    return np.append(total / (seeds * (seeds - 1)), without_each)


def energy_gap(reference: Floats, candidate: Floats) -> Interval:
    """The energy distance between the two sides, over the reference's distance from itself.

    Each row is one answer, and row i of both sides came from one seed. The gap is zero only for
    equal distributions, so it sees a shift, and too much spread, and too little. Seeds are left
    out in pairs, which stays valid whether or not the candidate follows R's random stream.
    """
    across, within = _distances(reference, candidate), _distances(reference, reference)
    energy = across + across.T - within - _distances(candidate, candidate)
    spreads = np.maximum(_mean_and_jackknife(within), SMALLEST_SPREAD)
    gaps = _mean_and_jackknife(energy) / spreads
    seeds, gap = len(reference), float(gaps[0])
    error = np.sqrt((seeds - 1) * gaps[1:].var())
    # The gap is a squared length, so a low estimate comes with too low an error. Its root, after
    # adding what chance alone adds to a squared length, has the same error at every size.
    chance = squareform(energy, checks=False).std() / spreads[0] / seeds
    root = np.sqrt(max(gap, 0) + chance)
    _, low, high = interval(root, error / (2 * root) if root else 0, seeds)
    return Interval(gap, min(gap, max(low, 0) ** 2 - chance), high**2 - chance)


def variance_ratio(reference: Floats, candidate: Floats) -> Interval:
    """The log of the candidate's variance between imputations, over the reference's.

    Each side holds estimates by seed and completed table. With one table, it is between seeds.
    """
    sides = np.array([reference, candidate])
    centres = sides.mean(axis=2 if reference.shape[1] > 1 else 1, keepdims=True)
    squares = ((sides - centres) ** 2).mean(axis=2)
    # Every estimate counts alike, and neither side sets the scale.
    by_seed = (squares / np.maximum(squares.mean(axis=(0, 1)), _TINY)).mean(axis=2) + _TINY
    theirs, ours = means = by_seed.mean(axis=1)
    error = np.diff(by_seed / means[:, None], axis=0).std(ddof=1) / np.sqrt(len(reference))
    return interval(float(np.log(ours / theirs)), float(error), len(reference))


def gap_when_clear(
    draw: Callable[[int], tuple[Floats, Floats]],
    looks: Sequence[int] = LOOKS,
    measure: Callable[[Floats, Floats], Interval] = energy_gap,
    margin: float = MARGIN,
) -> tuple[Interval, Floats, Floats]:
    """The gap at the first look that settles it, or the last, with both sides' answers by then.

    `draw` gives those answers from so many seeds. A recording's end is a last look.
    """
    gap = measure(*(sides := draw(looks[0])))
    with suppress(NotRecordedError):
        for seeds in looks[1:]:
            if gap.against(margin) != "inconclusive":
                break
            gap = measure(*(sides := draw(seeds)))
    return gap, *sides
