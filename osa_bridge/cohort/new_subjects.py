"""Reading new subjects by the rules that a cohort was cleaned with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import plain_number
from osa_bridge.cohort.coding import subject_names
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Codebook, Reading
from osa_bridge.cohort.new_answers import read_answers
from osa_bridge.cohort.questions import UnansweredError
from osa_bridge.cohort.readers import Data, read_new_table
from osa_bridge.cohort.table import Table
from osa_bridge.errors import InputError
from osa_bridge.wording import listing

MOST_BLANK = 0.5
"""With a larger share of blanks, a risk would describe the imputation and not the subject."""


@dataclass(frozen=True)
class NewSubjects:
    """Subjects as a study's rules read them.

    Attributes
    ----------
    answers : DataFrame
        Shaped like `Cohort.answers`. It includes the subjects in `withheld`.
    log : DataFrame
        Shaped like `Cleaned.log`.
    notes : Series
        What was done to each subject's row; empty text if nothing.
    withheld : Series
        The reason, for only those subjects who can get no risk.
    """

    answers: pd.DataFrame
    log: pd.DataFrame
    notes: pd.Series
    withheld: pd.Series


def read_new_subjects(data: Data, codebook: Codebook, *, sheet: str | None = None) -> NewSubjects:
    """Read subjects, or just one, by the rules of a study.

    Parameters
    ----------
    data : path or DataFrame
        One row for each subject.
    codebook : Codebook
        The study's. Each of its variables must be in the data.
    sheet : str, optional
        A workbook's sheet, or an R file's data frame.

    Examples
    --------
    >>> read_new_subjects("today.csv", cleaned.cohort.codebook).notes  # doctest: +SKIP
    """
    table = open_new_file(data, codebook, sheet)
    return subjects_of(table, codebook, Log(table.notes))


def open_new_file(data: Data, codebook: Codebook, sheet: str | None) -> Table:
    decimal = codebook.decimal or codebook.source.decimal
    table = read_new_table(data, codebook.source.model_copy(update={"decimal": decimal}), sheet)
    if table.questions:
        raise UnansweredError(table.questions)
    return table


def subjects_of(table: Table, codebook: Codebook, log: Log) -> NewSubjects:
    readings = {v.name: _reading(table, v.name, codebook) for v in codebook.variables}
    _require_columns(table, readings, codebook)
    in_use = {plain_number(code) for r in codebook.readings.values() for code in r.missing}
    read = {v.name: read_answers(table, v, readings[v.name], in_use) for v in codebook.variables}
    # The choices of one column say the same of it, and it is said once.
    columns = {(r.choice and r.column) or name: read[name] for name, r in readings.items()}
    if misfits := [f'Column "{name}" {new.misfit}.' for name, new in columns.items() if new.misfit]:
        raise InputError(
            f"The new data does not fit the study's. {' '.join(misfits)} Write the cells as the "
            "study did, or give each number its unit. If such values are right, state the "
            "column's range or levels in a study file and run the study again."
        )
    index = subject_names(table, table.find(codebook.id or ""))
    answers = pd.DataFrame({name: new.coded.answers for name, new in read.items()}, index=index)
    notes = np.full(table.row_count, "", dtype=object)
    for name, new in columns.items():
        new.coded.log(name, log)
        for _, what, rows in new.coded.remarks:
            notes[rows] += f'"{name}": {what}. '
    sparse = answers.isna().mean(axis=1).to_numpy() > MOST_BLANK
    reasons = {reason: rows for new in read.values() for reason, rows in new.withheld.items()}
    withheld = np.full(table.row_count, "", dtype=object)
    for reason, rows in {**reasons, "more than half of the answers are blank": sparse}.items():
        log.subjects(index[rows], "suspect", reason)
        withheld[rows & (withheld == "")] = reason
    return NewSubjects(
        answers,
        log.frame(),
        pd.Series(notes, index, dtype="str").str.rstrip(),
        pd.Series(withheld, index, dtype="str")[withheld != ""],
    )


def _reading(table: Table, name: str, codebook: Codebook) -> Reading:
    """The study's reading. A derived variable may also come ready-made, under its own name."""
    reading = codebook.readings.get(name, Reading())
    if table.find(name) and not reading.column:
        return reading.model_copy(update={"hours_between": None, "years_between": None})
    return reading


def _require_columns(table: Table, readings: dict[str, Reading], codebook: Codebook) -> None:
    needed = dict.fromkeys(
        column
        for name, reading in readings.items()
        for column in (*reading.columns(name), *filter(None, [reading.follows]))
    )
    if absent := [name for name in needed if not table.find(name)]:
        others = " Or score on another subset, with --subset." * (len(codebook.subsets) > 1)
        raise InputError(
            f"The new data has only {len(needed) - len(absent)} of the study's {len(needed)} "
            f"columns; it lacks {listing(absent, 8)}. Name its columns as in the study's data. "
            f"To have one imputed for everyone, add it with empty cells.{others}"
        )
