"""The columns that REDCap adds to an export, under their raw names and under their labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from osa_bridge.cohort.readers.redcap.dictionary import Entry

# Names are compared in small letters with underscores, as other programs rewrite the rest.
EVENT = ("redcap_event_name", "event_name")
INSTRUMENT = ("redcap_repeat_instrument", "repeat_instrument")
INSTANCE = ("redcap_repeat_instance", "repeat_instance")
RECORD = ("record_id",)

_STATUS = re.compile(r".+_complete|Complete\?( \(\d+\))?", re.IGNORECASE)
_OTHER = re.compile(
    r"redcap_.+|event_name|repeat_instrument|repeat_instance|data_access_group|survey_identifier|"
    r"survey_timestamp.*"
)
_BOX = re.compile(r"(.+?)___(\w+)|(.+) \(choice=(.+)\)(?: \(\d+\))?")


def _plain(name: str) -> str:
    return re.sub("[ .]", "_", name.lower())


def find(names: Iterable[str], spellings: tuple[str, ...]) -> str | None:
    return next((name for name in names if _plain(name) in spellings), None)


def is_export(names: list[str]) -> bool:
    """Whether the names alone show that REDCap wrote the file."""
    marked = any(_plain(name).startswith("redcap_") or name == "record_id" for name in names)
    has_boxes, has_status = (any(map(test, names)) for test in (_BOX.fullmatch, is_status))
    signs = [has_boxes, has_status, *(find(names, own) for own in (RECORD, EVENT, INSTRUMENT))]
    return marked or sum(map(bool, signs)) >= 2 or "Complete? (2)" in names


def is_status(name: str) -> bool:
    return _STATUS.fullmatch(name) is not None


def is_bookkeeping(name: str) -> bool:
    return is_status(name) or name.endswith("_timestamp") or bool(_OTHER.fullmatch(_plain(name)))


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
