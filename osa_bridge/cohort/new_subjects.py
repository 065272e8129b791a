"""Reading new subjects by the rules that a cohort was cleaned with."""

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


def read_new_subjects(
    data: Data, codebook: Codebook, *, sheet: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers, shaped like `Cohort.answers`, and a log of what was left blank."""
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
    return frame, log.frame()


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
