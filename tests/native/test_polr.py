import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError
from osa_bridge.estimators.polr import METHODS
from tests.native.samples import gap, graded, graded_samples, sample, some_weights
from tests.native.test_glm import ENGINES, SEPARATED


@parametrize_with_checks([native.Polr()], expected_failed_checks=lambda _: SEPARATED)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.r
@given(graded_samples(), st.sampled_from(METHODS), st.booleans(), st.booleans())
def test_matches_polr_at_its_default_tolerance(data, method, weighted, aliased):
    X, y, new = data
    if aliased:
        X, new = (np.insert(rows, 1, 2 * rows[:, 0], axis=1) for rows in (X, new))
    weights = some_weights(len(y), weighted)
    ours, theirs = (engine.Polr(method).fit(X, y, weights) for engine in (native, r))
    assert gap(ours, theirs, new) < 1e-6
    for name in "coef_", "zeta_", "deviance_", "covariance_", "aliased_", "converged_", "finite_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6, err_msg=name)


@pytest.mark.r
def test_the_deviance_of_the_housing_data():
    housing = r.session.evaluate("MASS::housing")
    model = native.Polr().fit(housing[["Infl", "Type", "Cont"]], housing.Sat, housing.Freq)
    assert model.deviance_ == pytest.approx(3479.149, abs=5e-4)
    assert model.classes_.tolist() == ["Low", "Medium", "High"]


@pytest.mark.parametrize("engine", ENGINES)
def test_without_information_the_cuts_are_the_cumulative_logits(engine):
    model = engine.Polr(reltol=1e-14).fit(np.ones((3, 1)), [0, 1, 2], [20, 30, 50])
    assert_allclose(model.zeta_, logit([0.2, 0.5]), atol=1e-6)
    assert_allclose(model.standard_errors_[1:], [1 / 4, 1 / 5], rtol=1e-5)
    assert_allclose(model.predict_proba([[1]]), [[0.2, 0.3, 0.5]], atol=1e-6)


def test_two_classes_are_logistic_regression():
    X, y, new = sample(100, 3)
    assert gap(native.Polr().fit(X, y), native.Glm().fit(X, y), new) < 1e-6


@pytest.mark.r
def test_a_separated_middle_cut_is_fitted_from_slopes_of_zero():
    X, y, new = graded(90, 2)
    X[:, 0] = np.where(y == 0, -1 - np.abs(X[:, 0]), np.abs(X[:, 0]))
    ours, theirs = (engine.Polr().fit(X, y) for engine in (native, r))
    assert "every slope at 0" in ours.notes_[0]
    assert ours.notes_[0] in theirs.notes_
    assert ours.finite_
    assert gap(ours, theirs, new) < 1e-6


def test_an_answer_given_only_in_the_top_class_is_not_finite():
    X, y, _ = graded(90, 2)
    for grade, finite in (2, False), (1, True):
        rare = np.arange(90) == np.argmax(y == grade)
        assert native.Polr().fit(np.column_stack([X, rare]), y).finite_ == finite


def test_what_could_mislead_is_refused_or_noted():
    X, y, _ = graded(90, 2)
    with pytest.raises(InputError, match="has no order"):
        native.Polr().fit(X, pd.Series(np.array(["none", "mild", "severe"])[y]))
    with pytest.raises(InputError, match="method is 'cauchit'"):
        native.Polr("cauchit").fit(X, y)
    assert "column 2" in native.Polr().fit(X * [1, 1000], y).notes_[0]
