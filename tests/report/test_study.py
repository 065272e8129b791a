import gc
import re
import subprocess
import sys
import weakref
from concurrent.futures import Future
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas
from scipy.stats import binomtest

from osa_bridge.execution.workers import local_workers
from osa_bridge.paper.numbering import numbered
from osa_bridge.report.blocks import Bullets, Figure, Picture, Table
from osa_bridge.report.drawing import render
from osa_bridge.report.parallel import second_process
from osa_bridge.report.sections import overview
from osa_bridge.report.view import RunView
from osa_bridge.study.reporting import sections, summarise, write_report

PAPER = {"protocol": "paper", "subsets": ("survey", "craniofacial", "combined")}


def exhibits(run, kind=Table):
    blocks = [block for part in sections(run) for block in (*part.blocks, *part.aside)]
    return {
        f"{block.slug} {block.subset}".strip(): block for block in blocks if isinstance(block, kind)
    }


def first_screen(run):
    blocks = overview.section(RunView(run)).blocks
    lines = [block.items if isinstance(block, Bullets) else [str(block)] for block in blocks]
    return " ".join(line for each in lines for line in each)


@pytest.fixture(scope="module")
def run(stored_run):
    return stored_run("replicate", **PAPER)


@pytest.fixture(scope="module")
def tables(run):
    return exhibits(run)


def test_table_3_holds_the_mean_and_deviation_of_the_stored_predictions(run, tables):
    rows = run.predictions.query("subset == 'survey' and method == 'rf'")
    right = (rows["truth"] == rows["predicted"]).groupby(rows["split"]).mean()
    table = tables["performance survey"]
    assert table.number == 3
    shown = table.frame.set_index("Method").at["RF", "Accuracy"]
    assert shown == f"{np.mean(right):.2f} ± {np.std(right, ddof=1):.2f}"
    best = table.frame["Accuracy"].str[:4].max()
    assert table.bold["Accuracy"].tolist() == table.frame["Accuracy"].str.startswith(best).tolist()


def test_table_1_leaves_out_the_gamma_that_a_linear_kernel_ignores(tables):
    assert tables["parameters"].frame["survey inputs"].tolist() == [
        "mtry = 2",
        "kernel = linear, C = 0.001",
    ]


def test_table_2_counts_pairs_of_answers(run, tables):
    answers = RunView(run).cohort.answers.dropna()
    abnormal = pd.crosstab(answers["bite"] != "normal", answers["$x_1$"] != "no")
    assert tables["merged"].frame.iloc[:, 1:].to_numpy().tolist() == abnormal.to_numpy().tolist()


def test_the_flow_accounts_for_every_row(tables):
    assert tables["participant flow"].frame["Subjects"].tolist() == [123, 1, 122, 2, 120, 84, 36]


def test_characteristics_count_blanks_and_withhold_a_rare_answer(tables):
    data = tables["characteristics"].data.set_index(["Input", "Answer"])
    assert data.loc["bite", "normal"].tolist() == ["39 (33%)", "20 (33%)", "19 (32%)", 0, 1]
    assert data.xs("=site").index.tolist() == ["north", "south", "(rare answers)"]


def test_friedman_leaves_out_the_subset_that_holds_the_others(tables):
    assert "within the survey and craniofacial inputs" in tables["friedman nemenyi"].caption


def test_friedman_leaves_out_a_method_that_lacks_a_fit(stored_run):
    run = stored_run(
        **PAPER, status=lambda k: "failed" if (k.method, k.split) == ("qda", 1) else "ok"
    )
    assert set(exhibits(run)["friedman nemenyi"].data["Methods"]) == {3}


def test_subsets_are_ranked_by_their_best_method(run, tables):
    aucs = run.metrics.query("metric == 'auc'").groupby(["subset", "method"])["value"].mean()
    expected = aucs.groupby("subset").max().sort_values(ascending=False)
    data = tables["subset comparison"].data
    assert data["subset"].tolist() == expected.index.tolist()
    assert data["auc"].tolist() == pytest.approx(expected.tolist())


def test_without_a_selection_the_best_of_many_is_called_so(stored_run):
    clear, close = (
        first_screen(stored_run(protocol="paper", methods=("rf", other), splits=10))
        for other in ("svm", "lda")
    )
    assert "clearly ahead" in clear
    assert "could be chance" in close
    for words in ("expect less of it", "did not calibrate", "No screening cut was chosen"):
        assert words in close
    assert "confidence" not in close


def test_the_first_screen_names_a_suspect_column_and_what_was_left_out(run):
    assert "Check <script>: it nearly gives the outcome away." in first_screen(run)
    assert "left out 3 rows and 1 column (comments)" in first_screen(run)


def test_a_method_that_lacks_splits_is_named_and_never_leads(stored_run):
    def status(key):
        return "failed" if key.method == "rf" and key.split > 1 else "ok"

    run = stored_run(protocol="paper", methods=("rf", "svm"), status=status)
    text = first_screen(run)
    assert "RF failed in 3 of 4 fits" in text
    assert "those of support vector machine on the combined inputs" in text
    assert exhibits(run)["performance combined"].frame["Note"].tolist() == ["failed in 3 of 4", ""]


def test_a_failed_job_that_is_no_method_is_still_reported(stored_run):
    run = stored_run(methods=("lda", "geometry"), status=lambda key: "failed")
    assert "LDA and geometry failed in 8 of 8 fits" in first_screen(run)
    assert exhibits(run)["notes"].frame["Method"].tolist() == ["LDA", "geometry"]


def test_the_screening_cut_is_applied_to_test_subjects_and_carried_to_the_prevalence(stored_run):
    run = stored_run(methods=("rf",), prevalence=0.05)
    rows = run.predictions
    cleared, found = (rows["probability"] >= 0.3).eq(rows["truth"]).groupby(rows["truth"]).mean()
    point = exhibits(run)["screening combined"].data.iloc[0]
    assert (point.sensitivity, point.specificity) == pytest.approx((found, cleared))
    assert point.ppv == pytest.approx(5 * found / (5 * found + 95 * (1 - cleared)))
    assert point.cut == pytest.approx(3 / (3 + 7 * 19))
    assert "at a prevalence of 5%" in first_screen(run)


def test_without_a_prevalence_predictive_values_are_tied_to_the_sample(run, tables):
    assert "for this sample only" in first_screen(run)
    assert "for this sample only" in tables["screening survey"].caption


def test_subsets_of_other_names_take_the_papers_numbers_in_order(run, stored_run):
    def numbers(view):
        figures = (Figure("importance", "", "", print, subset=s) for s in view.settings.subsets)
        return [numbered(figure, view).number for figure in figures]

    assert numbers(RunView(run)) == [8, None, 7]
    assert numbers(RunView(stored_run(methods=(), subsets=("a", "b", "c")))) == [7, 8, None]


def test_a_users_own_method_is_reported_under_its_id(stored_run):
    run = stored_run(methods=("rf", "MyLab.models:make"))
    assert "chose MyLab.models:make on the combined inputs" in first_screen(run)
    assert "and MyLab.models:make" in write_report(run).read_text("utf-8")
    assert exhibits(run)["parameters"].frame["Method"].tolist() == ["RF"]


def test_estimates_hold_every_metric_and_are_what_the_report_shows(stored_run):
    run = stored_run(methods=("rf", "lda"))
    estimates, tables = run.estimates, exhibits(run)
    assert list(estimates) == ["subset", "method", "group", "metric", "value", "low", "high"]
    assert estimates["group"].isna().all()
    own = estimates.query("method == 'rf'").set_index("metric")[["value", "low", "high"]]
    means = run.metrics.query("method == 'rf'").groupby("metric")["value"].mean()
    assert own.loc[means.index, "value"].tolist() == pytest.approx(means.tolist())
    assert own.query("low < value < high").index.size == len(own) == 15
    risks, screening = (
        tables[f"{name} combined"].data.set_index("method").loc["RF"]
        for name in ("ranking", "screening")
    )
    assert own.loc["auc"].tolist() == risks[["auc", "auc_low", "auc_high"]].tolist()
    assert own.at["calibration_slope", "value"] == risks["calibration_slope"]
    assert own.at["screen_specificity", "low"] == screening["specificity_low"]


def test_one_split_has_the_interval_of_its_independent_subjects(stored_run):
    run = stored_run(methods=("rf",), splits=1)
    right = run.predictions.query("truth == predicted")
    by_metric = run.estimates.query("method == 'rf'").set_index("metric")[["low", "high"]]
    for metric, hits, trials in (
        ("accuracy", len(right), 36),
        ("sensitivity", right["truth"].sum(), 18),
        ("ppv", right["truth"].sum(), run.predictions["predicted"].sum()),
    ):
        wilson = binomtest(hits, trials).proportion_ci(method="wilson")
        assert by_metric.loc[metric].tolist() == pytest.approx(list(wilson))
    run.table("splits")["group"] = 0
    assert run.estimates.query("method == 'rf'").set_index("metric").at["sensitivity", "low"] < 0.2


def test_labels_reach_the_figures_as_typed(run):
    figure, canvases = exhibits(run, Figure)["importance survey"], []
    render(Figure("", "", "", lambda c: canvases.append(c) or figure.draw(c)), False)
    labels = {label.get_text() for label in canvases[0].axes[0].get_yticklabels()}
    assert labels == {"<script>", "$x_1$", "=site"}


def sketch(figure, _):
    """The figure's own code runs, without the slow layout and files."""
    figure.draw(Canvas())
    return Picture(b"", b"", [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "choices",
    [
        {"command": "replicate", **PAPER},
        {"command": "replicate", "protocol": "paper", "methods": ("qda",), "splits": 1},
        {"splits": 1, "methods": ("lda", "svm"), "prevalence": 0.001},
        {"status": lambda key: "failed", **PAPER},
        {"status": lambda key: "ok" if key.subset == "survey" else "not_estimable", **PAPER},
        {"methods": ()},
        {"methods": ("glm", "svm"), "split_by": "site", "splits": 3, "by": ("=site", "<script>")},
        {"command": "replicate", "grades": ("none", "mild", "severe"), "by": ("bite",), **PAPER},
    ],
    ids=["paper", "one method", "one split", "failed", "one subset", "none", "sites", "grades"],
)
def test_any_run_gives_a_whole_page_that_names_no_subject(stored_run, choices, monkeypatch):
    monkeypatch.setattr("osa_bridge.report.drawing.render", sketch)
    run = stored_run(**choices)
    html = write_report(run).read_text(encoding="utf-8")
    words = unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL))
    assert not re.search(r"\b(nan|NaN|None|<NA>|inf)\b", words)
    assert "<tbody>\n</tbody>" not in html
    assert "<script" not in html
    assert "<script>" in words
    shared = [html, *(path.read_text("utf-8") for path in (run.folder / "tables").iterdir())]
    assert not any("child-" in text for text in shared)


def test_the_summary_after_a_report_is_the_same_and_nothing_outlives_the_run(
    stored_run, monkeypatch
):
    monkeypatch.setattr("osa_bridge.report.drawing.render", sketch)
    run = stored_run(methods=("rf",))
    before = summarise(run).headline
    write_report(run)
    assert summarise(run).headline == before
    write_report(run)
    held = weakref.ref(run)
    del run
    gc.collect()
    assert held() is None


def test_drawing_in_parallel_changes_no_file(stored_run):
    def files(submit):
        folder = write_report(stored_run(methods=("rf",), subsets=PAPER["subsets"]), submit).parent
        return {path.name: path.read_bytes() for path in folder.glob("figures/*")}

    alone = files(None)
    assert len(alone) == 14
    with local_workers(1) as workers:
        assert files(second_process(workers)) == alone

    def killed_after_its_first_claim(draw, figures, synthetic, claims):
        (claims / "0").mkdir()
        future = Future()
        future.set_exception(OSError("killed"))
        return future

    assert files(killed_after_its_first_claim) == alone


def test_the_summary_has_friedman_only_under_the_papers_protocol(run, stored_run):
    assert [title.split(":")[0] for title in summarise(run).tables] == [
        "Table 3. Performance",
        "Table 5. Performance",
        "Table 7. Performance",
        "Friedman and Nemenyi tests",
        "Best methods",
        "Strongest single predictors",
    ]
    assert (
        "Friedman and Nemenyi tests" not in summarise(stored_run(subsets=PAPER["subsets"])).tables
    )


def test_the_summary_has_the_auc_and_moves_the_notes_out_of_the_way(stored_run):
    run = stored_run("replicate", lambda key: "failed" if key.split == 1 else "ok", methods=("rf",))
    scores, notes, *_ = summarise(run).tables.values()
    aucs = run.metrics.query("metric == 'auc'")["value"]
    assert scores.iloc[0, -1] == f"{aucs.mean():.2f}±{aucs.std():.2f}"
    assert notes.to_numpy().tolist() == [["failed in 1 of 4", "RF"]]


def test_wording_a_report_imports_no_slow_library(stored_run):
    run = stored_run("replicate", **PAPER)
    code = (
        "import sys; from osa_bridge.study import reporting;"
        "from osa_bridge.results.store import load;"
        "reporting.summarise(run := load(sys.argv[1])); reporting.sections(run); "
        "print(bool({'matplotlib', 'sklearn', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, run.folder]).strip() == b"False"
