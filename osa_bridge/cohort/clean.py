"""From a file to a cohort that is safe to analyse."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from osa_bridge.cohort import guards
from osa_bridge.cohort.coding import Answers, Coded, code, subject_names
from osa_bridge.cohort.guessing.study import Guess, guess
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Cleaned, Codebook, Cohort, Reading, as_numbers
from osa_bridge.cohort.outcome import code_outcome, target_of
from osa_bridge.cohort.questions import UnansweredError
from osa_bridge.cohort.readers import Data, PathLike, read_table
from osa_bridge.cohort.repeats import find_groups, grouped_by
from osa_bridge.cohort.rules import read_rules, rule_totals
from osa_bridge.cohort.sharing import rare_quotes
from osa_bridge.cohort.strata import read_strata
from osa_bridge.cohort.strays import are_too_many
from osa_bridge.cohort.studyfile import Cleaning, Study, open_study
from osa_bridge.cohort.subsets import named_groups, score_limits
from osa_bridge.cohort.table import Column, Table
from osa_bridge.cohort.variables import Predictor, predictors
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
    grades: str | Sequence[object] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    keep: Sequence[str] = (),
) -> Cleaned:
    """Read, clean and check a cohort. The options override the study file.

    Parameters
    ----------
    data : path or DataFrame
        One row for each subject.
    study : path, optional
        A study file. What it leaves open is worked out from the cells.
    outcome : str, optional
        The column that holds the diagnosis.
    positive, negative : values, optional
        The outcome's values on each side, or a cut-off such as ``">=5"``.
    grades : values, optional
        In place of those, three or more grades from low to high, such as ``"none,mild,severe"``,
        or the cut-offs between them, such as ``">=1,>=5,>=10"``.
    id : str, optional
        The column that names the subjects.
    drop : sequence of str
        Columns that are no predictors.
    sheet : str, optional
        A workbook's sheet, or an R file's data frame.
    dictionary : path, optional
        A REDCap data dictionary.
    keep : sequence of str
        Columns to keep as ``Cohort.strata``, whether or not they are predictors.

    Raises
    ------
    UnansweredError
        With every doubt about the file that could change the result.

    Examples
    --------
    >>> cleaned = load_cohort("clinic.csv", outcome="ahi", positive=">=5")  # doctest: +SKIP
    """
    rule = {"positive": positive, "negative": negative, "grades": grades}
    given = open_study(
        study, rule, drop, outcome=outcome, id=id, sheet=sheet, dictionary=dictionary
    )
    return clean(data, given, keep)


def clean(data: Data, given: Study, keep: Sequence[str] = ()) -> Cleaned:
    table = read_table(data, given)
    # A site to split by is dropped too, but the user did not ask for that.
    for name in given.drop:
        if name in tuple(keep) and not table.questions:
            table.matching(name, "to report or split by")
    guessed = guess(table, given)
    if guessed.questions:
        raise UnansweredError(guessed.questions)
    return _build_cohort(table, given, guessed, keep)


def _build_cohort(table: Table, given: Study, guessed: Guess, keep: Sequence[str]) -> Cleaned:
    """The cohort that a filled-in study file describes."""
    study, rules, log = guessed.study, guessed.study.cleaning, Log(table.notes)
    if study.id:
        log.column(study.id, "dropped", "the id, which names the subjects")
    subjects = subject_names(table, study.id)
    target = target_of(table.columns[study.outcome or ""], study)
    status, positive = code_outcome(table.columns[target.column], target, log)
    labelled = ~np.isnan(status)
    log.subjects(subjects[~labelled], "no outcome", "the outcome is blank")
    outcome = status[labelled].astype(np.int64)

    candidates, columns = _code_predictors(table, guessed, log)
    answers = pd.DataFrame(columns, index=subjects)[labelled]
    numbers = as_numbers(answers, [variable for variable, _ in candidates], scored=False)
    included = _subjects_to_keep(numbers, rules, log)
    groups = find_groups(table, study, numbers, labelled, included, log)
    guards.check_class_sizes(outcome, included, groups, target, rules.min_class_size)
    allowed = _allowed_leaks(table, study, candidates)
    guards.check_leaks(numbers[included], outcome[included], target.grades, allowed, log)
    names = _columns_to_keep(numbers[included], rules, log)
    kept = [predictor for predictor in candidates if predictor.variable.name in names]
    for name in names:
        for remark in guessed.remarks.get(name, ()):
            log.column(name, "suspect", remark)

    instruments = read_rules(table, given, study, log)
    totals = rule_totals(table, instruments, subjects, log)
    codebook = Codebook(
        title=study.title or table.title,
        synthetic=study.synthetic or is_simulated(table),
        outcome=target.column,
        positive=positive,
        withheld=rare_quotes(
            table, log.frame(), pd.Series(groups, np.flatnonzero(labelled)), target.column, positive
        ),
        target=target,
        variables=tuple(variable for variable, _ in kept),
        id=study.id,
        grouped_by=grouped_by(study),
        readings={v.name: _with_span(reading, columns[v.name]) for v, reading in kept},
        decimal=study.decimal,
        source=table.source,
        score_limits=score_limits(study, kept),
        rules=instruments,
        **named_groups(study, kept),
    )
    cohort = Cohort(
        answers[names],
        pd.Series(outcome, index=answers.index, name="outcome"),
        pd.Series(groups, index=answers.index, name="groups"),
        codebook,
        read_strata(table, keep, study, columns, subjects)[labelled],
        totals[labelled],
    )
    return Cleaned(cohort, included, log.frame())


def _code_predictors(
    table: Table, guessed: Guess, log: Log
) -> tuple[list[Predictor], dict[str, Answers]]:
    specs = guessed.study.columns
    ignored = {n: guessed.remarks[n][0] for n, spec in specs.items() if spec.role == "ignore"}
    found = predictors(table, guessed.study)
    if not found:
        reasons = listing((f"{name} ({why})" for name, why in ignored.items()), longest=100)
        raise InputError(
            f"No column is left to predict from{': ' if reasons else ''}{reasons}. "
            'To use a column that was left out, set its role = "predictor" in a study file.'
        )
    for name, reason in ignored.items():
        log.column(name, "dropped", reason)
    columns, logged = {}, set()
    for variable, reading in found:
        coded = code(table, variable, reading)
        columns[variable.name] = coded.answers
        name = reading.column or variable.name
        if name in logged:
            continue
        logged.add(name)
        coded.log(name, log)
        if name in specs:
            _check_fit(table.columns[name], coded)
            if specs[name].reverse:
                log.column(name, "reversed", "so that a higher score means more symptoms")
            if reading.choice:
                log.column(name, "derived", "one yes-or-no variable for each choice")
        else:
            start, end = reading.columns(name)
            log.column(name, "derived", f'the {reading.unit} from "{start}" to "{end}"')
    return found, columns


def _check_fit(column: Column, coded: Coded) -> None:
    unread, filled = coded.unread.sum(), column.filled
    if are_too_many(unread, filled):
        raise InputError(
            f"In the study file, at columns.{column.name}: its type, levels or range fit only "
            f"{filled - unread} of {filled} cells. The column holds {listing(column.texts)}. "
            "Correct them, or list the rest under missing."
        )


def _with_span(reading: Reading, answers: Answers) -> Reading:
    """The reading with the span of a measurement, which new subjects are held against."""
    if isinstance(answers, pd.Categorical):
        return reading
    low, median, high = np.nanquantile(answers, [0, 0.5, 1]).tolist()
    return reading.model_copy(update={"seen": (low, high), "median": median})


def _allowed_leaks(table: Table, study: Study, candidates: Sequence[Predictor]) -> set[str]:
    entries = set(study.cleaning.allow_leaks)
    others = sorted(entries - {variable.name for variable, _ in candidates})
    allowed = entries.union(*(table.matching(entry, "allow_leaks") for entry in others))
    return allowed | {
        variable.name for variable, reading in candidates if reading.column in allowed
    }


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
        if blank[name] > rules.max_blank_column and (varies[name] or blank[name] == 1):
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


def is_simulated(table: Table) -> bool:
    firsts = (column.texts[0] for column in table.columns.values() if len(column.texts))
    return any(re.fullmatch(rf"{SYNTHETIC_PREFIX}\d+", text.lower()) for text in firsts)
