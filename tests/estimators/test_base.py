import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators import base
from osa_bridge.estimators.base import Classifier, Regressor, Weighted
from tests.native.samples import sample

ENGINES = [native, pytest.param(r, marks=pytest.mark.r)]


class Centroid(Classifier):
    def _fit(self, X, y):
        self.means_ = np.array([X[y == label].mean(axis=0) for label in (0, 1)])

    def _probability(self, X):
        to_controls, to_cases = (((X - mean) ** 2).sum(axis=1) for mean in self.means_)
        return expit((to_controls - to_cases) / 2)


class LeastSquares(Weighted, Regressor):
    def _fit(self, X, y):
        root = np.sqrt(self._row_weights(len(X)))
        self.coef_ = np.linalg.lstsq(np.c_[root, X * root[:, None]], y * root)[0]

    def _predict(self, X):
        return self.coef_[0] + X @ self.coef_[1:]


@pytest.fixture
def clinic():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.normal(size=90),
            "site": pd.Categorical(rng.choice([3, 1, 2], 90), categories=[3, 1, 2]),
            "tonsils": pd.Categorical(rng.integers(0, 5, 90), ordered=True),
            "sex": rng.choice(["m", "f"], 90),
        }
    )
    return X, (X.age + rng.normal(size=90) > 0).to_numpy()


@parametrize_with_checks([Centroid(), LeastSquares()])
def test_a_subclass_with_two_methods_passes_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.r
def test_factors_enter_as_in_r_s_model_matrix(clinic):
    X, y = clinic
    design, names = r.session.evaluate(
        """m <- model.matrix(~ ., data.frame(
             age, site = factor(site, c(3, 1, 2)), tonsils = ordered(tonsils), sex))[, -1]
           list(unname(m), colnames(m))""",
        **{name: np.array(X[name].tolist()) for name in X},
    )
    model = Centroid().fit(X, y)
    assert model.terms_ == list(names)
    assert_allclose(model._new_inputs(X), design, atol=1e-14)


def test_new_rows_are_matched_to_the_levels_by_label(clinic):
    X, y = clinic
    model = Centroid().fit(X, y)
    recoded = X.assign(site=X.site.astype(float), sex=pd.Categorical(X.sex, ["x", "m", "f"]))
    for new in recoded, recoded.iloc[:, ::-1], X.to_numpy():
        assert_allclose(model.predict_proba(new), model.predict_proba(X))


def test_a_level_that_no_training_row_has_is_refused(clinic):
    X, y = clinic
    model = Centroid().fit(X[X.site != 2], y[X.site != 2])
    with pytest.raises(InputError, match=r'"site" holds 2, which no training row has.*\(3, 1\)'):
        model.predict(X)
    with pytest.raises(InputError, match="\"sex\" holds 'F'"):
        model.predict(X[X.site != 2].assign(sex="F"))
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X[X.site != 2].assign(sex=None))
    with pytest.raises(ValueError, match="missing:\n- age"):
        model.predict(X.drop(columns="age"))


@pytest.mark.parametrize("engine", ENGINES)
def test_classes_follow_the_levels(engine):
    X, y, new = sample(60, 3)
    labels = pd.Categorical.from_codes(2 * y, ["control", "unsure", "case"])
    for model in engine.LDA(prior=[0.9, 0.1]), engine.Glmnet():
        expected = model.fit(X, y).predict_proba(new)
        assert_allclose(model.fit(X, pd.Series(labels)).predict_proba(new), expected)
        assert model.classes_.tolist() == ["control", "case"]
        assert "'unsure'" in model.notes_[0]
        assert "scorers" in model.notes_[1]


@pytest.mark.parametrize("columns", [["a", "b"], [0, 1], ["a", "a"], ["a", 1], None])
@pytest.mark.parametrize("dtype", [float, int, bool, "Float64", object])
def test_the_quick_checks_do_as_scikit_learn_s(columns, dtype, monkeypatch):
    X, y, _ = sample(30, 2)
    frame = pd.DataFrame(X.round(), columns=columns).astype(dtype)
    new = [frame, frame.to_numpy(), frame.iloc[:, :1], frame.add_prefix("x"), frame.shift()]

    def outcome(rows):
        model = Centroid().fit(pd.DataFrame(X, columns=["old", "names"]), y)
        try:
            model.fit(frame if columns else frame.to_numpy(), pd.Series(y))
            return model.predict_proba(rows).tolist(), list(getattr(model, "feature_names_in_", []))
        except (ValueError, TypeError, UserWarning) as error:
            return str(error)

    with warnings.catch_warnings(action="error", category=UserWarning):
        quick = list(map(outcome, new))
        monkeypatch.setattr(base, "_finite_numbers", lambda *_: None)
        assert quick == list(map(outcome, new))


def test_columns_named_by_numbers_are_matched_by_name():
    X, y, new = sample(60, 3)
    model = Centroid().fit(pd.DataFrame(X), y)
    assert_allclose(model.predict_proba(pd.DataFrame(new)[[2, 0, 1]]), model.predict_proba(new))
    with pytest.raises(InputError, match="named 1, 2, 3, but the model was fitted on 0, 1, 2"):
        model.predict(pd.DataFrame(new, columns=[1, 2, 3]))


@pytest.mark.parametrize("engine", ENGINES)
def test_s_can_be_changed_after_the_fit(engine):
    X, y, new = sample(80, 10)
    changed = engine.GlmnetCV(random_state=1).fit(X, y).set_params(s="lambda.min")
    fresh = engine.GlmnetCV(s="lambda.min", random_state=1).fit(X, y)
    assert changed.lambda_min_ < changed.lambda_1se_
    assert_allclose(changed.coef_, fresh.coef_)
    assert_allclose(changed.predict_proba(new), fresh.predict_proba(new))


def test_a_failed_fit_leaves_no_stale_model():
    X, y, _ = sample(60, 3)
    model = Centroid().fit(X, y)
    with pytest.raises(NotEstimableError):
        model.fit(X, 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_regressor_refuses_classes_and_bad_weights():
    X, y, _ = sample(60, 3)
    with pytest.raises(InputError, match="use a classifier"):
        LeastSquares().fit(X, pd.Categorical(y))
    for weights in -np.ones(60), np.ones(59):
        with pytest.raises(InputError, match="sample_weight"):
            LeastSquares().fit(X, y, sample_weight=weights)


def test_text_levels_are_in_the_order_of_r_in_an_english_locale():
    levels = ["<1", ">2", "1-2", "10", "2", "a b", "a_b", "ab", "Ab", "école", "no", "No", "Yes"]
    X = pd.DataFrame({"answer": sorted(levels)})
    assert Centroid().fit(X, np.arange(13) % 2).factors_[0].levels.tolist() == levels


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["LDA", "Glm", "Glmnet", "GlmnetCV"])
def test_coefficients_on_the_input_s_scale_give_unsaturated_log_odds(engine, name):
    X, y, new = sample(90, 4, constant=True)
    X, new = 100 + 7 * X, 100 + 7 * new
    model = getattr(engine, name)()
    model.set_params(**{"s": "lambda.min", "random_state": 1} if name == "GlmnetCV" else {})
    linear = new @ model.fit(X, y).coef_ + model.intercept_
    assert_allclose(expit(linear), model.predict_proba(new)[:, 1])
    far = model.decision_function(1000 * new)
    assert_allclose(far, 1000 * new @ model.coef_ + model.intercept_)
    assert np.abs(far).max() > 1000
