"""Existing instruments: their figures are direct counts, and they are never a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import osa_bridge
from osa_bridge.cohort import load_cohort, read_second_cohort
from osa_bridge.errors import InputError
from osa_bridge.study.reporting import summarise
from tests.clinic import DESCRIBED, clinic

RULES = """
drop = ["q3"]
[rules.short]
items = ["snoring", "sleepy"]
combine = "sum"
positive = ">=4"
[rules.psq]
items = "q*"
combine = "mean"
positive = ">0.33"
[rules.light]
items = "weight"
combine = "sum"
positive = "<30"
"""


def children(rows=120, seed=0):
    """Beside the clinic's columns: an item that is ignored, a constant one and a sparse one."""
    raw, rng = clinic(rows, seed), np.random.default_rng(seed + 1)
    for name, blank in (("q1", 0.1), ("q2", 0.7), ("q3", 0.1)):
        said = np.where(rng.random(rows) < 0.2 + 0.4 * raw["osa"].eq("yes"), "Yes", "No")
        raw[name] = pd.Series(said).mask(rng.random(rows) < blank, "Don't know")
    return raw.assign(q4="No")


def counted(raw):
    """Each rule's total, with its sign turned so that more is worse, and whom it flags."""
    yes, no = (raw.filter(like="q").eq(word).sum(axis=1) for word in ("Yes", "No"))
    short = raw[["snoring", "sleepy"]].sum(axis=1, min_count=1)
    return {
        "short": (short, short >= 4),
        "psq": (yes / (yes + no), yes / (yes + no) > 0.33),
        "light": (-raw["weight"], raw["weight"] < 30),
    }


def written(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    options = {"methods": "score,glm", "splits": 3, "engine": "native", "jobs": 1}
    study = written(folder, RULES)
    return osa_bridge.run(children(), **DESCRIBED, study=study, out=folder / "run", **options)


def assert_counted(run, raw):
    raw, splits = raw.set_index("child"), run.table("splits").query("test")
    estimates = run.estimates.query("group.isna()").set_index(["method", "metric"])["value"]
    for name, (totals, flagged) in counted(raw).items():
        found = []
        for _, tested in splits.groupby("split")["subject"]:
            case, called = raw.loc[tested, "osa"] == "yes", flagged[tested]
            area = roc_auc_score(case, totals[tested].fillna(-999))
            found.append([called[case].mean(), 1 - called[~case].mean(), area])
        for prefix in ("", "screen_"):
            metrics = [f"{prefix}sensitivity", f"{prefix}specificity", "auc"]
            assert_allclose(estimates.loc[name][metrics], np.mean(found, axis=0))
        assert "brier" not in estimates.loc[name]


def test_a_rule_s_figures_are_direct_counts_on_the_test_rows(run):
    assert_counted(run, children())


def test_the_terminal_gives_each_rule_s_figures(run):
    (table,) = (frame for frame in summarise(run).tables.values() if "Rule" in frame)
    aucs = run.estimates.query("metric == 'auc'").set_index("method")["value"]
    assert table["Rule"].tolist() == ["short", "psq", "light"]
    assert table["AUC"].str[:4].tolist() == aucs[table["Rule"]].map("{:.2f}".format).tolist()


def test_a_rule_has_the_models_test_rows_and_is_never_fitted_or_chosen(run):
    rows = run.predictions.groupby("method")[["split", "subject"]]
    assert len({frozenset(map(tuple, each.to_numpy())) for _, each in rows}) == 1
    assert len(rows) == 5
    assert set(run.table("models")["method"]) == {"score", "glm"}
    with pytest.raises(InputError, match='no classifier in this run named "psq"'):
        osa_bridge.predict(run, children(), "psq")


def test_a_second_cohort_s_new_answers_count_as_written(tmp_path):
    codebook = load_cohort(children(), **DESCRIBED, study=written(tmp_path, RULES)).cohort.codebook
    new = children(seed=3)
    new.loc[:5, "q4"], new.loc[0, "snoring"] = "Yes", 5
    totals = read_second_cohort(new, codebook).totals
    for name, (expected, _) in counted(new).items():
        assert_allclose(totals[name], expected.abs())
    without = read_second_cohort(new.drop(columns="q3"), codebook)
    assert list(without.totals) == list(without.codebook.rules) == ["short", "light"]
    assert 'The rule "psq" is left out: there is no q3.' in set(without.log["reason"])


def test_a_validation_counts_the_rules_too_and_compares_them_with_its_model(run, tmp_path):
    new = children(150, seed=9).assign(child=lambda rows: "new " + rows["child"])
    validation = osa_bridge.validate(run, new, "score", out=tmp_path / "validation")
    assert_counted(validation, new)
    (path,) = validation.folder.glob("tables/*referrals_saved.csv")
    tested = new["child"].isin(validation.predictions["subject"])
    referred = [100 * flagged[tested].mean() for _, flagged in counted(new).values()]
    assert_allclose(pd.read_csv(path)["referred_by_rule"], referred)


def test_words_count_for_what_the_study_file_says_and_are_never_guessed(tmp_path):
    words = ["never", "rarely", "sometimes", "often", "always"]
    raw = clinic()
    worded = raw.assign(snoring=raw["snoring"].map(dict(enumerate(words))))
    text = '[rules.one]\nitems = "snoring"\ncombine = "sum"\npositive = ">=3"\n'
    with pytest.raises(InputError, match=r"Say what each counts for.*\[columns.snoring\]"):
        load_cohort(worded, **DESCRIBED, study=written(tmp_path, text))
    text += f"[columns.snoring]\nlevels = {words}\nscores = [1, 2, 3, 4, 5]"
    cohort = load_cohort(worded, **DESCRIBED, study=written(tmp_path, text)).labelled
    assert_allclose(cohort.totals["one"], raw["snoring"] + 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('">=4"', "4", 'Give a cut-off, as ">=3"'),
        ('"sleepy"', '"sleepi"', 'Did you mean "sleepy"'),
        ('"sleepy"', '"osa"', "the outcome and the id cannot"),
        ('"sleepy"', '"bite"', "Say what each counts for"),
        ('"sleepy"', '"snoring"', '"snoring" is listed twice'),
        ('">0.33"', '">33"', "mean of its items runs from 0 to 1, so nobody is > 33"),
        ('">=4"', '"<0"', "sum of its items runs from 0 to"),
        ('"mean"', '"median"', "rules.psq.combine"),
        ("rules.psq", "rules.RF", "could be taken for a method"),
        ("rules.psq", "rules.selected", "could be taken for a method"),
    ],
)
def test_a_rule_that_cannot_be_scored_is_refused(tmp_path, old, new, message):
    study = written(tmp_path, RULES.replace(old, new))
    with pytest.raises(InputError, match=message):
        osa_bridge.run(children(), **DESCRIBED, study=study, engine="native", out=tmp_path / "run")
