"""Labels decide which class or column a value is for, and text is in R's order or says not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from osa_bridge import native
from osa_bridge.errors import InputError
from tests.estimators.test_base import ENGINES

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["age", "bmi", "neck"])
Y = pd.Series(np.where(X["bmi"] + X["age"].to_numpy()[::-1] > -0.7, "yes", "no"))
GAPS = X.mask(np.random.default_rng(1).random(X.shape) < 0.15)


@pytest.mark.parametrize("model", [native.LDA, native.QDA])
def test_priors_from_value_counts_go_to_their_own_classes(model):
    shares = Y.value_counts(normalize=True)
    assert list(shares.index) == ["yes", "no"]
    assert_allclose(model(prior=shares).fit(X, Y).prior_, [shares["no"], shares["yes"]])
    assert_allclose(model(prior=pd.Series([0.1, 0.9])).fit(X, Y).prior_, [0.1, 0.9])
    with pytest.raises(InputError, match="prior has the labels 'No'"):
        model(prior={"No": 0.5, "yes": 0.5}).fit(X, Y)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_named_penalty_factor_frees_the_column_that_it_names(engine):
    factors = pd.Series({"bmi": 0, "neck": 1, "age": 1})
    model = engine.Glmnet(lambda_=5, penalty_factor=factors).fit(X, Y)
    assert_array_equal(model.coef_ != 0, [False, True, False])


def test_mice_matches_methods_and_the_predictor_matrix_by_name():
    method = pd.Series({"neck": "sample", "age": "norm", "bmi": "pmm"})
    matrix = pd.DataFrame([[0, 1, 0], [1, 0, 1], [1, 0, 0]], X.columns, X.columns)
    model = native.Mice(method=method, predictor_matrix=matrix.iloc[::-1, [1, 2, 0]]).fit(GAPS)
    assert model.method_ == ["norm", "pmm", "sample"]
    assert_array_equal(model.predictors_, matrix)


def test_mice_says_that_it_drops_unused_levels():
    table = GAPS.assign(osa=pd.Categorical(Y, ["no", "maybe", "yes"]))
    assert '"osa" lost the levels' in native.Mice(maxit=1).fit(table).notes_[-1]
    assert native.Mice(maxit=1).fit(GAPS.assign(osa=Y)).notes_ == []


def test_a_network_s_levels_are_matched_by_name():
    table = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 1, 1, 0]})
    model = native.NaiveBayes(levels={"b": [0, 1, 2], "a": [0, 1]}).fit(table, [0, 0, 1, 1])
    assert list(map(len, model.levels_)) == [2, 3]


def test_strata_of_text_are_in_r_s_order():
    strata = ["east"] * 5 + ["West"] * 55
    forest = native.RandomForest(5, replace=False, strata=strata, sampsize=[5, 20]).fit(X, Y)
    assert_array_equal(forest.oob_times_[:5], 0)


def test_text_classes_that_r_would_order_otherwise_get_a_note():
    assert native.Glm().fit(X, Y).notes_ == []
    (note,) = native.Glm().fit(X, Y.map({"yes": "OSA", "no": "control"})).notes_
    assert "Python's order (OSA, control)" in note


def test_scikit_learn_s_scorers_are_right_on_a_categorical_s_codes():
    y = pd.Categorical(Y, ["yes", "no"])
    by_codes, by_text = (
        cross_val_score(native.Glm(), X, each, scoring="roc_auc") for each in (y.codes, Y)
    )
    assert_allclose(by_codes, by_text)
