"""Right and wrong ports against R's recorded answers on the stand-in. None of this needs R."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from osa_bridge import native
from osa_bridge.parity import assert_parity
from osa_bridge.parity.equivalence import energy_gap
from osa_bridge.parity.recording import STAND_IN_ANSWERS, read_recording
from osa_bridge.parity.rules import MARGIN
from tests.parity import wrong_ports
from tests.parity.judged import judged as judged_on
from tests.parity.wrong_ports import ON_CRANIOFACIAL, ON_SURVEY

WRONG = [
    pytest.param(subset, method, port, id=f"{method}: {slip}")
    for subset, ports in (("survey", ON_SURVEY), ("craniofacial", ON_CRANIOFACIAL))
    for slip, (method, port) in ports.items()
]


def judged(subset, method, port):
    return judged_on(port, method, subsets=subset, replay=STAND_IN_ANSWERS)


class OwnFolds(native.GlmnetCV):
    def fit(self, X, y):
        self.foldid = np.random.default_rng(self.random_state).permutation(len(y)) % 10 + 1
        return super().fit(X, y)


@pytest.mark.parametrize(("subset", "method", "port"), WRONG)
def test_a_wrong_port_is_different(subset, method, port):
    finding = judged(subset, method, port).finding
    assert finding.verdict == "different"
    assert finding.statistic > finding.tolerance, "It must be its numbers that give it away."


@pytest.mark.parametrize(
    ("subset", "method", "port", "verdict"),
    [
        ("craniofacial", "qda", wrong_ports.TextbookQDA, "exact"),
        ("survey", "tan", wrong_ports.CountedTAN, "exact"),
        ("survey", "svd", np.linalg.svd, "exact"),
        ("survey", "mice", wrong_ports.TextbookMatching, "equivalent"),
        ("craniofacial", "lasso", OwnFolds, "equivalent"),
        ("survey", "rf", partial(RandomForestClassifier, 500), "equivalent"),
    ],
)
def test_the_same_port_without_its_slip_passes(subset, method, port, verdict):
    assert judged(subset, method, port).finding.verdict == verdict


def test_the_network_without_its_slips_is_not_called_different():
    # Nor can it be shown equivalent: its optimiser favours other local optima than R's.
    assert judged("survey", "nnet", wrong_ports.QuasiNewtonNet).finding.verdict == "inconclusive"


@pytest.mark.parametrize("subset", ["survey", "craniofacial", "combined"])
@pytest.mark.parametrize(
    ("method", "twin"),
    [("tan", native.TAN), ("shnb", native.SHNB), ("naive_bayes", native.NaiveBayes)],
)
def test_the_bayesian_twins_give_grains_posteriors(subset, method, twin):
    result = judged(subset, method, twin)
    assert "gRain" in result.reference
    assert result.finding.verdict == "exact"


@pytest.mark.parametrize("method", ["lasso", "rf", "nnet", "mice"])
def test_r_on_other_seeds_is_different_at_most_once_in_a_hundred(method):
    pools = defaultdict(list)
    for (question, _), answer in read_recording(STAND_IN_ANSWERS).answers.items():
        if question.startswith(f"{method} "):
            pools[question].append(answer.values)
    random, verdicts = np.random.default_rng(0), Counter()
    for pool in (each for each in pools.values() if len(each) >= 40):
        for _ in range(100):
            one, other = random.permutation(pool)[:40].reshape(2, 20, -1)
            looks = [energy_gap(one[:seeds], other[:seeds]).against(MARGIN) for seeds in (10, 20)]
            verdicts["different" in looks] += 1
    # A comparison is different if any of its three trials at most is.
    assert 3 * verdicts[True] <= verdicts.total() / 100
    assert verdicts.total() >= 600


class Labels(native.LDA):
    def _probability(self, X):
        return super()._probability(X).round()


class Blank(native.LDA):
    def _probability(self, X):
        return np.full(len(X), np.nan)


class HalfBlank(native.LDA):
    def predict_proba(self, X):
        return super().predict_proba(X) * [np.nan, 1]


class InvertedLabels(native.LDA):
    def predict(self, X):
        return 1 - super().predict(X)


class Overwrites:
    def fit_transform(self, X):
        return np.zeros_like(X)


def exits():
    raise SystemExit("no licence")


@pytest.mark.parametrize(
    ("method", "port", "cause"),
    [
        (
            "lda",
            LinearDiscriminantAnalysis,
            "n/(n-2) for n = 121: its covariance has the denominator n",
        ),
        ("lda", wrong_ports.Swapped, "swapped between the classes"),
        ("lda", native.LDA(prior=(0.5, 0.5)), "uniform priors"),
        ("lda", native.LDA(prior=(0.2, 0.8)), "constant shift"),
        ("lda", Labels, "only 0 and 1"),
        ("lda", native.QDA, "differ most are synthetic-"),
        ("lda", Blank, "are NaN or infinite"),
        ("lda", HalfBlank, "are NaN or infinite"),
        ("lda", SVC, "predict_proba"),
        ("lda", exits, "SystemExit: no licence"),
        ("nnet", lambda: native.Nnet(), "R was given size=3, decay=1.0"),
        ("mice", wrong_ports.HotDeckForItems, "the completed table's correlations"),
        (
            "mice",
            partial(wrong_ports.TextbookMatching, bayesian=False),
            "between imputations is 0.",
        ),
        ("lda", InvertedLabels, "predict gives 52 of 52 rows a class that is not the most"),
        ("svd", lambda X: np.linalg.svd(X - X.mean(axis=0)), "singular values differ"),
        ("mice", Overwrites, "changed values that were not blank"),
    ],
)
def test_a_different_says_why(method, port, cause):
    result = judged("craniofacial", method, port)
    assert result.finding.verdict == "different"
    assert cause in result.evidence
    assert "synthetic-" not in result.finding.summary


def test_every_step_of_a_pipeline_is_seeded():
    pipeline = make_pipeline(FunctionTransformer(), native.RandomForest(random_state=0))
    assert judged("craniofacial", "rf", pipeline).finding.verdict == "exact"
    assert pipeline[-1].random_state == 0


def test_the_assertion_fails_on_a_difference_and_when_nothing_was_checked():
    assert_parity(native.LDA, "lda", replay=STAND_IN_ANSWERS)
    with pytest.raises(AssertionError, match="denominator"):
        assert_parity(LinearDiscriminantAnalysis, "lda", replay=STAND_IN_ANSWERS)
    with pytest.raises(AssertionError, match="not_comparable"):
        assert_parity(native.QDA, "qda", subsets="survey", replay=STAND_IN_ANSWERS)
