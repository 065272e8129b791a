import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import osa_bridge
from osa_bridge import InputError, native
from osa_bridge.modelling import splits
from osa_bridge.results.metrics import auc
from tests.clinic import DESCRIBED, clinic

NEW = clinic(rows=60, seed=1)


def risks(run, new=NEW, method="lda", **options):
    return osa_bridge.predict(run, new, method, **options).risks.set_index("subject")


@pytest.mark.parametrize("method", ["lda", "rf", "tan"])
def test_new_cases_get_higher_risks_whoever_is_scored_with_them(finished, method):
    together = risks(finished, method=method)
    assert auc(NEW["osa"] == "yes", together["probability"]) > 0.65
    shuffled_few = NEW.iloc[[9, 2, 31], ::-1].drop(columns="osa")
    alone = risks(finished, shuffled_few, method)
    pd.testing.assert_frame_equal(alone, together.loc[alone.index], rtol=1e-12)


def test_the_risk_is_that_of_a_model_fitted_to_the_whole_cohort(tmp_path):
    columns = ["age", "weight"]
    study, new = (frame[[*columns, "child", "osa"]].dropna() for frame in (clinic(), NEW))
    run = osa_bridge.run(study, **DESCRIBED, out=tmp_path, engine="native", methods="lda", splits=1)
    # Two-class LDA, worked out from its formula.
    cases, controls = (study.loc[study["osa"] == v, columns] for v in ("yes", "no"))
    pooled = sum(rows.cov() * (len(rows) - 1) for rows in (cases, controls)) / (len(study) - 2)
    direction = np.linalg.solve(pooled, cases.mean() - controls.mean())
    log_odds = (new[columns] - (cases.mean() + controls.mean()) / 2) @ direction
    # Calibration stretches and shifts the log odds, and does no more.
    assert np.corrcoef(logit(risks(run, new)["probability"]), log_odds)[0, 1] == pytest.approx(
        1, 1e-12
    )


def test_a_prevalence_scales_the_odds_and_leaves_the_screen_alone(finished):
    sample, rare = risks(finished), risks(finished, prevalence=0.04)
    odds = [each["probability"] / (1 - each["probability"]) for each in (rare, sample)]
    np.testing.assert_allclose(odds[0] / odds[1], (0.04 / 0.96) / (0.4 / 0.6))
    assert rare["screen_positive"].equals(sample["screen_positive"])
    assert "prevalence of 0.04" in rare["note"].iloc[0]
    assert "not a diagnosis" in sample["note"].iloc[0]


def test_an_unseen_answer_counts_as_a_blank_and_is_logged(finished):
    unseen, blank = (NEW.assign(bite=[cell, *NEW["bite"][1:]]) for cell in ("underbite", None))
    prediction = osa_bridge.predict(finished, unseen, "tan")
    assert "bite" in set(prediction.log["name"])
    expected = risks(finished, blank, "tan")["probability"]
    np.testing.assert_array_equal(prediction.risks["probability"], expected)


def test_a_mostly_blank_subject_gets_no_risk(finished):
    new = NEW.dropna().head(2).copy()
    new.iloc[0, :4] = np.nan
    scored = risks(finished, new)
    assert scored["probability"].isna().tolist() == [True, False]
    assert scored["screen_positive"].isna().tolist() == [True, False]
    assert scored["note"].iloc[0].startswith("No risk")


def test_a_subject_with_an_impossible_value_gets_no_risk_and_the_others_do(finished):
    scored = risks(finished, NEW.dropna().head(3).assign(weight=[30.0, 30_000, 1e300]))
    assert scored["probability"].isna().tolist() == [False, True, True]
    assert '"weight" is far outside' in scored["note"].iloc[1]


def test_a_file_that_lacks_most_columns_is_refused_with_the_subsets(finished):
    with pytest.raises(InputError, match="--subset among: all"):
        risks(finished, NEW.assign(snoring=np.nan, sleepy=np.nan, age=np.nan, weight=np.nan))


def test_a_method_that_the_run_did_not_evaluate_is_refused(finished):
    with pytest.raises(InputError, match="The choices are: lda, rf, tan"):
        risks(finished, method="svm")


def test_a_model_that_cannot_be_reproduced_is_refused(finished, monkeypatch):
    fit = native.LDA.fit
    monkeypatch.setattr(native.LDA, "fit", lambda self, X, y: fit(self, X[5:], y[5:]))
    with pytest.raises(InputError, match="LDA model cannot be reproduced"):
        risks(finished)


def test_predict_follows_the_stored_recipe_and_searches_nothing(finished, monkeypatch):
    monkeypatch.setattr(splits, "_random_positions", None)
    assert risks(finished, method="tan")["screen_positive"].notna().all()
