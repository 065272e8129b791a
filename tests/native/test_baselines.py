"""The methods that the paper ran in Python."""

from functools import partial
from operator import eq, lt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from osa_bridge.errors import InputError
from osa_bridge.native import neighbours, subtrees, svm
from osa_bridge.native.naive_bayes import MixedNB
from osa_bridge.native.neighbours import KNN
from osa_bridge.native.svm import SVM

seeds = st.integers(0, 10_000)
class_counts = st.integers(2, 5)


def sample(seed, classes=2, rows=60):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return rng.normal(size=(rows, 4)) + y[:, None] / 2, y, rng.normal(size=(20, 4))


@pytest.mark.parametrize("estimator", [KNN(), SVM(), MixedNB()], ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@given(seeds, class_counts, st.integers(1, 9))
def test_without_ties_knn_is_scikit_learns(seed, classes, k):
    X, y, new = sample(seed, classes)
    expected = KNeighborsClassifier(k).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(KNN(k).fit(X, y).predict_proba(new), expected, atol=1e-12)
    from_grid = neighbours.grid_probabilities(X, y, new, [{"n_neighbors": 9}, {"n_neighbors": k}])
    np.testing.assert_allclose(from_grid[1], expected[:, 1] if classes == 2 else expected)


@given(seeds, st.integers(1, 60))
def test_among_many_tied_rows_knn_counts_as_a_plain_loop_does(seed, k):
    X, y, new = sample(seed, rows=1_001)
    X, new, expected = X.round(), new.round(), []
    for distances in np.square(new[:, None] - X).sum(axis=2):
        inside, tied = (compare(distances, np.sort(distances)[k - 1]) for compare in (lt, eq))
        expected.append((y[inside].sum() + (k - inside.sum()) * y[tied].mean()) / k)
    np.testing.assert_allclose(KNN(k).fit(X, y).predict_proba(new)[:, 1], expected, atol=1e-12)


def test_tied_neighbours_share_the_remaining_votes():
    X, y = np.array([[0.0], [1], [-1], [1], [-1], [5]]), np.array([1, 1, 0, 0, 0, 1])
    # One case at distance 0, then two votes shared by four rows of which one is a case.
    assert KNN(3).fit(X, y).predict_proba([[0]])[0, 1] == pytest.approx((1 + 2 / 4) / 3)


@given(seeds, class_counts)
def test_pruning_one_tree_gives_each_pruned_tree(seed, classes):
    X, y, new = sample(seed, classes)
    X, new = X.round(), new.round()
    grid = [{"ccp_alpha": alpha, "random_state": seed} for alpha in (0, 0.0071, 0.023, 0.051, 0.6)]
    expected = np.array([DecisionTreeClassifier(**c).fit(X, y).predict_proba(new) for c in grid])
    expected = expected[..., 1] if classes == 2 else expected
    np.testing.assert_allclose(subtrees.grid_probabilities(X, y, new, grid), expected)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_is_a_calibrated_svc(kernel, classes, monkeypatch):
    # At its default tolerance, the kernel's last digit can change where libsvm stops.
    tight = partial(SVC, tol=1e-9)
    monkeypatch.setattr(svm, "SVC", tight)
    X, y, new = sample(1, classes)
    peer = CalibratedClassifierCV(tight(kernel=kernel, gamma=0.3), ensemble=False).fit(X, y)
    ours = SVM(kernel=kernel, gamma=0.3).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(new), peer.predict_proba(new), atol=1e-6)


def test_the_svms_grid_scores_are_its_margins_as_log_odds():
    grid = [{"kernel": "rbf", "gamma": 0.3, "C": 2.0}]
    X, y, new = sample(1)
    margins = SVC(**grid[0]).fit(X, y).decision_function(new)
    np.testing.assert_allclose(svm.grid_scores(X, y, new, grid), [expit(margins)], atol=1e-6)
    X, y, new = sample(1, classes=3)
    ab, ac, bc = SVC(**grid[0], decision_function_shape="ovo").fit(X, y).decision_function(new).T
    expected = softmax(np.column_stack([ab + ac, bc - ab, -ac - bc]) / 3, axis=1)
    np.testing.assert_allclose(svm.grid_scores(X, y, new, grid), [expected], atol=1e-6)


@pytest.mark.parametrize("platt", [True, False])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_svm_scores_many_rows_as_it_scores_few(kernel, platt):
    X, y, new = sample(2, classes=3)
    model = SVM(kernel=kernel, platt=platt).fit(X, y)
    many = model.predict_proba(np.tile(new, (200, 1)))
    np.testing.assert_allclose(many, np.tile(model.predict_proba(new), (200, 1)), atol=1e-12)


@given(seeds, class_counts)
def test_on_continuous_columns_mixed_naive_bayes_is_gaussian(seed, classes):
    X, y, new = sample(seed, classes, rows=47)
    expected = GaussianNB().fit(X, y).predict_proba(new)
    np.testing.assert_allclose(MixedNB().fit(X, y).predict_proba(new), expected, atol=1e-12)


@given(seeds, class_counts)
def test_on_categorical_columns_mixed_naive_bayes_is_scikit_learns(seed, classes):
    X, y, new = sample(seed, classes, rows=47)
    X, new = X.round().clip(0, 3), new.round().clip(0, 3)
    expected = CategoricalNB(min_categories=4).fit(X, y).predict_proba(new)
    ours = MixedNB(levels=[range(4)] * 4).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(new), expected, atol=1e-12)
    with pytest.raises(InputError, match="column 2 holds a value that `levels` lacks"):
        ours.predict_proba([[0, 0.5, 0, 0]])


def test_mixed_naive_bayes_counts_the_prior_once():
    X = np.array([[1.0, 0], [2, 0], [3, 5], [4, 0], [4, 5], [6, 5]])
    model = MixedNB(levels=[None, [0, 2, 5]]).fit(X, [0, 0, 0, 0, 1, 1])
    control = 4 / 6 * norm.pdf(4.5, 2.5, np.sqrt(1.25)) * (1 + 1) / (4 + 3)
    case = 2 / 6 * norm.pdf(4.5, 5, 1) * (2 + 1) / (2 + 3)
    assert model.predict_proba([[4.5, 5]])[0, 1] == pytest.approx(case / (case + control))
