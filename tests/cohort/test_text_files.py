import csv

import numpy as np
import pandas as pd
import pytest

from osa_bridge.cohort import fingerprint
from osa_bridge.errors import InputError
from tests.cohort.samples import children, load, logged, saved, variable
from tests.cohort.tables import cells, read, read_like, write_csv

FRAME = children(city=["Zürich", "Montréal", "Köln"], ratio=[1.234, 0.5, None, 2.125, 1.0])
PLAIN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = PLAIN.split("\n", 1)
RESAVED = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces, as R writes": FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "row numbers": FRAME.to_csv(),
    "row names with no heading": FRAME.to_csv(index_label=False),
    "question marks": FRAME.to_csv(index=False, na_rep="?"),
    "NA": FRAME.to_csv(index=False, na_rep="NA"),
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "separator hint": "sep=,\n" + PLAIN,
    "title": "Sleep clinic, 2021\n\n" + PLAIN,
    "empty rows": PLAIN.replace("\nP010", "\n\n,,,,,,\nP010") + ",,,,,,\n" * 3,
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "repeated header": PLAIN.replace("\nP010", f"\n{HEADER}\nP010"),
    "totals and a note": PLAIN + "Total,1800,,,,,70\nExported on Monday\n",
    "dashes for units": f"{HEADER}\n,-,,,,,-\n{BODY}",
    "spaces": PLAIN.replace(",", " , "),
    "letter case": PLAIN.replace("Yes", "YES", 3).replace("Yes", "yes ", 3),
    "full stop": PLAIN.replace("never", "Never.", 1),
    "full-width digit": PLAIN.replace("0.5", "\N{FULLWIDTH DIGIT ZERO}.5", 1),
}


@pytest.fixture(scope="module")
def expected():
    return fingerprint(load(FRAME))


def test_values_are_those_in_the_file(tmp_path):
    answers = load(saved(tmp_path / "a.csv", PLAIN)).cohort.answers
    assert answers.index.tolist() == FRAME["id"].tolist()
    np.testing.assert_array_equal(answers[["weight", "ratio"]], FRAME[["weight", "ratio"]])
    assert answers["city"].tolist() == FRAME["city"].tolist()


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_file_gives_the_same_cohort(how, expected, tmp_path):
    (tmp_path / "a.csv").write_bytes(RESAVED[how].encode())
    assert fingerprint(load(tmp_path / "a.csv")) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_spreadsheets_write(encoding, expected, tmp_path):
    (tmp_path / "a.csv").write_bytes(PLAIN.encode(encoding))
    cleaned = load(tmp_path / "a.csv")
    assert fingerprint(cleaned) == expected
    assert cleaned.log["reason"].str.contains("Western").any() == (encoding == "cp1252")


def test_the_study_file_names_any_other_encoding(study, tmp_path):
    children(city=["Москва", "Казань"]).to_csv(tmp_path / "a.csv", index=False, encoding="cp1251")
    cleaned = load(tmp_path / "a.csv", study=study('encoding = "windows-1251"'))
    assert variable(cleaned, "city").levels == ("Казань", "Москва")


def test_a_comma_that_nothing_settles_is_refused_until_the_study_file_does(study):
    frame = children(steps=["1,234", "950", "12,500"]).drop(columns="weight")
    with pytest.raises(InputError, match=r'(?s)"steps" holds 1,234.*decimal = ","'):
        load(frame)
    for mark, first in ((".", 1234), (",", 1.234)):
        assert load(frame, study=study(f'decimal = "{mark}"')).cohort.answers.steps.iloc[0] == first


@pytest.mark.parametrize(("other", "steps"), [("30.5", "1,234"), ("30,5", "1.234")])
def test_other_columns_settle_a_thousands_separator(other, steps):
    answers = load(children(weight=[other, "41"], steps=[steps, "950", "800"])).cohort.answers
    assert answers[["weight", "steps"]].iloc[0].tolist() == [30.5, 1234]


def test_a_stored_number_is_not_reread_by_its_neighbours_decimal_comma():
    answers = load(children(ratio=[1.234, "2,5", 0.75])).cohort.answers
    assert answers["ratio"].head(3).tolist() == [1.234, 2.5, 0.75]


def test_lists_of_ticked_boxes_are_no_decimals():
    assert variable(load(children(ticks=["1,2", "1,2,4", "3"])), "ticks: 4").kind == "binary"


def test_a_unit_after_each_number_is_left_off():
    answers = load(children(height=[f"{100 + n} cm" for n in range(13)])).cohort.answers
    assert answers["height"].head(2).tolist() == [100, 101]


def test_a_first_subject_who_did_not_know_is_no_row_of_labels(tmp_path):
    frame = children(height=["unknown", *range(100, 130, 3)] + [110] * 50, item=[1, 2, 0])
    frame = frame.astype(object)
    frame.loc[0, ["weight", "item"]] = ["refused", "not sure"]
    cleaned = load(saved(tmp_path / "a.csv", frame.to_csv(index=False)))
    assert cleaned.labelled.answers.index[0] == "P000"


def test_a_last_subject_with_the_initials_sd_is_no_summary(tmp_path):
    cleaned = load(saved(tmp_path / "a.csv", PLAIN.replace("P059", "SD")))
    assert cleaned.cohort.answers.index[-1] == "SD"


@pytest.mark.parametrize(("last", "read_as"), [("P0", "P0"), ("P1\xa0", "P1"), ("NULL", "")])
def test_a_long_column_of_ids_is_tidied_like_a_short_one(last, read_as):
    ids = [f"P{n}" for n in range(3000)]
    assert cells(read(pd.DataFrame({"id": [*ids, last]})), "id") == [*ids, read_as]


def test_a_file_cut_short_is_noted(tmp_path):
    log = load(saved(tmp_path / "a.csv", PLAIN + "P060,31.5,nev")).log
    assert log["reason"].str.contains("cut short").any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("P004,", "P004,a,b,"), "Row 6 of a.csv has more cells"),
        (PLAIN.replace("P004,", '"P004,'), "quotation mark in row 6"),
        (PLAIN.replace("P004,", '"P004,') + BODY * 80, "quotation mark in row 6"),
        ("1,2.5,0\n2,3.5,1\n", "numbers where the column names should be"),
        (HEADER, "no rows of data"),
        ("\n,,\n", "holds no table"),
    ],
    ids=["ragged", "open quote", "open quote in a long file", "no names", "no rows", "no cells"],
)
def test_a_broken_table_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        load(saved(tmp_path / "a.csv", text))


def test_qualtrics_rows_give_labels_and_its_records_are_no_predictors(tmp_path):
    records = dict.fromkeys(["Status", "Progress", "Finished", "UserLanguage", "EndDate"], (0, 4))
    frame = children(**records)
    above = [[f"About {name}" for name in frame], [f'{{"ImportId":"{name}"}}' for name in frame]]
    pd.concat([pd.DataFrame(above, columns=frame.columns), frame]).to_csv(
        tmp_path / "a.csv", index=False
    )
    cleaned = load(tmp_path / "a.csv")
    assert cleaned.cohort.answers.shape == (60, 3)
    assert variable(cleaned, "weight").label == "About weight"
    assert "Qualtrics" in logged(cleaned.log, "dropped")["Progress"]


def test_redcap_with_its_dictionary_and_a_repeating_form(tmp_path):
    fields = [
        ("record_id", "text", "Record", ""),
        ("tonsils", "radio", "<b>Tonsils</b>", "3, Small | 1, Medium | 2, Large | 4, Unknown"),
        ("has", "checkbox", "History", "a, Asthma"),
        ("pulse", "text", "Pulse", ""),
        ("osa", "yesno", "Apnea", ""),
    ]
    headings = ["Variable / Field Name", "Form Name", "Section Header", "Field Type", *"abcdefg"]
    rows = [[name, "visit", "", *rest, *[""] * 5] for name, *rest in fields]
    pd.DataFrame(rows, columns=headings).to_csv(tmp_path / "fields.csv", index=False)
    lines = ["record_id,redcap_repeat_instrument,tonsils,has___a,pulse,osa,visit_complete"]
    for n in range(40):
        lines += [f"{n},,{n % 4 + 1},{n % 2},,{n % 3 % 2},2", f"{n},bp,,,{60 + n % 7},,"]
        lines += [f"{n},bp,,,200,,"]
    cleaned = load(saved(tmp_path / "a.csv", "\n".join(lines)), dictionary=tmp_path / "fields.csv")
    answers = cleaned.cohort.answers
    assert [v.label for v in cleaned.cohort.variables] == ["Tonsils", "History: Asthma", "Pulse"]
    assert variable(cleaned, "tonsils").levels == ("small", "medium", "large")
    assert answers.iloc[1].tolist() == ["large", "yes", 61]
    assert answers.count().tolist() == [30, 40, 40]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["sí", "°", "±½", "“µg”", "É"])
def test_a_few_letters_among_many_digits_are_never_refused_or_garbled(word, encoding, tmp_path):
    rows = [[*(f"q{n}" for n in range(25)), "word"], *([n % 4] * 25 + [word] for n in range(99))]
    assert set(cells(read(write_csv(tmp_path / "a.csv", rows, encoding)), "word")) == {word}


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8-sig", "sí"), ("latin-1", "sí"), ("cp1251", "да"), ("sjis", "はい"), ("utf-16", "sí")],
)
def test_a_stated_encoding_is_obeyed_and_kept_for_new_subjects(encoding, word, tmp_path):
    rows = [['"word"', "age"], [word, 5]]
    study = read(write_csv(tmp_path / "a.csv", rows, encoding), encoding=encoding)
    assert cells(study, "word") == [word]
    for saved_as in (encoding, "utf-8"):
        new = read_like(study, write_csv(tmp_path / "b.csv", rows, saved_as))
        assert cells(new, "word") == [word]


def test_a_stated_encoding_that_does_not_fit_is_named(tmp_path):
    with pytest.raises(InputError, match="not text in the encoding utf-8"):
        read(write_csv(tmp_path / "a.csv", [["word"], ["sí"]], "cp1252"), encoding="utf-8")
