"""Reading new subjects by the rules that a cohort was cleaned with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import plain_number
from osa_bridge.cohort.clean import is_simulated
from osa_bridge.cohort.coding import Answers, Coded, answered, subject_names
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.missing_codes import outcome_codes
from osa_bridge.cohort.guessing.outcome import guess_outcome
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Codebook, Reading, Target, as_numbers
from osa_bridge.cohort.new_answers import read_answers, with_declared_blanks, with_yes_and_no
from osa_bridge.cohort.outcome import classes, code_outcome, target_of
from osa_bridge.cohort.questions import UnansweredError
from osa_bridge.cohort.readers import Data, read_new_table
from osa_bridge.cohort.repeats import find_groups
from osa_bridge.cohort.rules import rule_totals, rules_of
from osa_bridge.cohort.sharing import rare_quotes
from osa_bridge.cohort.strata import read_strata
from osa_bridge.cohort.studyfile import ColumnSpec, Study
from osa_bridge.cohort.table import Column, Table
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


@dataclass(frozen=True)
class SecondCohort(NewSubjects):
    """New subjects who have an outcome.

    Attributes
    ----------
    outcome : Series
        Like `Cohort.outcome`.
    groups : Series
        Like `Cohort.groups`, by those of the study's id and group columns that the file has.
    strata : DataFrame
        Shaped like `Cohort.strata`.
    totals : DataFrame
        Shaped like `Cohort.totals`.
    codebook : Codebook
        The study's, with this file's title and what must not be quoted of it.
    """

    outcome: pd.Series
    groups: pd.Series
    strata: pd.DataFrame
    totals: pd.DataFrame
    codebook: Codebook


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
    table, log = _read(data, codebook, sheet)
    return _subjects(table, codebook, log)


def read_second_cohort(
    data: Data, codebook: Codebook, *, sheet: str | None = None, keep: Sequence[str] = ()
) -> SecondCohort:
    """Read a cohort and its outcome by the rules of a study. Rows with no outcome are left out.

    Parameters
    ----------
    data, codebook, sheet
        As for `read_new_subjects`.
    keep : sequence of str
        Columns to keep as `strata`, whether or not they are predictors.

    Examples
    --------
    >>> read_second_cohort("site_b.csv", cleaned.cohort.codebook).outcome  # doctest: +SKIP
    """
    table, log = _read(data, codebook, sheet)
    column = table.columns[table.require(codebook.outcome, "the study's outcome")]
    status, _ = code_outcome(column, _target(column, codebook), log)
    labelled = ~np.isnan(status)
    if not labelled.any():
        raise InputError(f'No subject has an outcome in "{column.name}". Use `predict` instead.')
    index = subject_names(table, table.find(codebook.id or ""))
    log.subjects(index[~labelled], "no outcome", "the outcome is blank")
    codebook = codebook.model_copy(update={"rules": rules_of(table, codebook.rules, log)})
    totals = rule_totals(table, codebook.rules, index, log, new=True)
    new = _subjects(table, codebook, log)

    # A category that the study did not have is blank as an answer, and still a subgroup.
    ranked = [v.name for v in codebook.variables if v.kind in ("continuous", "ordinal")]
    complete = [name for name in new.answers if new.answers[name].notna().all()]
    coded: dict[str, Answers] = {name: new.answers[name].values for name in {*ranked, *complete}}
    by = tuple(filter(None, map(table.find, codebook.grouped_by)))
    study = Study(outcome=column.name, group=by)
    numbers = as_numbers(new.answers[labelled], codebook.variables, scored=False)
    groups = find_groups(table, study, numbers, labelled, np.ones(len(numbers), dtype=bool), log)
    subjects = pd.Series(groups, np.flatnonzero(labelled))
    rare = rare_quotes(table, log.frame(), subjects, column.name, positive="")
    rare[codebook.outcome] = (
        *rare.get(column.name, ()),
        *codebook.withheld.get(codebook.outcome, ()),
    )
    own = {"title": table.title, "synthetic": is_simulated(table), "withheld": rare}
    return SecondCohort(
        new.answers[labelled],
        log.frame(),
        new.notes[labelled],
        new.withheld[new.withheld.index.isin(index[labelled])],
        pd.Series(status[labelled].astype(np.int64), index[labelled], name="outcome"),
        pd.Series(groups, index[labelled], name="groups"),
        read_strata(table, keep, study, coded, index)[labelled],
        totals[labelled],
        codebook.model_copy(update=own),
    )


def _read(data: Data, codebook: Codebook, sheet: str | None) -> tuple[Table, Log]:
    decimal = codebook.decimal or codebook.source.decimal
    table = read_new_table(data, codebook.source.model_copy(update={"decimal": decimal}), sheet)
    if table.questions:
        raise UnansweredError(table.questions)
    log = Log()
    for note in table.notes:
        log.file("read", note)
    return table, log


def _subjects(table: Table, codebook: Codebook, log: Log) -> NewSubjects:
    readings = {v.name: _reading(table, v.name, codebook) for v in codebook.variables}
    _require_columns(table, readings, codebook)
    in_use = {plain_number(code) for r in codebook.readings.values() for code in r.missing}
    read = {v.name: read_answers(table, v, readings[v.name], in_use) for v in codebook.variables}
    # The variables of one column say the same of it, and it is said once.
    columns = {readings[name].column or name: new for name, new in read.items()}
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


def _target(column: Column, codebook: Codebook) -> Target:
    """The study's rule, once it is known to class every one of this column's values."""
    target = codebook.target or _rule_of_format_1(column, codebook)
    reading = with_declared_blanks(column, target.reading)
    codes = outcome_codes(column.without(reading.spellings))
    missing = tuple(dict.fromkeys([*reading.missing, *codes.certain]))
    reading = with_yes_and_no(column, (*target.negative, *target.positive), reading)
    target = target.model_copy(update={"reading": reading.model_copy(update={"missing": missing})})
    cells = answered(column, target.reading, Coded())
    # A -1 would pass any rising cut-off as a control.
    below = (code for code in codes.unclear if code.startswith("-"))
    if (unknown := np.isnan(classes(cells, target)) | cells.holds(below)).any():
        rule = listing(target.grades or [*target.negative, *target.positive])
        raise InputError(
            f'Outcome column "{column.name}" holds {listing(cells.texts[unknown], 8, 30)}, which '
            f"the study's rule ({rule}) cannot class. Write those cells as the study did, or "
            "leave them blank."
        )
    return target


def _rule_of_format_1(column: Column, codebook: Codebook) -> Target:
    """Format 1 kept only the positive values, so the negative ones are worked out anew."""
    study = Study(positive=(codebook.positive,), columns={column.name: ColumnSpec()})
    doubts = Doubts(column.name, study)
    study = guess_outcome(column, study, doubts)
    if doubts.questions:
        raise InputError(
            f"{doubts.questions[0].doubt} This run has format 1, which did not keep its negative "
            "values: run the study again."
        )
    return target_of(column, study)
