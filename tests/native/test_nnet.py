import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.native.nnet.estimators import grid_probabilities
from tests.native.samples import gap, sample, samples

settings = st.fixed_dictionaries(
    {
        "size": st.integers(1, 7),
        "decay": st.sampled_from([0.01, 0.1, 1]),
        "random_state": st.integers(-5, 2005),
    }
)


def both(X, y, **parameters):
    return native.Nnet(**parameters).fit(X, y), r.Nnet(**parameters).fit(X, y)


@parametrize_with_checks([native.Nnet(decay=0.01)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.r
@given(samples(), settings, st.sampled_from([0, 0.1, 0.7]))
def test_starts_from_the_weights_of_r(data, parameters, rang):
    ours, theirs = both(*data[:2], maxit=0, rang=rang, **parameters)
    np.testing.assert_array_equal(ours.weights_, theirs.weights_)


@pytest.mark.r
@given(samples(columns=(1, 100)), settings, st.sampled_from([10, 1, 2]))
def test_takes_the_first_steps_of_r(data, parameters, maxit):
    ours, theirs = both(*data[:2], maxit=maxit, **parameters)
    np.testing.assert_allclose(ours.weights_, theirs.weights_, rtol=0, atol=1e-8)
    assert ours.value_ == pytest.approx(theirs.value_, abs=1e-8)


@pytest.mark.r
@given(samples(columns=(1, 40)), settings)
def test_ends_where_r_does_when_r_agrees_with_itself(data, parameters):
    X, y, new = data
    ours, theirs = both(X, y, **parameters)
    orders = [np.random.default_rng(seed).permutation(len(X)) for seed in range(5)]
    spread = max(gap(r.Nnet(**parameters).fit(X[o], y[o]), theirs, new) for o in orders)
    # One reordering is a single draw from a wide distribution, so agreeing needs some margin.
    if spread < 1e-7:
        assert gap(ours, theirs, new) < 1e-6


@pytest.mark.r
def test_chaotic_fits_are_as_far_from_r_as_r_is_from_itself():
    X, y, new = sample(50, 60, ties=True)
    X, new = 3 * X + 5, 3 * new + 5
    gaps = []
    for seed in range(40):
        parameters = {"size": 3, "decay": 0.01, "random_state": seed}
        ours, theirs = both(X, y, **parameters)
        reordered = r.Nnet(**parameters).fit(X[::-1], y[::-1])
        gaps.append((gap(ours, theirs, new), gap(reordered, theirs, new)))
    from_r, within_r = np.mean(gaps, axis=0)
    assert within_r > 1e-3
    assert from_r < 1.5 * within_r


@pytest.mark.r
@pytest.mark.parametrize(
    "parameters",
    [
        {"size": 1, "decay": 1e-3, "maxit": 500, "reltol": 1e-12},  # restarts every 8 updates
        {"size": 2, "decay": 0.1, "reltol": 1e-3},
        {"size": 2, "decay": 0.1, "abstol": 40},
        {"size": 3, "decay": 0.1, "rang": 40, "maxit": 5},  # saturated units and wrong certainties
    ],
)
def test_stops_restarts_and_saturates_as_r_does(parameters):
    X, y, new = sample(60, 1, seed=3)
    ours, theirs = both(X, y, random_state=1, **parameters)
    assert gap(ours, theirs, new) < 1e-6
    assert ours.value_ == pytest.approx(theirs.value_, abs=1e-6)


@pytest.mark.parametrize("shape", [(60, 2), (12, 20)], ids=["repeated rows", "wide"])
def test_the_weights_minimise_entropy_plus_decay(shape):
    X, y, _ = sample(*shape, ties=True)

    def loss(weights):
        inner, outer = weights[:-3].reshape(2, -1), weights[-3:]
        logits = expit(inner[:, 0] + X @ inner[:, 1:].T) @ outer[1:] + outer[0]
        return (np.logaddexp(0, logits) - y * logits).sum() + 0.1 * weights @ weights

    net = native.Nnet(decay=0.1, maxit=1000, reltol=1e-14, random_state=0).fit(X, y)
    assert net.value_ == pytest.approx(loss(net.weights_), rel=1e-10)
    assert np.abs(approx_fprime(net.weights_, loss)).max() < 1e-5
    assert net.notes_ == []


def test_running_out_of_iterations_is_noted():
    net = native.Nnet(maxit=3, random_state=0).fit(*sample(60, 4)[:2])
    assert net.notes_ == ["Stopped at maxit = 3 before converging."]


@pytest.mark.parametrize("columns", [3, 70])
def test_a_grid_gives_exactly_the_separate_fits(columns):
    X, y, new = sample(50, columns, ties=True)
    grid = [{"size": s, "decay": d, "random_state": 7} for s in (2, 5) for d in (0.01, 1)]
    separate = [native.Nnet(**each).fit(X, y).predict_proba(new)[:, 1] for each in grid]
    np.testing.assert_array_equal(grid_probabilities(X, y, new, grid), separate)


def test_a_grid_refuses_what_a_fit_refuses():
    X, y, new = sample(30, 3)
    with pytest.raises(NotEstimableError, match="two classes"):
        grid_probabilities(X, 0 * y, new, [{}])
    with pytest.raises(InputError, match="2 columns"):
        grid_probabilities(X, y, new[:, :2], [{}])
    with pytest.raises(InputError, match="size"):
        grid_probabilities(X, y, new, [{"size": 0}])


@pytest.mark.parametrize(
    ("name", "value"), [("size", 2.5), ("decay", -1), ("maxit", -1), ("rang", np.nan)]
)
def test_bad_parameters_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        native.Nnet(**{name: value}).fit(*sample(30, 3)[:2])
