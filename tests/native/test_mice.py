"""Several imputations, factors and pooling, against mice."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from osa_bridge import native, r
from osa_bridge.errors import InputError

each_engine = pytest.mark.parametrize(
    "engine", [native, pytest.param(r, marks=pytest.mark.r)], ids=["native", "r"]
)
KINDS = {"number": 0, "two": 2, "nominal": 3, "ordered": 4, "logical": 2}


def mixed(kinds, rows=80, seed=0, noise=1.0):
    """A synthetic table whose columns share one trait. Levels are not in alphabetical order."""
    rng = np.random.default_rng(seed)
    trait, columns = rng.normal(size=rows), {}
    for j, kind in enumerate(kinds):
        values = trait + noise * rng.normal(size=rows)
        if count := KINDS[kind]:
            codes, labels = pd.qcut(values, count, labels=False), rng.permutation(list("abcd"))
            values = pd.Categorical.from_codes(codes, labels[:count], ordered=kind == "ordered")
        columns[f"{kind}{j}"] = pd.array(codes == 1) if kind == "logical" else values
    return pd.DataFrame(columns, index=range(100, 100 + rows))


def masked(table, counts, seed=0):
    rng = np.random.default_rng(seed)
    places = np.array([rng.permutation(len(table)) for _ in table]).T
    return table.mask(places < counts)


def plain_mice(data, seed, **arguments):
    code = """
    imputed <- do.call(mice::mice, c(list(data, printFlag = FALSE), arguments))
    unname(unclass(mice::complete(imputed, "all")))
    """
    return r.session.evaluate(code, seed=seed, data=data, arguments=arguments)


def assert_same_tables(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert list(one) == list(other)
        for name in one:
            if one[name].dtype.kind == "f":
                assert_allclose(one[name], other[name].astype(float), rtol=0, atol=1e-8)
            else:
                assert one[name].tolist() == other[name].tolist()


@pytest.mark.r
@pytest.mark.usefixtures("_r_without_blas")
@given(
    st.lists(
        st.tuples(st.sampled_from(list(KINDS)), st.sampled_from([8, 1, 0])), min_size=2, max_size=6
    ),
    st.integers(0, 999),
    st.integers(1, 3),
)
def test_each_kind_of_column_gets_rs_imputations_and_moves_the_stream_as_in_r(columns, seed, m):
    kinds, counts = zip(*columns, strict=True)
    X = masked(mixed(kinds, seed=seed, noise=1.5), counts, seed)
    ours, theirs = native.Stream(seed), native.Stream(seed)
    tables = native.Mice(m=m, maxit=2, random_state=ours).fit(X).imputations_
    assert_same_tables(tables, plain_mice(X, theirs, m=m, maxit=2))
    assert ours.runif(1) == theirs.runif(1)


@pytest.mark.r
@each_engine
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("nhanes", {"m": 5}),
        ("nhanes2", {"m": 5}),
        ("nhanes2", {"m": 5, "method": ["sample", "pmm", "logreg", "norm"]}),
        ("nhanes2", {"m": 2, "method": ["", "sample", "polyreg", "norm"]}),
        ("boys", {"m": 2, "maxit": 3}),
    ],
)
def test_rs_own_data_sets(engine, name, settings):
    data = r.session.evaluate(f"mice::{name}")
    tables = engine.Mice(**settings, random_state=1).fit(data).imputations_
    assert_same_tables(tables, plain_mice(data, 1, **settings))


@pytest.mark.r
def test_the_predictors_that_quickpred_chooses():
    code = """
    chosen <- mice::quickpred(mice::nhanes, minpuc = 0.25, include = "age")
    imputed <- mice::mice(mice::nhanes, predictorMatrix = chosen, printFlag = FALSE)
    list(mice::nhanes, chosen, unname(unclass(mice::complete(imputed, "all"))))
    """
    data, chosen, expected = r.session.evaluate(code, seed=1)
    model = native.Mice(m=5, predictor_matrix=chosen, random_state=1).fit(data)
    assert_same_tables(model.imputations_, expected)


@pytest.mark.r
def test_columns_with_no_predictor_are_filled_alike():
    X = masked(mixed(KINDS), 8)
    settings = {"predictor_matrix": np.outer([1, 0, 0, 0, 0], np.ones(5)), "random_state": 1}
    assert_frame_equal(*(engine.Mice(**settings).fit_transform(X) for engine in (native, r)))


@each_engine
def test_categoricals_text_and_logicals_come_back_as_they_went_in(engine):
    truth = mixed(KINDS).assign(text=lambda t: np.where(t["number0"] > 0.3, "up", "Down"))
    truth["nominal2"] = truth["nominal2"].cat.set_categories(["unused", *"dcba"])
    truth["single"] = pd.Categorical([7] * 80, categories=[3, 7])
    X = masked(truth, 8)
    model = engine.Mice(m=2, maxit=2, random_state=1)
    first = model.fit_transform(X)
    assert model.method_[:6] == ["pmm", "logreg", "polyreg", "polr", "logreg", "logreg"]
    assert_frame_equal(first, model.imputations_[0])
    assert not first.equals(model.imputations_[1])
    for table in [*model.imputations_, model.transform(X.iloc[:, ::-1])]:
        assert table.notna().all(axis=None)
        assert_frame_equal(table.mask(X.isna()), X)
        assert set(table["nominal2"]) == set(truth["nominal2"])


@pytest.mark.parametrize("blanks_in_training", [0, 1, 30])
def test_new_rows_get_likely_classes_each_on_its_own(blanks_in_training):
    # With less noise the two numbers would correlate at 0.99, where mice drops a predictor.
    truth = mixed(["number", *KINDS], rows=600, noise=0.13)
    X, new = masked(truth[:300], blanks_in_training), masked(truth[300:], 40)
    model = native.Mice(method=["norm"] + [None] * 5, random_state=1).fit(X)
    done = pickle.loads(pickle.dumps(model)).transform(new)
    right = (done == truth[300:]).where(new.isna()).mean()
    assert (right.iloc[2:] > 0.7).all()
    # The column's mean would be out by 0.67.
    assert (done["number0"] - truth["number0"][300:])[new["number0"].isna()].abs().median() < 0.25
    assert_frame_equal(pd.concat(model.transform(new[i : i + 1]) for i in range(20)), done[:20])


def test_a_lone_blank_under_separation_is_noted_and_does_not_spoil_new_rows():
    X = pd.DataFrame({"x": np.arange(60.0), "y": pd.Categorical(np.repeat(["lo", "hi"], 30))})
    X.loc[5, "y"], X["x"] = None, np.where(X["x"] < 30, X["x"], X["x"] + 30)
    for seed in range(5):
        model = native.Mice(random_state=seed).fit(X)
        assert model.notes_[0].startswith("Imputed almost at random")
        new = pd.DataFrame({"x": [-90.0, 200.0], "y": None})
        assert model.transform(new)["y"].tolist() == ["lo", "hi"]


def test_missforest_takes_categoricals_too():
    truth = mixed(KINDS, rows=200, noise=0.1)
    X = masked(truth, 20)
    done = native.MissForest(ntree=20, random_state=1).fit_transform(X)
    assert_frame_equal(done.mask(X.isna()), X)
    assert ((done == truth).where(X.isna()).mean().iloc[1:] > 0.7).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"m": 0}, "m is 0"),
        ({"method": "pmm"}, '"two1", which holds classes'),
        ({"method": "cart"}, '"number0", which holds numbers'),
        ({"method": ["pmm"]}, "each of 5 columns"),
        ({"method": ["pmm"] + ["logreg"] * 4}, "nominal2"),
    ],
)
def test_methods_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        native.Mice(**settings).fit(masked(mixed(KINDS), 5))


def test_too_many_levels_and_new_levels_are_refused():
    X = masked(mixed(KINDS), 5)
    with pytest.raises(InputError, match='"code" has 79 levels'):
        native.Mice().fit(X.assign(code=[None, *map(str, range(79))]))
    with pytest.raises(InputError, match="no training row has"):
        native.Mice().fit(X).transform(X.assign(two1="new"))


@pytest.mark.r
def test_with_fewer_observed_rows_than_predictors_r_does_not_agree_with_itself():
    X = masked(mixed(["number"] * 30, rows=25), [0] + [4] * 29)
    nudged = X.assign(number0=np.nextafter(X["number0"], np.inf))
    one, other = (r.Mice(maxit=1, random_state=1).fit_transform(table) for table in (X, nudged))
    assert (one != other)[X.isna()].mean() > 0.3


def pooled_regression(engine, tables, outcome, inputs):
    estimates, variances = [], []
    for table in tables:
        design = table[inputs].assign(intercept=1.0)[["intercept", *inputs]]
        fitted, squares = np.linalg.lstsq(design, table[outcome])[:2]
        dfcom = len(table) - len(fitted)
        estimates.append(pd.Series(fitted, design.columns))
        unscaled = pd.Series(np.linalg.inv(design.T @ design).diagonal(), design.columns)
        variances.append(unscaled[::-1] * squares[0] / dfcom)
    return engine.pool(estimates, variances, dfcom)


@pytest.mark.r
@each_engine
def test_the_pooled_regression_of_cholesterol(engine):
    nhanes = r.session.evaluate("mice::nhanes")
    tables = engine.Mice(m=5, random_state=23109).fit(nhanes).imputations_
    pooled = pooled_regression(engine, tables, "chl", ["age", "bmi"])
    assert pooled.index.tolist() == ["intercept", "age", "bmi"]
    assert_allclose(pooled["estimate"], [0.2189968, 28.0471913, 5.3831348], atol=1e-7)
    assert_allclose(pooled["std_error"], [63.074241, 10.633709, 2.126757], atol=1e-6)


@pytest.mark.r
@each_engine
@pytest.mark.parametrize("inputs", [["hyp", "chl"], ["age"]])
def test_pools_as_mices_own_pool_does(engine, inputs):
    code = f"""
    imputed <- mice::mice(mice::nhanes, m = 2, maxit = 2, printFlag = FALSE)
    pooled <- mice::pool(with(imputed, stats::lm(bmi ~ {" + ".join(inputs)})))
    as.matrix(pooled$pooled[c("estimate", "t", "df", "fmi")])
    """
    model = engine.Mice(m=2, maxit=2, random_state=18210).fit(r.session.evaluate("mice::nhanes"))
    pooled = pooled_regression(engine, model.imputations_, "bmi", inputs)
    theirs = r.session.evaluate(code, seed=18210)
    assert_allclose(pooled[["estimate", "t", "df", "fmi"]], theirs, rtol=1e-8)


@pytest.mark.r
@given(
    st.integers(2, 20),
    st.integers(1, 12),
    st.sampled_from([3, 21.5, 10**6, np.inf]),
    st.sampled_from([1, 1e-3, 0]),
)
def test_pool_matches_mice(m, terms, dfcom, spread):
    rng = np.random.default_rng(m)
    estimates = np.arange(terms) + spread * rng.normal(size=(m, terms))
    arguments = estimates, rng.uniform(0.5, 2, (m, terms)), dfcom, 0.9
    assert_allclose(native.pool(*arguments), r.pool(*arguments), rtol=1e-8, atol=1e-14)


def test_pool_by_hand():
    pooled = native.pool([1.0, 2.0], [1.0, 2.0])
    assert_array_equal(pooled[["estimate", "ubar", "b", "t"]], [[1.5, 1.5, 0.5, 2.25]])
    assert pooled["df"].item() == pytest.approx(9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], [1]), "two imputations"),
        (([1, 2], [1, -1]), "not positive"),
        (([1, np.nan], [1, 1]), "missing"),
        (([1, 2], [1, 1, 1]), "one variance for each"),
        ((np.ones((2, 2)), np.ones((2, 2, 2))), "not a table"),
        (({"a": [1, 2]}, {"b": [1, 2]}), "different terms"),
        (([1, 2], [1, 1], 0), "dfcom"),
        (([1, 2], [1, 1], 9, 95), "conf_level"),
    ],
)
def test_pool_refuses_what_it_cannot_pool(arguments, message):
    with pytest.raises(InputError, match=message):
        native.pool(*arguments)
