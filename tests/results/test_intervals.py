import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from osa_bridge.results.intervals import auc_trials, holm, paired_difference, score_interval
from osa_bridge.results.metrics import auc

COHORTS, SPLITS = 200, 10


def simulate(cases, controls, shift):
    """Test AUCs of two nearest-centroid rules on repeated 70/30 splits, and their expectations."""
    rng = np.random.default_rng(1)
    truth = np.repeat([True, False], [cases, controls])
    means = np.r_[np.full(5, shift), np.zeros(15)]
    uses = np.array([np.arange(20) < 20, np.arange(20) < 3])
    scores, expected = np.empty((2, COHORTS, 2, SPLITS))
    for cohort in range(COHORTS):
        rows = rng.normal(size=(len(truth), 20)) + np.outer(truth, means)
        for split in range(SPLITS):
            test = np.concatenate([rng.permutation(n) < round(0.3 * n) for n in (cases, controls)])
            weights = uses * (rows[~test & truth].mean(0) - rows[~test & ~truth].mean(0))
            scores[cohort, :, split] = auc(truth[test], weights @ rows[test].T)
            # For normal classes the AUC of a linear rule on new subjects has a closed form.
            separation = weights @ means / np.linalg.norm(weights, axis=1)
            expected[cohort, :, split] = separation / np.sqrt(2)
    return scores, stats.norm.cdf(expected).mean(axis=(0, 2))


def coverage(estimates, target):
    return np.mean([estimate.low <= target <= estimate.high for estimate in estimates])


@pytest.mark.parametrize(
    ("cases", "controls", "shift"),
    [(106, 67, 0.6), (106, 67, 0.0), (23, 37, 0.6), (30, 270, 0.6), (84, 86, 1.6)],
    ids=["paper", "no signal", "small", "rare", "nearly separable"],
)
def test_intervals_cover_the_expected_auc_in_simulated_cohorts(cases, controls, shift):
    scores, expected = simulate(cases, controls, shift)
    singles = [
        score_interval(aucs, 0.3, auc_trials(aucs.mean(), cases, controls)) for aucs in scores[:, 0]
    ]
    pairs = [paired_difference(first, second, 0.3) for first, second in scores]
    uncorrected = [score_interval(aucs, test_share=0) for aucs in scores[:, 0]]
    assert coverage(singles, expected[0]) >= 0.9
    for splits in (2, 3):
        tested = 1 - 0.7**splits
        few = [
            score_interval(aucs, 0.3, auc_trials(aucs.mean(), tested * cases, tested * controls))
            for aucs in scores[:, 0, :splits]
        ]
        assert coverage(few, expected[0]) >= 0.9
    assert coverage(pairs, expected[0] - expected[1]) >= 0.9
    assert coverage(uncorrected, expected[0]) < 0.9


@pytest.mark.parametrize("successes", [0, 17, 20])
def test_one_split_gets_wilsons_interval(successes):
    wilson = stats.binomtest(successes, 20).proportion_ci(method="wilson")
    estimate = score_interval([successes / 20], 0.3, trials=20)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(wilson))


def test_two_splits_can_show_a_strong_model_but_two_sites_cannot():
    tied = score_interval([0.9, 0.9], 0.3, trials=50)
    assert 0.7 < score_interval([0.85, 0.95], 0.3, trials=50).low < tied.low
    assert score_interval([0.85, 0.95], 0, trials=50).low < 0.5


def test_perfect_splits_are_not_certainty():
    assert score_interval([1.0] * 10, 0.3, auc_trials(1.0, 20, 20)).low < 0.95


def test_auc_trials_give_the_rank_sum_variance_when_there_is_no_signal():
    assert 0.25 / auc_trials(0.5, 30, 50) == pytest.approx((30 + 50 + 1) / (12 * 30 * 50))


@given(st.lists(st.integers(0, 50), min_size=1, max_size=12), st.integers(1, 1000))
def test_an_interval_holds_its_mean_and_stays_between_zero_and_one(counts, trials):
    mean, low, high, _ = score_interval(np.divide(counts, 50), 0.3, trials)
    assert 0 <= low < high <= 1
    assert low - 1e-12 <= mean <= high + 1e-12


def test_the_paired_test_is_students_with_a_wider_error():
    first, second = np.random.default_rng(0).random((2, 10))
    t = stats.ttest_rel(first, second).statistic * np.sqrt(0.1 / (0.1 + 3 / 7))
    result = paired_difference([*first, np.nan], [*second, 0.5], 0.3)
    assert result.p_value == pytest.approx(2 * stats.t.sf(abs(t), 9))


def test_what_cannot_be_estimated_is_nan():
    assert np.isnan(score_interval([np.nan], 0.3)).all()
    assert np.isnan(score_interval([0.2], 0.3)[1:]).all()
    assert np.isnan(paired_difference([0.8, 0.7], [0.7, 0.6], 0.3)[1:]).all()


def test_holm():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.09, np.nan, 0.04, 0.09])
