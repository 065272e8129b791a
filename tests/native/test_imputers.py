"""What both imputers promise, then each one against R."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError

IMPUTERS = [native.MissForest(ntree=10, random_state=1), native.Mice(random_state=1)]
each_imputer = pytest.mark.parametrize("imputer", IMPUTERS, ids=["MissForest", "Mice"])


def answers(seed, n, p):
    """Correlated columns: every third a measurement, the rest items scored 0, 2, 4 or 6."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, 2)) @ rng.normal(size=(2, p)) + 0.6 * rng.normal(size=(n, p))
    return np.where(np.arange(p) % 3, 2.0 * np.digitize(latent, [-1, 0, 1]), latent)


def with_blanks(X, share=0.15, seed=0):
    blank = np.random.default_rng(seed).random(X.shape) < share
    blank[0] = False
    return np.where(blank, np.nan, X)


def error(imputed, truth, masked):
    return np.sqrt(np.mean(((imputed - truth) / truth.std(axis=0))[np.isnan(masked)] ** 2))


@parametrize_with_checks(IMPUTERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_imputer
@given(st.integers(0, 1000), st.integers(1, 40), st.integers(6, 50), st.floats(0, 0.9))
def test_awkward_tables_are_completed_with_plausible_values(imputer, seed, n, p, share):
    truth = answers(seed, n, p)
    truth[:, 0], truth[:, 1], truth[:, 2] = 0.1, truth[:, 4], truth[:, 4] + truth[:, 5]
    X, new = with_blanks(truth, share, seed), with_blanks(truth, 0.5, seed + 1)
    model = clone(imputer)
    for rows, done in (X, model.fit_transform(X)), (new, model.transform(new)):
        blank = np.isnan(rows)
        assert_array_equal(done[~blank], rows[~blank])
        assert ((done >= np.nanmin(X, axis=0)) & (done <= np.nanmax(X, axis=0)))[blank].all()
        for item in np.flatnonzero(np.arange(p) % 3):
            assert np.isin(done[blank[:, item], item], X[:, item]).all()


@each_imputer
def test_a_new_row_is_completed_on_its_own(imputer):
    truth = answers(0, 120, 8)
    X, new = with_blanks(truth[:90]), with_blanks(truth[90:], 0.4)
    X[:, :2], new[-1] = truth[:90, :2], np.nan
    model = clone(imputer).fit(X)
    together = model.transform(new)
    assert np.isfinite(together).all()
    assert_array_equal(np.vstack([model.transform([row]) for row in new]), together)
    assert_array_equal(model.transform(np.vstack([X, new[::-1]]))[:89:-1], together)
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(new), together)
    respelled = np.where(np.isnan(new), -np.nan, np.where(new == 0, -0.0, new))
    assert_array_equal(model.transform(respelled), together)


@each_imputer
@pytest.mark.parametrize("share_in_training", [0, 0.1])
def test_new_rows_are_predicted_from_their_other_answers(imputer, share_in_training):
    truth = answers(1, 600, 12)
    new = with_blanks(truth[300:])
    done = clone(imputer).fit(with_blanks(truth[:300], share_in_training)).transform(new)
    # In these units the column's mean scores 1, and a random donor 1.41.
    assert error(done, truth[300:], new) < 0.95


@each_imputer
def test_the_seed_decides_the_result_and_the_input_is_left_alone(imputer):
    X = with_blanks(answers(0, 50, 5))
    first, again, other = (
        clone(imputer).set_params(random_state=seed).fit_transform(X) for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()
    assert np.isnan(X).any()


@pytest.mark.parametrize(
    "imputer",
    [
        native.MissForest(ntree=0),
        native.MissForest(maxiter=0),
        native.MissForest(mtry=0),
        native.MissForest(sampsize=0.5),
        native.MissForest(nominal=[3]),
        native.MissForest(nominal=[True, False, True]),
        native.Mice(maxit=-1),
        native.Mice(donors=0),
        native.Mice(ridge=-1),
        native.Mice(max_predictors=0),
        native.Mice(predictor_matrix=np.ones((2, 2))),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(imputer):
    name = repr(imputer).split("(")[1].split("=")[0]
    with pytest.raises(InputError, match=name):
        imputer.fit(with_blanks(answers(0, 20, 3)))


def test_missforest_never_averages_classes():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 2, 300)
    # Group 0 is mostly class 1 and otherwise class 9: its mean is class 4, which is group 1's.
    X = np.column_stack([group, np.where(group, 4, rng.choice([1, 9], 300, p=[0.65, 0.35]))])
    new = [[0, np.nan], [1, np.nan]]
    as_classes, as_numbers = (native.MissForest(nominal=n, random_state=1) for n in ([1], []))
    assert_array_equal(as_classes.fit(X).transform(new)[:, 1], [1, 4])
    assert_array_equal(as_numbers.fit(X).transform(new)[:, 1], [4, 4])


def test_missforest_sampsize_caps_the_rows_of_a_tree():
    model = native.MissForest(ntree=5, sampsize=20).fit(with_blanks(answers(0, 500, 3)))
    assert 3 < np.diff(model.models_[0].forests[0].roots).max() < 40


def test_missforest_does_not_depend_on_a_columns_unit():
    X, units = with_blanks(answers(0, 80, 4)), np.array([2.0**-40, 1, 1, 2.0**20])
    imputer = native.MissForest(ntree=10, random_state=1)
    assert_array_equal(imputer.fit_transform(X * units) / units, imputer.fit_transform(X))


@pytest.mark.r
def test_missforest_is_as_accurate_as_rs():
    if not r.session.evaluate('nzchar(system.file(package = "missForest"))')[0]:
        pytest.skip("R's missForest is not installed")
    code = """
    frame <- as.data.frame(replace(x, is.na(x), NA))
    frame[[2]] <- factor(frame[[2]])
    imputed <- missForest::missForest(frame, num.threads = 1)$ximp
    sapply(imputed, function(column) as.numeric(as.character(column)))
    """
    ours, theirs = [], []
    for seed in range(4):
        truth = answers(seed, 200, 9)
        X, items = with_blanks(truth, 0.2, seed), np.arange(9) % 3 > 0
        reference = r.session.evaluate(code, x=X, seed=seed)
        theirs.append(error(np.where(items, 2 * np.rint(reference / 2), reference), truth, X))
        imputer = native.MissForest(nominal=[1], random_state=seed)
        ours.append(error(imputer.fit_transform(X), truth, X))
    # Two per cent allows for the noise of four tables.
    assert np.mean(ours) < 1.02 * np.mean(theirs)


@pytest.mark.r
@pytest.mark.usefixtures("_r_without_blas")
@given(
    seed=st.integers(0, 1000),
    n=st.integers(40, 150),
    p=st.integers(4, 12),
    donors=st.sampled_from([1, 5, 500]),
    max_predictors=st.sampled_from([None, 3]),
)
def test_mice_gives_rs_imputations(seed, n, p, donors, max_predictors):
    X = with_blanks(answers(seed, n, p), seed=seed)
    settings = {"maxit": 3, "donors": donors, "max_predictors": max_predictors}
    ours, theirs = (engine.Mice(**settings, random_state=seed) for engine in (native, r))
    assert_array_equal(ours.fit_transform(X), theirs.fit_transform(X))


@pytest.mark.r
@pytest.mark.usefixtures("_r_without_blas")
@pytest.mark.parametrize("seed", range(3))
def test_mice_sets_aside_the_columns_that_r_does(seed):
    X, noise = answers(seed, 100, 16), np.random.default_rng(seed + 9).normal(size=(3, 100))
    X[:, 1], X[:, 2] = 7, -3 * X[:, 0]
    X[:, 4] = X[:, 3] + 0.1 * noise[0] * X[:, 3].std()
    X[:, 5] = X[:, 6] + 2 * X[:, 9] + 1e-3 * noise[1]
    X[:, 7] = X[:, 12] - 3 * X[:, 15] + 1e-2 * noise[2]
    X[:, [1, 2, 4, 8, 10]] = with_blanks(X[:, [1, 2, 4, 8, 10]])
    ours = native.Mice(random_state=seed).fit_transform(X)
    code = "as.matrix(mice::complete(mice::mice(as.data.frame(x), m = 1, printFlag = FALSE)))"
    theirs = r.session.evaluate(code, x=X, seed=seed)
    filled = ~np.isnan(theirs)
    assert_array_equal(np.flatnonzero(~filled.all(axis=0)), [1, 2])
    assert_array_equal(ours[filled], theirs[filled])


@pytest.mark.r
def test_mice_is_within_rs_spread_with_more_columns_than_rows():
    truth = answers(0, 22, 26)
    X = with_blanks(truth)

    def errors(engine):
        runs = (engine.Mice(maxit=2, random_state=seed).fit_transform(X) for seed in range(20))
        return np.array([error(done, truth, X) for done in runs])

    ours, theirs = errors(native), errors(r)
    assert abs(ours.mean() - theirs.mean()) < theirs.std()


def test_mice_fills_and_names_constant_and_duplicate_columns():
    truth = pd.DataFrame(answers(0, 200, 4), columns=list("abcd")).assign(same=3.0)
    truth["copy"] = truth["b"]
    X = truth.copy()
    X.loc[:9, ["same", "copy"]] = np.nan
    model = native.Mice(random_state=1)
    assert_array_equal(model.fit_transform(X), truth)
    assert model.notes_ == [
        'Constant, so not used as predictors: "same".',
        'Collinear with another column, so not used as predictors: "copy".',
    ]


def test_mice_draws_new_rows_from_all_equally_near_donors():
    X = np.column_stack([np.zeros(100), np.arange(100.0)])
    new = np.column_stack([np.arange(500.0), np.full(500, np.nan)])
    assert len(set(native.Mice(random_state=1).fit(X).transform(new)[:, 1])) > 90


def test_mice_keeps_the_most_correlated_predictors_and_distrusts_small_overlaps():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    rare = np.where(np.arange(200) < 2, a, np.nan)
    X = np.column_stack([a, rare, b, noise - a, b + noise / 2])
    chosen = native.Mice(max_predictors=1).predictors(X)
    assert_array_equal(chosen.sum(axis=1), 1)
    assert_array_equal(chosen.argmax(axis=1)[[0, 2, 3, 4]], [3, 4, 0, 2])


def test_mice_refuses_a_single_column_as_r_does():
    with pytest.raises(NotEstimableError, match="two columns"):
        native.Mice().fit([[1.0], [np.nan], [2.0]])
