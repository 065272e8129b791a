import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from osa_bridge.cohort import (
    draft_study,
    fingerprint,
    load_cleaned,
    load_cohort,
    save_cleaned,
)
from osa_bridge.cohort.log import decisions
from osa_bridge.cohort.studyfile import (
    Cleaning,
    ColumnSpec,
    Derived,
    LatentGroupSpec,
    RuleSpec,
    ScoreSpec,
    Study,
)
from osa_bridge.errors import InputError
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from tests.cohort.samples import children, load, logged, variable

FRAME = children(
    item=[0, 1, 2, 3, 9],
    bed=["21:30", "9 pm", "00:15"],
    wake=["07:00", "6:30 am"],
    ticked=[1, None, 1],
    **{'odd "name" [*]': ["a", "b", "c"]},
)


def test_the_untouched_draft_changes_nothing(study):
    drafted = load_cohort(FRAME, study=study(draft_study(FRAME, outcome="osa", positive="yes")))
    plain = load(FRAME)
    assert drafted.cohort.codebook == plain.cohort.codebook
    assert fingerprint(drafted) == fingerprint(plain)


def test_a_draft_keeps_all_that_a_study_file_said(study):
    drafted = load_cohort(STAND_IN, study=study(draft_study(STAND_IN, study=STAND_IN_STUDY)))
    assert fingerprint(drafted) == fingerprint(load_cohort(STAND_IN, study=STAND_IN_STUDY))


def test_settings_reach_the_answers(study):
    text = """
    subsets.items = ["item", "s*"]
    derived.sleep.hours_between = ["bed", "wake"]
    columns.item.reverse = true
    columns.ticked.blank = 0
    columns.snores = {levels = ["never", "sometimes", "often", "always"], scores = [0, 1, 1, 2]}
    columns.weight = {range = [10, 40], subsets = ["body"]}
    """
    cleaned = load(FRAME, study=study(text))
    first = cleaned.cohort.scores().head(3)
    assert first["item"].tolist() == [3, 2, 1]
    assert first["sleep"].tolist() == [9.5, 9.5, 6.75]
    assert first["ticked"].tolist() == [1, 0, 1]
    assert variable(cleaned, "snores").scores == (0, 1, 1, 2)
    assert cleaned.cohort.answers["weight"].isna().tolist() == (FRAME["weight"] > 40).tolist()
    subsets = {"items": ("snores", "item", "sleep"), "body": ("weight",)}
    assert cleaned.cohort.codebook.subsets == subsets


def test_another_outcome_does_not_make_the_files_outcome_a_predictor(study):
    cleaned = load(FRAME, study=study('outcome = "osa"'), outcome="asthma")
    assert logged(cleaned.log, "dropped")["osa"] == "left out on request"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('outcom = "osa"', 'no key "outcom". Did you mean "outcome"'),
        ("columns.item.revers = true", 'at columns.item: .*Did you mean "reverse"'),
        ('columns.item.type = "ordnal"', 'at columns.item.type: .*Did you mean "ordinal"'),
        ("columns.itme.reverse = true", 'no column "itme".*Did you mean "item"'),
        ('subsets.a = ["snore"]', 'at subsets.a: .*Did you mean "snores"'),
        ('subsets.survey = ["item", "snores"]\ncolumns.asthma.subsets = "survy"', 'mean "survey"'),
        ('subsets."../a" = ["item"]', "letters, digits"),
        ('columns.snores.levels = ["no", "yes"]', "fit only 0 of 60 cells"),
        ("columns.item.scores = [1, 2]", "4 levels and 2 scores"),
        ("columns.weight.reverse = true", "give its range"),
        ("cleaning.max_blank_column = 50", "at cleaning.max_blank_column"),
        ('derived.sleep.hours_between = ["weight", "wake"]', "Write its times as 21:30"),
        ('encoding = "russian"', "is no encoding"),
        ("outcome = osa", "not valid TOML"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_mistake_is_named(text, message, study):
    with pytest.raises(InputError, match=message):
        load(FRAME, study=study(text))


def test_a_saved_cohort_is_loaded_as_it_was(tmp_path):
    cleaned = load(FRAME)
    save_cleaned(cleaned, tmp_path)
    loaded = load_cleaned(tmp_path)
    assert loaded.cohort.answers.equals(cleaned.cohort.answers)
    assert loaded.cohort.codebook == cleaned.cohort.codebook
    assert fingerprint(loaded) == fingerprint(cleaned) != fingerprint(load(FRAME[1:]))
    (tmp_path / "cohort.parquet").write_text("damaged")
    with pytest.raises(InputError, match="missing or damaged"):
        load_cleaned(tmp_path)


def test_kept_columns_are_stored_whether_or_not_they_are_predictors(tmp_path):
    frame = FRAME.assign(site=[1, 2, 3, -9] * 15, mixed=["2", "4 mg/l", "5 mg/dl"] * 20)
    cleaned = load(frame, drop=["site", "mixed"], keep=("site", "weight", "snores", "mixed"))
    save_cleaned(cleaned, tmp_path)
    strata = load_cleaned(tmp_path).cohort.strata
    pd.testing.assert_frame_equal(strata, cleaned.cohort.strata)
    assert strata["site"].head(4).tolist() == ["1", "2", "3", pytest.approx(np.nan, nan_ok=True)]
    assert strata[["weight", "snores"]].equals(cleaned.cohort.answers[["weight", "snores"]])
    assert "site" not in cleaned.cohort.answers
    assert fingerprint(cleaned) == fingerprint(load(frame, drop=["site", "mixed"]))
    assert fingerprint(cleaned) != fingerprint(cleaned, strata=["site"])


def test_the_columns_left_out_are_named_with_their_reasons():
    said = decisions(load(FRAME).log, most_names=1)
    assert ("bed and wake", "dropped", "dates or times") in said


def test_the_reference_names_every_key_and_its_examples_load(study):
    page = (Path(__file__).parents[2] / "docs" / "study-file.md").read_text("utf-8")
    sections = (Study, Cleaning, ColumnSpec, Derived, LatentGroupSpec, RuleSpec, ScoreSpec)
    keys = [key for section in sections for key in section.model_fields]
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", page)] == []
    examples = "\n".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL))
    subsets = load_cohort(STAND_IN, study=study(examples)).cohort.codebook.subsets
    assert list(subsets) == ["habits", "face"]


def test_a_mistyped_site_is_named_as_one_to_split_by():
    with pytest.raises(InputError, match=r'"stie" \(to report or split by\)'):
        load(FRAME, drop=["stie"], keep=["stie"])
