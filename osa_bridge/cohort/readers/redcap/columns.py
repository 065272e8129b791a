"""The columns that REDCap adds to an export, under their raw names and under their labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from osa_bridge.cohort.readers.redcap.dictionary import Entry

EVENT = ("redcap_event_name", "Event Name")
INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument")
INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
RECORD = ("record_id", "Record ID")

_STATUS = re.compile(r".+_complete|Complete\?( \(\d+\))?")
_OTHER = re.compile(
    r"redcap_.+|.+_timestamp|Event Name|Repeat Instrument|Repeat Instance|Data Access Group|"
    r"Survey Identifier|Survey Timestamp( \(\d+\))?"
)
_BOX = re.compile(r"(.+?)___(\w+)|(.+) \(choice=(.+)\)(?: \(\d+\))?")


def find(names: Iterable[str], spellings: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in spellings), None)


def is_export(names: list[str]) -> bool:
    """Whether the names alone show that REDCap wrote the file."""
    marked = any(name.startswith("redcap_") for name in names)
    if marked or "Complete?" in names or find(names, ("record_id", *INSTRUMENT)):
        return True
    has_boxes = any(map(_BOX.fullmatch, names))
    labelled = find(names, RECORD) and (has_boxes or find(names, EVENT))
    return bool(labelled or (has_boxes and any(map(is_status, names))))


def is_status(name: str) -> bool:
    return _STATUS.fullmatch(name) is not None


def is_bookkeeping(name: str) -> bool:
    return is_status(name) or _OTHER.fullmatch(name) is not None


def checkboxes(names: Iterable[str], entries: Mapping[str, Entry]) -> list[dict[str, str]]:
    """For each checkbox field, its columns and the choice that each stands for."""
    fields = defaultdict[str, dict[str, str]](dict)
    for name in names:
        if match := _BOX.fullmatch(name):
            fields[match[1] or match[3]][name] = match[2] or match[4]
        elif name in entries and (box := entries[name].box):
            fields[entries[name].field.name][name] = box
    return list(fields.values())


def is_ticked(text: str) -> bool:
    return text.lower() not in ("", "0", "unchecked", "no", "false", "na")
