"""`validate`: a stored model on a second cohort."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_auc_score

import osa_bridge
from osa_bridge import InputError
from osa_bridge.report.sections.validated import ValidationView
from osa_bridge.study.reporting import sections
from tests.clinic import DESCRIBED, cli, clinic

QUICK = {"engine": "native", "splits": 2, "jobs": 1}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def tables(validation):
    found = (exhibit for part in sections(validation) for exhibit in part.exhibits)
    return {f"{each.slug} {each.subset}".strip(): each for each in found if each.kind == "Table"}


@pytest.fixture(autouse=True)
def _no_drawing(request, monkeypatch):
    if "page" not in request.node.name:
        monkeypatch.setattr("osa_bridge.study.validate.write_report", lambda run: None)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    return osa_bridge.run(
        clinic(150), **DESCRIBED, **QUICK, methods="glm,lda", prevalence=0.2, out=out
    )


@pytest.fixture
def second():
    """Another clinic, whose ids are the study's over again."""
    return clinic(200, seed=1).assign(ward=["east", "west"] * 99 + ["annexe"] * 2)


def test_the_risks_and_flags_are_those_of_predict(study, second, tmp_path):
    before = contents(study.folder)
    validation = osa_bridge.validate(study, second, out=tmp_path)
    given = osa_bridge.predict(study, second).risks.dropna(subset="probability")
    rows = validation.predictions
    assert rows["subject"].tolist() == given["subject"].tolist()
    assert rows["probability"].tolist() == given["probability"].tolist()
    assert (rows["probability"] >= rows["threshold"]).tolist() == given["screen_positive"].tolist()
    assert contents(study.folder) == before

    case = second.set_index("child")["osa"][given["subject"]].eq("yes").to_numpy()
    risk, flagged = given["probability"], given["screen_positive"].to_numpy(dtype=bool)
    values = osa_bridge.load(tmp_path).estimates.set_index("metric")["value"]
    assert values[["auc", "brier", "observed_expected", "screen_sensitivity"]].tolist() == (
        pytest.approx(
            [
                roc_auc_score(case, risk),
                brier_score_loss(case, risk),
                case.sum() / risk.sum(),
                flagged[case].mean(),
            ]
        )
    )
    counts = tables(validation)["two by two"].frame.set_index("Screening")
    assert counts.loc["Flagged"].tolist() == [*map(sum, (flagged & case, flagged & ~case, flagged))]
    assert ValidationView(validation).in_the_study("auc").mean == pytest.approx(
        study.estimates.query("method == 'selected' and metric == 'auc'")["value"].item()
    )


def test_the_outcomes_of_the_second_cohort_move_no_risk_and_no_cut(study, second, tmp_path):
    swapped = second.assign(osa=second["osa"].map({"yes": "no", "no": "yes"}))
    one, other = (
        osa_bridge.validate(study, rows, "lda", out=tmp_path / name).predictions
        for name, rows in (("a", second), ("b", swapped))
    )
    assert set(one["method"]) == {"lda"}
    pd.testing.assert_frame_equal(one.drop(columns="truth"), other.drop(columns="truth"))


def test_the_studys_own_subjects_are_left_out(study, second, tmp_path):
    fresh, old = second.assign(child="n" + second["child"]), clinic(150).dropna()[:30]
    with_old = osa_bridge.validate(study, pd.concat([old, fresh]), out=tmp_path / "a")
    without = osa_bridge.validate(study, fresh, out=tmp_path / "b")
    pd.testing.assert_frame_equal(with_old.estimates, without.estimates)
    flow = tables(with_old)["participant flow"].frame.set_index("Stage")["Subjects"]
    assert flow["Left out: already seen by the study"] == 30
    with pytest.raises(InputError, match="already seen 150 of its rows"):
        osa_bridge.validate(study, clinic(150), out=tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_repeated_rows_narrow_no_interval(study, second, tmp_path):
    second = second.assign(child="n" + second["child"])
    once, thrice = (
        osa_bridge.validate(study, pd.concat([second] * n), out=tmp_path / str(n)).estimates
        for n in (1, 3)
    )
    widened = (thrice["high"] - thrice["low"]) / (once["high"] - once["low"])
    # Allowing for the number of groups costs a little.
    assert widened.between(1, 1.05).all()


def test_the_cohorts_are_compared_in_standard_deviations(study, second, tmp_path):
    older = second.assign(age=second["age"] + 3).dropna()
    mix = osa_bridge.validate(study, older, out=tmp_path).table("case_mix").set_index("variable")
    ages = (
        pd.read_parquet(study.folder / "cohort.parquet").query("` included`")["age"],
        older["age"],
    )
    excess = (ages[1].mean() - ages[0].mean()) / np.sqrt((ages[0].var() + ages[1].var()) / 2)
    assert mix.at["age", "difference"] == pytest.approx(excess)
    assert mix.at["bite = deep", "new"] == pytest.approx(older["bite"].eq("deep").mean())
    assert mix.at["osa = positive", "new"] == pytest.approx(older["osa"].eq("yes").mean())


def test_nothing_of_the_users_is_overwritten(study, second, tmp_path):
    second.to_csv(file := tmp_path / "second.csv", index=False)
    earlier = osa_bridge.validate(study, file, out=tmp_path / "earlier").folder
    before = contents(tmp_path), contents(study.folder)
    for rows, options, refusal in (
        (file, {"out": tmp_path}, "command's input"),
        (second, {"out": tmp_path}, "other files"),
        (file, {"out": study.folder}, "made by `run`"),
        (second[:150], {"out": earlier}, "another cohort"),
        (file, {"out": earlier, "prevalence": 0.5}, "another prevalence"),
        (second.query("osa == 'no'"), {"out": earlier}, "same outcome"),
        (second.drop(columns="osa"), {"out": earlier}, "osa"),
    ):
        with pytest.raises(InputError, match=refusal):
            osa_bridge.validate(study, rows, **options)
    assert (contents(tmp_path), contents(study.folder)) == before
    with pytest.raises(InputError, match="no classifier's study"):
        osa_bridge.predict(earlier, file)
    again = osa_bridge.validate(study, file, by="ward", out=earlier)
    assert set(again.estimates["group"].dropna()) == {"ward=east", "ward=west"}


def test_the_command_writes_a_page_that_names_nobody_and_nothing_rare(study, second, tmp_path):
    second["bite"] = second["bite"].replace("cross", "open")
    second.loc[:2, "bite"] = ["cross", "cross", "sideways"]
    second.loc[0, "weight"] = (heaviest := clinic(150)["weight"].max()) + 1
    second.to_csv(tmp_path / "second.csv", index=False)
    ran = cli("validate", study.folder, "second.csv", "--by", "ward,bite,age", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    folder = tmp_path / "results" / "second-validation"
    auc = osa_bridge.load(folder).estimates.query("metric == 'auc' and group.isna()")["value"]
    shared = [folder / "report.html", *(folder / "tables").iterdir()]
    texts = [re.sub('base64,[^"]*', "", path.read_text("utf-8")) for path in shared]
    assert f"{auc.item():.2f} (" in ran.stdout
    assert f"{auc.item():.2f} (" in texts[0]
    assert not re.search(r"annexe|sideways|\bcross\b|\bc0\d\d\b", "".join(texts))
    assert f"to {heaviest:g}" in ran.stdout
    assert f"to {heaviest:g}" not in "".join(texts)
    assert (folder / "export" / "predictions.csv") in osa_bridge.export(folder, "csv")


def test_grades_are_validated_at_each_cut_even_without_the_top_one(tmp_path):
    def graded(rows, seed):
        frame = clinic(rows, seed)
        severe = frame["osa"].eq("yes") & frame["weight"].gt(33)
        return frame.assign(osa=frame["osa"].replace("yes", "mild").mask(severe, "severe"))

    grading = {"outcome": "osa", "grades": "no,mild,severe", "id": "child", "methods": "polr"}
    study = osa_bridge.run(graded(200, 0), **grading, **QUICK, out=tmp_path / "study")
    second = graded(200, 1)
    validation = osa_bridge.validate(study, second, out=tmp_path / "a")
    given = osa_bridge.predict(study, second).risks.set_index("subject").dropna()
    truth = second.set_index("child")["osa"][given.index].map({"no": 0, "mild": 1, "severe": 2})
    median = (given.filter(like="probability_").cumsum(axis=1) < 0.5).sum(axis=1)
    values = validation.estimates.set_index("metric")["value"]
    assert values["kappa"] == pytest.approx(cohen_kappa_score(truth, median, weights="quadratic"))
    top = roc_auc_score(truth == 2, given["probability_severe"])
    assert values["auc>=severe"] == pytest.approx(top)
    assert {"two by two mild", "two by two severe"} <= tables(validation).keys()
    milder = osa_bridge.validate(study, second.query("osa != 'severe'"), out=tmp_path / "b")
    assert "two by two severe" not in tables(milder)
