"""What is particular to a Qualtrics export, in whatever format it was saved."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from osa_bridge.cohort.readers.distinct import distinct_texts, for_each, is_filled
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.table import Declared, Sheet
from osa_bridge.wording import counted

# Names are compared by their letters and digits, as SPSS and R rewrite the rest.
_OWN_RECORDS = frozenset(
    {"responseid", "responseset", "recordeddate", "durationinseconds", "ipaddress"}
    | {"recipientlastname", "recipientfirstname", "recipientemail", "distributionchannel"}
    | {"externalreference", "externaldatareference", "userlanguage"}
    | {"locationlatitude", "locationlongitude", "locationaccuracy"}
)
_RECORDS = _OWN_RECORDS | {"startdate", "enddate", "status", "progress", "finished"}
_FEWEST_RECORDS = 3
"""So many of these names, one of them Qualtrics' own, mark an export."""
_RECORD_NAME = re.compile(
    r"^q_(recaptcha|relevantid|totalduration|ballotbox|duplicate|datapolicy|straightlin|url|"
    r"language|unanswered|terminateflag|ambiguous|privatebrowser)|"
    r"(first|last)[ _.]?click$|page[ _.]?submit$|click[ _.]?count$|"
    r"_(browser|version|operating[ _.]?system|resolution)$|(?-i:_DO([_-]|$)|^DO-(Q|BR|BL)-)",
    re.IGNORECASE,
)
_RECORD_LABEL = re.compile(
    r"- ?(First Click|Last Click|Page Submit|Click Count|Display Order)|^Browser Meta Info"
)
_NO_SUBJECT_FLAGS = 1 | 2 | 8
"""Status is a sum of flags: 1 preview, 2 test, 4 imported, 8 spam, 16 offline."""
_NO_SUBJECT = re.compile(r"preview|test|.*\b(survey preview|survey test|spam)\b.*")
_TICKS = re.compile(r"[1-9]\d*(,[1-9]\d*)*")


def interpret(sheet: Sheet, options: Options) -> Sheet:
    """The sheet as Qualtrics meant it. One from elsewhere is returned as it is."""
    records = {name: record for name in sheet.frame if (record := _record(name, sheet.about(name)))}
    kinds = set(records.values())
    is_export = (len(kinds) >= _FEWEST_RECORDS and bool(kinds & _OWN_RECORDS)) or any(
        declared.import_id for declared in sheet.declared.values()
    )
    if is_export:
        sheet = _without_trials(_with_records_marked(sheet, records), records)
    if options.stored:
        lists, boxes = options.stored.multi_select, options.stored.tick_boxes
    elif is_export:
        answers = [name for name in sheet.frame if not sheet.about(name).unusable]
        lists = tuple(name for name in answers if _lists_ticks(sheet, name))
        boxes = _tick_boxes(sheet, [name for name in answers if name != options.study.outcome])
    else:
        return sheet
    declared = {
        name: replace(sheet.about(name), multi_select=True) for name in lists if name in sheet.frame
    }
    sheet = replace(sheet, declared={**sheet.declared, **declared})
    return _with_unticked(sheet, boxes, records).remembering(multi_select=lists, tick_boxes=boxes)


def _record(name: str, declared: Declared) -> str | None:
    """Which of the standard records a column is. Older exports call them V1, V2 and so on."""
    text = (declared.label or "") if re.fullmatch(r"V\d+", name) else name
    key = re.sub("[^a-z0-9]", "", text.lower())
    return key if key in _RECORDS else None


def _with_records_marked(sheet: Sheet, records: dict[str, str]) -> Sheet:
    marked = {
        name: replace(sheet.about(name), unusable="a record kept by Qualtrics, not an answer")
        for name in sheet.frame
        if name in records
        or _RECORD_NAME.search(name)
        or _RECORD_LABEL.search(sheet.about(name).label or "")
    }
    return replace(sheet, declared={**sheet.declared, **marked})


def _without_trials(sheet: Sheet, records: dict[str, str]) -> Sheet:
    def is_trial(text: str) -> bool:
        if text.isdecimal():
            return bool(int(text) & _NO_SUBJECT_FLAGS)
        return _NO_SUBJECT.fullmatch(text.lower()) is not None

    trials = np.zeros(len(sheet.frame), dtype=bool)
    for name, record in records.items():
        if record in ("status", "distributionchannel"):
            trials |= for_each(sheet.frame[name], is_trial, bool)
    if trials.all():
        return sheet.noting("Qualtrics marks every response as a preview, a test or spam.")
    if not trials.any():
        return sheet
    count = counted(int(trials.sum()), "response")
    note = f"Skipped {count} that Qualtrics marks as a preview, a test or spam."
    return replace(sheet, frame=sheet.frame[~trials].reset_index(drop=True)).noting(note)


def _lists_ticks(sheet: Sheet, name: str) -> bool:
    """Whether `1,2` lists two choices here, and is not a number that someone typed."""
    if sheet.frame[name].dtype.kind in "iufb" or "TEXT" in sheet.about(name).import_id:
        return False
    # Qualtrics can write -99 for a question that was seen and not answered.
    texts = set(distinct_texts(sheet.frame[name])[1]) - {"", "-99"}
    if not (all(map(_TICKS.fullmatch, texts)) and any("," in text for text in texts)):
        return False
    if "QID" in sheet.about(name).import_id:
        return True
    lists = [[int(code) for code in text.split(",")] for text in texts]
    is_thousands = all(100 <= code <= 999 for codes in lists for code in codes[1:])
    return not is_thousands and all(a < b for codes in lists for a, b in pairwise(codes))


def _question_of(name: str) -> str:
    return name.rpartition("_")[0]


def _tick_boxes(sheet: Sheet, names: list[str]) -> tuple[str, ...]:
    """The columns of the questions that have one column for each box, holding 1 or nothing."""
    questions = defaultdict(list)
    for name in names:
        if _question_of(name) and not name.endswith("_TEXT"):
            questions[_question_of(name)].append(name)
    return tuple(
        name
        for boxes in questions.values()
        if len(boxes) > 1
        and {text for box in boxes for text in distinct_texts(sheet.frame[box])[1]} == {"", "1"}
        for name in boxes
    )


def _with_unticked(sheet: Sheet, boxes: tuple[str, ...], records: dict[str, str]) -> Sheet:
    """The sheet with 0 for each empty box of someone who ticked another or finished."""
    present = [name for name in boxes if name in sheet.frame]
    if not present:
        return sheet
    frame = sheet.frame.copy(deep=False)
    filled = pd.DataFrame({name: is_filled(frame[name]) for name in present}, index=frame.index)
    saw_all = np.ones(len(frame), dtype=bool)
    for name in (name for name, record in records.items() if record == "finished"):
        saw_all = for_each(frame[name], lambda text: text.lower() not in ("0", "false"), bool)
    for name in present:
        siblings = [other for other in present if _question_of(other) == _question_of(name)]
        unticked = (saw_all | filled[siblings].any(axis=1)) & ~filled[name]
        frame[name] = frame[name].astype(object).mask(unticked, "0")
    note = f"Read an empty cell as not ticked in {counted(len(present), 'column')} of tick boxes."
    return replace(sheet, frame=frame).noting(note)
