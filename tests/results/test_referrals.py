import numpy as np
import pytest

from osa_bridge.results.measures import Scored
from osa_bridge.results.referrals import referrals, specificity_gain


def scored(case, risks, flagged=None):
    rows, risks = np.arange(len(case)), np.array(risks, dtype=float)[:, None]
    called = np.array(risks[:, 0] if flagged is None else flagged, dtype=bool)[:, None]
    reached = np.array(case, dtype=bool)[:, None]
    return Scored((None,), reached, risks, called, np.nan * risks, 0 * rows, rows, rows)


def test_the_referrals_saved_are_those_counted_by_hand():
    case = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0]
    # The rule finds three cases among eight. The model's third case comes after one control, and
    # its fourth after three: halfway is two, against the rule's five.
    rule = scored(case, [1, 1, 1, 1, 1, 1, 0, 1, 1, 0])
    model = scored(case, -np.arange(10))
    found = referrals(model, rule, 0, None)
    assert (found.by_rule, found.saved.mean) == pytest.approx((80, 30))
    found = referrals(model, rule, 0, 0.1)
    assert (found.by_rule, found.saved.mean) == pytest.approx((7.5 + 75, 45))


def test_tied_subjects_are_referred_in_equal_parts():
    case = [1, 1, 0, 0, 0, 0]
    gain = specificity_gain(scored(case, [1, 1, 1, 1, 0, 0]), scored(case, [1, 0, 1, 1, 1, 0]), 0)
    assert gain.mean == pytest.approx(3 / 4 - 1 / 4)


def test_an_equally_good_model_is_seldom_said_to_save_anything(monkeypatch):
    monkeypatch.setattr("osa_bridge.results.referrals.RESAMPLES", 60)
    rng, case, gains = np.random.default_rng(0), np.arange(150) < 50, []
    for _ in range(100):
        total, risks = case + 0.7 * (rng.normal(size=150) + rng.normal(size=(2, 150)))
        gains.append(specificity_gain(scored(case, risks), scored(case, total > 0.3), 0))
    mean, low, high, _ = np.array(gains).T
    assert abs(mean.mean()) < 2.5 * mean.std() / 10
    assert np.mean((low > 0) | (high < 0)) <= 0.08
    assert np.mean(high - low) < 5.5 * mean.std()
