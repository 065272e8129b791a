import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from osa_bridge import native, r
from tests.native.samples import gap, graded, graded_samples, some_weights


@pytest.mark.r
@given(graded_samples(classes=(2, 5)), st.sampled_from([0, 0.5]), st.booleans())
def test_matches_multinom(data, decay, weighted):
    X, y, new = data
    weights = some_weights(len(y), weighted)
    ours, theirs = (engine.Multinom(decay, Hess=True).fit(X, y, weights) for engine in (native, r))
    assert max(gap(ours, theirs, new), gap(ours, theirs, new[:1])) < 1e-6
    for name in "coef_", "intercept_", "deviance_", "aic_", "covariance_", "standard_errors_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6, strict=True)
    assert ours.notes_ == theirs.notes_


@pytest.mark.r
def test_matches_multinom_with_more_columns_than_rows():
    X, y, new = graded(30, 400, classes=4)
    ours, theirs = (engine.Multinom(decay=0.1).fit(X, y) for engine in (native, r))
    assert gap(ours, theirs, new) < 1e-6
    assert ours.aic_ == pytest.approx(theirs.aic_)


def test_a_saturated_model_gives_the_log_odds_of_the_counts():
    counts = np.array([[10, 20, 5], [8, 4, 32]])
    X, y = np.repeat([[0.0], [1.0]], 3, axis=0), np.tile([0, 1, 2], 2)
    model = native.Multinom(reltol=1e-14, Hess=True).fit(X, y, counts.ravel())
    assert_allclose(model.intercept_, np.log([2, 0.5]), atol=1e-6)
    assert_allclose(model.coef_[:, 0], np.log([0.25, 8]), atol=1e-6)
    assert_allclose(model.standard_errors_[:, 0] ** 2, [1 / 10 + 1 / 20, 1 / 10 + 1 / 5], atol=1e-6)


@pytest.mark.parametrize("engine", [native, pytest.param(r, marks=pytest.mark.r)])
def test_redundant_columns_are_noted(engine):
    X, y, _ = graded(80, 2)
    model = engine.Multinom(Hess=True).fit(np.c_[X, X.sum(axis=1)], y)
    assert [note[:26] for note in model.notes_] == [
        "The columns are linearly d",
        "The information matrix is ",
    ]
    assert model.aic_ - model.deviance_ == pytest.approx(2 * 2 * 3)


@pytest.mark.r
def test_a_pickled_r_model_holds_no_training_inputs():
    X, y, _ = graded(60, 2)
    assert X[7, 1].tobytes() not in pickle.dumps(r.Multinom().fit(X, y))


def test_separation_is_noted_unless_there_is_a_decay():
    X, y, _ = graded(90, 2)
    marked = np.column_stack([X, np.arange(90) == y.argmax()])
    assert "not finite" in native.Multinom().fit(marked, y).notes_[0]
    assert native.Multinom().fit(X, y).finite_
    assert native.Multinom(decay=0.1).fit(marked, y).finite_
