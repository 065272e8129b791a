"""The printed card, and the report's parts on the score and the rules."""

import html
import re
import subprocess
from dataclasses import replace
from shutil import which

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import osa_bridge
from osa_bridge.cohort import load_cleaned
from osa_bridge.report.card import _files, cards, write_cards
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent
from osa_bridge.study.reporting import sections
from tests.study.test_card import STUDY, by_hand, children, study

BESIDE = """
[subsets]
few = ["snoring", "bite"]
all = "*"
[rules."<i>old</i>"]
items = "sleepy"
combine = "sum"
positive = "<=2"
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return study(tmp_path_factory.mktemp("card"), STUDY + BESIDE, methods="score,glm")


def test_any_name_of_a_subset_gives_its_card_a_file_in_the_folder(run):
    view = RunView(run)
    view.settings = view.settings.model_copy(update={"subsets": ("../a/b", "all")})
    view.cohort.codebook.subsets["../a/b"] = ("bite",)
    assert set(_files(view).values()) >= {"card-(1).html"}


def test_the_printed_card_adds_up_to_what_predict_gives(run):
    page = (run.folder / "card.html").read_text("utf-8")
    rows = re.findall(r'<th scope="row">(.*?)</th><td>(.*?)</td>.*?>(\d+)<.*?>(\d+)<', page)
    names = {"Wakes <b>rested</b>": "rested"}
    items = [
        (names.get(label := html.unescape(shown), label), words, int(points), int(if_blank))
        for shown, words, points, if_blank in rows
    ]
    risks = {int(total): float(risk) for total, risk in re.findall(r"(\d+)</b>([\d.]+)%", page)}
    cut = int(re.search(r"A total of (\d+) or more screens positive", page)[1])
    new = children(200, seed=7)
    given = osa_bridge.predict(run, new, "score").risks
    scored = new[[item[0] for item in items]].isna().mean(axis=1) <= 0.5
    assert_array_equal(given["probability"].notna(), scored)
    totals = by_hand(items, new[scored])
    assert_allclose([risks[t] for t in totals], 100 * given["probability"][scored], atol=0.05)
    assert_array_equal(given["screen_positive"][scored], totals >= cut)


def test_the_card_says_what_its_own_cut_does_to_the_subjects_who_made_it(run):
    items = run.table("card_items").query("split.isna() and subset == 'all'")
    risks = run.table("card_risks").query("subset == 'all'")
    case = load_cleaned(run.folder).cohort.outcome == 1
    raw = children().set_index("child").loc[case.index]
    totals = by_hand(items[["variable", "condition", "points", "if_blank"]].to_numpy(), raw)
    flagged = totals >= risks["total"][risks["screen_positive"]].min()
    found, cleared = percent(flagged[case].mean()), percent(1 - flagged[~case].mean())
    page = (run.folder / "card.html").read_text("utf-8")
    assert f"its cut finds {found} of cases and clears {cleared} of controls" in page


def test_the_cards_and_the_report_quote_no_rare_answer_or_id_and_keep_text_as_text(run):
    pages = {path.name: path.read_text("utf-8") for path in run.folder.glob("*.html")}
    assert pages.keys() == {"report.html", "card.html", "card-few.html"}
    tables = [path.read_text("utf-8") for path in run.folder.glob("tables/*")]
    for text in [*pages.values(), *tables]:
        assert "cleft of Ada" not in text
        assert not re.search(r"[\s>,]c\d{3}[\s<,]", text)
    assert not any("<b>rested" in page or "<i>old" in page for page in pages.values())
    assert "Research output, not a diagnosis" in pages["card.html"]
    outcome = load_cleaned(run.folder).cohort.outcome
    assert f"{len(outcome)} subjects, with {outcome.sum()} cases" in pages["card.html"]


def test_the_report_counts_the_splits_that_chose_each_item_and_gives_each_length(run):
    tables = {e.slug: e.data for part in sections(run) for e in part.exhibits if e.kind == "Table"}
    chosen = run.table("card_items").query("subset == 'all' and split.notna()")
    counts = tables["card choices"].set_index("variable")["splits"]
    assert counts[counts > 0].to_dict() == chosen["variable"].value_counts().to_dict()
    aucs = run.estimates.query("subset == 'all' and metric == 'auc'").set_index("method")
    lengths = tables["card lengths"].set_index("model")
    for row, method in (("6 items", "score"), ("Best full model (GLM)", "glm")):
        assert_allclose(lengths.loc[row], aucs.loc[method, ["value", "low", "high"]].astype(float))
    assert set(tables["referrals saved"]["method"]) == {"selected", "score"}


@pytest.mark.skipif(not which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize(("items", "totals", "words"), [(5, 20, 4), (5, 26, 28), (10, 101, 28)])
def test_the_card_prints_on_one_page(run, tmp_path, monkeypatch, items, totals, words):
    view = RunView(run)
    card = cards(view)[0]
    longer = card.items.sample(items, replace=True, random_state=0).assign(label="word " * words)
    card = replace(
        card, items=longer, risks=card.risks.sample(totals, replace=True, random_state=0)
    )
    monkeypatch.setattr("osa_bridge.report.card.cards", lambda _: [card])
    write_cards(tmp_path, view)
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}"]
    command = [
        "chromium",
        *options,
        f"--print-to-pdf={tmp_path}/card.pdf",
        tmp_path / "card.html",
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "card.pdf").read_bytes())) == 1
