import subprocess
import sys

import pandas as pd
import pytest

from osa_bridge.cohort import read_new_subjects, read_second_cohort
from osa_bridge.errors import InputError
from tests.cohort.samples import children, load, logged, saved

FRAME = children(
    item=[0, 1, 2, 3],
    sleep=[5, 6, 7, 8],
    height=[110, 125, 160],
    age=[2, 3, 5, 6],
    gasps=[0, 1, 1],
    tired=["never", "sometimes", "often"],
    spo2=range(88, 99),
)


@pytest.fixture(scope="module")
def cohort():
    return load(FRAME).cohort


def test_each_subject_alone_is_read_as_in_the_study(cohort, tmp_path):
    for row in range(4):
        text = FRAME.iloc[[row], ::-1].rename(columns=str.upper).to_csv(index=False)
        answers = read_new_subjects(saved(tmp_path / "new.csv", text), cohort.codebook).answers
        pd.testing.assert_frame_equal(answers, cohort.answers.iloc[[row]])


@pytest.mark.parametrize(
    ("name", "cell", "action"),
    [
        ("sleep", 99, "missing code"),
        ("sleep", 77, "missing code"),
        ("weight", -9, "missing code"),
        ("height", 999, "missing code"),
        ("height", 0, "missing code"),
        ("item", 9, "missing code"),
        ("weight", "None", "missing code"),
        ("snores", "loudly", "unreadable"),
        ("weight", "heavy", "unreadable"),
    ],
)
def test_a_code_or_answer_that_the_study_never_saw_is_blank(name, cell, action, cohort):
    new = read_new_subjects(FRAME.head(1).assign(**{name: cell}), cohort.codebook)
    answers, log = new.answers, new.log
    assert answers.columns[answers.isna().any()].tolist() == list(logged(log, action)) == [name]


def test_real_values_beyond_the_studys_are_kept_whatever_the_other_rows_hold(cohort):
    new = FRAME.head(3).assign(sleep=[1, 2, 9], height=[50, 55, 99], age=[1, 7, 9])
    answers = read_new_subjects(new, cohort.codebook).answers
    measured = ["sleep", "height", "age"]
    assert answers[measured].to_numpy().tolist() == new[measured].to_numpy().tolist()


def test_a_code_of_the_studys_other_columns_is_one_below_negative_values():
    frame = children(base=[-2.5, 0.4, 6.1], pulse=[70, 85, 96, -9])
    new = read_new_subjects(frame.head(2).assign(base=[-9, -6]), load(frame).cohort.codebook)
    assert new.answers["base"].fillna(99).tolist() == [99, -6]


def test_a_value_in_another_unit_is_pointed_out(cohort):
    log = read_new_subjects(FRAME.head(1).assign(height=1.3, weight=30_000), cohort.codebook).log
    reasons = log.query("action == 'suspect' and target == 'subject'")["reason"]
    assert {reason.split('"')[1] for reason in reasons} == {"height", "weight"}


def test_the_study_files_settings_hold_for_new_subjects(study):
    text = 'decimal = ","\ncolumns.item.reverse = true\ncolumns.ticked.blank = "no"'
    codebook = load(FRAME.assign(ticked=["yes", None] * 30), study=study(text)).cohort.codebook
    answers = read_new_subjects(
        FRAME.head(1).assign(weight="31,250", ticked=None), codebook
    ).answers
    assert answers[["weight", "item", "ticked"]].iloc[0].tolist() == [31.25, "0", "no"]
    assert answers["item"].cat.codes.tolist() == [3]


def test_an_absent_column_is_refused_and_an_empty_one_is_blank(cohort):
    with pytest.raises(InputError, match="it lacks item"):
        read_new_subjects(FRAME.drop(columns="item"), cohort.codebook)
    answers = read_new_subjects(FRAME.assign(item=None, sleep=None), cohort.codebook).answers
    assert answers.dtypes.equals(cohort.answers.dtypes)
    assert answers.columns[answers.isna().all()].tolist() == ["item", "sleep"]


@pytest.mark.parametrize(
    ("name", "cell", "answer", "note"),
    [
        ("item", 4, "3", "nearest"),
        ("tired", "Always", "often", "nearest"),
        ("tired", "rarely", "sometimes", "nearest"),
        ("weight", 99, 99, "outside the study's"),
        ("spo2", 55, 55, "outside the study's"),
        ("height", "1.3 m", 130, "converted to cm"),
        ("age", "4y 6m", 4.5, ""),
        ("gasps", "Yes", "1", ""),
        ("gasps", False, "0", ""),
        ("asthma", 1, "yes", ""),
        ("asthma", "FALSE", "no", ""),
    ],
)
def test_one_subject_is_read_by_what_the_cell_means(name, cell, answer, note, cohort):
    new = read_new_subjects(FRAME.head(1).assign(**{name: cell}), cohort.codebook)
    assert new.answers[name].tolist() == [answer]
    assert note in new.notes.iloc[0]
    assert (f'"{name}"' in new.notes.iloc[0]) == bool(note)
    assert new.withheld.empty


def test_a_note_or_a_reason_to_withhold_stays_with_its_own_row(cohort):
    new = read_new_subjects(
        FRAME.head(3).assign(item=[5, 1, 1], height=[120, 120, 1.2]), cohort.codebook
    )
    assert (new.notes != "").tolist() == [True, False, False]
    assert new.withheld.index.tolist() == ["P002"]


@pytest.mark.parametrize(
    ("name", "cells", "rows"),
    [
        ("gasps", FRAME["gasps"] + 1, 60),
        ("gasps", 2, 1),
        ("asthma", FRAME["gasps"] + 1, 60),
        ("item", FRAME["item"] + 1, 60),
        ("item", "often", 1),
        ("tired", 2, 1),
        ("weight", FRAME["weight"] * 2.2, 60),
        ("height", FRAME["height"] / 100, 60),
        ("age", FRAME["age"] * 12, 60),
    ],
)
def test_a_column_in_another_coding_or_unit_is_refused_by_name(name, cells, rows, cohort):
    with pytest.raises(InputError, match=f'does not fit.*Column "{name}"'):
        read_new_subjects(FRAME.assign(**{name: cells}).head(rows), cohort.codebook)


def test_derived_variables_choices_and_skips_are_read_for_one_subject():
    frame = children(
        **{
            "If yes, attacks": [1, 2, 3],
            "dob": ["25/01/2015", "02/03/2016"],
            "seen": ["01/02/2020"],
        },
        other=["reflux", "obesity; reflux", "obesity", "none"],
    )
    frame = frame[["id", "osa", "dob", "seen", "other", "asthma", "If yes, attacks"]]
    frame.loc[frame["asthma"] == "No", "If yes, attacks"] = None
    cohort = load(frame).cohort
    for row in range(4):
        new = read_new_subjects(frame.iloc[[row]], cohort.codebook)
        pd.testing.assert_frame_equal(new.answers, cohort.answers.iloc[[row]])


@pytest.mark.parametrize("has_target", [True, False], ids=["format 2", "format 1"])
def test_a_second_cohort_has_its_outcome_and_strata(cohort, has_target):
    codebook = (
        cohort.codebook if has_target else cohort.codebook.model_copy(update={"target": None})
    )
    second = FRAME.head(4).assign(osa=["Y", None, "FALSE", "unknown"], site=["b", "a", "c", "a"])
    read = read_second_cohort(second, codebook, keep=("site", "age"))
    assert read.outcome.to_dict() == {"P000": 1, "P002": 0}
    assert read.strata.to_dict("list") == {"site": ["b", "c"], "age": [2, 5]}
    assert read.answers.index.equals(read.outcome.index)
    assert list(logged(read.log, "no outcome")) == ["P001", "P003"]


def test_a_second_cohorts_minus_1_is_no_control():
    codebook = load(children(osa=[0.5, 2, 7, 30]), positive=">=5").cohort.codebook
    with pytest.raises(InputError, match="holds -1"):
        read_second_cohort(children(osa=[0.5, 2, 7, 30, -1]), codebook)


def test_a_second_cohorts_outcome_is_one_coding_but_never_a_guess(cohort):
    assert read_second_cohort(
        FRAME.head(2).assign(osa=[1, 0]), cohort.codebook
    ).outcome.tolist() == [1, 0]
    for cells in ([1, 2], ["yes", "inconclusive"]):
        with pytest.raises(InputError, match="cannot class"):
            read_second_cohort(FRAME.head(2).assign(osa=cells), cohort.codebook)


def test_pounds_are_not_taken_for_the_unit_of_a_study_that_stated_none():
    frame = children()
    new = read_new_subjects(frame.head(1).assign(weight="33 lb"), load(frame).cohort.codebook)
    assert "has a unit that may not be the study's" in new.withheld.item()


def test_a_rows_note_quotes_no_remark_from_another_row():
    frame = children()
    new = frame.head(2).assign(asthma=["unknown (adopted)", "missing - in foster care"])
    notes = read_new_subjects(new, load(frame).cohort.codebook).notes
    assert set(notes) == {'"asthma": missing, unknown read as blank.'}


def test_a_new_duration_is_read_as_the_studys_were_or_gets_no_risk(study):
    frame = children(
        latency=["12:30", "4:15", "45:00"], waso_minutes=[2, 20, 95], tst_mins=[400, 520]
    )
    codebook = load(frame, study=study('columns.latency.unit = "mm:ss"')).cohort.codebook
    cells = {"latency": "1:30", "tst_mins": "7:30", "waso_minutes": ["9", "1:30"]}
    new = read_new_subjects(frame.head(2).assign(**cells), codebook)
    assert new.answers[list(cells)].iloc[0].tolist() == [1.5, 450, 9]
    assert list(new.withheld.index) == ["P001"]
    assert "hours or minutes" in new.withheld.item()


@pytest.mark.parametrize(
    ("name", "cell"), [("weight", 45429), ("ranged", 45429), ("nights", 45355), ("nights", "4-Mar")]
)
@pytest.mark.parametrize("rows", [1, 60])
def test_a_cell_that_a_spreadsheet_made_a_date_of_is_refused(name, cell, rows, study):
    frame = children(ranged=range(10, 30), nights=["0", "1-2", "3-4"], pay=[21_500, 45_429, 80_010])
    codebook = load(frame, study=study("columns.ranged.range = [0, 50]")).cohort.codebook
    new = frame.assign(pay=45_429).head(rows).astype(object)
    assert read_new_subjects(new, codebook).answers["pay"].eq(45_429).all()
    new.loc[0, name] = cell
    with pytest.raises(InputError, match=f'"{name}" holds {cell}, as if a spreadsheet'):
        read_new_subjects(new, codebook)


def test_a_second_cohorts_day_number_is_no_case():
    codebook = load(children(osa=[0.5, 2, 7, 30]), positive=">=5").cohort.codebook
    with pytest.raises(InputError, match="holds 45413, as if a spreadsheet"):
        read_second_cohort(children(osa=[45413, *range(59)]), codebook)


@pytest.mark.parametrize(
    ("dob", "seen", "days", "note"),
    [
        (42064, "2020-03-01", 1827, "day number"),
        (42064, 43891, 1827, "day number"),
        (20150301, "2020-03-01", 1827, ""),
        (2015, 2020, None, "no number"),
        (9999, "2020-03-01", None, "no number"),
        ("1900-01-01", "2020-03-01", None, "no number"),
        ("2015-11", "2020-03-01", None, "no number"),
    ],
)
def test_only_whole_dates_and_real_day_numbers_give_an_age(dob, seen, days, note):
    frame = children(dob=["2015-03-01", "2011-06-01"], seen=["2020-03-01"])
    new = read_new_subjects(frame.head(1).assign(dob=dob, seen=seen), load(frame).cohort.codebook)
    assert new.answers["age"].fillna(0).item() == pytest.approx((days or 0) / 365.25)
    assert note in new.notes.item()
    assert bool(note) == bool(new.notes.item())


def test_reading_new_subjects_loads_no_guessing_and_no_other_formats_library():
    code = (
        "import sys, osa_bridge.study.predict, osa_bridge.cohort.readers.delimited;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    unused = {"osa_bridge.cohort.guessing", "pyreadstat", "python_calamine", "rdata"}
    assert not unused & set(loaded)


def test_centimetres_are_converted_or_withheld_where_the_study_had_inches():
    frame = children(height_in=[35, 50, 70], stature=[35, 50, 70])
    new = frame.head(1).assign(height_in="127 cm", stature="127 cm")
    new = read_new_subjects(new, load(frame).cohort.codebook)
    assert new.answers["height_in"].item() == 50
    assert '"stature" has a unit' in new.withheld.item()


def test_each_half_of_a_blood_pressure_has_its_own_note():
    frame = children(bp=["110/70", "100/60", "95/55"])
    new = read_new_subjects(frame.head(1).assign(bp="135/60"), load(frame).cohort.codebook)
    assert new.notes.item() == '"bp: systolic": a value outside the study\'s 95 to 110 kept.'
