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
from tests.native.samples import gap, graded, graded_samples, sample, samples, some_weights

settings = st.fixed_dictionaries(
    {
        "size": st.integers(1, 7),
        "decay": st.sampled_from([0.01, 0.1, 1]),
        "random_state": st.integers(-5, 2005),
    }
)


def both(X, y, **parameters):
    return native.Nnet(**parameters).fit(X, y), r.Nnet(**parameters).fit(X, y)


@parametrize_with_checks(
    [
        native.Nnet(decay=0.01),
        native.NnetRegressor(decay=0.01, skip=True),
        native.Multinom(decay=0.01),
    ]
)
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
def test_ends_where_r_does_when_r_agrees_with_itself():
    compared = []

    @given(samples(columns=(1, 40)) | graded_samples(), settings)
    def check(data, parameters):
        X, y, new = data
        ours, theirs = both(X, y, **parameters)
        orders = [np.random.default_rng(seed).permutation(len(X)) for seed in range(5)]
        spread = max(gap(r.Nnet(**parameters).fit(X[o], y[o]), theirs, new) for o in orders)
        # One reordering is a single draw from a wide distribution, so agreeing needs some margin.
        compared.append(spread < 1e-7)
        assert spread >= 1e-7 or gap(ours, theirs, new) < 1e-6

    check()
    assert sum(compared) >= 15


@pytest.mark.r
@given(graded_samples((20, 60), (1, 80), (2, 6)), settings, st.booleans(), st.booleans())
def test_any_classes_weights_and_skip_layers_take_the_steps_of_r(data, parameters, weighted, skip):
    X, y, new = data
    parameters |= {"skip": skip, "size": parameters["size"] - skip, "maxit": 10}
    weights = some_weights(len(y), weighted)
    ours, theirs = (engine.Nnet(**parameters).fit(X, y, weights) for engine in (native, r))
    np.testing.assert_allclose(ours.weights_, theirs.weights_, rtol=0, atol=1e-8)
    assert ours.value_ == pytest.approx(theirs.value_, abs=1e-8)
    assert gap(ours, theirs, new) < 1e-8


@pytest.mark.r
@given(
    samples(columns=(1, 40)),
    settings,
    st.sampled_from([(), (1,), (3,)]),
    st.booleans(),
    st.booleans(),
)
def test_least_squares_takes_the_steps_of_r(data, parameters, shape, linout, skip):
    X, _, new = data
    y, weights = np.random.default_rng(0).random((len(X), *shape)), some_weights(len(X))
    parameters |= {"skip": skip, "linout": linout, "maxit": 10}
    ours, theirs = (engine.NnetRegressor(**parameters).fit(X, y, weights) for engine in (native, r))
    np.testing.assert_allclose(ours.weights_, theirs.weights_, rtol=0, atol=1e-8)
    assert ours.value_ == pytest.approx(theirs.value_, abs=1e-8)
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-8, strict=True)


def test_a_skip_layer_alone_is_weighted_least_squares():
    X, _, _ = sample(80, 2, ties=True)
    y, weights = np.random.default_rng(0).normal(X[:, 0]), some_weights(80)
    net = native.NnetRegressor(size=0, skip=True, reltol=1e-14, random_state=1).fit(X, y, weights)
    roots = np.sqrt(weights)
    solution, squares = np.linalg.lstsq(np.c_[roots, X * roots[:, None]], y * roots)[:2]
    np.testing.assert_allclose(net.weights_, solution, atol=1e-6)
    assert net.value_ == pytest.approx(squares[0])


@pytest.mark.r
def test_a_softmax_that_underflows_costs_what_it_does_in_r():
    X, y, _ = graded(40, 2)
    ours, theirs = both(X, y, skip=True, rang=900, maxit=0, random_state=1)
    assert ours.value_ == pytest.approx(theirs.value_, rel=1e-12)
    assert (theirs.predict_proba(X)[range(40), y] == 0).any()


@pytest.mark.r
@pytest.mark.parametrize("start", [{"rang": 0}, {"Wts": np.linspace(-1, 1, 11)}])
def test_a_start_that_is_not_random_draws_nothing(start):
    X, y, new = sample(40, 3)
    shared = native.Stream(1)
    ours, theirs = both(X, y, maxit=5, random_state=shared, **start)
    assert gap(ours, theirs, new) < 1e-8
    assert shared.runif(1) == native.Stream(1).runif(1)


@pytest.mark.r
def test_chaotic_fits_are_as_far_from_r_as_r_is_from_itself():
    X, y, new = sample(50, 60, ties=True)
    X, new = 3 * X + 5, 3 * new + 5
    gaps, noted = [], []
    for seed in range(40):
        parameters = {"size": 3, "decay": 0.01, "random_state": seed}
        ours, theirs = both(X, y, **parameters)
        reordered = r.Nnet(**parameters).fit(X[::-1], y[::-1])
        gaps.append((gap(ours, theirs, new), gap(reordered, theirs, new)))
        noted.append(any("chaotic" in note for note in ours.notes_))
    from_r, within_r = np.mean(gaps, axis=0)
    assert within_r > 1e-3
    assert from_r < 1.5 * within_r
    assert np.mean(noted, where=np.array(gaps)[:, 0] > 1e-3) > 0.9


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
    y[:9] = 2
    separate = [native.Nnet(**each).fit(X, y).predict_proba(new) for each in grid]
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
    ("name", "value"),
    [("size", 2.5), ("size", 0), ("Wts", [1]), ("decay", -1), ("maxit", -1), ("rang", np.nan)],
)
def test_bad_parameters_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        native.Nnet(**{name: value}).fit(*sample(30, 3)[:2])


@pytest.mark.parametrize("engine", [native, pytest.param(r, marks=pytest.mark.r)])
def test_outcomes_that_the_outputs_cannot_reach_are_refused(engine):
    X, y, _ = sample(30, 3)
    with pytest.raises(InputError, match="linout=True"):
        engine.NnetRegressor(linout=False).fit(X, 2 * y)
    with pytest.raises(NotEstimableError):
        engine.NnetRegressor().fit(X, 1e200 * y)
