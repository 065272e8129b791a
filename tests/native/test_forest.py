import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFromModel
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.native.forest import trees
from osa_bridge.native.forest.bins import Ranked


def cohort(seed, n, p, positive_share=0.5):
    """Items with 1 to 6 answers, measurements with and without ties, and one repeated column."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(1, 7, p), (n, p)).astype(float)
    X[:, ::4] = rng.normal(size=X[:, ::4].shape)
    X[:, ::8] = X[:, ::8].round(1)
    X[:2, 0] = -1, 1
    X[:, -1] = X[:, p // 2]
    risk = X[:, :3].sum(axis=1) + rng.normal(size=n)
    return X, (risk.argsort().argsort() < np.clip(positive_share * n, 1, n - 1)).astype(int)


def mixed_table(seed, n, p, level_counts):
    """`cohort` with factors added, every third one ordered, and a score that depends on them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(cohort(seed, n, p)[0])
    score = X.iloc[:, :3].sum(axis=1).to_numpy() + rng.normal(size=n)
    for j, count in enumerate(level_counts):
        codes = rng.integers(0, count, n)
        X[p + j] = pd.Categorical(codes, rng.permutation(count), ordered=j % 3 == 2)
        score += rng.normal(size=count)[codes]
    return X, score


def classes_of(score, count):
    """Of uneven sizes."""
    shares = np.linspace(0, 1, count + 1)[1:-1] ** 0.7
    return np.searchsorted(np.quantile(score, shares), score)


seeds = st.integers(0, 2**31 - 1)
tables = st.builds(
    mixed_table,
    seeds,
    st.integers(20, 150),
    st.integers(1, 10),
    st.lists(st.sampled_from([2, 3, 5, 10, 11, 20, 53]), max_size=3),
)
options = st.fixed_dictionaries(
    {"ntree": st.just(10), "random_state": seeds},
    optional={
        "mtry": st.integers(1, 6),
        "replace": st.booleans(),
        "importance": st.booleans(),
        "nodesize": st.sampled_from([1, 2, 5, 20, 500]),
        "maxnodes": st.sampled_from([2, 3, 8, 500]),
        "sampsize": st.integers(10, 20),
    },
)
RESULTS = (
    *("oob_times_", "oob_errors_", "oob_votes_", "confusion_", "oob_prediction_", "rsq_"),
    *("impurity_importance_", "permutation_importance_", "class_importance_"),
)


def assert_same_forest(
    X, y, weights=None, kind="RandomForest", *, random_state, rtol=1e-12, **parameters
):
    """Every result is R's, and both engines leave the stream at the same place."""
    ours, theirs = (
        getattr(engine, kind)(**parameters, random_state=native.Stream(random_state))
        for engine in (native, r)
    )
    for model in ours, theirs:
        model.fit(X, y, sample_weight=weights)
    assert_array_equal(ours.random_state.random_seed, theirs.random_state.random_seed)
    if isinstance(X, pd.DataFrame):
        # Rolled columns bring levels to nodes that never saw them.
        rolled = {name: X[name].array[np.roll(range(len(X)), j)] for j, name in enumerate(X)}
        rows = pd.concat([X, pd.DataFrame(rolled)])
    else:
        # Averages of two rows land exactly on cuts.
        rows = np.vstack([X, (X + X[::-1]) / 2])
    if kind == "RandomForest":
        assert_array_equal(ours.predict_proba(rows), theirs.predict_proba(rows))
    else:
        assert_allclose(ours.predict(rows), theirs.predict(rows), rtol=0, atol=1e-8)
    for name in RESULTS:
        if hasattr(theirs, name):
            assert_allclose(getattr(ours, name), getattr(theirs, name), rtol, 1e-10, err_msg=name)
    return ours, theirs


@pytest.mark.r
@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**31 - 1),
    n=st.integers(3, 200),
    p=st.integers(1, 30),
    positive_share=st.floats(0, 1),
    mtry=st.none() | st.integers(1, 12),
    nodesize=st.sampled_from([1, 1, 2, 5, 20, 500]),
    replace=st.booleans(),
)
def test_two_classes_are_rs(seed, n, p, positive_share, mtry, nodesize, replace):
    X, y = cohort(seed, n, p, positive_share)
    assert_same_forest(
        X, y, ntree=15, mtry=mtry, nodesize=nodesize, replace=replace, random_state=-seed
    )


@pytest.mark.r
@pytest.mark.parametrize("parameters", [{}, {"nodesize": 6}, {"replace": False}], ids=str)
@pytest.mark.parametrize(
    ("n", "size"), [(22, 15), (49, 1), (121, 58), (121, 62), (173, 100), (2001, 1006)]
)
def test_votes_are_rs_where_its_class_weights_miss_one(n, size, parameters):
    X, y = cohort(n, n, 12, (size - 0.5) / n)
    sizes = np.bincount(y)
    assert (sizes / n * n / sizes != 1).any()
    assert_same_forest(X, y, ntree=20, importance=True, random_state=n, **parameters)


@pytest.mark.r
@pytest.mark.parametrize(("n", "p", "ntree"), [(121, 157, 500), (3000, 12, 10), (60, 1000, 30)])
def test_votes_are_rs_at_full_size(n, p, ntree):
    assert_same_forest(*cohort(0, n, p), ntree=ntree, random_state=7)


def weights_for(y, weighted):
    return np.random.default_rng(len(y)).uniform(0.1, 3, len(y)) if weighted else None


@pytest.mark.r
@settings(max_examples=80)
@given(tables, st.integers(2, 7), options, st.booleans(), st.booleans())
def test_any_classes_factors_and_weights_are_rs(table, count, options, weighted, has_priors):
    X, y = table[0], classes_of(table[1], count)
    classwt = np.linspace(0.1, 3, len(set(y))) if has_priors else None
    assert_same_forest(X, y, weights_for(y, weighted), classwt=classwt, **options)


@pytest.mark.r
@settings(max_examples=30)
@given(tables, st.integers(2, 4), options, st.booleans(), st.booleans(), st.floats(0.3, 1))
def test_stratified_samples_are_rs(table, count, options, weighted, by_site, share):
    X, y = table[0], classes_of(table[1], count)
    strata = np.array(["north", "east", "west"])[np.arange(len(y)) % 3] if by_site else None
    rows = np.unique(strata if by_site else y, return_counts=True)[1]
    options |= {"sampsize": np.ceil(share * rows).astype(int), "strata": strata}
    assert_same_forest(X, y, weights_for(y, weighted), **options)


@pytest.mark.r
@settings(max_examples=80)
@given(tables, st.sampled_from([0, 1, 12]), options, st.booleans())
def test_regression_is_rs(table, decimals, options, weighted):
    X, y = table[0], table[1].round(decimals)
    assert_same_forest(X, y, weights_for(y, weighted), "RandomForestRegressor", **options)


@pytest.mark.r
@pytest.mark.parametrize(
    "reshape",
    [np.zeros_like, np.sign, lambda y: y * 1e-170, lambda y: y + 1e4, lambda y: np.r_[1e5, y[1:]]],
)
def test_regression_is_rs_for_awkward_outcomes(reshape):
    X, y = mixed_table(1, 150, 6, [3, 12])
    # Far from the mean, R's gains lose digits by cancellation, so this is the manual's bound.
    settings = {"ntree": 8, "random_state": 1, "rtol": 1e-8}
    assert_same_forest(X, reshape(y), kind="RandomForestRegressor", **settings)


@pytest.mark.r
@pytest.mark.parametrize("classwt", [[1e-9, 1, 1], [1e6, 1, 1], [1e-7, 1]], ids=str)
def test_votes_are_rs_where_a_class_weighs_next_to_nothing(classwt):
    X, score = mixed_table(1, 150, 6, [3, 12])
    assert_same_forest(X, classes_of(score, len(classwt)), classwt=classwt, ntree=8, random_state=1)


@pytest.mark.r
def test_regression_is_rs_on_thousands_of_rows():
    X, y = mixed_table(2, 4500, 4, [5])
    assert_same_forest(X, y, kind="RandomForestRegressor", ntree=3, random_state=1)


@pytest.mark.parametrize("levels", [2**16, 2**16 + 1])
def test_every_distinct_value_keeps_its_own_rank(levels):
    X = np.arange(levels, 0.0, -1)[:, None]
    assert_array_equal(Ranked.exactly(X).ranks, X.T - 1)


@pytest.mark.r
@pytest.mark.parametrize("kind", ["RandomForest", "RandomForestRegressor"])
def test_a_forest_that_leaves_no_row_out_has_no_out_of_bag_error(kind):
    X, y = cohort(0, 20, 3)
    settings = {"ntree": 3, "replace": False, "sampsize": 20, "importance": True}
    ours, _ = assert_same_forest(X, y, kind=kind, random_state=1, **settings)
    assert np.isnan(ours.oob_error_)


@pytest.mark.r
@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        ("iris", "Species"),
        ("MASS::fgl", "type"),
        ("transform(MASS::birthwt[-10], low = factor(low), race = factor(race))", "low"),
        ("MASS::housing[-5]", "Sat"),
        ("MASS::Boston", "medv"),
        ("transform(MASS::birthwt[-1], race = factor(race), ftv = ordered(ftv))", "bwt"),
        ("na.omit(MASS::Cars93[-c(2, 4, 6, 27)])", "Price"),
        ("droplevels(na.omit(MASS::Cars93[-c(2, 27)]))", "Type"),
        ("esoph", "ncases"),
    ],
)
def test_rs_own_call_on_its_own_data(data, outcome):
    table = r.session.evaluate(data)
    X, y = table.drop(columns=outcome), table[outcome]
    by_hand = r.session.evaluate(
        f"""model <- randomForest::randomForest({outcome} ~ ., {data}, ntree = 50)
        list(new = unclass(predict(model, {data}, if (is.null(model$mse)) "prob" else "response")),
             error = c(model$mse, model$err.rate)[50], confusion = model$confusion)""",
        seed=3,
    )
    for engine in native, r:
        if y.dtype == "category":
            model = engine.RandomForest(50, random_state=3).fit(X, y)
            assert_array_equal(model.predict_proba(X), by_hand["new"])
            assert_array_equal(model.confusion_, np.asarray(by_hand["confusion"])[:, :-1])
        else:
            model = engine.RandomForestRegressor(50, random_state=3).fit(X, y)
            assert_allclose(model.predict(X), by_hand["new"], rtol=0, atol=1e-8)
        assert_allclose(model.oob_error_, by_hand["error"], rtol=1e-12)


def test_sizes_and_priors_may_be_given_by_label():
    X, score = mixed_table(0, 60, 3, [4])
    y = pd.Categorical.from_codes(classes_of(score, 3), ["none", "mild", "bad"])
    in_order = {"sampsize": [9, 8, 7], "classwt": [1, 2, 3]}
    by_label = {
        "sampsize": {"bad": 7, "mild": 8, "none": 9},
        "classwt": pd.Series({"mild": 2, "bad": 3, "none": 1}),
    }
    one, other = (
        native.RandomForest(20, random_state=1, **given).fit(X, y) for given in (in_order, by_label)
    )
    assert one.classes_.tolist() == ["none", "mild", "bad"]
    assert_array_equal(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("forest", [native.RandomForest, native.RandomForestRegressor])
def test_select_from_model_keeps_the_columns_that_matter(forest):
    X = np.random.default_rng(0).normal(size=(200, 8))
    selector = SelectFromModel(forest(50, random_state=1)).fit(X, classes_of(X[:, 2] + X[:, 5], 3))
    assert selector.get_support(indices=True).tolist() == [2, 5]
    assert selector.estimator_.feature_importances_.sum() == pytest.approx(1)


def test_a_column_that_separates_the_classes_is_cut_midway_and_takes_all_importance():
    X, y = np.repeat([[5.0, 0], [5, 4]], 10, axis=0), np.repeat([0, 1], 10)
    model = native.RandomForest(50, importance=True, random_state=1).fit(X, y)
    assert_array_equal(model.predict_proba([[5, 2], [5, 2.001]])[:, 1], [0, 1])
    assert model.gini_importance_[0] == model.permutation_importance_[0] == 0
    # A root of 20 draws has an expected impurity of (20 - 1) / 2.
    assert model.gini_importance_[1] == pytest.approx(9.5, abs=0.4)
    assert model.permutation_importance_[1] > 5


def test_too_large_an_mtry_is_reset_with_a_note():
    X, y = cohort(0, 30, 4)
    reset, full = (native.RandomForest(9, mtry, random_state=1).fit(X, y) for mtry in (9, 4))
    assert_array_equal(reset.predict_proba(X), full.predict_proba(X))
    assert reset.notes_ == ["mtry = 9 is outside 1 to 4, so 4 was used."]


@pytest.mark.parametrize(("p", "mtry"), [(1, 1), (8, 2), (149, 12), (157, 12)])
def test_mtry_defaults_to_the_floor_of_the_square_root(p, mtry):
    assert native.RandomForest(1).fit(*cohort(0, 20, p)).mtry_ == mtry


def test_constant_inputs_are_refused():
    with pytest.raises(NotEstimableError, match="Every column is constant"):
        native.RandomForest().fit(np.ones((6, 2)), [0, 1] * 3)


@pytest.mark.parametrize(
    "bad",
    [
        *({"ntree": 0}, {"ntree": None}, {"nodesize": 0}, {"mtry": "sqrt"}, {"maxnodes": 1}),
        *({"sampsize": size} for size in (0, 21, 0.5, [5], [5, 11], [0, 5], {0: 5, 2: 5})),
        *({"classwt": priors} for priors in ([1], [1, 0], [1, np.nan], "balanced", ["a", "b"])),
        {"replace": "no"},
        {"strata": [0, 1] * 10},
        {"strata": [0, 1], "sampsize": [1, 1]},
        {"strata": [0, None] * 10, "sampsize": [1, 1]},
    ],
    ids=str,
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        native.RandomForest(**bad).fit(*cohort(0, 20, 3))


def test_an_outcome_whose_squares_overflow_is_refused():
    with pytest.raises(InputError, match="Rescale"):
        native.RandomForestRegressor().fit([[0], [1]], [0, 1e200])


def test_a_factor_with_too_many_levels_is_named():
    with pytest.raises(InputError, match='"1" has 54 levels'):
        native.RandomForestRegressor().fit(*mixed_table(0, 20, 1, [54]))


@pytest.mark.parametrize("engine", [native, pytest.param(r, marks=pytest.mark.r)])
def test_samples_of_one_class_are_refused(engine):
    with pytest.raises(NotEstimableError, match="fewer than two classes"):
        engine.RandomForest(sampsize=1).fit(*cohort(0, 20, 3))


NO_REPEATS = {
    "check_sample_weight_equivalence_on_dense_data": "As in R, a weight is a chance of being drawn."
}


@parametrize_with_checks(
    [native.RandomForest(ntree=15), native.RandomForestRegressor(ntree=15)],
    expected_failed_checks=lambda _: NO_REPEATS,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [native.RandomForest, native.RandomForestRegressor])
def test_a_forest_grown_a_few_trees_at_a_time_is_the_same_forest(kind, monkeypatch):
    X, y = cohort(4, 60, 9)
    whole = kind(ntree=20, importance=True, random_state=1).fit(X, y)
    monkeypatch.setattr(trees, "_NODES_AT_ONCE", 3 * 2 * 61)
    in_parts = kind(ntree=20, importance=True, random_state=1).fit(X, y)
    for ours, expected in zip(in_parts.forest_, whole.forest_, strict=True):
        assert_array_equal(ours, expected)
    arrays = [name for name, value in vars(whole).items() if isinstance(value, np.ndarray)]
    for name in [*arrays, "permutation_importance_", "oob_errors_"]:
        assert_array_equal(getattr(in_parts, name), getattr(whole, name))
