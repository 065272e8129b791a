"""A REDCap data dictionary, and the columns of an export that it describes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from osa_bridge.cohort.cells import as_text, key_of, tidy
from osa_bridge.cohort.source import RedcapField
from osa_bridge.cohort.table import DATES, IDENTIFIER, Declared
from osa_bridge.errors import InputError

_FIXED_CHOICES = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}
_WITH_CHOICES = ("radio", "dropdown", "checkbox", *_FIXED_CHOICES)
_BINARY_WORDS = dict.fromkeys(["no", "n", "false", "unchecked"], "0")
_BINARY_WORDS |= dict.fromkeys(["yes", "y", "true", "checked"], "1")


@dataclass(frozen=True)
class Entry:
    """What the dictionary says of one column: a field, or one box of a checkbox field."""

    field: RedcapField
    box: str | None = None

    @property
    def raw_name(self) -> str:
        return box_name(self.field.name, self.box) if self.box else self.field.name

    @property
    def heading(self) -> str:
        """Its name in an export of labels."""
        choice = f" (choice={self.field.choices[self.box]})" if self.box else ""
        return self.field.label + choice

    @property
    def labels(self) -> dict[str, str]:
        choices = {"0": "No", "1": "Yes"} if self.box else self.field.choices
        return {key_of(code): label for code, label in choices.items()}

    def code_of(self, text: str) -> str | None:
        """A cell as a raw export has it; None if it is none of the field's choices."""
        key, labels = key_of(text), self.labels
        if not labels or key in labels:
            return key
        is_binary = self.box or self.field.type in _FIXED_CHOICES
        codes = _BINARY_WORDS if is_binary else {key_of(v): k for k, v in labels.items()}
        return codes.get(key)

    def declared(self, texts: Iterable[str]) -> Declared:
        """What the column declares, given its cells, which hold either codes or labels."""
        labels, label = self.labels, self.field.label
        if labels and any(key_of(text) not in labels and self.code_of(text) for text in texts):
            labels = {key_of(text): text for text in labels.values()}
        return Declared(
            label=f"{label}: {self.field.choices[self.box]}" if self.box else label or None,
            value_labels=labels,
            questionnaire=self.field.form,
            unusable=self.field.unusable,
        )


def box_name(field: str, code: str) -> str:
    return f"{field}___{re.sub('[^a-z0-9]', '_', code.lower())}"


def read_fields(dictionary: pd.DataFrame) -> tuple[RedcapField, ...]:
    headings = [re.sub("[^a-z]", "", as_text(name).lower()) for name in dictionary.columns]
    if len(headings) < 11 or headings[3] != "fieldtype" or dictionary.empty:
        raise InputError(
            'The dictionary is not a REDCap data dictionary: its fourth column is not "Field '
            "Type\", or it lists no field. Download it from the project's Data Dictionary page."
        )
    rows = [list(map(as_text, row)) for row in dictionary.to_numpy(dtype=object)]
    has_logic = len(headings) > 11 and headings[11].startswith("branchinglogic")
    return tuple(_field(row[:11], row[11] if has_logic else "") for row in rows)


def match_columns(fields: Iterable[RedcapField], names: list[str]) -> dict[str, Entry]:
    """The entry of each column, found by its raw name, or else by its label."""
    entries = list(_entries(fields))
    by_name = {entry.raw_name: entry for entry in entries}
    found = {name: by_name[name.lower()] for name in names if name.lower() in by_name}
    taken = {entry.raw_name for entry in found.values()}
    by_heading = defaultdict(list)
    for entry in entries:
        if entry.raw_name not in taken:
            by_heading[entry.heading].append(entry)
    for name in names:
        # Fields may share a label. Their columns then come in the dictionary's order.
        waiting = by_heading.get(name) or by_heading.get(re.sub(r" \(\d+\)$", "", name))
        if waiting and name not in found:
            found[name] = waiting.pop(0)
    return found


def _entries(fields: Iterable[RedcapField]) -> Iterator[Entry]:
    for field in fields:
        if field.type == "checkbox":
            yield from (Entry(field, code) for code in field.choices)
        elif field.type != "descriptive":
            yield Entry(field)


def _field(row: list[str], logic: str) -> RedcapField:
    name, form, _, kind, label, choices, _, validation, _, _, private = row
    return RedcapField(
        name=name.lower(),
        form=form,
        type=kind,
        label=_without_markup(label),
        choices=_choices(_FIXED_CHOICES.get(kind, choices)) if kind in _WITH_CHOICES else {},
        unusable=_unusable(kind, validation, private),
        shown_if=logic,
    )


def _without_markup(text: str) -> str:
    return tidy(re.sub("</?[a-zA-Z][^<>]*>", " ", text))


def _choices(text: str) -> dict[str, str]:
    pairs = (choice.partition(",") for choice in text.split("|"))
    return {code.strip(): _without_markup(label) for code, _, label in pairs if label.strip()}


def _unusable(kind: str, validation: str, private: str) -> str | None:
    if private.lower() == "y" or validation.startswith(("email", "phone", "zipcode")):
        return IDENTIFIER
    if validation.startswith(("date", "time")):
        return DATES
    return "free text" if kind in ("notes", "file") else None
