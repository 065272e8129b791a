"""REDCap's branching logic: which blank cells are questions that were never shown."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import BLANKS, key_of
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers.distinct import for_each, is_filled
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.redcap.dictionary import Entry, box_name
from osa_bridge.cohort.studyfile import setting
from osa_bridge.cohort.table import Sheet
from osa_bridge.cohort.thresholds import STRAY_SHARE
from osa_bridge.wording import counted

_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|(?:\[[\w-]+\])?\[(?P<field>[\w-]+)(?:\((?P<box>[\w.-]+)\))?\]|"""
    r"<>|[<>!=]?=|&&|\|\||\b(?:and|or)\b",
    re.IGNORECASE,
)
_OPERATORS = {"=": "==", "<>": "!=", "&&": "and", "||": "or"}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _NotFollowedError(Exception):
    """The logic uses a function, a smart variable or a field that the export lacks."""


def mark_skipped(sheet: Sheet, entries: Mapping[str, Entry], options: Options) -> Sheet:
    """The sheet with the blanks marked that its branching logic explains."""
    logic, skipped, questions = _Logic(sheet, entries), {}, list(sheet.questions)
    for name, entry in entries.items():
        # A box that was not shown is not ticked, which its 0 already says.
        if not entry.field.shown_if or entry.box or entry.field.unusable:
            continue
        try:
            if (rows := logic.skipped(name)).any():
                skipped[name] = rows
        except _NotFollowedError:
            blanks = ~is_filled(sheet.frame[name])
            settled = options.stored or options.is_outcome(name) or options.leaves_out(name)
            if not settled and STRAY_SHARE < blanks.mean() < 1:
                questions.append(_skipped_or_missing(name, entry, int(blanks.sum())))
    return replace(sheet, not_applicable=skipped, questions=tuple(questions))


@dataclass
class _Logic:
    """Conditions are true, false or unknown: who left "snores" blank may or may not snore."""

    sheet: Sheet
    entries: Mapping[str, Entry]
    _skipped: dict[str, np.ndarray] = field(default_factory=dict)

    def skipped(self, name: str) -> np.ndarray:
        if name not in self._skipped:
            blank = ~is_filled(self.sheet.frame[name])
            # Set first, so that logic which refers to its own field comes to an end.
            self._skipped[name] = np.zeros(len(blank), dtype=bool)
            try:
                if logic := self.entries[name].field.shown_if:
                    hidden = ~self._holds(_parsed(logic))
                    self._skipped[name] = blank & hidden.fillna(False).to_numpy(dtype=bool)
            except _NotFollowedError:
                del self._skipped[name]
                raise
        return self._skipped[name]

    def _holds(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.BoolOp(op, parts):
                join = operator.and_ if isinstance(op, ast.And) else operator.or_
                return reduce(join, map(self._holds, parts))
            case ast.Compare(ast.List([ast.Constant(str(raw_name))]), [op], [value]):
                return self._compared(raw_name, _COMPARISONS[type(op)], _constant(value))
        raise _NotFollowedError

    def _compared(self, raw_name: str, compare: Callable[[Any, Any], Any], value: str) -> pd.Series:
        name = next((n for n, entry in self.entries.items() if entry.raw_name == raw_name), None)
        if name is None:
            raise _NotFollowedError
        entry, missing = self.entries[name], self.sheet.about(name).missing

        def holds(text: str) -> bool | None:
            if text.lower() in BLANKS or key_of(text) in missing:
                return compare("", value) if value == "" and text == "" else None
            code = entry.code_of(text)
            return None if code is None else _compare(compare, code, value)

        results = pd.Series(for_each(self.sheet.frame[name], holds), dtype="boolean")
        try:
            # A question that was itself skipped is known to be empty.
            return results.mask(self.skipped(name), bool(_compare(compare, "", value)))
        except _NotFollowedError:
            return results


def _compare(compare: Callable[[Any, Any], Any], code: str, value: str) -> bool | None:
    try:
        return compare(float(code.replace(",", ".")), float(value))
    except ValueError:
        return compare(code, value) if compare in (operator.eq, operator.ne) else None


def _parsed(logic: str) -> ast.expr:
    """The logic as a Python expression, in which a field is a list of its name. It is never run."""

    def translated(token: re.Match[str]) -> str:
        if token["text"]:
            return repr(token["text"][1:-1])
        if name := token["field"]:
            return repr([box_name(name, token["box"]) if token["box"] else name.lower()])
        return f" {_OPERATORS.get(token[0], token[0].lower())} "

    try:
        tree = ast.parse(_TOKEN.sub(translated, logic).strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _NotFollowedError from error
    operators = (node for node in ast.walk(tree) if isinstance(node, ast.cmpop))
    if any(type(node) not in _COMPARISONS for node in operators):
        raise _NotFollowedError
    return tree.body


def _constant(node: ast.expr) -> str:
    match node:
        case ast.Constant(value):
            return key_of(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return key_of(f"-{value!s}")
    raise _NotFollowedError


def _skipped_or_missing(name: str, entry: Entry, blanks: int) -> Question:
    key = ("branching", entry.field.name)
    return Question(
        f'Column "{name}" has {counted(blanks, "blank")}, and REDCap shows it only if '
        f"{entry.field.shown_if}. That cannot be worked out from this export, so a question that "
        "was skipped cannot be told from an answer that is missing.",
        {
            "If a comparison of exported fields says who was asked": setting(
                *key, to="[field] = '1'"
            ),
            "If every blank is a missing answer": setting(*key, to=""),
            "To leave the column out": setting("columns", name, "role", to="ignore"),
        },
    )
