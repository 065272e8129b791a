"""The report of `run`: what its first screen says, and that its numbers are the stored ones."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score, roc_curve

import osa_bridge
from osa_bridge.report import findings
from osa_bridge.report.blocks import Bullets, Note, Table
from osa_bridge.report.view import RunView
from osa_bridge.results.intervals import Estimate
from osa_bridge.study.reporting import sections, summarise

GRADES = ("none", "mild", "severe")


def tables(run):
    found = [each for part in sections(run) for each in part.exhibits if isinstance(each, Table)]
    return {f"{table.slug} {table.subset}".strip(): table for table in found}


def first_screen(run):
    blocks = sections(run)[0].blocks
    return " ".join(" ".join(b.items) if isinstance(b, Bullets) else str(b) for b in blocks)


@pytest.fixture(scope="module")
def run(stored_run):
    return stored_run(by=("=site",), splits=10)


def test_sections_follow_the_readers_questions_and_exhibits_count_from_one(run):
    parts = [part for part in sections(run) if part.blocks]
    assert [part.title for part in parts if not part.folded] == [
        "At a glance",
        "Who was studied",
        "How well screening works",
        "Whether the risks can be believed",
        "The model",
        "Subgroups",
        "Comparing the methods",
        "Methods",
        "Checklist for a manuscript",
    ]
    for kind in ("Table", "Figure"):
        numbers = [each.number for part in parts for each in part.exhibits if each.kind == kind]
        assert numbers == list(range(1, len(numbers) + 1))


def test_the_headline_is_the_splits_own_choice_and_not_the_best_on_the_test_sets(stored_run):
    run = stored_run(methods=("rf", "qda"))
    run.fits["selected"] = run.fits["method"] == np.where(run.fits["split"] < 4, "qda", "rf")
    chosen = run.predictions.merge(run.fits.query("selected")[["method", "split"]])
    aucs = chosen.groupby("split").apply(lambda s: roc_auc_score(s["truth"], s["probability"]))
    found = (chosen.query("truth == 1")["probability"] >= 0.3).mean()
    assert aucs.mean() < run.metrics.query("method == 'rf' and metric == 'auc'").value.mean() - 0.05
    terminal = " ".join(line for lines in summarise(run).headline.values() for line in lines)
    for text in (first_screen(run), terminal):
        assert f"The AUC was {aucs.mean():.2f} (" in text
        assert f"a risk of 24%. In testing, such cuts found {found:.0%} (" in text
        assert f"by Riley's criteria: with 4 inputs and an AUC of {aucs.mean():.2f}" in text


def test_the_price_is_the_specificity_of_a_cut_placed_in_hindsight(stored_run):
    run, cleared = stored_run(methods=("rf",), sensitivity=0.7), []
    for _, rows in run.predictions.groupby("split"):
        false, true, _ = roc_curve(rows["truth"], rows["probability"], drop_intermediate=False)
        cleared.append(1 - false[true >= 0.7].min())
    assert f"to find 70% would have cleared {np.mean(cleared):.0%}" in first_screen(run)


def test_with_too_few_cases_it_says_what_can_be_promised(run, stored_run):
    assert "at least 90% of new cases, with 80% confidence" in first_screen(run)
    text = first_screen(stored_run(methods=("rf",), sensitivity=0.99))
    assert "too few cases to promise a sensitivity of 99%" in text
    assert "the cut reaches 90%" in text


def test_noise_is_no_better_than_chance_but_few_splits_are_only_few(run, stored_run):
    assert "no better than chance" in first_screen(stored_run(methods=("svm",), splits=2))
    assert not re.search("no better than|splits", first_screen(run))
    few = stored_run(methods=("rf",), splits=2)
    # Two splits that disagree: in one, nine of the eighteen cases get the lowest risks.
    few.predictions.loc[few.predictions.query("truth == 1").index[:9], "probability"] = 0.001
    assert RunView(few).headline.low < 0.5
    assert "wide because there were only 2 splits" in first_screen(few)
    assert "cannot be told from chance" in tables(few)["ranking combined"].data["note"].item()
    assert "no better than chance" not in first_screen(few)


@pytest.mark.parametrize(
    ("method", "shift", "words"),
    [
        ("qda", 0, "no clear fault"),
        ("qda", 2.5, "too high on average"),
        ("qda", -2.5, "too low on average"),
        ("svm", 0, "too extreme"),
        ("glm", 0, "too cautious"),
    ],
)
def test_the_word_on_calibration(stored_run, method, shift, words):
    assert words in findings.calibration(RunView(stored_run(methods=(method,), shift=shift)), None)


@pytest.mark.parametrize(
    ("slope", "ratio", "words"),
    [
        ((1, 0.7, 1.3), (1.2, 1.1, 1.4), "were somewhat too low on average"),
        ((0.8, 0.7, 0.9), (1, 0.9, 1.1), "were somewhat too extreme"),
        ((np.nan,), (3, 2.5, 3.5), "were too low on average"),
    ],
)
def test_an_interval_that_leaves_out_one_is_not_called_faultless(slope, ratio, words):
    found = {"calibration_slope": Estimate(*slope), "observed_expected": Estimate(*ratio)}
    view = SimpleNamespace(featured=(), estimate=lambda metric, group: found[metric])
    assert findings.calibration(view, None) == words


def test_it_says_whether_anything_beats_the_plain_model(stored_run):
    run = stored_run(methods=("glm", "svm"), splits=10)
    assert "Nothing clearly beat plain logistic regression." in first_screen(run)
    swapped = stored_run(methods=("glm", "svm"), splits=10)
    swapped.metrics["method"] = swapped.metrics["method"].map({"glm": "svm", "svm": "glm"})
    assert "SVM clearly beat plain logistic regression." in first_screen(swapped)


def test_what_undermines_a_method_is_marked_beside_it_and_never_bold(stored_run):
    run = stored_run(methods=("rf",), status=lambda key: "undefined" if key.split < 3 else "ok")
    assert "no defined estimate for RF (2 of 4 fits)" in first_screen(run)
    found = tables(run)
    for name in ("ranking", "screening"):
        assert found[f"{name} combined"].remarks["Method"].item() == "not defined in 2 of 4"
    assert found["performance combined"].frame["Note"].item() == "not defined in 2 of 4"
    run = stored_run(methods=("qda",), shift=3)
    assert "That flags nearly everyone." in first_screen(run)
    eager = tables(run)["performance combined"]
    assert eager.frame["Note"].item().startswith("flags nearly everyone")
    assert not eager.bold.any(axis=None)


def test_subgroups_have_their_own_results_and_a_rare_one_is_withheld(run):
    table, site = tables(run)["by =site"], RunView(run).cohort.answers["=site"]
    rows = run.predictions.query("method == 'rf' and truth == 0")
    rows = rows[rows["subject"].map(site) == "north"]
    cleared = (rows["probability"] < 0.3).groupby(rows["split"]).mean().mean()
    assert table.data["level"].tolist() == ["north", "south"]
    assert table.data.at[0, "screen_specificity"] == pytest.approx(cleared)


def test_nothing_on_the_page_gives_away_a_subgroups_few_cases(stored_run):
    run = stored_run(methods=("rf",), by=("bite",), splits=10)
    assert tables(run)["by bite"].data.notna().all(axis=None)
    groups, case = run.table("subgroups"), RunView(run).cohort.outcome == 1
    deep = groups.index[groups["level"].eq("deep") & groups["subject"].map(case)]
    groups.loc[deep[2:], "level"] = "open"
    found = tables(run)
    rows = found["by bite"].data.set_index("level").drop(columns="subjects")
    # "normal" is the smaller of the others. Shown, it would leave the two cases as a remainder.
    assert rows.loc[["deep", "normal"]].isna().all(axis=None)
    assert rows.loc["open"].notna().all()
    (figure,) = (each for part in sections(run) for each in part.exhibits if "side" in each.slug)
    for panel in figure.draw.args[1].values():
        assert np.isnan(panel).all(axis=1).tolist() == [False, True, True, False]
    by_class = found["characteristics"].data.query("Input == 'bite'").iloc[:, 3:]
    assert not re.search(r"\d", by_class.to_csv(header=False, index=False))


def test_a_split_whose_cut_flags_everyone_is_marked(stored_run):
    run = stored_run(methods=("rf",), splits=10)
    assert "everyone" not in first_screen(run)
    run.predictions.loc[run.predictions["split"] <= 2, "threshold"] = 0
    assert "In 2 of the 10 test sets, the cut flagged everyone." in first_screen(run)
    assert tables(run)["ranking combined"].data["note"].item() == "flags everyone in 2 of 10"


def test_a_final_model_whose_cut_flags_everyone_is_marked(tmp_path, monkeypatch):
    monkeypatch.setattr("osa_bridge.study.reporting.write_report", lambda *_: None)
    # A third of the cases answer as all of the controls do, so no cut finds 90% and clears any.
    frame = pd.DataFrame({"osa": np.arange(300) % 2, "snores": "no"})
    frame.loc[(frame["osa"] == 1) & (frame.index % 3 > 0), "snores"] = "yes"
    frame["id"] = frame.index
    options = {"methods": "dt", "engine": "native", "splits": 1, "jobs": 1, "id": "id"}
    for sensitivity, useless in ((0.9, True), (0.5, False)):
        out = tmp_path / str(sensitivity)
        run = osa_bridge.run(
            frame, outcome="osa", positive="1", out=out, sensitivity=sensitivity, **options
        )
        prediction = osa_bridge.predict(run, frame)
        assert prediction.risks["screen_positive"].all() == useless
        for text in (first_screen(run), str(summarise(run).headline), prediction.model):
            assert ("flags every subject that it was fitted to" in text) == useless


def test_each_held_out_site_has_its_own_auc(stored_run):
    run = stored_run(methods=("rf",), split_by="site", splits=3)
    aucs = run.metrics.query("metric == 'auc'")["value"]
    assert tables(run)["by site"].data["auc"].tolist() == pytest.approx(aucs.tolist())
    assert not tables(run)["participant flow"].frame["Stage"].str.contains("split").any()
    assert f"ran from {aucs.min():.2f} to {aucs.max():.2f}" in first_screen(run)


def test_a_site_whose_risks_are_off_is_not_hidden_by_the_mean(stored_run):
    run = stored_run(methods=("qda",), split_by="site", splits=2)
    assert "clearly off" not in first_screen(run)
    rows = run.predictions
    rows.loc[rows["split"] == 1, "probability"] /= 3
    assert "In 1 of the 2 they were clearly off" in first_screen(run)


def test_the_checklist_points_to_exhibits_by_their_numbers(run):
    found = tables(run)
    items = found["tripod"].frame.set_index("Item")["Where it is answered"]
    assert len(items) == 27
    assert items["7. Preparing the data"] == f"Table {found['cleaning'].number}"
    assert items["14. Fairness"] == "Subgroups"
    assert items["17. Ethics"] == "Not in this report"


def test_the_printed_equation_gives_the_risks_of_predict(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kg": rng.normal(30, 8, 150), "snores": rng.choice(["no", "yes"], 150)})
    odds = (frame["kg"] - 30) / 6 + frame["snores"].eq("yes") - 0.5
    frame["osa"] = (rng.random(150) < expit(odds)).astype(int)
    options = {"methods": "glm", "engine": "native", "splits": 2, "jobs": 1, "prevalence": 0.1}
    run = osa_bridge.run(frame, outcome="osa", positive="1", out=tmp_path, **options)
    printed = tables(run)["equation"].frame.set_index("Term")["Coefficient"].astype(float)
    total = printed["(Intercept)"] + printed["kg"] * frame["kg"]
    total += printed["snores = yes"] * frame["snores"].eq("yes")
    risks = osa_bridge.predict(run, frame).risks
    assert expit(total).tolist() == pytest.approx(risks["probability"].tolist(), abs=1e-3)
    cut = tables(run)["screening result"].data["cut"].item()
    assert (expit(total) > cut + 1e-5).sum() <= risks["screen_positive"].sum()
    assert (expit(total) > cut - 1e-5).sum() >= risks["screen_positive"].sum()
    assert tables(run)["reliance"].frame["Input"].tolist() == ["kg", "snores"]


def test_a_graded_study_has_its_measures_and_a_screening_result_for_each_cut(stored_run):
    run = stored_run(methods=("rf",), grades=GRADES, splits=1)
    found, rows = tables(run), run.predictions
    grades = rows.groupby("subject")[["truth", "predicted"]].sum()
    expected = pd.crosstab(grades["truth"], grades["predicted"]).to_numpy()
    assert found["true by predicted"].data.iloc[:, 1:].to_numpy().tolist() == expected.tolist()
    severe = rows.query("variant == 'severe' and truth == 1")["probability"]
    cuts = found["screening result"].data.set_index("grade")
    assert cuts["cut"].tolist() == pytest.approx([0.24, 0.12])
    assert cuts.at["severe", "sensitivity"] == pytest.approx((severe >= 0.15).mean())
    cohort = RunView(run).cohort
    assert found["participant flow"].frame.iloc[4, 2:].tolist() == list(np.bincount(cohort.outcome))
    # The fixture grades its cases by this input.
    strongest = found["severity"].data.iloc[0]
    assert (strongest["input"], strongest["c_cases"]) == ("<script>", 1)


def test_a_graded_replication_is_beyond_the_paper_and_prints_none_of_its_values(stored_run):
    run = stored_run("replicate", protocol="paper", grades=GRADES, subsets=("survey", "combined"))
    opening = sections(run)[0].blocks[0]
    assert isinstance(opening, Note)
    assert "beyond the paper" in opening.text
    assert summarise(run).headline["Grades"] == [opening.text]
    assert "Beside the paper" not in [part.title for part in sections(run)]
    assert tables(run)["subset comparison"].title == "Which inputs grade best on their own"
