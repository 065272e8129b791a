import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from osa_bridge import native, r
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS
from tests.study.helpers import cohort_of, settings_for

ENGINES = ["native", pytest.param("r", marks=pytest.mark.r)]


def risks(method, engine, X, y, groups, new, **options):
    X, new = (pd.DataFrame(rows).add_prefix("x") for rows in (X, new))
    model = Model(METHODS[method], settings_for(method, engine), seed=1, **options)
    return model.fit(cohort_of(X, y, groups)).predict(new)[:, 0]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("method", ["lasso", "svm"])
def test_repeated_visits_do_not_make_noise_look_certain(method, engine):
    rng = np.random.default_rng(0)
    child = np.tile(np.arange(60), 3)
    X = rng.normal(size=(60, 40))[child] + rng.normal(0, 0.05, (180, 40))
    new = rng.normal(size=(200, 40))
    # The outcome is a coin toss, so the right risk is one half for everybody.
    aware, unaware = (
        np.abs(risks(method, engine, X, child % 2, groups, new) - 0.5).mean()
        for groups in (child, np.arange(180))
    )
    assert aware < 0.1
    assert unaware > aware


@pytest.mark.parametrize("engine", ENGINES)
def test_one_total_score_is_enough_for_logistic_regression(engine):
    y = np.arange(80) % 2
    total = np.random.default_rng(0).normal(y)[:, None]
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(total, y).predict_proba(total)[:, 1]
    np.testing.assert_allclose(
        risks("lr", engine, total, y, np.arange(80), total, calibrated=False), expected, atol=1e-5
    )


@pytest.mark.r
def test_given_folds_lead_both_engines_to_one_penalty():
    y = np.arange(90) % 2
    X = np.random.default_rng(0).normal(size=(90, 6)) + y[:, None] / 2
    foldid = np.arange(90) // 6 % 4 + 1
    ours, theirs = (engine.GlmnetCV(foldid=foldid).fit(X, y) for engine in (native, r))
    np.testing.assert_array_equal(theirs.foldid_, foldid)
    np.testing.assert_allclose(ours.cvm_, theirs.cvm_, atol=1e-5)
    assert ours.lambda_1se_ == pytest.approx(theirs.lambda_1se_)
