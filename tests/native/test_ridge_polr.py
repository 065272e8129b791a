import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge.errors import InputError
from osa_bridge.native import Polr, RidgePolr
from osa_bridge.native.polr.ridge import grid_probabilities
from tests.native.samples import gap, graded, graded_samples, some_weights

LAWS = {
    "logistic": stats.logistic,
    "probit": stats.norm,
    "loglog": stats.gumbel_r,
    "cloglog": stats.gumbel_l,
}


@parametrize_with_checks([RidgePolr()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(
    graded_samples(rows=(30, 60), columns=(1, 90)),
    st.sampled_from(list(LAWS)),
    st.sampled_from([0.1, 3, 1000]),
    st.booleans(),
)
def test_matches_an_independent_optimiser(data, method, penalty, weighted):
    X, y, _ = data
    X = 50 + X * np.geomspace(0.01, 100, X.shape[1])
    weights, law = some_weights(len(y)) if weighted else np.ones(len(y)), LAWS[method]
    centres = np.average(X, axis=0, weights=weights)
    spreads = np.sqrt(np.average((X - centres) ** 2, axis=0, weights=weights))
    Z, used, width = (X - centres) / spreads, weights > 0, X.shape[1]

    def objective(theta):
        slopes, cuts = theta[:width], np.r_[-200, np.cumsum(theta[width:]), 200]
        upper, lower = (cuts[k] - Z[used] @ slopes for k in (y[used] + 1, y[used]))
        shares = np.maximum(law.cdf(upper) - law.cdf(lower), 1e-100)
        up, down = (weights[used] * law.pdf(end) / shares for end in (upper, lower))
        by_cut = (np.bincount(y[used], down)[1:] - np.bincount(y[used], up)[:-1])[::-1].cumsum()
        loss = penalty * slopes @ slopes / 2 - weights[used] @ np.log(shares)
        return loss, np.r_[(up - down) @ Z[used] + penalty * slopes, by_cut[::-1]]

    start = np.r_[np.zeros(width), -1, np.full(y.max() - 1, 0.5)]
    best = minimize(objective, start, jac=True, method="BFGS", options={"gtol": 1e-8}).x
    model = RidgePolr(penalty, method).fit(X, y, weights)
    assert_allclose(model.coef_ * spreads, best[:width], atol=1e-5)
    assert_allclose(model.zeta_ - centres @ model.coef_, best[width:].cumsum(), atol=1e-5)


def test_two_classes_are_ridge_logistic_regression_and_no_penalty_is_polr():
    X, y, new = graded(80, 5)
    assert gap(RidgePolr(1e-9).fit(X, y), Polr(reltol=1e-14).fit(X, y), new) < 1e-6
    X = StandardScaler().fit_transform(X)
    peer = LogisticRegression(C=1 / 7, tol=1e-12, solver="newton-cholesky").fit(X, y > 0)
    assert gap(RidgePolr(7).fit(X, y > 0), peer, new) < 1e-6


@given(graded_samples(rows=(15, 60), columns=(1, 30)), st.sampled_from(list(LAWS)))
def test_a_weight_is_a_repeated_row_to_nine_digits(data, method):
    X, y, new = data
    counts = 1 + np.arange(len(y)) % 4
    repeated = RidgePolr(method=method).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert gap(RidgePolr(method=method).fit(X, y, counts), repeated, new) < 1e-9


def test_constant_columns_leave_the_shares_of_the_classes():
    model = RidgePolr().fit(np.full((3, 2), 0.1), [0, 1, 2], [20, 30, 50])
    assert_allclose(model.predict_proba([[5, 5]]), [[0.2, 0.3, 0.5]])


@pytest.mark.parametrize("classes", [2, 4])
def test_a_grid_gives_the_separate_fits(classes):
    X, y, new = graded(40, 60, classes=classes)
    grid = [{"penalty": penalty} for penalty in (100, 1)]
    separate = np.array([RidgePolr(**each).fit(X, y).predict_proba(new) for each in grid])
    expected = separate[..., 1] if classes == 2 else separate
    assert_allclose(grid_probabilities(X, y, new, grid), expected, atol=1e-12)


@pytest.mark.parametrize("penalty", [0, -1, np.inf, None])
def test_a_penalty_must_be_above_zero(penalty):
    with pytest.raises(InputError, match="penalty is"):
        RidgePolr(penalty).fit(*graded(30, 2)[:2])
