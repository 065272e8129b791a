"""Reading a second cohort, with its outcome, by the rules of a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort.clean import is_simulated
from osa_bridge.cohort.coding import Answers, Coded, answered, subject_names
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.missing_codes import outcome_codes
from osa_bridge.cohort.guessing.outcome import guess_outcome
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Codebook, Target, as_numbers
from osa_bridge.cohort.new_answers import dates_in_words, with_declared_blanks, with_yes_and_no
from osa_bridge.cohort.new_subjects import NewSubjects, open_new_file, subjects_of
from osa_bridge.cohort.outcome import classes, code_outcome, cut_off, target_of
from osa_bridge.cohort.readers import Data
from osa_bridge.cohort.repeats import find_groups
from osa_bridge.cohort.rules import rule_totals, rules_of
from osa_bridge.cohort.sharing import rare_quotes
from osa_bridge.cohort.strata import read_strata
from osa_bridge.cohort.studyfile import ColumnSpec, Study
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.thresholds import SMALL_NUMBER
from osa_bridge.cohort.times import day_numbers
from osa_bridge.errors import InputError
from osa_bridge.wording import listing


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
    table = open_new_file(data, codebook, sheet)
    log = Log(table.notes)
    column = table.columns[table.require(codebook.outcome, "the study's outcome")]
    status, _ = code_outcome(column, _target(column, codebook), log)
    labelled = ~np.isnan(status)
    if not labelled.any():
        raise InputError(f'No subject has an outcome in "{column.name}". Use `predict` instead.')
    index = subject_names(table, table.find(codebook.id or ""))
    log.subjects(index[~labelled], "no outcome", "the outcome is blank")
    codebook = codebook.model_copy(update={"rules": rules_of(table, codebook.rules, log)})
    totals = rule_totals(table, codebook.rules, index, log, new=True)
    new = subjects_of(table, codebook, log)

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


def _target(column: Column, codebook: Codebook) -> Target:
    """The study's rule, once it is known to class every one of this column's values."""
    target = codebook.target or _rule_of_format_1(column, codebook)
    reading = with_declared_blanks(column, target.reading)
    codes = outcome_codes(column.without(reading.spellings))
    reading = with_yes_and_no(column, (*target.negative, *target.positive), reading)
    target = target.model_copy(update={"reading": reading.with_missing(codes.certain)})
    cells = answered(column, target.reading, Coded())
    cuts = [abs(cut[1]) for cut in map(cut_off, target.positive) if cut]
    if target.measured and max(cuts) < SMALL_NUMBER and (days := list(day_numbers(cells))):
        raise InputError(
            f'Outcome column "{column.name}" {dates_in_words(cells, days)}. Write those cells as '
            "they were typed, or leave them blank."
        )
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
