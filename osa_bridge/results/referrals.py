"""A model against a rule, on the same subjects and at the rule's sensitivity."""

from typing import NamedTuple

import numpy as np

from osa_bridge.results.intervals import UNDEFINED, Estimate, Floats, mean_interval
from osa_bridge.results.measures import Mask, Scored, Sites, Splits, unlike_pairs

RESAMPLES = 400


class Referrals(NamedTuple):
    """Per 100 subjects screened."""

    by_rule: float
    saved: Estimate
    """How many fewer the model refers, to find as many cases."""


def _design(scored: Scored, test_share: float) -> Splits:
    return Splits(scored, test_share) if test_share else Sites(scored)


def referrals(
    model: Scored, rule: Scored, test_share: float, prevalence: float | None
) -> Referrals:
    """At `prevalence`, or else at the test rows' share of cases."""
    (case, _), (flagged, _) = rule.at(0), rule.flagged()
    share = prevalence or case.mean()
    rates = _design(rule, test_share)
    found, needless = (rates.rate(flagged, side).mean for side in (case, ~case))
    gain, controls = specificity_gain(model, rule, test_share), float(100 * (1 - share))
    saved = Estimate(controls * gain.mean, controls * gain.low, controls * gain.high, gain.p_value)
    return Referrals(float(100 * (share * found + (1 - share) * needless)), saved)


def false_positive_rate(case: Mask, ranks: np.ndarray, weights: Floats, found: float) -> float:
    """The share of controls referred with `found` cases, going down from the rank 0.

    Tied subjects are referred in equal parts. Where several cuts find just that many cases, it is
    halfway between them: the best of them could be known only with hindsight.
    """
    cases, controls = (
        np.r_[0, np.bincount(ranks, weights * side).cumsum()] for side in (case, ~case)
    )
    just = controls[cases == found]
    referred = (just[0] + just[-1]) / 2 if len(just) else np.interp(found, cases, controls)
    return float(referred / controls[-1])


def specificity_gain(model: Scored, rule: Scored, test_share: float) -> Estimate:
    """The model's specificity less the rule's, when it finds as many cases as the rule does.

    Both hold the same rows. The interval is no narrower than resampling the subjects allows.
    """
    (case, risks), (flagged, _) = model.at(0), rule.flagged()
    splits = [
        (split, np.unique(-risks[split], return_inverse=True)[1]) for split in model.each_split
    ]

    def gains(weights: Floats) -> np.ma.MaskedArray:
        each = np.full(len(splits), np.nan)
        for place, (rows, ranks) in enumerate(splits):
            is_case, weight, referred = case[rows], weights[rows], weights[rows] * flagged[rows]
            if weight[is_case].any() and weight[~is_case].any():
                by_model = false_positive_rate(is_case, ranks, weight, referred[is_case].sum())
                each[place] = referred[~is_case].sum() / weight[~is_case].sum() - by_model
        return np.ma.masked_invalid(each)

    if not (found := gains(np.ones(len(case)))).count():
        return UNDEFINED
    _, group = np.unique(model.groups, return_inverse=True)
    rng, count = np.random.default_rng(0), group.max() + 1
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)
    )
    sizes = _design(model, test_share).weights(unlike_pairs, case)
    resampled = np.ma.vstack([gains(draw[group].astype(float)) for draw in draws])
    error = np.ma.average(resampled, axis=1, weights=sizes).std()
    return mean_interval(found.filled(np.nan), test_share, float(error), sizes)
