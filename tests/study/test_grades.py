import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import osa_bridge
from osa_bridge import InputError
from osa_bridge.cli.terminal import monitoring
from osa_bridge.cohort import load_cohort
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS, suited
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.results.estimates import Evaluation
from osa_bridge.results.metrics import screen
from osa_bridge.study.options import choose_settings, new_manifest
from tests.clinic import DESCRIBED, GRADED, clinic, graded_clinic
from tests.study.helpers import cohort_of, computed, settings_for

CLASSIFIERS = [name for name in suited(graded=True) if METHODS[name].kind == "classifier"]
GRADES = ["none", "mild", "severe"]


def settings_of(cleaned, engine="native", **choices):
    return choose_settings(cleaned.cohort.codebook, protocol="standard", engine=engine, **choices)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    out = tmp_path_factory.mktemp("graded")
    return osa_bridge.run(
        graded_clinic(), **GRADED, out=out, engine="native", methods=CLASSIFIERS, splits=2, jobs=1
    )


def test_every_classifier_ranks_the_grades_and_no_higher_cut_is_likelier(graded):
    concordance = graded.metrics.query("metric == 'ordinal_c'").groupby("method")["value"].mean()
    assert set(concordance.index) == set(CLASSIFIERS)
    assert concordance.min() > 0.62
    risks = graded.predictions.pivot(
        index=["method", "split", "subject"], columns="variant", values="probability"
    )
    assert (risks["mild"] >= risks["severe"]).all()


def test_the_first_line_counts_grades_and_does_not_sum_their_codes(capsys):
    cleaned = load_cohort(graded_clinic(), **GRADED)
    settings = choose_settings(cleaned.cohort.codebook, protocol="standard", engine="native")
    with monitoring() as monitor:
        monitor.started(cleaned, new_manifest("run", cleaned, settings))
    assert "150 subjects, 3 grades, 6 inputs" in capsys.readouterr().out


def test_splits_hold_each_grade_in_its_share(graded):
    grade = graded_clinic().set_index("child")["osa"]
    splits = graded.table("splits")
    tested = splits.groupby(["split", splits["subject"].map(grade)])["test"].agg(["sum", "size"])
    assert (tested["sum"] - 0.3 * tested["size"]).abs().max() <= 0.5 + 1e-9


def test_new_subjects_get_one_probability_for_each_grade_and_a_flag_for_each_cut(graded):
    new = graded_clinic(60, seed=1)
    prediction = osa_bridge.predict(graded, new, "polr")
    risks = prediction.risks
    each = risks[[f"probability_{grade}" for grade in GRADES]]
    np.testing.assert_allclose(each.sum(axis=1), 1)
    assert each.min(axis=None) >= 0
    assert each.groupby(new["osa"]).mean().idxmax()[
        ["probability_none", "probability_severe"]
    ].tolist() == ["none", "severe"]
    severe = each.iloc[:, 2] >= prediction.cuts[1]
    mild = (each.iloc[:, 1:].sum(axis=1) >= prediction.cuts[0]) | severe
    assert risks["screen>=severe"].eq(severe).all()
    assert risks["screen>=mild"].eq(mild).all()
    with pytest.raises(InputError, match="how common each grade is"):
        osa_bridge.predict(graded, new, prevalence=0.1)


@pytest.mark.r
def test_both_engines_give_the_same_graded_risks():
    cleaned, methods = load_cohort(graded_clinic(), **GRADED), "lda,qda,glm,polr,lasso,rf,tan"
    ours, theirs = (
        computed(cleaned, settings_of(cleaned, engine, methods=methods, splits=1))[1]("predictions")
        for engine in ("native", "r")
    )
    assert ours["method"].nunique() == 7
    assert set(theirs["engine"]) == {"r"}
    pd.testing.assert_frame_equal(
        ours.drop(columns="engine"), theirs.drop(columns="engine"), atol=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_polr_finds_known_grade_probabilities(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(3_000, 5))).add_prefix("x")
    reached = expit((X @ [1, -0.7, 0.5, 0, 0]).to_numpy()[:, None] - [-0.5, 0.8, 2])
    y = (rng.random((3_000, 1)) < reached).sum(axis=1)
    model = Model(METHODS["polr"], settings_for("polr", grades=tuple("abcd")), seed)
    risks = model.fit(cohort_of(X[:1_000], y[:1_000])).predict(X[1_000:])
    assert np.abs(np.diff(risks - reached[1_000:], prepend=0, append=0)).mean() < 0.03


def test_on_noise_the_headline_ordinal_c_stays_at_one_half():
    headlines = []
    for seed in range(12):
        raw = pd.DataFrame(np.random.default_rng(seed).normal(size=(150, 4))).add_prefix("x")
        cleaned = load_cohort(raw.assign(osa=GRADES * 50), outcome="osa", grades=GRADES)
        settings = settings_of(cleaned, methods="lda,polr,knn", splits=2)
        headlines.append(Evaluation(*computed(cleaned, settings)).headline.mean)
    assert np.mean(headlines) == pytest.approx(0.5, abs=0.03)


def test_a_method_for_the_other_kind_of_outcome_is_refused():
    with pytest.raises(InputError, match="polr needs an outcome with --grades"):
        settings_of(load_cohort(clinic(), **DESCRIBED), methods="polr")
    with pytest.raises(InputError, match="score needs two classes"):
        settings_of(load_cohort(graded_clinic(), **GRADED), methods="score")


def test_the_stand_ins_grades_follow_its_symptoms():
    cohort = load_cohort(STAND_IN, study=STAND_IN_STUDY, grades="no,mild,moderate,severe").cohort
    symptoms = cohort.scores().rank(pct=True).mean(axis=1).groupby(cohort.outcome).mean()
    assert np.diff(symptoms).min() > 0.02


def test_a_flag_at_a_higher_cut_is_a_flag_at_the_lower_ones():
    risks = [[0.3, 0.2, 0.1], [0.6, 0.1, 0.0], [0.3, 0.1, 0.0]]
    assert screen(risks, [0.5, 0.3, 0.05]).tolist() == [[1, 1, 1], [1, 0, 0], [0, 0, 0]]


def test_cut_offs_name_their_own_metrics():
    raw = graded_clinic()
    raw["osa"] = raw["osa"].map({"none": 0.5, "mild": 3, "severe": 12}) + raw.index / 1_000
    cleaned = load_cohort(raw, **GRADED | {"grades": ">=1,>5"})
    evaluation = Evaluation(*computed(cleaned, settings_of(cleaned, methods="lda", splits=1)))
    assert {"auc>=1", "auc>5"} <= set(evaluation.estimates()["metric"])
