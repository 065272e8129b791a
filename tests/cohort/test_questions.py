"""A doubt that could change the result is asked, and every answer on offer settles it."""

import numpy as np
import pytest
from typer.testing import CliRunner

from osa_bridge.cli import app
from osa_bridge.cohort import UnansweredError, draft_study, fingerprint, load_cohort
from tests.cohort.samples import children, load

STUDY = 'outcome = "osa"\npositive = "yes"\n'
SLEEP = '[derived.sleep]\nhours_between = ["bed", "wake"]\n'
DOUBTS = {
    "other outcomes": ({"osa": ["yes", "no", "yes", "no", "inconclusive", "ND"]}, STUDY),
    "a mistyped outcome": ({"osa": ["yes", "no"] * 29 + ["yse"]}, STUDY),
    "an outcome between codes": ({"osa": [1, 2, 3]}, 'outcome = "osa"\npositive = 1\n'),
    "a limit across the cut-off": (
        {"osa": [1, 8, 2, 30, "<10"]},
        'outcome = "osa"\npositive = ">=5"\n',
    ),
    "a word under a cut-off": (
        {"osa": [1, 8, 2, 30, "normal"]},
        'outcome = "osa"\npositive = ">=5"\n',
    ),
    "-1 below a scale": ({"osa": [0, 1, 2, 3, -1]}, 'outcome = "osa"\npositive = [2, 3]\n'),
    "-1 under a cut-off": ({"osa": [0.5, 2, 7, 30, -1]}, 'outcome = "osa"\npositive = ">=5"\n'),
    "7 over a cut-off": ({"osa": [0, 1, 2, 3, 7]}, 'outcome = "osa"\npositive = ">=2"\n'),
    "8 beside a rating": ({"item": [1, 2, 3, 4, 5, 8]}, STUDY),
    "grams that fit only pounds": ({"mass": ["3500 g", *range(15, 50, 3)]}, STUDY),
    "months among bare ages": ({"age": ["6 months", "9 months", *range(2, 15)]}, STUDY),
    "two laboratory units": ({"crp": ["4 mg/L", "12 mg/L", "0.8 mg/dL"]}, STUDY),
    "bare metres among centimetres": ({"height": [1.35, *range(100, 160, 3)]}, STUDY),
    "a possible code in many cells": ({"item": [1, 2, 3, 4, 5, 6, 7, 9]}, STUDY),
    "a possible zero code": ({"dose": [0] * 12 + list(range(180, 276, 2))}, STUDY),
    "many words among numbers": ({"mass": [*range(20, 30), "too heavy", "wriggled"]}, STUDY),
    "many words on an item": ({"item": [*[0, 1, 2, 3] * 2, "varies"]}, STUDY),
    "a column about to be lost": ({"naps": [f"{n} or {n + 1}" for n in range(24)]}, STUDY),
    "None beside 0": ({"cigarettes": ["None", *range(12)]}, STUDY),
    "a comma": ({"steps": ["1,234", "950"], "weight": range(20, 50)}, STUDY),
    "ticks or decimals": ({"dose": ["1,2", "3", "2,4"], "weight": ["30,5", "41,25"]}, STUDY),
    "long numbers": ({"chart": [100_003 + n * 7919 % 60 * 9973 for n in range(60)]}, STUDY),
    "hours or minutes": ({"sleep_latency": ["12:30", "4:15", "45:00"]}, STUDY),
    "the same in a spreadsheet": ({"waso": ["12:30:00", "1 day, 21:15:00", "04:15:00"]}, STUDY),
    "the same among minutes": ({"latency_minutes": ["1:30", *range(5, 60, 5)]}, STUDY),
    "a day number beside a code": ({"crp": [45429, 9999, *range(10, 68)]}, STUDY),
    "a 12-hour clock": ({"bed": ["9:30", "21:00"], "wake": ["7:00"]}, STUDY + SLEEP),
    "day or month": ({"dob": ["01/02/2015", "03/11/2016"], "seen": ["05/06/2020"]}, STUDY),
    "ranges made dates": ({"nights": ["0", "2024-01-02", "2024-03-04", "5+", "0"]}, STUDY),
}


def questions(frame, study):
    with pytest.raises(UnansweredError) as raised:
        load_cohort(frame, study=study)
    return raised.value.questions


@pytest.mark.parametrize(("columns", "text"), DOUBTS.values(), ids=DOUBTS)
def test_every_answer_works_pasted_or_uncommented_in_the_draft(columns, text, study):
    frame = children(**columns)
    (question,) = questions(frame, study(text))
    assert f'"{next(iter(columns))}"' in question.doubt
    draft = draft_study(frame, study=study(text))
    assert questions(frame, study(draft)) == (question,)
    results = set()
    for lines in question.answers.values():
        pasted = load_cohort(frame, study=study(f"{lines}\n{text}"))
        commented = "".join(f"# {line}\n" for line in lines.split("\n"))
        assert commented in draft
        edited = load_cohort(frame, study=study(draft.replace(commented, f"{lines}\n")))
        assert fingerprint(edited) == fingerprint(pasted)
        units = (reading.unit for reading in pasted.cohort.codebook.readings.values())
        results.add((fingerprint(pasted), *units))
    assert len(results) >= min(2, len(question.answers))


@pytest.mark.parametrize(
    ("doubt", "meaning", "name", "values"),
    [
        ("months among bare ages", "years", "age", [0.5, 0.75, 2]),
        ("bare metres among centimetres", "multiply", "height", [135, 100]),
        ("None beside 0", "means 0", "cigarettes", [0, 0, 1]),
        ("hours or minutes", "are mm:ss", "sleep_latency", [12.5, 4.25, 45]),
        ("the same in a spreadsheet", "are mm:ss", "waso", [12.5, 45.25, 4.25]),
        ("the same among minutes", "are mm:ss", "latency_minutes", [1.5, 5]),
        ("the same among minutes", "among minutes", "latency_minutes", [90, 5]),
        ("a 12-hour clock", "evening", "sleep", [9.5, 10]),
        ("day or month", "day first", "age", [1951 / 365.25]),
    ],
)
def test_an_answer_gives_the_values_that_it_means(doubt, meaning, name, values, study):
    columns, text = DOUBTS[doubt]
    frame = children(**columns)
    (question,) = questions(frame, study(text))
    (lines,) = (lines for words, lines in question.answers.items() if meaning in words)
    answers = load_cohort(frame, study=study(f"{lines}\n{text}")).cohort.answers
    assert answers[name].head(len(values)).tolist() == pytest.approx(values)


def test_all_questions_come_at_once_and_their_answers_go_together(study):
    kinds = ("other outcomes", "months among bare ages", "ranges made dates", "None beside 0")
    frame = children(**{name: cells for kind in kinds for name, cells in DOUBTS[kind][0].items()})
    asked = questions(frame, study(STUDY))
    assert len(asked) == len(kinds)
    answers = "\n".join(next(iter(question.answers.values())) for question in asked)
    assert len(load_cohort(frame, study=study(f"{answers}\n{STUDY}")).cohort.outcome) == 40


def test_an_answer_for_a_column_with_its_own_heading_goes_under_it(study):
    frame, text = children(**DOUBTS["months among bare ages"][0]), '[columns.age]\nlabel = "Age"\n'
    (question,) = questions(frame, study(STUDY + text))
    lines = question.answers["If those are in years"]
    assert lines == '# under [columns.age]:\nunit = "years"'
    assert load_cohort(frame, study=study(STUDY + text + lines)).cohort.answers["age"].min() == 0.5


def test_a_dropped_column_raises_no_question():
    assert (
        "crp" not in load(children(**DOUBTS["two laboratory units"][0]), drop="crp").cohort.answers
    )


def test_init_writes_its_draft_with_the_questions_marked(tmp_path):
    children(**DOUBTS["other outcomes"][0]).to_csv(data := tmp_path / "a.csv", index=False)
    command = ["init", str(data), "--outcome=osa", "--positive=yes", "--force", "--out"]
    out = tmp_path / "study.toml"
    assert "Answer the 1 question" in CliRunner().invoke(app, [*command, str(out)]).output
    assert '# QUESTION: Column "osa"' in out.read_text()
    assert "Check it" in CliRunner().invoke(app, [*command, str(out), "--negative=no"]).output
    assert len(load_cohort(data, study=out).cohort.outcome) == 40


def asked_once(frame, **options):
    with pytest.raises(UnansweredError) as raised:
        load(frame, **options)
    (question,) = raised.value.questions
    return list(question.answers.values())


@pytest.mark.parametrize(
    "doubt", ["?OSA", "possible OSA", "OSA suspected", "r/o OSA", "repeat PSG"]
)
def test_a_doubt_is_no_control_even_as_the_only_other_value(doubt):
    assert asked_once(children(osa=["OSA", doubt]), positive="OSA") == [f'negative = ["{doubt}"]']


@pytest.mark.parametrize(("cell", "cases"), [("2.1 CPAP", []), ("3/15", []), (45413, [0])])
def test_an_index_with_a_remark_or_turned_into_a_day_number_is_asked_about(cell, cases, study):
    frame = children(osa=[cell, *np.arange(59) / 4])
    lines = asked_once(frame, positive=">=5")
    assert "ignore" not in "".join(lines)
    outcome = load(frame, positive=">=5", study=study(lines[0])).cohort.outcome
    assert outcome.tolist() == cases + [0] * 20 + [1] * 39


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["44 lbs", *np.arange(15.5, 74)], 19.958),
        ([98.6, *np.linspace(36, 39, 59).round(1)], 37),
        ([45429, *range(10, 69)], 17.5),
    ],
)
def test_one_cell_in_another_form_is_asked_about_and_then_has_its_value(cells, value, study):
    frame = children(measured=cells)
    cleaned = load(frame, study=study(asked_once(frame)[0]))
    assert cleaned.cohort.answers["measured"].iloc[0] == pytest.approx(value, abs=0.001)


def test_an_age_that_several_dates_could_give_is_asked_about(study):
    frame = children(dob=["2015-03-01"], referred=["2019-03-01"], psg=["2020-03-02", "2023-03-02"])
    _, at_psg, without = asked_once(frame)
    ages = load(frame, study=study(at_psg)).cohort.answers["age"]
    np.testing.assert_allclose(ages.head(2), [5, 8], atol=0.01)
    assert "age" not in load(frame, study=study(without)).cohort.answers
    assert "age" not in load(frame, drop=["dob"]).cohort.answers
    draft = draft_study(frame, outcome="osa", positive="yes")
    for line in (at_psg, without):
        load(frame, study=study(draft.replace(f"# {line}", line)))
