import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError
from tests.native.samples import (
    fit_or_none,
    gap,
    graded,
    graded_samples,
    pima_errors,
    sample,
    samples,
    some_weights,
)

alphas = st.sampled_from([1, 0, 0.5])


def rare_and_strong(controls_with_sign):
    """Five cases in 200 rows, four of them with a sign that few controls have."""
    y = (np.arange(200) < 5).astype(int)
    sign = np.zeros(200)
    sign[1 : 5 + controls_with_sign] = 1
    return np.column_stack([sign, np.arange(200) % 3]), y


def expected_failures(estimator):
    if "CV" not in type(estimator).__name__:
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": "Repeated rows change the folds."}


@parametrize_with_checks(
    [
        native.Glmnet(),
        native.GlmnetCV(nlambda=20),
        native.GlmnetRegressor(),
        native.GlmnetCVRegressor(nlambda=20),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.r
@given(samples(), alphas, st.sampled_from([0.005, 0.05, 1]), st.booleans())
def test_matches_glmnet_with_both_solvers_tight(data, alpha, lambda_, standardize):
    X, y, new = data
    parameters = alpha, lambda_, standardize, 1e-14
    ours, theirs = native.Glmnet(*parameters).fit(X, y), r.Glmnet(*parameters).fit(X, y)
    assert gap(ours, theirs, new) < 1e-5
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)


@pytest.mark.r
@given(samples(rows=(80, 200), columns=(2, 8)))
def test_matches_unpenalised_glmnet(data):
    X, y, new = data
    ours, theirs = (engine.Glmnet(thresh=1e-14).fit(X, y) for engine in (native, r))
    # Hypothesis draws again, and fails the test if too few examples get past this line.
    assume(not ours.undefined_)
    assert ours.finite_
    assert gap(ours, theirs, new) < 1e-5


@pytest.mark.r
@given(
    samples(),
    st.fixed_dictionaries(
        {
            "alpha": alphas,
            "nfolds": st.sampled_from([10, 3, 25]),
            "nlambda": st.sampled_from([100, 15]),
            "s": st.sampled_from(["lambda.1se", "lambda.min"]),
            "standardize": st.booleans(),
            "random_state": st.integers(0, 1000),
        }
    ),
)
def test_cross_validation_matches_r_at_the_default_threshold(data, parameters):
    X, y, new = data
    if parameters["alpha"] == 0 and (X[:, 0] % 1 == 0).all():
        # Ties can make a column's first gradient 0. Rounding then decides when ridge admits it,
        # and R stops at another point when its rows are reversed.
        parameters = parameters | {"thresh": 1e-14}
    ours, theirs = (fit_or_none(engine.GlmnetCV(**parameters), X, y) for engine in (native, r))
    assert (ours is None) == (theirs is None)
    assume(ours is not None)
    np.testing.assert_array_equal(ours.foldid_, theirs.foldid_)
    for name in "lambdas_", "lambda_min_", "lambda_1se_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-10)
    np.testing.assert_allclose(ours.cvm_, theirs.cvm_, atol=1e-5)
    assert gap(ours, theirs, new) < 1e-5


@pytest.mark.r
@pytest.mark.parametrize("classes", [2, 3])
def test_many_rows_of_correlated_columns_match_r(classes):
    # These take many sweeps, and so use cross-products, summed over several blocks of rows.
    X, y, new = graded(1100, 13, classes=classes)
    X, new, weights = X.cumsum(axis=1), new.cumsum(axis=1), some_weights(1100)
    ours, theirs = (e.Glmnet(lambda_=None).fit(X, y, weights) for e in (native, r))
    assert_same_fit(ours, theirs, new)


@pytest.mark.r
def test_a_path_that_runs_out_of_sweeps_is_cut_where_r_cuts_it():
    X, y, _ = sample(80, 20)
    ours, theirs = (e.GlmnetCV(maxit=200, random_state=1).fit(X, y) for e in (native, r))
    np.testing.assert_allclose(ours.cvm_, theirs.cvm_, atol=1e-8)
    assert "left out" in ours.notes_[0]


@pytest.mark.r
def test_published_errors_on_pima():
    assert pima_errors(native.Glmnet()) == 66


@given(samples(), alphas)
def test_the_coefficients_meet_the_conditions_for_an_optimum(data, alpha):
    X, y, _ = data
    model = native.Glmnet(alpha, 0.03, standardize=False, thresh=1e-20).fit(X, y)
    errors = y - model.predict_proba(X)[:, 1]
    pull = errors @ X / len(X) - 0.03 * (1 - alpha) * model.coef_
    used = model.coef_ != 0
    assert errors.mean() == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(pull[used], 0.03 * alpha * np.sign(model.coef_[used]), atol=1e-8)
    assert (np.abs(pull[~used]) <= 0.03 * alpha + 1e-8).all()


@pytest.mark.parametrize("data", [sample(30, 80)[:2], sample(40, 30)[:2], rare_and_strong(0)])
def test_an_undefined_estimate_is_noted_and_still_fits_the_rows(data):
    X, y = data
    model = native.Glmnet().fit(X, y)
    assert "not defined" in model.notes_[0]
    assert not model.finite_
    assert log_loss(y, model.predict_proba(X)) < 0.05
    assert native.Glmnet(lambda_=0.2).fit(X, y).notes_ == []


def test_a_diverged_fit_is_refused():
    with pytest.raises(NotEstimableError, match="diverged"):
        native.Glmnet(lambda_=0.001).fit(*rare_and_strong(1))


@pytest.mark.parametrize(
    ("model", "X", "y", "reason"),
    [
        (native.Glmnet(), [[0], [1], [2], [3]], [0, 1, 0, 1], "two or more columns"),
        (native.Glmnet(), np.eye(4), [0, 0, 0, 1], "two or more rows of each class"),
        (native.Glmnet(), np.ones((4, 2)), [0, 1, 0, 1], "constant"),
        (native.Glmnet(maxit=2), *sample(60, 4)[:2], "did not converge"),
        (native.GlmnetCV(), sample(20, 2)[0], [1, 1] + [0] * 18, "outside fold"),
        (native.GlmnetCV(), [[0, 0], [1, 1], [0, 1], [1, 0]] * 5, [0, 0, 1, 1] * 5, "same mean"),
        (native.GlmnetCV(type_measure="auc"), *sample(60, 4)[:2], "An AUC needs 10 rows"),
        (native.GlmnetRegressor(), np.eye(4), [2, 2, 2, 2], "outcome is constant"),
    ],
)
def test_unusable_data_is_refused(model, X, y, reason):
    with pytest.raises(NotEstimableError, match=reason):
        model.fit(X, y)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (native.Glmnet(alpha=2), "alpha"),
        (native.Glmnet(lambda_=-1), "lambda_"),
        (native.GlmnetCV(nfolds=2), "nfolds"),
        (native.GlmnetCV(s="min"), "lambda.min"),
        (native.Glmnet(lambda_=0.1, s=0.2), "only the penalty 0.1 was fitted"),
        (native.Glmnet(nlambda=20), "lambda_=None"),
        (native.Glmnet(penalty_factor=[1, 1]), "each of the 3 fitted"),
        (native.Glmnet(lambda_=None, lambda_min_ratio=1), "lambda_min_ratio"),
        (native.GlmnetCV(lambda_=0.1), "two or more penalties"),
        (native.GlmnetCVRegressor(type_measure="auc"), "A gaussian fit takes"),
    ],
)
def test_bad_parameters_are_refused(model, name):
    with pytest.raises(InputError, match=name):
        model.fit(*sample(30, 3)[:2])


def test_collinear_columns_leave_the_estimate_finite_but_not_unique():
    X, y, _ = sample(80, 3)
    for model in native.Glmnet(), native.GlmnetRegressor():
        model.fit(np.column_stack([X, X.sum(axis=1)]), y)
        assert "linear combinations" in model.undefined_
        assert model.finite_


def test_separation_is_found_in_one_class_of_three_and_in_an_unpenalised_column():
    X, y, _ = graded(90, 2)
    marked = np.column_stack([X, np.arange(90) == y.argmax()])
    assert native.Glmnet().fit(X, y).finite_
    assert not native.Glmnet().fit(marked, y).finite_
    assert not native.Glmnet(lambda_=0.1, penalty_factor=[1, 1, 0]).fit(marked, y).finite_


def assert_same_fit(ours, theirs, new):
    for name in "lambdas_", "coef_path_", "intercept_path_", "dev_ratio_", "coef_", "intercept_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5)
    predict = "predict_proba" if hasattr(ours, "classes_") else "predict"
    np.testing.assert_allclose(
        getattr(ours, predict)(new), getattr(theirs, predict)(new), atol=1e-5
    )


@st.composite
def problems(draw, family):
    """Rows, weights and the parameters that `glmnet` and `cv.glmnet` share."""
    classes = (2, 2) if family == "binomial" else (3, 4)
    X, y, new = draw(
        graded_samples(columns=(2, 90 if family == "gaussian" else 8), classes=classes)
    )
    if family == "gaussian":
        y = 3 + 5 * y + np.sin(np.arange(len(y)))
    first = draw(st.sampled_from([None, 0, 3, np.inf]))
    parameters = {
        "alpha": draw(st.sampled_from([1, 0.5, 0.05])),
        "standardize": draw(st.booleans()),
        "penalty_factor": None if first is None else [first, *np.linspace(1, 2, X.shape[1] - 1)],
        "lambda_": None,
    }
    path = [{}, {"nlambda": 12, "lambda_min_ratio": 0.05}, {"lambda_": [0.01, 0.2, 0.05]}]
    weights = some_weights(len(y), draw(st.booleans()))
    return (X, y, weights), new, parameters | draw(st.sampled_from(path))


@pytest.mark.r
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
@given(data=st.data())
def test_the_whole_path_and_any_s_match_r_at_the_default_threshold(family, data):
    rows, new, parameters = data.draw(problems(family))
    name = "GlmnetRegressor" if family == "gaussian" else "Glmnet"
    ours, theirs = (getattr(e, name)(s=0.033, **parameters).fit(*rows) for e in (native, r))
    assert_same_fit(ours, theirs, new)


@pytest.mark.r
@pytest.mark.parametrize(
    ("family", "measure"),
    [("gaussian", measure) for measure in ("default", "mae")]
    + [("binomial", measure) for measure in ("class", "auc", "mse", "mae")]
    + [("multinomial", measure) for measure in ("default", "class", "mse", "mae")],
)
@settings(max_examples=5)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_each_measure_chooses_r_s_penalties(family, measure, data, seed):
    rows, new, parameters = data.draw(problems(family))
    parameters |= {"nfolds": 4, "type_measure": measure, "random_state": seed}
    name = "GlmnetCVRegressor" if family == "gaussian" else "GlmnetCV"
    ours, theirs = (getattr(e, name)(**parameters).fit(*rows) for e in (native, r))
    assert_same_fit(ours, theirs, new)
    for name in "cvm_", "cvsd_", "lambda_min_", "lambda_1se_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)


@pytest.mark.r
def test_a_gaussian_fit_too_wide_for_cross_products_matches_r():
    X, y, new = graded(40, 520)
    ours, theirs = (e.GlmnetRegressor(lambda_=None).fit(X, y + X[:, 0]) for e in (native, r))
    assert_same_fit(ours, theirs, new)


@pytest.mark.r
@pytest.mark.parametrize(
    ("name", "table", "outcome", "family"),
    [
        ("GlmnetCVRegressor", "MASS::Boston", "medv", "gaussian"),
        ("GlmnetCV", "transform(MASS::birthwt[-10], race = factor(race))", "low", "binomial"),
        ("GlmnetCV", "datasets::iris[-(3:4)]", "Species", "multinomial"),
    ],
)
def test_r_s_own_data_give_plain_r_s_predictions(name, table, outcome, family):
    expected = r.session.evaluate(
        f"""d <- {table}; x <- model.matrix({outcome} ~ ., d)[, -1]
        fit <- glmnet::cv.glmnet(x, d${outcome}, family = "{family}", nfolds = 4)
        drop(predict(fit, x, type = "response"))""",
        seed=3,
    )
    X = r.session.evaluate(table)
    y = X.pop(outcome)
    model = getattr(native, name)(nfolds=4, random_state=3).fit(X, y)
    predicted = model.predict(X) if family == "gaussian" else model.predict_proba(X)
    np.testing.assert_allclose(
        predicted[:, 1] if family == "binomial" else predicted, expected, atol=1e-5
    )


def test_ridge_regression_has_its_closed_form_with_glmnet_s_scaling_of_the_outcome():
    X, y, _ = graded(60, 4)
    model = native.GlmnetRegressor(0, 0.7, standardize=False, thresh=1e-24).fit(X, y)
    centred = X - X.mean(axis=0)
    stiffness = centred.T @ centred / 60 + 0.7 / y.std() * np.eye(4)
    np.testing.assert_allclose(model.coef_, np.linalg.solve(stiffness, centred.T @ y / 60))


def test_an_s_beyond_the_path_is_noted():
    X, y, _ = sample(60, 4)
    model = native.Glmnet(lambda_=None, s=1e-9).fit(X, y)
    np.testing.assert_array_equal(model.coef_, model.coef_path_[-1])
    assert "beyond the path" in model.notes_[0]
