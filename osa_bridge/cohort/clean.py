"""From a file to a cohort that is safe to analyse."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from osa_bridge.cohort import guards
from osa_bridge.cohort.coding import Answers, code, hours_between, subject_names
from osa_bridge.cohort.describe import doubts
from osa_bridge.cohort.families import find_families
from osa_bridge.cohort.groups import named_groups
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Cleaned, Codebook, Cohort, Reading, Variable, as_numbers
from osa_bridge.cohort.outcome import code_outcome
from osa_bridge.cohort.plan import Plan, make_plan, open_study
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.cohort.sharing import rare_quotes
from osa_bridge.cohort.studyfile import Cleaning, Derived
from osa_bridge.cohort.table import Table
from osa_bridge.errors import InputError
from osa_bridge.wording import listing

SYNTHETIC_PREFIX = "synthetic-"
"""Simulated subjects' ids start with this, so the mark stays with the rows wherever they go."""


def load_cohort(
    data: Data,
    *,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | float | Sequence[object] | None = None,
    negative: str | float | Sequence[object] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
) -> Cleaned:
    """Read, describe, clean and check a cohort. The options override the study file."""
    return clean(
        make_plan(data, open_study(study, outcome, positive, negative, id, drop, sheet, dictionary))
    )


def clean(plan: Plan) -> Cleaned:
    table, study, rules, log = plan.table, plan.study, plan.study.cleaning, Log()
    if plan.outcome is None:
        raise InputError(
            "Say which column holds the outcome, with --outcome or in a study file. "
            f"The columns are: {listing(table.columns, 30)}."
        )
    for note in table.notes:
        log.file("read", note)
    if plan.id:
        log.column(plan.id, "dropped", "the id, which names the subjects")
    subjects = subject_names(table, plan.id)
    status, positive = code_outcome(plan, plan.outcome, log)
    labelled = ~np.isnan(status)
    log.subjects(subjects[~labelled], "no outcome", "the outcome is blank")
    outcome = status[labelled].astype(np.int64)
    guards.check_class_sizes(outcome, np.arange(len(outcome)), rules.min_class_size)

    variables, readings, columns = _predictors(plan, log)
    answers = pd.DataFrame(columns, index=subjects)[labelled]
    numbers = as_numbers(answers, variables, scored=False)
    included = _subjects_to_keep(numbers, rules, log)
    note = " once those with too many blanks (max_blank_subject) are left out"
    guards.check_class_sizes(
        outcome[included], np.flatnonzero(included), rules.min_class_size, note
    )
    guards.check_leaks(numbers[included], outcome[included], _allowed_leaks(plan), log)
    kept = _columns_to_keep(numbers[included], rules, log)
    variables = [variable for variable in variables if variable.name in kept]
    for name in filter(plan.predictors.__contains__, kept):
        for doubt in doubts(table.columns[name], readings[name]):
            log.column(name, "suspect", doubt)

    family = find_families(plan, numbers, labelled, included, log)
    note = " once repeated rows are counted as one"
    guards.check_class_sizes(outcome[included], family[included], rules.min_class_size, note)

    codebook = Codebook(
        title=study.title or table.title,
        synthetic=study.synthetic or _is_simulated(table),
        outcome=plan.outcome,
        positive=positive,
        withheld=rare_quotes(
            table, log.frame(), pd.Series(family, np.flatnonzero(labelled)), plan.outcome, positive
        ),
        variables=tuple(variables),
        id=plan.id,
        readings={name: readings[name] for name in kept},
        decimal=study.decimal,
        source=table.source,
        **named_groups(plan, variables),
    )
    cohort = Cohort(
        answers[kept],
        pd.Series(outcome, index=answers.index, name="outcome"),
        pd.Series(family, index=answers.index, name="family"),
        codebook,
    )
    return Cleaned(cohort, included, log.frame())


def _predictors(
    plan: Plan, log: Log
) -> tuple[list[Variable], dict[str, Reading], dict[str, Answers]]:
    """Every candidate predictor, in the file's order; a derived one stands where its source did."""
    table = plan.table
    variables, readings, columns = [], {}, dict[str, Answers]()
    sources = {
        name: [table.require(source, "derived") for source in derived.hours_between]
        for name, derived in plan.study.derived.items()
    }
    for name, column in table.columns.items():
        if name in plan.ignored:
            log.column(name, "dropped", plan.ignored[name])
        elif described := plan.predictors.get(name):
            variables.append(described.variable)
            readings[name] = described.reading
            columns[name], unread = code(column, described.variable, described.reading, log)
            if unread > max(0.2 * column.counts.sum(), 2):
                raise InputError(
                    f"In the study file, at columns.{name}: its type, levels or range fit only "
                    f"{column.counts.sum() - unread} of {column.counts.sum()} cells. The column "
                    f"holds {listing(column.texts)}. Correct them, or list the rest under missing."
                )
            if described.spec.reverse:
                log.column(name, "reversed", "so that a higher score means more symptoms")
        for new, (start, end) in sources.items():
            if start == name:
                spec = plan.study.derived[new]
                variables.append(_derived(new, spec))
                readings[new] = Reading(hours_between=(start, end), range=spec.range)
                columns[new] = hours_between(column, table.columns[end], new, readings[new], log)
                log.column(new, "derived", f'the hours from "{start}" to "{end}"')
    if not variables:
        reasons = listing((f"{name} ({why})" for name, why in plan.ignored.items()), longest=100)
        raise InputError(
            f"No column is left to predict from{': ' if reasons else ''}{reasons}. "
            'To use a column that was left out, set its role = "predictor" in a study file.'
        )
    return variables, readings, columns


def _derived(name: str, spec: Derived) -> Variable:
    label = spec.label or name
    return Variable(
        name=name, label=label, kind="continuous", cut=spec.cut, questionnaire=spec.questionnaire
    )


def _allowed_leaks(plan: Plan) -> set[str]:
    entries, derived = set(plan.study.cleaning.allow_leaks), plan.study.derived.keys()
    matches = (plan.table.matching(entry, "allow_leaks") for entry in sorted(entries - derived))
    return entries.union(*matches)


def _subjects_to_keep(numbers: pd.DataFrame, rules: Cleaning, log: Log) -> np.ndarray:
    blank = numbers.isna().to_numpy()
    # Follow-up questions that most subjects rightly skip say nothing about a subject's diligence.
    asked = blank.mean(axis=0) <= max(rules.max_blank_column, 0.5)
    if not asked.any():
        return np.ones(len(numbers), dtype=bool)
    included = blank[:, asked].mean(axis=1) <= rules.max_blank_subject
    reason = f"over {rules.max_blank_subject:.0%} of the answers are blank"
    log.subjects(numbers.index[~included], "too many blanks", reason)
    return included


def _columns_to_keep(numbers: pd.DataFrame, rules: Cleaning, log: Log) -> list[str]:
    blank, varies = numbers.isna().mean(), numbers.min() < numbers.max()
    kept = []
    for name in numbers.columns:
        if blank[name] > rules.max_blank_column:
            log.column(name, "dropped", f"blank for {blank[name]:.0%} of the subjects")
        elif not varies[name]:
            ticks = (
                '; if a blank means "no", set blank in the study file' if blank[name] > 0.2 else ""
            )
            log.column(name, "dropped", f"the same answer from everyone who answered{ticks}")
        else:
            kept.append(name)
    if not kept:
        raise InputError(
            "No column is left to predict from: each is constant or too often blank. To keep "
            "sparse columns, raise max_blank_column under [cleaning] in a study file."
        )
    return kept


def _is_simulated(table: Table) -> bool:
    firsts = (column.texts[0] for column in table.columns.values() if len(column.texts))
    return any(re.fullmatch(rf"{SYNTHETIC_PREFIX}\d+", text.lower()) for text in firsts)
