"""How far apart two groups' answers to one item lie."""

from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.stats, which is slow, only when that is used.
from numpy.typing import ArrayLike

from osa_bridge.errors import NotEstimableError
from osa_bridge.explore.space import Floats, Integers

MOST_VALUES = 21
"""An item with more distinct values than this is counted in bins."""
BINS = 12


@dataclass(frozen=True)
class Comparison:
    values: Floats
    """The scores, or the middles of the bins."""
    binned: bool
    first: Integers
    second: Integers
    """How many of each group have each value."""
    emd: float
    paper_emd: float


def _shares(counts: ArrayLike) -> Floats:
    return np.asarray(counts) / np.asarray(counts).sum()


def paper_emd(first: ArrayLike, second: ArrayLike) -> float:
    """What the paper prints as the earth mover's distance, from two groups' counts per score.

    It takes the two lists of frequencies for samples, so it is blind to which score has which.
    """
    return float(np.abs(np.sort(_shares(first)) - np.sort(_shares(second))).mean())


def _scale(values: Floats, ordered: bool) -> Floats:
    """The distinct values, and on a short scale of whole numbers the steps that nobody chose."""
    distinct = np.unique(values)
    if ordered and np.ptp(distinct) < MOST_VALUES and (distinct % 1 == 0).all():
        return np.arange(distinct[0], distinct[-1] + 1)
    return distinct


def compare_groups(
    first: ArrayLike, second: ArrayLike, *, scores: ArrayLike = (), ordered: bool = True
) -> Comparison:
    """Count two groups' answers, and measure the earth mover's distance in the item's units.

    Parameters
    ----------
    first, second : array-like
        Each group's answers. Blanks are left out.
    scores : array-like
        Answers that are possible even if nobody gave them.
    ordered : bool
        If False, any two answers are one step apart.
    """
    groups = [np.asarray(group, dtype=np.float64) for group in (first, second)]
    groups = [group[np.isfinite(group)] for group in groups]
    if not all(group.size for group in groups):
        raise NotEstimableError("One of the two groups has no answers to compare.")
    values = _scale(np.concatenate([*groups, np.asarray(scores)]), ordered)
    if binned := ordered and len(values) > MOST_VALUES:
        edges = np.linspace(values[0], values[-1], BINS + 1)
        values = (edges[:-1] + edges[1:]) / 2
    else:
        edges = np.append(values, np.inf)
    one, other = (np.histogram(group, edges)[0] for group in groups)
    moved = (
        scipy.stats.wasserstein_distance(*groups)
        if ordered
        else np.abs(_shares(one) - _shares(other)).sum() / 2
    )
    return Comparison(values, binned, one, other, float(moved), paper_emd(one, other))
