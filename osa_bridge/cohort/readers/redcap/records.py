"""One row for each record, from an export with a row for each event or repeated form."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers.distinct import distinct_texts, for_each, is_filled
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.redcap import columns
from osa_bridge.cohort.readers.redcap.dictionary import Entry
from osa_bridge.cohort.studyfile import setting
from osa_bridge.cohort.table import Sheet
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, listing, suggestion

_ARM = re.compile(r"_arm_\d+\w*$| \(Arm \d+.*\)$")
_DATE = re.compile(r"|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{2,4}.*")


def first_instances(sheet: Sheet, record: str) -> Sheet:
    """One row per record and event: each repeating form's first instance joins the main row."""
    frame = sheet.frame
    event, instrument, instance = (
        columns.find(frame, names)
        for names in (columns.EVENT, columns.INSTRUMENT, columns.INSTANCE)
    )
    if not any(is_filled(frame[name]).any() for name in (instrument, instance) if name):
        return sheet
    keys = pd.DataFrame(
        {
            "record": _record_numbers(frame[record]),
            "event": for_each(frame[event], str) if event else "",
            "form": for_each(frame[instrument], str) if instrument else "",
            "instance": for_each(frame[instance], _instance_number, int) if instance else 0,
        }
    )
    if (keys.duplicated() & ((keys["form"] == "") | bool(instance))).any():
        raise _no_record_id(record)
    first = keys.sort_values("instance", kind="stable").drop_duplicates(["record", "event", "form"])
    row = keys.groupby(["record", "event"], sort=False).ngroup().to_numpy()
    joined = {}
    for name, cells in frame.items():
        sources = first.index[is_filled(cells)[first.index]].to_numpy()
        joined[name] = _gathered(cells, sources, row)
    return replace(sheet, frame=pd.DataFrame(joined)).noting(
        "Joined each repeating form's first instance to its record, and skipped "
        f"{counted(len(frame) - len(first), 'later instance')}."
    )


def join_events(sheet: Sheet, entries: Mapping[str, Entry], record: str, options: Options) -> Sheet:
    """One row per record, each column taken from one event.

    A blank is never filled from another event, which may lie after treatment.
    """
    frame, chosen = sheet.frame, options.study.events
    column = columns.find(frame, columns.EVENT)
    if column is None and chosen:
        raise InputError(
            f"The study file lists events, and the data has no column {columns.EVENT[0]}. "
            "Remove events from it."
        )
    if column is None or chosen == () or (options.stored and not options.stored.events):
        return sheet
    if not is_filled(frame[column]).any():
        return sheet
    events = for_each(frame[column], _event_name)
    records = _record_numbers(frame[record])
    order = _in_order(events, records)
    known = options.stored.events if options.stored else {}
    if chosen is None and records.max() + 1 == len(frame) and not set(known.values()) & set(order):
        return sheet
    if pd.DataFrame({"record": records, "event": events}).duplicated().any():
        raise _no_record_id(record)

    wanted = _listed_events(chosen, order) if chosen else order
    held = _events_with_answers(frame, entries, events, wanted)
    taken = {
        name: known.get(name) or (found or wanted)[-1 if options.is_outcome(name) else 0]
        for name, found in held.items()
        if name not in (record, column)
    }
    repeated = [
        name
        for name in taken
        if len(held[name]) > 1 and (options.is_outcome(name) or _is_predictor(sheet, name, options))
    ]
    if repeated and chosen is None and options.stored is None:
        sheet = replace(sheet, questions=(*sheet.questions, _which_events(repeated, order)))
    rows = {event: np.flatnonzero(events == event) for event in set(taken.values())}
    joined = {
        name: _gathered(cells, rows[taken[name]] if name in taken else frame.index, records)
        for name, cells in frame.items()
    }
    note = f"Joined each record's events ({listing(wanted)}) into one row."
    return replace(sheet, frame=pd.DataFrame(joined)).noting(note).remembering(events=taken)


def _gathered(cells: pd.Series, sources: Iterable[int], row: np.ndarray) -> pd.Series:
    """For each joined row, the cell of the first of these source rows that belongs to it."""
    places = np.asarray(sources, dtype=int)
    rows, first = np.unique(row[places], return_index=True)
    return cells.iloc[places[first]].set_axis(rows).reindex(range(row.max() + 1))


def _record_numbers(ids: pd.Series) -> np.ndarray:
    """The rows' records, numbered from 0. A row without an id is a record of its own."""
    texts = for_each(ids, str)
    return pd.factorize(np.where(texts == "", np.arange(len(texts)), texts))[0]


def _instance_number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _event_name(text: str) -> str:
    """Each arm has its own baseline, and labels are spelt otherwise than names. They are one."""
    return re.sub(r"\W+", "_", _ARM.sub("", text).lower()).strip("_")


def _in_order(events: np.ndarray, records: np.ndarray) -> list[str]:
    """The events, by how early they come among a record's rows."""
    place = pd.Series(records).groupby(records).cumcount()
    return place.groupby(events, sort=False).mean().sort_values(kind="stable").index.tolist()


def _listed_events(chosen: Iterable[str], events: list[str]) -> list[str]:
    for name in chosen:
        if _event_name(name) not in events:
            raise InputError(
                f'The data has no event "{name}" (at events in the study file). '
                f"{suggestion(name, events)}"
            )
    return list(map(_event_name, chosen))


def _events_with_answers(
    frame: pd.DataFrame, entries: Mapping[str, Entry], events: np.ndarray, wanted: list[str]
) -> dict[str, list[str]]:
    answered = {str(name): is_filled(cells) for name, cells in frame.items()}
    for boxes in columns.checkboxes(answered, entries):
        ticks = [for_each(frame[name], columns.is_ticked, bool) for name in boxes]
        if (ticked := np.any(ticks, axis=0)).any():
            answered |= dict.fromkeys(boxes, ticked)
    rows = {event: events == event for event in wanted}
    return {
        name: [event for event in wanted if (filled & rows[event]).any()]
        for name, filled in answered.items()
    }


def _is_predictor(sheet: Sheet, name: str, options: Options) -> bool:
    if sheet.about(name).unusable or options.leaves_out(name):
        return False
    return not all(map(_DATE.fullmatch, distinct_texts(sheet.frame[name])[1]))


def _which_events(repeated: list[str], events: list[str]) -> Question:
    return Question(
        f"REDCap holds {listing(repeated, 6)} at more than one event ({listing(events)}). "
        "List the events to use: each predictor is taken from the first of them that has it, and "
        "the outcome from the last. Leave out any after treatment.",
        {
            "To use the first event alone": setting("events", to=events[:1]),
            "To use them all": setting("events", to=events),
            "To keep each event as a row, with a record's rows on one side of each split": setting(
                "events", to=[]
            ),
        },
    )


def _no_record_id(name: str) -> InputError:
    return InputError(
        f'The rows of this REDCap export cannot be joined by "{name}": several have one value '
        "there for the same event and form. Name the record id with --id, or remove the repeats."
    )
