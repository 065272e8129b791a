"""The three promises of a run: calibrated risks, a cut that delivers, and an honest headline."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

from osa_bridge.cohort import load_cohort
from osa_bridge.modelling.calibration import Calibration, screening_rank
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.comparisons import Comparison
from osa_bridge.results.metrics import auc, brier
from osa_bridge.study.options import choose_settings
from tests.study.helpers import cohort_of, computed, settings_for


def correlated_items(rng, rows, signal=1.2):
    """Twelve noisy copies of one trait: naive Bayes counts its evidence twelve times."""
    y = np.arange(rows) % 2
    trait = rng.normal(signal * y)
    return pd.DataFrame(trait[:, None] + rng.normal(0, 0.6, (rows, 12))).add_prefix("x"), y


def trials(method, draws=30, **options):
    rng = np.random.default_rng(0)
    new, truth = correlated_items(rng, 4_000, **options)
    for seed in range(draws):
        train = cohort_of(*correlated_items(rng, 160, **options))
        model = Model(METHODS[method], settings_for(method), seed).fit(train)
        yield model, new, truth, model.predict(new)[:, 0]


def slope(truth, risks):
    return LogisticRegression(C=np.inf).fit(logit(risks)[:, None], truth).coef_[0, 0]


@pytest.mark.parametrize("method", ["glm", "gnb", "knn"])
def test_risks_are_calibrated_and_the_cut_delivers_on_new_subjects(method):
    slopes, errors, delivered = [], [], []
    for model, _, truth, risks in trials(method):
        slopes.append(slope(truth, risks))
        errors.append(brier(truth, risks))
        delivered.append((risks >= model.recipe.thresholds[0])[truth == 1].mean() >= 0.9)
    assert 0.75 < np.median(slopes) < 1.33
    assert np.mean(errors) < 0.25
    assert np.mean(delivered) >= 0.75


def test_calibration_mends_naive_bayes_and_keeps_its_ranking():
    ((model, new, truth, risks),) = trials("gnb", draws=1)
    log_odds = model.estimator.decision_function(new)
    assert slope(truth, expit(log_odds).clip(1e-12, 1 - 1e-12)) < 0.3
    assert auc(truth, risks) == pytest.approx(auc(truth, log_odds), abs=1e-9)


@pytest.mark.parametrize("method", ["glm", "gnb"])
def test_with_no_signal_risks_shrink_to_the_prevalence(method):
    strays = [np.abs(risks - 0.5).mean() for *_, risks in trials(method, draws=15, signal=0)]
    assert np.median(strays) < 0.001
    assert np.mean(strays) < 0.02


@given(st.integers(0, 10_000), st.floats(-3, 3), st.sampled_from([1e-8, 1.0, 1e6]))
def test_a_calibration_rises_and_gives_the_share_of_cases(seed, signal, scale):
    rng = np.random.default_rng(seed)
    reached = np.arange(40) < rng.integers(2, 38)
    scores = scale * rng.normal(3 * signal * reached)
    fitted = Calibration.fit(scores, reached, np.ones(40))
    assert fitted.slope > 0
    assert fitted.risks(scores).mean() == pytest.approx(reached.mean())


def test_much_data_leaves_the_slope_of_logistic_regression():
    rng = np.random.default_rng(1)
    scores = rng.normal(size=50_000)
    reached = rng.random(50_000) < expit(0.4 * scores - 2)
    plain = LogisticRegression(C=np.inf, tol=1e-9).fit(scores[:, None], reached)
    fitted = Calibration.fit(scores, reached, np.ones(50_000))
    assert fitted.slope == pytest.approx(plain.coef_[0, 0], rel=0.005)


@given(st.integers(1, 3_000), st.floats(0.5, 0.99))
def test_the_cut_keeps_what_it_promises_with_80_percent_confidence(cases, wanted):
    missed, promised = screening_rank(cases, wanted)
    assert binom.sf(missed, cases, 1 - promised) >= 0.8 - 1e-9
    assert promised == wanted or (missed == 0 and promised < wanted)


def test_90_percent_needs_16_cases():
    assert screening_rank(16, 0.9) == (0, 0.9)
    assert screening_rank(15, 0.9) == (0, pytest.approx(0.2 ** (1 / 15)))


def test_on_noise_the_headline_is_a_coin_toss_and_the_best_of_many_is_not(tmp_path):
    subsets = "".join(f'{name} = ["{name}0", "{name}1"]\n' for name in "abcde")
    study = tmp_path / "study.toml"
    study.write_text(f'outcome = "y"\npositive = "1"\n[subsets]\n{subsets}')
    headlines, bests = [], []
    for seed in range(16):
        columns = [name + digit for name in "abcde" for digit in "01"]
        raw = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 10)), columns=columns)
        cleaned = load_cohort(raw.assign(y=np.arange(100) % 2), study=study)
        settings = choose_settings(
            cleaned.cohort.codebook, protocol="standard", engine="native", methods="lda",
            subsets=list("abcde"), splits=3,
        )  # fmt: skip
        evaluation = Comparison(*computed(cleaned, settings))
        headlines.append(evaluation.headline)
        bests.append(evaluation.subset_ranking["mean"].max())
    # The mean of 16 such cohorts has a standard error of 0.02.
    assert np.mean([each.mean for each in headlines]) == pytest.approx(0.5, abs=0.04)
    assert sum(each.low > 0.5 for each in headlines) <= 1
    assert np.mean(bests) > 0.56
