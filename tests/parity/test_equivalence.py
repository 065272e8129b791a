"""The equivalence test on answers whose distribution is known."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import foldnorm

from osa_bridge.parity.equivalence import Interval, energy_gap, variance_ratio
from osa_bridge.parity.judging import TrialJudge
from osa_bridge.parity.recording import Answer
from osa_bridge.parity.rules import LOOKS, MARGIN
from osa_bridge.parity.trials import Trial


def verdict(theirs, ours):
    trial = Trial("a trial", "regressor", (theirs.T, theirs[0], theirs.T))
    sides = (lambda _, number, side=side: Answer(values=side[number]) for side in (theirs, ours))
    return TrialJudge(trial, *sides, tolerance=1e-8, seeded=True).finding().verdict


def verdicts(subjects, shift=0.0, spread=1.0, trials=200):
    noise = np.random.default_rng(1).normal(size=(trials, 2, LOOKS[-1], subjects))
    return Counter(verdict(0.3 + 0.01 * a, 0.3 + 0.01 * (shift + spread * b)) for a, b in noise)


@given(st.integers(0, 1000), st.integers(4, 8), st.integers(1, 5))
def test_the_gap_is_that_of_the_definition(seed, seeds, subjects):
    theirs, ours = np.random.default_rng(seed).normal(size=(2, seeds, subjects))

    def gap(kept):
        def mean_distance(a, b):
            return np.mean([np.linalg.norm(a[i] - b[j]) for i, j in permutations(kept, 2)])

        within = mean_distance(theirs, theirs)
        return (2 * mean_distance(theirs, ours) - within - mean_distance(ours, ours)) / within

    found = energy_gap(theirs, ours)
    assert found.estimate == pytest.approx(gap(range(seeds)))
    assert found.low <= found.estimate < found.high


def test_failing_to_find_a_difference_is_not_equivalence():
    assert Interval(0.0, -0.2, 0.2).against(MARGIN) == "inconclusive"


@pytest.mark.parametrize(
    ("subjects", "shift"),
    [
        (
            1,
            brentq(lambda c: 2 * (foldnorm.mean(c / 2**0.5) / foldnorm.mean(0) - 1) - MARGIN, 0, 2),
        ),
        (100, np.sqrt(2 * (1 + MARGIN / 2) ** 2 - 2)),
    ],
)
def test_on_the_margin_neither_claim_is_made_often(subjects, shift):
    assert shift == pytest.approx(0.5, abs=0.02)
    found = verdicts(subjects, shift, trials=400)
    # Five looks at 1% each, and two standard errors of this simulation.
    assert max(found["equivalent"], found["different"]) <= (0.05 + 0.022) * 400


def test_one_distribution_is_equivalent_to_itself():
    assert verdicts(50) == {"equivalent": 200}


@pytest.mark.parametrize("change", [{"shift": 1.0}, {"spread": 0.0}, {"spread": 2.5}], ids=str)
def test_a_shift_and_too_little_or_too_much_spread_are_different(change):
    assert verdicts(50, **change, trials=20) == {"different": 20}


def test_a_few_chance_answers_do_not_spoil_a_port_that_follows_the_stream():
    theirs = np.random.default_rng(2).normal(0.3, 0.01, (LOOKS[-1], 1))
    ours = theirs.copy()
    assert verdict(theirs, ours) == "exact"
    ours[1] += 0.01
    assert verdict(theirs, ours) == "equivalent"


@pytest.mark.parametrize("tables", [1, 5])
def test_the_interval_of_a_variance_ratio_covers_the_true_one(tables):
    noise = np.random.default_rng(3).normal(size=(300, 2, 40, tables, 6)) * np.arange(1, 7)
    found = np.array([variance_ratio(theirs, 0.5**0.5 * ours) for theirs, ours in noise])
    assert np.exp(found[:, 0].mean()) == pytest.approx(0.5, abs=0.02)
    assert ((found[:, 1] < np.log(0.5)) & (np.log(0.5) < found[:, 2])).mean() > 0.95
