from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer
from sklearn.metrics import adjusted_rand_score

from osa_bridge.results.metrics import adjusted_rand_index, classifier_metrics, graded_metrics


@given(st.integers(0, 10_000))
def test_each_measure_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, risk = np.arange(40) % 2, rng.integers(11, size=40) / 10
    called = risk > 0.5
    assert classifier_metrics(truth, risk) == pytest.approx(
        {
            "accuracy": peer.accuracy_score(truth, called),
            "ppv": peer.precision_score(truth, called),
            "npv": peer.precision_score(truth, called, pos_label=0),
            "sensitivity": peer.recall_score(truth, called),
            "specificity": peer.recall_score(truth, called, pos_label=0),
            "f1": peer.f1_score(truth, called),
            "auc": peer.roc_auc_score(truth, risk),
            "brier": peer.brier_score_loss(truth, risk),
        }
    )


def test_an_undefined_measure_is_missing_and_not_zero():
    measures = classifier_metrics([0, 0], [0.1, 0.5])
    assert {name for name, value in measures.items() if np.isnan(value)} == {
        "ppv", "sensitivity", "f1", "auc",
    }  # fmt: skip


@given(st.integers(0, 10_000), st.integers(3, 5), st.booleans())
def test_graded_measures_follow_their_definitions(seed, grades, one_absent):
    rng = np.random.default_rng(seed)
    truth = np.arange(40) % grades
    if one_absent:
        truth[truth == 1] = 0
    chances = rng.dirichlet(np.ones(grades), 40)
    at_most, expected = chances.cumsum(axis=1), chances @ np.arange(grades)
    median = (at_most >= 0.5).argmax(axis=1)
    concordance = [
        np.mean([b > a for a in expected[truth == low] for b in expected[truth == high]])
        for low, high in combinations(sorted(set(truth)), 2)
    ]
    errors = [peer.brier_score_loss(truth <= k, at_most[:, k]) for k in range(grades - 1)]
    kappa = peer.cohen_kappa_score(truth, median, labels=range(grades), weights="quadratic")
    assert graded_metrics(truth, 1 - at_most[:, :-1]) == pytest.approx(
        {"ordinal_c": np.mean(concordance), "rps": np.mean(errors), "kappa": kappa}
    )


def test_two_grades_give_the_two_class_measures():
    truth, risk = np.arange(30) % 2, np.random.default_rng(0).random(30)
    graded, plain = graded_metrics(truth, risk[:, None]), classifier_metrics(truth, risk)
    assert (graded["ordinal_c"], graded["rps"]) == pytest.approx((plain["auc"], plain["brier"]))


def test_one_grade_has_no_concordance_or_agreement():
    measures = graded_metrics([0, 0], [[0.2, 0.1], [0.3, 0.1]])
    assert np.isnan([measures["ordinal_c"], measures["kappa"]]).all()


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_the_adjusted_rand_index_is_scikit_learns(pairs):
    truth, predicted = np.array(pairs, dtype=int).T
    assert adjusted_rand_index(truth, predicted) == adjusted_rand_score(truth, predicted)
