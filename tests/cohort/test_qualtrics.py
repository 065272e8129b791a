import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.cohort.tables import cells, read, read_like, usable

RESPONSES = pd.DataFrame(
    {
        "Status": [0, 1, 8, 16, 2, 4],
        "Progress": [100, 100, 100, 100, 100, 40],
        "Duration (in seconds)": [61, 5, 2, 95, 1, 30],
        "Finished": [1, 1, 1, 1, 1, 0],
        "LocationLatitude": [53.8, 51.5, 0.1, 52.2, 51.5, 55.9],
        "age": [4, 5, 6, 7, 8, 9],
        "Q2_First Click": [1.2, 0.4, 0.1, 3.3, 0.2, 2.5],
        "Q3_DO_1": [1, 2, 1, 2, 1, 2],
        "Q_RecaptchaScore": [0.9, 0.9, 0.1, 1.0, 0.8, 0.7],
    }
)


def as_exported(frame, path, typed=()):
    ids = [f'{{"ImportId":"QID{i}{"_TEXT" * (name in typed)}"}}' for i, name in enumerate(frame)]
    above = pd.DataFrame([[f"About {name}" for name in frame], ids], columns=frame.columns)
    pd.concat([above, frame.astype(object)]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("form", ["csv", "text", "sav", "xlsx", "frame"])
def test_records_and_trial_responses_are_left_out_in_every_format(form, tmp_path):
    data = tmp_path / f"a.{form.replace('text', 'csv')}"
    if form == "sav":
        pyreadstat.write_sav(
            RESPONSES.rename(columns=lambda n: n.translate(str.maketrans(" ()", "___"))), data
        )
    elif form == "xlsx":
        RESPONSES.to_excel(data, index=False)
    elif form == "text":
        statuses = ["IP Address", "Survey Preview", "Spam", "Offline", "Survey Test", "Imported"]
        as_exported(RESPONSES.assign(Status=statuses), data)
    else:
        data = RESPONSES if form == "frame" else as_exported(RESPONSES, data)
    table = read(data)
    assert (usable(table), cells(table, "age")) == (["age"], ["4", "7", "9"])


def test_a_clinic_s_own_status_and_dates_are_not_taken_for_qualtrics():
    table = read(
        pd.DataFrame(dict.fromkeys(["status", "start_date", "end_date", "progress"], (0, 1)))
    )
    assert (table.row_count, len(usable(table))) == (2, 4)


def test_ticks_are_no_decimals_and_typed_decimals_are_no_ticks(tmp_path):
    frame = pd.DataFrame({"ticks": ["1,2", "3"], "dose": ["1,5", "2"]})
    study = read(as_exported(frame, tmp_path / "a.csv", typed=["dose"]))
    for table in (study, read_like(study, frame.head(1))):
        assert table.columns["ticks"].declared.multi_select
        assert np.isnan(table.columns["ticks"].numbers[0])
        assert table.columns["dose"].numbers[0] == 1.5


def test_an_empty_box_is_not_ticked_unless_the_question_was_never_reached(tmp_path):
    frame = pd.DataFrame(
        {"Finished": [1, 1, 0, 0], "Q1_1": [1, "", "", ""], "Q1_2": ["", "", 1, ""]}
    )
    study = read(as_exported(frame, tmp_path / "a.csv"))
    assert cells(study, "Q1_1") == ["1", "0", "0", ""]
    assert cells(read_like(study, frame[1:2]), "Q1_1") == ["0"]
