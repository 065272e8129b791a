import pandas as pd
import pytest

from osa_bridge.cohort import read_new_subjects
from osa_bridge.errors import InputError
from tests.cohort.samples import children, load, logged, saved

FRAME = children(item=[0, 1, 2, 3], sleep=[5, 6, 7, 8], height=[110, 125, 160], age=[2, 3, 5, 6])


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
        ("item", 9, "unreadable"),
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


def test_a_few_absent_columns_are_blank_and_many_are_refused(cohort):
    new = read_new_subjects(FRAME.drop(columns=["item", "sleep"]), cohort.codebook)
    answers, log = new.answers, new.log
    assert answers.dtypes.equals(cohort.answers.dtypes)
    assert list(logged(log, "absent")) == answers.columns[answers.isna().all()].tolist()
    with pytest.raises(InputError, match="only 1 of the study's 7 columns"):
        read_new_subjects(FRAME[["id", "weight"]], cohort.codebook)
