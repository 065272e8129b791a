import pandas as pd
import pytest

from osa_bridge.errors import InputError
from tests.cohort.samples import children, load
from tests.cohort.tables import answered, cells, read, read_like, usable, write_csv

HEADINGS = ["Variable / Field Name", "Form Name", "Section Header", "Field Type", *"abcdefg"]
HEADINGS += ["Branching Logic (Show field only if...)"]


def field(name, kind="text", choices="", form="intake", label=None, shown_if=""):
    return [name, form, "", kind, label or name.title(), choices, *[""] * 5, shown_if]


@pytest.fixture
def dictionary(tmp_path):
    def write(*fields):
        rows = [field("record_id", label="Record ID"), *fields]
        pd.DataFrame(rows, columns=HEADINGS).to_csv(tmp_path / "fields.csv", index=False)
        return str(tmp_path / "fields.csv")

    return write


@pytest.fixture
def export(tmp_path):
    return lambda *lines: write_csv(tmp_path / "a.csv", ([line] for line in lines))


def skipped(table, name):
    rows = table.columns[name].not_applicable
    return [] if rows is None else rows.nonzero()[0].tolist()


@pytest.mark.parametrize("described", [True, False])
def test_a_missing_data_code_is_no_outcome(dictionary, described):
    frame = children(osa=["1", "0"] * 8 + ["NI", "NASK", "ASKU", "1"])
    path = dictionary(field("osa", "yesno")) if described else None
    cleaned = load(frame.rename(columns={"id": "record_id"}), positive=1, dictionary=path)
    assert cleaned.cohort.outcome.value_counts().to_dict() == {1: 27, 0: 24}


def test_a_project_s_own_choice_is_no_missing_data_code(dictionary, export):
    path = export("record_id,land,age", "1,NI,NI", "2,ENG,7")
    for fields in (None, dictionary(field("land", "radio", "NI, Ulster | ENG, England"))):
        columns = read(path, dictionary=fields).columns
        assert (columns["land"].declared.missing, columns["age"].declared.missing) == ((), ("ni",))


BOXES = field("has", "checkbox", "1, Cough | 2, Wheeze", form="history")


@pytest.mark.parametrize("described", [True, False])
def test_boxes_that_nobody_saw_are_blank(dictionary, export, described):
    path = export(
        "record_id,age,intake_complete,has___1,has___2,has___nask,tired,history_complete",
        "unopened,5,2,0,0,0,,0",
        "ticked,6,2,0,1,0,,0",
        "begun,7,2,0,0,0,1,0",
        "complete,8,2,0,0,0,,2",
        "coded,9,2,0,0,1,1,2",
    )
    fields = dictionary(field("age"), BOXES, field("tired", "yesno", form="history"))
    table = read(path, dictionary=fields if described else None)
    assert cells(table, "has___1") == ["", "0", "0", "0", ""]
    assert usable(table) == ["record_id", "age", "has___1", "has___2", "tired"]


def test_a_form_of_boxes_that_is_never_marked_complete_keeps_its_zeros(dictionary, export):
    path = export("record_id,has___1,has___2,history_complete", "1,0,0,0", "2,1,0,0")
    assert cells(read(path, dictionary=dictionary(BOXES)), "has___1") == ["0", "1"]


def test_a_choice_that_is_newer_than_the_dictionary_is_no_missing_data_code(dictionary, export):
    path = export("record_id,has___1,has___3,has____99", "a,1,1,0", "b,0,0,1")
    table = read(path, dictionary=dictionary(BOXES))
    assert (usable(table)[1:], cells(table, "has___1")) == (["has___1", "has___3"], ["1", ""])


@pytest.mark.parametrize("event", ["redcap_event_name", "REDCAP_EVENT_NAME", "Event.Name"])
def test_events_that_hold_different_fields_are_joined(export, event):
    table = read(
        export(
            f"record_id,{event},seen,age,osa",
            "a,psg_arm_1,2024-03-01,,1",
            "b,baseline_arm_1,2024-01-02,5,",
            "b,psg_arm_1,2024-03-02,,0",
            "c,baseline_arm_2,2024-01-03,6,",
            "c,psg_arm_2,2024-03-03,,1",
        )
    )
    joined = [cells(table, name) for name in ("record_id", "age", "osa")]
    assert joined == [["a", "b", "c"], ["", "5", "6"], ["1", "0", "1"]]
    assert not table.questions


VISITS = [
    "record_id,redcap_event_name,weight,osa",
    "a,before_arm_1,20,1",
    "a,after_arm_1,25,0",
    "b,before_arm_1,,0",
    "b,after_arm_1,35,1",
]


@pytest.mark.parametrize(
    ("meaning", "weight", "osa"),
    [
        ("To use the first", ["20", ""], ["1", "0"]),
        ("To use them all", ["20", ""], ["0", "1"]),
        ("To keep", ["20", "25", "", "35"], ["1", "0", "0", "1"]),
    ],
)
def test_a_field_at_several_events_is_asked_about(export, meaning, weight, osa):
    path = export(*VISITS)
    table = read(path, outcome="osa", **answered(read(path), meaning))
    assert (cells(table, "weight"), cells(table, "osa"), table.questions) == (weight, osa, ())


def test_a_new_subject_s_blank_is_not_filled_from_a_later_event(export):
    study = read(export(*VISITS), events=["before_arm_1", "after_arm_1"])
    assert cells(read_like(study, export(VISITS[0], *VISITS[3:])), "weight") == [""]
    assert cells(read_like(study, export("weight,age", "30,5")), "weight") == ["30"]


def test_an_event_that_is_not_there_is_refused(export):
    with pytest.raises(InputError, match='Did you mean "before"'):
        read(export(*VISITS), events=["befor"])


def test_the_record_id_need_not_come_first(export):
    lines = ["bmi,record_id,redcap_repeat_instrument,redcap_repeat_instance,pulse"]
    table = read(export(*lines, "15,a,,,", ",a,bp,2,99", ",a,bp,1,70", "15,b,,,"))
    assert (cells(table, "record_id"), cells(table, "pulse")) == (["a", "b"], ["70", ""])


def test_rows_are_not_joined_by_what_is_no_record_id(export):
    path = export("child,bmi,redcap_repeat_instrument,pulse", "a,15,,", "a,,bp,70", "b,15,,")
    with pytest.raises(InputError, match=r'joined by "bmi".*--id'):
        read(path)
    assert cells(read(path, id="child"), "pulse") == ["70", ""]


FOLLOW_UPS = [
    "record_id,snore,age,has___1,has___2,nights,loud",
    "0,0,4,0,1,,",
    "1,1,9,1,0,,",
    "2,,12,1,0,,",
    "3,NASK,,0,1,,",
    "4,0,8,1,1,3,",
]


def follow_ups(dictionary, logic):
    return dictionary(
        field("snore", "yesno"),
        field("age"),
        BOXES,
        field("nights", shown_if=logic),
        field("loud", shown_if="[nights] > 4"),
    )


@pytest.mark.parametrize(
    ("logic", "rows"),
    [
        ("[snore] = '1'", [0]),
        ('[baseline_arm_1][snore]="1"', [0]),
        ("[snore] <> 0", [0]),
        ("[age] <> ''", [3]),
        ("[age] >= 10", [0, 1]),
        ("[has(2)] = '1'", [1, 2]),
        ("[snore] = 1 AND [age] < 10", [0, 2]),
        ("([snore] = '1' or [has(1)] = '1') and [age] > -1", [0]),
    ],
)
def test_only_a_question_that_is_known_to_be_hidden_is_not_applicable(
    dictionary, export, logic, rows
):
    table = read(export(*FOLLOW_UPS), dictionary=follow_ups(dictionary, logic))
    assert skipped(table, "nights") == rows
    assert skipped(table, "loud") == [*rows, 4]
    assert cells(table, "nights")[4] == "3"


@pytest.mark.parametrize("logic", ["datediff([a],[b],'y') > 8", "[absent] = 1", "[snore] = = 1"])
def test_logic_that_cannot_be_followed_is_asked_about(dictionary, export, logic):
    path, fields = export(*FOLLOW_UPS), follow_ups(dictionary, logic)
    assert not read(
        path, dictionary=fields, **answered(read(path, dictionary=fields), "If every")
    ).questions
    assert skipped(read(path, dictionary=fields, branching={"nights": "[age] > 8"}), "nights") == [
        0
    ]


def test_a_new_subject_is_read_by_a_dictionary_that_has_since_gone(dictionary, export, tmp_path):
    study = read(export(*FOLLOW_UPS), dictionary=follow_ups(dictionary, "[snore] = '1'"))
    (tmp_path / "fields.csv").unlink()
    for snore in ("0", "No"):
        new = read_like(study, export("snore,age,nights", f"{snore},NI,"))
        assert (skipped(new, "nights"), new.columns["age"].declared.missing) == ([0], ("ni",))


@pytest.mark.parametrize("described", [True, False])
def test_an_export_of_labels(dictionary, export, described):
    path = export(
        "Record ID,Event Name,Size,Nights,Complete?,"
        "Has (choice=Cough),Has (choice=Wheeze),Complete?",
        "a,Visit (Arm 1: All),Small,,Complete,,,",
        "a,Call (Arm 1: All),,,,Unchecked,Unchecked,Incomplete",
        "b,Visit (Arm 1: All),Not asked (NASK),3,Complete,,,",
        "b,Call (Arm 1: All),,,,Checked,Unchecked,Complete",
    )
    size = field("size", "radio", "1, Small | 2, Large")
    fields = dictionary(size, field("nights", shown_if="[size] = '2'"), BOXES)
    table = read(path, dictionary=fields if described else None)
    assert usable(table)[1:] == ["Size", "Nights", "Has (choice=Cough)", "Has (choice=Wheeze)"]
    assert cells(table, "Has (choice=Wheeze)") == ["", "Unchecked"]
    assert table.columns["Size"].declared.missing == ("not asked (nask)",)
    assert skipped(table, "Nights") == [0] * described
