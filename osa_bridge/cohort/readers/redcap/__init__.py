"""What is particular to a REDCap export, of raw data or of labels."""

from collections.abc import Mapping
from dataclasses import replace

from osa_bridge.cohort.readers.distinct import distinct_texts
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.redcap import columns
from osa_bridge.cohort.readers.redcap.branching import mark_skipped
from osa_bridge.cohort.readers.redcap.dictionary import Entry, match_columns
from osa_bridge.cohort.readers.redcap.records import first_instances, join_events
from osa_bridge.cohort.readers.redcap.unanswered import (
    code_boxes,
    missing_codes,
    with_unseen_boxes_blank,
)
from osa_bridge.cohort.source import RedcapField
from osa_bridge.cohort.table import Declared, Sheet
from osa_bridge.errors import InputError
from osa_bridge.wording import suggestion

_BOOKKEEPING = "a record kept by REDCap, not an answer"


def interpret(sheet: Sheet, fields: tuple[RedcapField, ...], options: Options) -> Sheet:
    """The sheet as REDCap meant it. One from elsewhere is returned as it is."""
    names = list(sheet.frame.columns)
    fields = _with_branching(fields, options.study.branching)
    was_redcap = options.stored and options.stored.is_redcap
    if not (fields or was_redcap or options.study.events or columns.is_export(names)):
        return sheet
    entries = match_columns(fields, names)
    if fields and not entries and not options.stored:
        raise InputError(
            "The dictionary describes none of the data's columns. Use this project's dictionary."
        )
    id = next((name for name, entry in entries.items() if entry.field is fields[0]), None)
    record = id or _record_column(names, options.study.id)
    frame = sheet.frame.reset_index(drop=True)
    sheet = replace(sheet, frame=frame, id=id, declared=_declared(sheet, entries, record))
    sheet = with_unseen_boxes_blank(sheet, entries, record)
    sheet = join_events(first_instances(sheet, record), entries, record, options)
    return mark_skipped(sheet, entries, options).remembering(is_redcap=True, fields=fields)


def _with_branching(
    fields: tuple[RedcapField, ...], branching: Mapping[str, str]
) -> tuple[RedcapField, ...]:
    names = [field.name for field in fields]
    for name in sorted(branching.keys() - names):
        hint = suggestion(name, names) if names else "Give the dictionary with --dictionary."
        raise InputError(
            f'The dictionary has no field "{name}" (under [branching] in the study file). {hint}'
        )
    return tuple(
        field.model_copy(update={"shown_if": branching.get(field.name, field.shown_if)})
        for field in fields
    )


def _record_column(names: list[str], stated: str | None) -> str:
    """The record id, which REDCap puts just before its own columns whatever it is called."""
    own = columns.find(names, (*columns.EVENT, *columns.INSTRUMENT, *columns.INSTANCE))
    before_own = names[max(names.index(own) - 1, 0)] if own else names[0]
    stated = next((name for name in names if name.casefold() == (stated or "").casefold()), None)
    return columns.find(names, columns.RECORD) or stated or before_own


def _declared(sheet: Sheet, entries: Mapping[str, Entry], record: str) -> dict[str, Declared]:
    fields = columns.checkboxes(sheet.frame.columns, entries)
    added = {name for boxes in fields for name in code_boxes(boxes, entries)}
    declared = {}
    for name in sheet.frame:
        own, entry = sheet.about(name), entries.get(name)
        if entry is None and (name in added or columns.is_bookkeeping(name)):
            declared[name] = replace(own, unusable=_BOOKKEEPING)
            continue
        holds_text = name != record and sheet.frame[name].dtype.kind not in "iuf"
        texts = distinct_texts(sheet.frame[name])[1] if holds_text else []
        missing = (*own.missing, *missing_codes(texts, entry))
        declared[name] = replace(entry.declared(texts) if entry else own, missing=missing)
    return declared
