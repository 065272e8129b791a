import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from osa_bridge.results.curves import calibration, net_benefit, roc


def sample(seed, size=300):
    rng = np.random.default_rng(seed)
    risk = rng.uniform(0.02, 0.98, size)
    return rng.random(size) < risk, risk


@given(st.integers(0, 1000), st.sampled_from([0, 1, 6]))
def test_the_area_under_the_roc_curve_is_the_auc_with_or_without_ties(seed, digits):
    truth, risk = sample(seed)
    grid = np.linspace(0, 1, 5001)
    area = np.trapezoid(roc(truth, risk.round(digits), grid), grid)
    assert area == pytest.approx(roc_auc_score(truth, risk.round(digits)), abs=2e-4)


def test_net_benefit_by_counting():
    truth, risk = [1, 1, 0, 0, 0], [0.9, 0.2, 0.6, 0.2, 0.1]
    benefit = net_benefit(truth, risk, np.array([0.2, 0.5, 0.95]), prevalence=0.4)
    assert benefit == pytest.approx([2 / 5 - 2 / 5 / 4, 1 / 5 - 1 / 5, 0])


def test_calibration_groups_by_risk():
    predicted, observed = calibration([0, 1, 1, 1], [0.1, 0.7, 0.3, 0.9], groups=2)
    assert predicted == pytest.approx([0.2, 0.8])
    assert observed == pytest.approx([0.5, 1])


def test_equal_risks_stay_in_one_group():
    predicted, observed = calibration([0, 0, 0, 1, 1], [0, 0, 0, 0, 1], groups=5)
    assert (predicted.tolist(), observed.tolist()) == ([0, 1], [0.25, 1])
