"""Cells that look like answers and are none: missing-data codes, and boxes that nobody saw."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import key_of
from osa_bridge.cohort.readers.distinct import for_each, is_filled
from osa_bridge.cohort.readers.likeness import is_answer, is_number
from osa_bridge.cohort.readers.redcap import columns
from osa_bridge.cohort.readers.redcap.dictionary import Entry
from osa_bridge.cohort.table import Sheet
from osa_bridge.wording import counted

_SURE_CODES = {"NASK", "ASKU", "NAVU", "UNK"}
_CODES = _SURE_CODES | {"NI", "INV", "NAV", "MSK", "NA", "NP", "OTH", "DER", "UNC", "QS", "QI"}
"""The codes that REDCap offers. Among words, NI or INV may as well be a project's own choice."""
_CODE_LABELS = {"no information", "not asked", "asked but unknown", "temporarily unavailable"}
_LABELLED_CODE = re.compile(rf".+ \(({'|'.join(sorted(_CODES))})\)")
_NUMERIC_CODE = re.compile(r"_\d+|([789])\1+\d?")
"""A project's own code, such as -1 or 999, as it ends the name of a box."""
_YES_OR_NO = {"yes", "no", "true", "false"}


def missing_codes(texts: Iterable[str], entry: Entry | None) -> tuple[str, ...]:
    """The missing-data codes among a column's distinct cells."""
    cells = set(texts)
    sure = {text for text in cells if _is_sure_code(text)}
    possible = cells & _CODES
    if entry:
        choices = {*entry.labels, *map(key_of, entry.labels.values())}
        return tuple(sorted(set(map(key_of, sure | possible)) - choices))
    if possible - sure and (
        sure or all(_is_plain(text) for text in cells - possible if is_answer(text))
    ):
        sure |= possible
    return tuple(sorted(map(key_of, sure)))


def _is_sure_code(text: str) -> bool:
    if text.endswith(")"):
        return _LABELLED_CODE.fullmatch(text) is not None
    return text in _SURE_CODES or text.lower() in _CODE_LABELS


def _is_plain(text: str) -> bool:
    return is_number(text) or text.lower() in _YES_OR_NO


def code_boxes(boxes: Mapping[str, str], entries: Mapping[str, Entry]) -> list[str]:
    """The columns that REDCap adds to a checkbox field, one for each missing-data code."""
    described = any(name in entries for name in boxes)
    numbered = all(choice.isdecimal() or choice.upper() in _CODES for choice in boxes.values())
    return [
        name
        for name, choice in boxes.items()
        if name not in entries
        and (
            _is_sure_code(choice)
            or choice.upper() in (_CODES if described or numbered else _SURE_CODES)
            or (described and _NUMERIC_CODE.fullmatch(choice))
        )
    ]


def with_unseen_boxes_blank(sheet: Sheet, entries: Mapping[str, Entry], record: str) -> Sheet:
    """REDCap writes 0 for each box of a form that was never opened, or of a coded field."""
    frame = sheet.frame.copy(deep=False)
    fields = columns.checkboxes(frame.columns, entries)
    ticked = {
        name: for_each(frame[name], columns.is_ticked, bool) for boxes in fields for name in boxes
    }
    unseen = {name: np.zeros(len(frame), dtype=bool) for name in ticked}
    for boxes in fields:
        for code in code_boxes(boxes, entries):
            unseen |= {name: unseen[name] | ticked[code] for name in boxes}
    for status, names in _forms(list(frame.columns), entries):
        if ticks := {name: ticked[name] for name in names if name in ticked}:
            typed = [
                name
                for name in names
                if name not in (*ticks, record)
                and not columns.is_bookkeeping(name)
                and not (name in entries and entries[name].field.type == "calc")
            ]
            unopened = _unopened(frame, status, typed, np.any(list(ticks.values()), axis=0))
            unseen |= {name: unseen[name] | unopened for name in ticks}
    blanked = 0
    for name, rows in unseen.items():
        if count := int((rows & is_filled(frame[name])).sum()):
            frame[name] = frame[name].astype(object).mask(rows)
            blanked += count
    note = (
        f"Read {counted(blanked, 'cell')} of tick boxes as blank, because the form was never "
        "opened or the field has a missing-data code."
    )
    return replace(sheet, frame=frame).noting(note) if blanked else sheet


def _forms(names: list[str], entries: Mapping[str, Entry]) -> list[tuple[str | None, list[str]]]:
    """Each form's status column and other columns. An export ends each form with its status."""
    forms: list[tuple[str | None, list[str]]] = []
    by_form, members = defaultdict(list), list[str]()
    for name in names:
        if name in entries:
            by_form[entries[name].field.form].append(name)
        if columns.is_status(name) and name not in entries:
            forms.append((name, members))
            members = []
        else:
            members.append(name)
    if not entries:
        return forms
    follows = {name: status for status, members in forms if "?" in str(status) for name in members}
    return [
        (f"{form}_complete" if f"{form}_complete" in names else follows.get(own[-1]), own)
        for form, own in by_form.items()
    ]


def _unopened(
    frame: pd.DataFrame, status: str | None, typed: list[str], any_tick: np.ndarray
) -> np.ndarray:
    incomplete = np.ones(len(frame), dtype=bool)
    if status:
        incomplete = for_each(frame[status], lambda text: text in ("", "0", "Incomplete"), bool)
    # On a form of boxes alone only the status tells, and some projects never set it.
    if not typed and (status is None or 2 * (incomplete & any_tick).sum() > any_tick.sum()):
        return np.zeros(len(frame), dtype=bool)
    return incomplete & ~np.any([any_tick, *(is_filled(frame[name]) for name in typed)], axis=0)
