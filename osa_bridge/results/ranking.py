"""Friedman's and Nemenyi's tests, which compare methods by their ranks on several data sets."""

from dataclasses import dataclass
from functools import cache
from math import factorial, sqrt

import numpy as np
import scipy  # It loads scipy.stats, which is slow, only when that is used.
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Friedman:
    ranks: NDArray[np.float64]
    """Each method's mean rank; 1 is the highest score."""
    statistic: float
    p_value: float


def friedman(scores: ArrayLike) -> Friedman:
    """Iman and Davenport's F form, with no tie correction. Rows are blocks, columns methods."""
    # Equal means that were summed in a different order must still tie.
    ranks = scipy.stats.rankdata(-np.round(np.asarray(scores, dtype=float), 12), axis=1)
    blocks, methods = ranks.shape
    if min(blocks, methods) < 2:
        raise ValueError("Friedman's test needs at least two blocks and two methods.")
    mean_ranks = ranks.mean(axis=0)
    spread = np.sum((mean_ranks - (methods + 1) / 2) ** 2)
    concordance = 12 * spread / (methods**3 - methods)
    if np.isclose(concordance, 1):
        # F is infinite, but the chance that all blocks agree is known exactly and is not zero.
        return Friedman(mean_ranks, np.inf, (1 / factorial(methods)) ** (blocks - 1))
    statistic = (blocks - 1) * concordance / (1 - concordance)
    p_value = scipy.stats.f.sf(statistic, methods - 1, (methods - 1) * (blocks - 1))
    return Friedman(mean_ranks, float(statistic), float(p_value))


@cache
def critical_difference(methods: int, blocks: int, alpha: float = 0.05) -> float:
    """Nemenyi's test: two mean ranks differ if they are further apart than this."""
    quantile = scipy.stats.studentized_range.ppf(1 - alpha, methods, np.inf)
    return float(quantile) * sqrt(methods * (methods + 1) / (12 * blocks))


def inseparable_spans(ranks: ArrayLike, difference: float) -> list[tuple[float, float]]:
    """The lowest and highest rank of each largest group that Nemenyi's test cannot split."""
    ordered = np.sort(ranks)
    ends = np.searchsorted(ordered, ordered + difference, side="right") - 1
    _, starts = np.unique(ends, return_index=True)
    return [(ordered[start], ordered[ends[start]]) for start in starts if ends[start] > start]
