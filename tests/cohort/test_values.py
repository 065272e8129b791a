"""Cells as clinics write them give their true values."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from osa_bridge.cohort import draft_study, fingerprint, load_cohort
from tests.cohort.samples import children, load, logged, variable

HEIGHTS = list(range(100, 160, 5))


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("height", ["1.35 m", "140cm", *HEIGHTS], [135, 140, 100]),
        ("height", ["1.35 m", *HEIGHTS], [135, 100]),
        ("height_cm", ["4'6\"", "3 ft 4 in", 120], [137.16, 101.6, 120]),
        ("age", ["4y 6m", "11 yrs", "2 years 3 months", "9 mo", 7], [4.5, 11, 2.25, 0.75, 7]),
        ("age_months", ["2 years", "18 m", 30], [24, 18, 30]),
        ("birth_weight", ["3,250 g", "950 g", "2.5 kg"], [3250, 950, 2500]),
        ("birth_weight", ["7 lb 8 oz", "6 lbs"], [7.5, 6]),
        ("mass", ["40 kgs", "35 kg", "28 Kg"], [40, 35, 28]),
        ("gestation", ["38+2", "40+0", 37], [38 + 2 / 7, 40, 37]),
        ("sleep_duration", ["8:30", "10:15", "9"], [8.5, 10.25, 9]),
        ("tst", ["07:30:36", "06:12:00"], [7.51, 6.2]),
        ("tst_minutes", ["7:30", 400, 515], [450, 400, 515]),
        ("latency (mm:ss)", ["12:30", "45:15", "1:02:00", 7], [12.5, 45.25, 62, 7]),
        ("latency", ["12:30 min", "4:15 min"], [12.5, 4.25]),
        ("nap length (hh:mm)", ["1:30", "0:45"], [1.5, 0.75]),
        ("crp", ["<0.7", "1.4", "12.5", "≤ 0.3"], [0.7, 1.4, 12.5, 0.3]),
        ("centile", [">97", "<3", 50, 25], [97, 3, 50, 25]),
        ("cigarettes", ["None", *range(1, 12)], [0, 1]),
        ("neck", ["None", *range(25, 35)], [np.nan, 25]),
        ("efficiency", ["85%", "91 %", 0.78], [0.85, 0.91, 0.78]),
        ("clinic_spo2", range(92, 100), [92, 93]),
        ("age", ["4;6", "11;3", "2;0"], [4.5, 11.25, 2]),
        ("age", ["4:06", "11:03", "2:00"], [4.5, 11.25, 2]),
        ("age_years", ["18/12", "4 3/12", "4½", "3 1/2", 7], [1.5, 4.25, 4.5, 3.5, 7]),
        ("age", ["4-year-old", "11-year-old", "9-month-old"], [4, 11, 0.75]),
        ("naps", ["1½", "¾", 2, 3], [1.5, 0.75, 2, 3]),
        ("centile", ["21st", "2nd", "11th", "99th", "75th centile"], [21, 2, 11, 99, 75]),
        ("centile", ["11st", "31st", *(f"{n}th" for n in range(4, 90, 10))], [11, 31, 4]),
        ("mass_kg", ["21st", 40], [133.356157, 40]),
        ("bmi_z", ["+1.5 SD", "\N{MINUS SIGN}0.5 SD", *(f"{z} SD" for z in range(6))], [1.5, -0.5]),
        ("psq", [f"{score}/22" for score in range(3, 15)], [3, 4]),
        ("odi", ["3.5/h", "12 events/hr", "7 per hour"], [3.5, 12, 7]),
        ("height", ["1,54", "1,84", "1,23", "1,35"], [1.54, 1.84]),
        ("neck", ["#NV", "#¡VALOR!", ".a", "---", *range(25, 35)], [*[np.nan] * 4, 25]),
        ("bp: diastolic", ["110/70", "96/58 mmHg"], [70, 58]),
    ],
)
def test_a_measurement_has_its_true_value_with_or_without_its_draft(name, cells, values, study):
    frame = children(**{name.partition(": ")[0]: cells})
    cleaned = load(frame)
    assert variable(cleaned, name).kind == "continuous"
    np.testing.assert_allclose(cleaned.cohort.answers[name].head(len(values)), values)
    draft = study(draft_study(frame, outcome="osa", positive="yes"))
    assert fingerprint(load_cohort(frame, study=draft)) == fingerprint(cleaned)


def test_each_kind_of_conversion_is_logged_with_its_count():
    log = load(children(height=["1.35 m", "<90", *HEIGHTS, 98])).log
    assert log.query("action == 'converted'")["reason"].tolist() == [
        "another unit converted to cm in 4 cells",
        "a limit (< or >) read as its number in 4 cells",
    ]


def test_a_multi_select_gives_an_indicator_for_each_choice_that_enough_subjects_tick(study):
    frame = children(other=["T21, rhinitis", "none", "Rhinitis", "asthma; T21", "asthma", None])
    frame.loc[4, "other"] = "asthma, seen by Dr Lee"
    cleaned = load(frame, study=study('subsets.history = ["other"]'))
    ticks = cleaned.cohort.subset("history").scores()
    assert [name.lower() for name in ticks] == ["other: asthma", "other: rhinitis", "other: t21"]
    expected = [[0, 1, 1], [0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 0, 0], [np.nan] * 3]
    np.testing.assert_array_equal(ticks.head(6), expected)
    assert "Lee" not in cleaned.log.to_csv() + cleaned.cohort.codebook.model_dump_json()


def test_numbers_between_semicolons_are_ticks():
    ticks = load(children(allergy=["1;2", "3", "2;3", "1"])).cohort.scores().filter(like="allergy")
    assert ticks.head(2).to_numpy().tolist() == [[1, 1, 0], [0, 0, 1]]


def test_ticks_by_number_are_no_decimals_and_do_not_set_the_files_mark():
    answers = load(
        children(allergy=["1,2", "3", "2,3"], weight=["30.5", "41"], steps=["3,250", "950"])
    ).cohort.scores()
    assert answers.filter(like="allergy").head(2).to_numpy().tolist() == [[1, 1, 0], [0, 0, 1]]
    assert answers["steps"].iloc[0] == 3250


@pytest.mark.parametrize(
    "cells",
    [
        ["No", "Yes (current)", "Yes (past)"],
        ["Black, non-Hispanic", "Hispanic", "White, non-Hispanic"],
        ["1_north", "2_east", "3_west"],
        ["2a", "2b", "3a"],
    ],
)
def test_answers_with_no_order_stay_apart_and_whole(cells):
    found = variable(load(children(history=cells)), "history")
    assert (found.kind, list(found.levels)) == ("nominal", cells)


def test_na_among_categories_is_logged_and_can_be_a_level(study):
    frame = children(region=["EU", "NA", "AS"])
    assert "NA" in logged(load(frame).log, "missing code")["region"]
    listed = study('columns.region = {type = "nominal", levels = ["AS", "EU", "NA"]}')
    assert load(frame, study=listed).cohort.answers["region"].head(3).tolist() == ["EU", "NA", "AS"]


def test_labels_show_which_codes_are_blank_and_which_are_in_order(tmp_path):
    frame = children(mass=[20, 31.5, 999], naps=[0, 1, 2, 3], size=[1, 2, 3])
    labels = {
        "mass": {999: "not measured"},
        "naps": {0: "Never", 1: "At weekends", 2: "On some school days", 3: "Throughout"},
        "size": {1: "small", 2: "middling", 3: "large"},
    }
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    cleaned = load(tmp_path / "a.sav")
    assert cleaned.cohort.answers["mass"].max() == 31.5
    for name in ("naps", "size"):
        found = variable(cleaned, name)
        assert (found.kind, found.levels) == ("ordinal", tuple(labels[name].values()))


@pytest.mark.parametrize(
    ("cells", "levels"),
    [([1, 2, 3], ("0", "1", "2", "3")), (["left", "right"], ("not applicable", "left", "right"))],
)
def test_a_skipped_follow_up_is_an_answer_and_not_a_blank(cells, levels):
    frame = children().drop(columns="osa").assign(**{"If yes, which": (cells * 30)[:60]})
    says_no = (frame["asthma"] == "No").to_numpy()
    frame.loc[says_no, "If yes, which"] = None
    cleaned = load(frame.assign(osa=children()["osa"]))
    assert variable(cleaned, "If yes, which").levels == levels
    assert ((cleaned.cohort.answers["If yes, which"] == levels[0]) == says_no).all()


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "day numbers"])
def test_age_comes_from_two_dates(form):
    born = pd.date_range("2012-01-20", periods=60, freq="37D")
    seen = pd.date_range("2022-03-01", periods=60, freq="3D")

    def written(dates):
        return (dates - pd.Timestamp("1899-12-30")).days if " n" in form else dates.strftime(form)

    answers = load(children(dob=written(born), visit=written(seen))).cohort.answers
    np.testing.assert_allclose(answers["age"], (seen - born).days / 365.25, atol=1e-6)
    assert not {"dob", "visit"} & set(answers)


@pytest.mark.parametrize(
    "answers",
    [
        ["never", "occasionally", "sometimes", "often", "always"],
        ["never", "sometimes", "about half the time", "most of the time", "always"],
        [
            "would never fall asleep",
            *(f"{c} chance of falling asleep" for c in ("slight", "moderate")),
        ],
        ["under $25,000", "$25,000-$99,999", "$100,000 or more"],
        ["stage 0", "stage i", "stage ii"],
    ],
)
def test_a_forms_steps_are_in_order_and_evenly_spaced(answers):
    found = variable(load(children(item=answers)), "item")
    assert (found.kind, found.levels) == ("ordinal", tuple(answers))
    assert found.scores == tuple(range(len(answers)))


@pytest.mark.parametrize(
    ("answer", "is_blank"),
    [
        ("9 - Unknown", True),
        ("weiß nicht", True),
        ("Missing data", True),
        ("Unable to assess", True),
        ("Missing teeth", False),
        ("Unable to sleep", False),
    ],
)
def test_only_words_for_no_answer_are_blank(answer, is_blank):
    item = load(children(item=[answer, "fine", "restless"])).cohort.answers["item"]
    assert item.isna().sum() == 20 * is_blank


@pytest.mark.parametrize("dob", ["2015-03-01", "20150301"])
def test_another_age_does_not_keep_the_childs_from_being_derived(dob):
    frame = children(dob=[dob], seen=["20200301", "20230301"], mother_age=[30, 41, 35])
    np.testing.assert_allclose(load(frame).cohort.answers["age"].head(2), [5, 8], atol=0.01)


def test_a_mostly_empty_column_of_ticks_says_how_to_keep_it():
    assert "set blank" in logged(load(children(nap=["x", None, None])).log, "dropped")["nap"]


def test_the_filter_of_spss_is_no_predictor(tmp_path):
    pyreadstat.write_sav(children(**{"filter_$": [0, 1]}), tmp_path / "clinic.sav")
    assert "SPSS" in logged(load(tmp_path / "clinic.sav").log, "dropped")["filter_$"]


@pytest.mark.parametrize("drop", [[], ["regl", "age"]])
def test_numbered_regions_are_kept_as_groups_and_ages_as_numbers(drop):
    frame = children(regl=range(1, 17), age=range(1, 14))
    strata = load(frame, keep=["regl", "age"], drop=drop).cohort.strata
    assert strata["regl"].cat.categories.tolist() == [str(code) for code in range(1, 17)]
    assert not strata["regl"].cat.ordered
    assert strata["regl"].astype(int).tolist() == frame["regl"].tolist()
    assert strata["age"].tolist() == frame["age"].tolist()
