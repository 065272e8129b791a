"""95% intervals and paired tests, for one sample and for repeated splits of one cohort.

In one sample, the rows of a group (a repeated id) count for less than independent ones: each
variance is multiplied by its design effect.

Repeated splits share subjects, so their scores are correlated and the usual standard error is far
too small. Nadeau and Bengio's correction adds the ratio of test to training rows to its 1/splits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

Floats = NDArray[np.float64]

ALPHA = 0.05
_UPPER = 1 - ALPHA / 2
_USUAL_SPLITS = 10
Z = float(ndtri(_UPPER))


class Estimate(NamedTuple):
    """A value and its interval. Whatever cannot be estimated is NaN."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan

    @property
    def error(self) -> float:
        """The standard error that would give an interval of this width."""
        return (self.high - self.low) / (2 * Z)


UNDEFINED = Estimate(np.nan)


def design_effect(influence: Floats, groups: ArrayLike | None) -> float:
    """How many times the grouping of rows raises a statistic's variance; never less than once.

    `influence` holds what each row adds to the statistic's error. Groups are numbered from 0.
    """
    rows = len(influence)
    member_of = np.arange(rows) if groups is None else np.asarray(groups)
    sizes = np.bincount(member_of)
    if (count := int(np.count_nonzero(sizes))) == rows:
        return 1.0
    if count == 1:
        return float(rows)
    totals, apart = np.bincount(member_of, influence), influence @ influence
    # Rows that do not vary say nothing of how alike a group is, so it counts as one subject.
    effect = totals @ totals / apart if apart > 0 else sizes @ sizes / rows

    def few(units: int) -> float:
        return stdtrit(units - 1, _UPPER) ** 2 * units / (units - 1)

    return max(float(effect * few(count) / few(rows)), 1.0)


def wald(value: float, variance: float) -> Estimate:
    """The normal interval, and the test that the value is zero."""
    error = float(np.sqrt(variance))
    if not error > 0:
        return Estimate(value)
    return Estimate(value, value - Z * error, value + Z * error, 2 * ndtr(-abs(value) / error))


def within(estimate: Estimate, lowest: float, highest: float) -> Estimate:
    """The estimate, with its interval cut off at the values that the measure can take."""
    return Estimate(estimate.mean, *np.clip(estimate[1:3], lowest, highest).tolist())


def variance_of_mean(values: Floats, groups: ArrayLike | None) -> float:
    if len(values) < 2:
        return np.nan
    return design_effect(values - values.mean(), groups) * values.var(ddof=1) / len(values)


def _wilson(share: float, pull: float) -> Estimate:
    """`pull` is the squared quantile over the number of trials."""
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return within(Estimate(share, (centre - half) / (1 + pull), (centre + half) / (1 + pull)), 0, 1)


def proportion(hits: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The share of true values, with Wilson's interval."""
    values = np.asarray(hits, dtype=float)
    if len(values) == 0:
        return UNDEFINED
    share = float(values.mean())
    return _wilson(share, Z**2 * design_effect(values - share, groups) / len(values))


def _corrected_mean(
    scores: ArrayLike, test_share: float, weights: ArrayLike
) -> tuple[float, float, float]:
    """The mean of the defined scores, its corrected variance, and its degrees of freedom."""
    values = np.asarray(scores, dtype=float)
    shares = np.where(np.isnan(values), 0, weights)
    values, shares = values[shares > 0], shares[shares > 0]
    if len(values) == 0:
        return np.nan, 0, 1
    mean, shares = float(np.average(values, weights=shares)), shares / shares.sum()
    if np.ptp(values) < 1e-12:
        return mean, 0, 1
    # Unequal weights leave as much as this many equal ones would (Kish).
    count = 1 / (shares @ shares)
    variance = ((shares * (values - mean)) ** 2).sum() * count / (count - 1)
    return mean, float(variance * (1 + count * test_share / (1 - test_share))), max(count - 1, 1)


def _squared_margin(variance: float, own: float, test_share: float, least_variance: float) -> float:
    """The square of half a t interval's width, from a variance with `own` degrees of freedom.

    Two or three splits say little of their own variance, and t would be up to 12.7. Most of it is
    the known chance in a test set, so that stands in for the splits short of the usual ten. Sites
    can differ by any amount, and get no such help.
    """
    if not variance:
        return 0.0
    lent = max(_USUAL_SPLITS - 1 - own, 0) if test_share and least_variance > 0 else 0
    if lent:
        variance = (own * variance + lent * least_variance) / (own + lent)
    return float(stdtrit(own + lent, _UPPER) ** 2 * variance)


def auc_trials(auc: float, cases: float, controls: float) -> float:
    """How many yes/no trials make a proportion as precise as this AUC (Newcombe's variance)."""
    shared = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return cases * controls / (1 + ((cases + controls) / 2 - 1) * shared)


def score_interval(
    scores: ArrayLike, test_share: float, trials: float = np.inf, weights: ArrayLike = 1
) -> Estimate:
    """Wilson's interval, at the corrected variance, for the mean of scores between 0 and 1.

    It is never narrower than `trials` independent subjects allow. That gives an interval to a
    single split, and keeps ten perfect splits from passing for certainty.
    """
    mean, variance, freedom = _corrected_mean(scores, test_share, weights)
    if np.isnan(mean):
        return UNDEFINED
    pull = Z**2 / trials if trials > 0 else 0.0
    if margin := _squared_margin(variance, freedom, test_share, mean * (1 - mean) * pull / Z**2):
        pull = max(pull, margin / (mean * (1 - mean)))
    return _wilson(mean, pull) if pull else Estimate(mean)


def mean_interval(
    scores: ArrayLike, test_share: float, least_error: float = 0, weights: ArrayLike = 1
) -> Estimate:
    """The corrected t interval for the mean of scores, no narrower than `least_error` allows."""
    mean, variance, freedom = _corrected_mean(scores, test_share, weights)
    if np.isnan(mean):
        return UNDEFINED
    margin = _squared_margin(variance, freedom, test_share, least_error**2)
    return wald(mean, np.fmax(margin / Z**2, least_error**2))._replace(p_value=np.nan)


def paired_difference(
    first: ArrayLike, second: ArrayLike, test_share: float, weights: ArrayLike = 1
) -> Estimate:
    """The corrected t-test of `first - second`, over the splits where both have a score."""
    gaps = np.subtract(first, second)
    found = mean_interval(gaps, test_share, weights=weights)
    mean, variance, freedom = _corrected_mean(gaps, test_share, weights)
    if not variance:
        return found
    return found._replace(p_value=float(2 * stdtr(freedom, -abs(mean) / np.sqrt(variance))))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment for several tests. A NaN stays one, and still counts as a test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)
