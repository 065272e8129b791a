"""The points score in a study: its card says just what `predict` does."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import osa_bridge
from osa_bridge.cohort import draft_study, load_cohort
from osa_bridge.errors import InputError
from osa_bridge.modelling.card import card_items
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.schema import FitKey
from osa_bridge.study.options import choose_settings
from tests.clinic import DESCRIBED, clinic

OFTEN = ["never", "rarely", "sometimes", "often", "always"]
STUDY = """
[score]
max_items = 6
force = ["bite", "rested", "sleepy", "mouth_breathing"]
forbid = ["age"]
rising = ["weight"]
[columns.rested]
label = "Wakes <b>rested</b>"
range = [0.1, 0.8]
reverse = true
[columns.sleepy]
levels = [0, 1, 2, 3, 4]
reverse = true
"""


def children(rows=240, seed=0):
    raw, rng = clinic(rows, seed), np.random.default_rng(seed + 1)
    case = raw["osa"] == "yes"
    raw["snoring"] = raw["snoring"].map(dict(enumerate(OFTEN)))
    raw["rested"] = np.clip(rng.normal(0.5 - 0.15 * case, 0.15), 0.1, 0.8).round(1)
    raw.loc[case & (rng.random(rows) < 0.4), "bite"] = "open"
    raw.loc[[0, 1, 5], "bite"] = "cleft of Ada"
    return raw


def study(folder, text=STUDY, data=None, **options):
    (folder / "study.toml").write_text(text)
    options = {"methods": "score", "splits": 2, "engine": "native", "jobs": 1} | options
    data = children() if data is None else data
    return osa_bridge.run(
        data, **DESCRIBED, study=folder / "study.toml", out=folder / "run", **options
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return study(tmp_path_factory.mktemp("card"), prevalence=0.1)


def meets(answers, words):
    """Whether each answer, as the user wrote it, meets a condition as the card words it."""
    if named := re.findall("“(.*?)”", words):
        if "higher" in words or "lower" in words:
            return answers.isin(OFTEN[OFTEN.index(*named) :]) == ("higher" in words)
        return answers.isin(named) != words.startswith("any but")
    cut = float(re.search(r"[\d.]+", words)[0])
    sides = {"more": answers >= cut, "under": answers < cut, "less": answers <= cut}
    return (sides | {"over": answers > cut})[re.search("more|under|less|over", words)[0]]


def by_hand(items, new):
    return sum(
        np.where(new[name].isna(), if_blank, points * meets(new[name], words))
        for name, words, points, if_blank in items
    )


def test_adding_up_the_card_gives_what_predict_gives_from_its_items_alone(run):
    items = run.table("card_items").query("split.isna()")
    items = items[["variable", "condition", "points", "if_blank"]]
    new = children(300, seed=5)[items["variable"]]
    new = new[new.isna().mean(axis=1) <= 0.5]
    card = run.table("card_risks").set_index("total").loc[by_hand(items.to_numpy(), new)]
    given = osa_bridge.predict(run, new, "score").risks
    assert_allclose(given["probability"], card["risk"], rtol=1e-12)
    assert_array_equal(given["screen_positive"], card["screen_positive"])
    assert card["screen_positive"].nunique() == 2


def test_the_study_file_s_limits_hold_in_every_split_and_nothing_is_imputed(run):
    for _, items in run.table("card_items").groupby("split", dropna=False):
        conditions = items.set_index("variable")["condition"]
        assert {"bite", "rested", "sleepy", "mouth_breathing"} <= set(conditions.index)
        assert "age" not in conditions
        assert conditions.get("weight", "more").endswith("more")
    assert set(run.fits["method"]) == {"score"}


def test_the_length_that_was_asked_for_has_the_score_s_own_auc(run):
    lengths = run.table("card_lengths").set_index("items")
    assert set(lengths.index) == set(range(4, 11))
    assert_allclose(lengths.loc[6, "auc"], run.metrics.query("metric == 'auc'")["value"])


@pytest.mark.parametrize(
    ("rare", "words"),
    [
        ([], "“often” or “always”"),
        (["always"], "any but “never”, “rarely” or “sometimes”"),
        (["never", "always"], "“often” or higher"),
    ],
)
def test_a_condition_names_no_rare_answer_however_many_rows_one_child_has(rare, words):
    answers = np.tile(OFTEN, 30)
    child = np.where(np.isin(answers, rare), answers, np.arange(150))
    case = np.isin(answers, OFTEN[3:]) != (np.arange(150) % 11 == 0)
    data = pd.DataFrame({"child": child, "snoring": answers, "osa": np.where(case, "yes", "no")})
    cohort = load_cohort(data, **DESCRIBED).cohort
    settings = choose_settings(cohort.codebook, protocol="standard", engine="native")
    found = card_items(FitKey("all", "score"), Model(METHODS["score"], settings, 1).fit(cohort))
    assert found["condition"].item() == words


def test_changing_the_limits_refits_the_score_in_its_folder(tmp_path):
    for most in (1, 2):
        run = study(tmp_path, f"score.max_items = {most}", splits=1)
        assert len(run.table("card_items").query("split.isna()")) == most


def test_stating_a_unit_rewords_the_card_in_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("osa_bridge.study.reporting.write_report", lambda *_: None)
    limits = 'score = { max_items = 1, force = "age" }\n'
    for text in (limits, limits + 'columns.age.unit = "years"'):
        conditions = study(tmp_path, text, splits=1).table("card_items")["condition"]
        assert conditions.str.contains("years").tolist() == ["years" in text] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('force = "snorring"', 'Did you mean "snoring"'),
        ('force = "age"\nforbid = "a*"', '"age" is both forced and forbidden'),
        ('force = "child"', '"child" is forced, but is ignored'),
        ('rising = "bite"', "has no order"),
        ('rising = "age"\nfalling = "age"', "both rising and falling"),
        ('max_items = 1\nforce = ["age", "bite"]', "2 columns are forced"),
        ("max_items = 0", "score.max_items"),
    ],
)
def test_impossible_limits_are_refused(tmp_path, text, message):
    (path := tmp_path / "study.toml").write_text(f"[score]\n{text}")
    with pytest.raises(InputError, match=message):
        load_cohort(children(), **DESCRIBED, study=path)


def test_a_draft_keeps_the_limits_and_the_rules(tmp_path):
    rule = '[rules.old]\nitems = ["sleepy", "mouth_breathing"]\ncombine = "sum"\npositive = ">2"'
    (path := tmp_path / "study.toml").write_text(STUDY + rule)
    first = load_cohort(children(), **DESCRIBED, study=path).cohort
    path.write_text(draft_study(children(), **DESCRIBED, study=path))
    second = load_cohort(children(), study=path).cohort
    assert second.codebook.score_limits == first.codebook.score_limits
    assert second.totals["old"].equals(first.totals["old"])
