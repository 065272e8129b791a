import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.estimators.separation import separated
from tests.native.samples import gap, pima_errors, sample, samples, some_weights

ENGINES = [native, pytest.param(r, marks=pytest.mark.r)]
SEPARATED = {
    "check_sample_weight_equivalence_on_dense_data": "Its 15 rows and 30 columns are separated, so "
    "the answer depends on R's start, which depends on the weights."
}


@parametrize_with_checks([native.Glm()], expected_failed_checks=lambda _: SEPARATED)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.r
@given(samples(rows=(80, 200), columns=(1, 8)), st.booleans(), st.booleans())
def test_matches_glm(data, weighted, aliased):
    X, y, new = data
    if aliased:
        X, new = (np.insert(rows, 1, 3 * rows[:, 0] + 1, axis=1) for rows in (X, new))
    weights = some_weights(len(y), weighted)
    ours, theirs = (engine.Glm().fit(X, y, weights) for engine in (native, r))
    for name in "aliased_", "n_iter_", "converged_", "finite_":
        assert_array_equal(getattr(ours, name), getattr(theirs, name))
    assert gap(ours, theirs, new) < 1e-8
    assert_allclose(ours.deviance_, theirs.deviance_, atol=1e-8)
    assume(ours.finite_)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-8)
    assert_allclose(ours.covariance_, theirs.covariance_, rtol=1e-8, atol=1e-10)


@pytest.mark.r
@pytest.mark.parametrize("shape", [(30, 80), (40, 30), (121, 157)])
def test_stops_where_r_stops_on_separated_rows(shape):
    X, y, new = sample(*shape)
    ours, theirs = (engine.Glm().fit(X, y) for engine in (native, r))
    assert_array_equal(ours.aliased_, theirs.aliased_)
    assert (ours.finite_, theirs.finite_, ours.n_iter_) == (False, False, theirs.n_iter_)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), rtol=1e-4)


@pytest.mark.r
@pytest.mark.parametrize("engine", [native, r])
def test_birthwt_with_a_factor_and_an_unused_level(engine):
    table = r.session.evaluate(
        "transform(MASS::birthwt, race = factor(race, 0:3), ftv = ordered(ftv > 0))"
    )
    model = engine.Glm().fit(table[["age", "lwt", "race", "ftv"]], table.low)
    expected = r.session.evaluate("""unname(coef(summary(glm(
        low ~ age + lwt + factor(race) + ordered(ftv > 0), binomial, MASS::birthwt))))""")
    assert model.terms_ == ["age", "lwt", "race2", "race3", "ftv.L"]
    assert_allclose([model.intercept_, *model.coef_], expected[:, 0], rtol=1e-9)
    assert_allclose(model.standard_errors_, expected[:, 1], rtol=1e-9)
    assert pima_errors(engine.Glm()) == 66


@pytest.mark.parametrize("engine", ENGINES)
def test_a_two_by_two_table_gives_its_odds_ratio_and_woolf_s_error(engine):
    counts = np.array([40, 10, 15, 35])
    model = engine.Glm(epsilon=1e-14).fit([[0], [0], [1], [1]], [0, 1, 0, 1], counts)
    assert_allclose([model.intercept_, *model.coef_], np.log([10 / 40, 35 * 40 / 150]))
    assert_allclose(model.standard_errors_[1], np.sqrt((1 / counts).sum()))
    assert (model.finite_, model.converged_, model.notes_) == (True, True, [])


@pytest.mark.parametrize("engine", ENGINES)
def test_one_answer_given_only_by_cases_is_not_finite_though_r_converges(engine):
    X, y, _ = sample(100, 2)
    model = engine.Glm().fit(np.column_stack([X, np.arange(100) == y.argmax()]), y)
    assert (model.converged_, model.finite_) == (True, False)
    assert "separation" in model.notes_[-1]


@given(samples(rows=(12, 40), columns=(1, 8)))
def test_the_last_step_s_verdict_is_that_of_the_exact_test(data):
    X, y, _ = data
    X = (X > 0.5).astype(float)
    assert native.Glm().fit(X, y).finite_ == (not separated(X, y))
