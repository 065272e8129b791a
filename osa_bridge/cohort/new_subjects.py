"""Reading new subjects by the rules that a cohort was cleaned with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort.coding import Answers, code, hours_between, level_type, subject_names
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.missing_codes import codes_outside
from osa_bridge.cohort.model import Codebook, Reading, Variable
from osa_bridge.cohort.readers import Data, read_new_table
from osa_bridge.cohort.table import Table
from osa_bridge.errors import InputError
from osa_bridge.wording import listing

MOST_BLANK = 0.5
"""With a larger share of blanks, a risk would describe the imputation and not the subject."""


@dataclass(frozen=True)
class NewSubjects:
    answers: pd.DataFrame
    """Shaped like `Cohort.answers`, with every row of the file."""
    log: pd.DataFrame
    notes: pd.Series
    """What was done to each subject's row; empty text if nothing."""
    withheld: pd.Series
    """The reason, for only those subjects who can get no risk."""


def read_new_subjects(data: Data, codebook: Codebook, *, sheet: str | None = None) -> NewSubjects:
    """Read subjects by the rules of the study that the codebook describes."""
    source = codebook.source.model_copy(
        update={"decimal": codebook.decimal or codebook.source.decimal}
    )
    table, log = read_new_table(data, source, sheet), Log()
    for note in table.notes:
        log.file("read", note)
    columns, absent = {}, []
    for variable in codebook.variables:
        answers = _answers(table, variable, codebook.readings.get(variable.name, Reading()), log)
        if answers is None:
            absent.append(variable.name)
            log.column(variable.name, "absent", "not in the file, so blank for everyone")
            answers = np.full(table.row_count, np.nan)
            if variable.kind != "continuous":
                answers = pd.Categorical(answers, dtype=level_type(variable))
        columns[variable.name] = answers
    _check_enough_columns(codebook, absent)

    frame = pd.DataFrame(columns, index=subject_names(table, table.find(codebook.id or "")))
    for name in frame:
        if seen := codebook.readings.get(name, Reading()).seen:
            _note_far_values(frame[name], *seen, log)
    sparse = frame.index[frame.isna().mean(axis=1) > MOST_BLANK]
    blank = pd.Series("more than half of the answers are blank", sparse, dtype="str")
    far = log.frame().query("target == 'subject'").set_index("name")["reason"]
    withheld = pd.concat([blank, far]).groupby(level=0, sort=False).first()
    return NewSubjects(frame, log.frame(), pd.Series("", frame.index, dtype="str"), withheld)


def _answers(table: Table, variable: Variable, reading: Reading, log: Log) -> Answers | None:
    if name := table.find(variable.name):
        column = table.columns[name].with_blanks_as(reading.blank)
        column.require_clear_numbers()
        missing = [*reading.missing, *column.declared.missing]
        if reading.seen:
            missing += codes_outside(column.numbers, *reading.seen)
        reading = reading.model_copy(update={"missing": tuple(dict.fromkeys(missing))})
        return code(column, variable, reading, log)[0]
    start, end = map(table.find, reading.hours_between or ("", ""))
    if start and end:
        return hours_between(table.columns[start], table.columns[end], variable.name, reading, log)
    return None


def _note_far_values(values: pd.Series, low: float, high: float, log: Log) -> None:
    span = high - low
    # Metres among centimetres lie close to the range by difference, and far from it by ratio.
    floor = max(low - span, low / 10) if low > 0 else low - span
    far = (values < floor) | (values > high + span)
    reason = f'"{values.name}" is far outside the study\'s {low:g} to {high:g}; check the unit'
    log.subjects(values.index[far], "suspect", reason)


def _check_enough_columns(codebook: Codebook, absent: list[str]) -> None:
    total = len(codebook.variables)
    if len(absent) > total / 2:
        others = " Or score on another subset, with --subset." * (len(codebook.subsets) > 1)
        raise InputError(
            f"The new data has only {total - len(absent)} of the study's {total} columns; it "
            f"lacks {listing(absent, 8)}. Name its columns as in the study's data.{others}"
        )
