"""Friedman's and Nemenyi's tests, which compare methods by their ranks on several data sets."""

from dataclasses import dataclass
from functools import cache
from math import factorial, sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import fdtrc, ndtr

from osa_bridge.results.intervals import ALPHA


@dataclass(frozen=True)
class Friedman:
    ranks: NDArray[np.float64]
    """Each method's mean rank; 1 is the highest score."""
    statistic: float
    p_value: float


def friedman(scores: ArrayLike) -> Friedman:
    """Iman and Davenport's F form, with no tie correction. Rows are blocks, columns methods."""
    # Equal means that were summed in a different order must still tie.
    ranks = (
        pd.DataFrame(np.asarray(scores, dtype=float).round(12))
        .rank(axis="columns", ascending=False)
        .to_numpy()
    )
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
    p_value = fdtrc(methods - 1, (methods - 1) * (blocks - 1), statistic)
    return Friedman(mean_ranks, float(statistic), float(p_value))


@cache
def _range_quantile(draws: int) -> float:
    """What the range of so many standard normal draws exceeds with chance `ALPHA`.

    scipy.stats has it, but takes longer to import than a report takes to compute.
    """
    highest, weights = np.polynomial.hermite_e.hermegauss(200)
    low, high = 0.0, 10.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        others_within = (ndtr(highest) - ndtr(highest - middle)) ** (draws - 1)
        covered = draws * np.average(others_within, weights=weights)
        low, high = (middle, high) if covered < 1 - ALPHA else (low, middle)
    return low


def critical_difference(methods: int, blocks: int) -> float:
    """Nemenyi's test: two mean ranks differ if they are further apart than this."""
    return _range_quantile(methods) * sqrt(methods * (methods + 1) / (12 * blocks))


def inseparable_spans(ranks: ArrayLike, difference: float) -> list[tuple[float, float]]:
    """The lowest and highest rank of each largest group that Nemenyi's test cannot split."""
    ordered = np.sort(ranks)
    ends = np.searchsorted(ordered, ordered + difference, side="right") - 1
    _, starts = np.unique(ends, return_index=True)
    return [(ordered[start], ordered[ends[start]]) for start in starts if ends[start] > start]
