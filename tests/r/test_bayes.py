import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from osa_bridge import native, r
from osa_bridge.errors import NotEstimableError
from osa_bridge.r.session import call, evaluate

pytestmark = pytest.mark.r


@st.composite
def cohorts(draw):
    """Few rows and copied columns, so that many pairs tie. New rows may hold unseen values."""
    n, p = draw(st.integers(4, 90)), draw(st.integers(1, 30))
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    sizes = generator.integers(1, draw(st.integers(3, 7)), p)
    X = np.floor(generator.random((n + 6, p)) ** draw(st.sampled_from([1, 4])) * sizes)
    X = X[:, generator.integers(0, p, p)] if draw(st.booleans()) else X
    y = (generator.random(n) < draw(st.sampled_from([0.1, 0.5]))).astype(int)
    X[:2, -1] = y[:2] = 0, 1
    y[2:] += generator.integers(0, draw(st.integers(1, 3)), n - 2)
    X[-1, generator.integers(p)] = np.nan
    levels = [range(7)] * p if draw(st.booleans()) else None
    return X[:n], y, X[n:], {"levels": levels, "iss": draw(st.sampled_from([0.1, 1, 10]))}


@pytest.mark.parametrize(("name", "options"), [("TAN", {}), ("SHNB", {"threshold": 0.15})])
@given(cohort=cohorts())
def test_the_twin_has_r_s_tree_and_posteriors(name, options, cohort):
    X, y, new, parameters = cohort
    ours, theirs = (getattr(e, name)(**parameters, **options).fit(X, y) for e in (native, r))
    assert ours.edges_ == theirs.edges_
    assert_allclose(ours.network_.tables, theirs.network_.tables, rtol=1e-12)
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), rtol=0, atol=1e-8)


@given(cohorts())
def test_naive_bayes_has_r_s_tables_and_posteriors(cohort):
    X, y, new, parameters = cohort
    ours, theirs = (engine.NaiveBayes(**parameters).fit(X, y) for engine in (native, r))
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-10)
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), rtol=0, atol=1e-8)


@pytest.mark.parametrize("engine", [native, r])
def test_maximum_likelihood_rules_classes_out_and_refuses_an_impossible_row(engine):
    model = engine.NaiveBayes(method="mle").fit([[0, 0], [0, 1], [1, 2], [1, 1]], [0, 0, 1, 1])
    assert_allclose(model.predict_proba([[0, 1], [np.nan, 1]]), [[1, 0], [0.5, 0.5]])
    with pytest.raises(NotEstimableError, match="Row 2 has probability 0 in every class"):
        model.predict([[0, 0], [0, 2]])


def test_a_wide_cohort_full_of_ties_gets_the_same_tree():
    generator = np.random.default_rng(0)
    X, y = generator.integers(0, 2, (30, 200)), np.arange(30) % 2
    assert native.TAN().fit(X, y).edges_ == r.TAN().fit(X, y).edges_


def test_edges_carry_bnlearn_s_own_statistic(rows):
    X, y = rows[0].round().clip(-1, 1), rows[1]
    for parent, child, shared in r.TAN().fit(X, y).edges_:
        a, b = X[:, int(parent[1:])], X[:, int(child[1:])]
        code = "bnlearn::ci.test(factor(a), factor(b), factor(y), test = 'mi')$statistic"
        assert 2 * len(y) * shared == pytest.approx(evaluate(code, a=a, b=b, y=y).item())


def test_a_level_unseen_in_training_gives_neither_nan_nor_a_crash(rows):
    X, y = (rows[0] > 0).astype(int), rows[1]
    model = r.TAN(levels=[[0, 1, 2]] * 4).fit(X, y)
    assert 0 < model.predict_proba([[2, 2, 2, 2]])[0, 1] < 1
    assert model.notes_ == []


def test_rows_too_wide_for_grain_still_get_the_exact_posterior():
    generator = np.random.default_rng(0)
    X, y = generator.integers(0, 7, (42, 250)), np.arange(40) % 2
    ours, theirs = (e.TAN(iss=0.01).fit(X[:40], y).predict_proba(X[40:]) for e in (native, r))
    assert_allclose(ours, theirs, rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    "groups", [[], [{"modal": [0, 1, 2], "crossed": [3]}]], ids=["TAN", "SHNB"]
)
def test_grain_agrees_with_bnlearn_s_predictor(groups):
    if "gRain" not in r.versions():
        pytest.skip("gRain is not installed")
    generator = np.random.default_rng(0)
    y = np.arange(150) % 2
    X = generator.integers(0, 3, (150, 40)) + (generator.random((150, 40)) < 0.1 * y[:, None])
    model = r.SHNB(groups, levels=[range(4)] * 40).fit(X[:120], y[:120])
    new = X[120:].astype(float)
    exact = call("predict_tan", model.model_, model._model_inputs(new)).value
    assert "gRain" in model.implementation
    assert_allclose(model.predict_proba(new)[:, 1], exact, rtol=0, atol=1e-10)

    new[0], new[1, 5:9] = np.nan, 99
    summed = expit(model.decision_function(new))
    assert_allclose(model.predict_proba(new)[:, 1], summed, rtol=0, atol=1e-10)
    assert not any("bnlearn's tables" in note for note in model.notes_)
