"""Filling in all that a study file leaves open."""

from collections.abc import Iterable
from dataclasses import dataclass

from osa_bridge.cohort.coding import labelled_keys, skipped_rows
from osa_bridge.cohort.guessing.columns import guess_column
from osa_bridge.cohort.guessing.derived import derived_variables, doubt_the_age, settle_times
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.missing_codes import Codes, find_codes
from osa_bridge.cohort.guessing.outcome import guess_outcome
from osa_bridge.cohort.guessing.repeats import doubt_repeats
from osa_bridge.cohort.guessing.roles import find_id, names_subjects
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.scales import yes_or_no
from osa_bridge.cohort.strays import are_few
from osa_bridge.cohort.studyfile import ColumnSpec, Study
from osa_bridge.cohort.table import Column, Table
from osa_bridge.cohort.thresholds import MAX_LEVELS
from osa_bridge.errors import InputError
from osa_bridge.wording import listing


@dataclass(frozen=True)
class Guess:
    study: Study
    """Filled in: every column has its settings under its own name, in the file's order."""
    questions: tuple[Question, ...]
    """While there are any, `study` holds only the likeliest answers, and must not be run."""
    doubted: frozenset[str]
    """The columns that the questions are about; `""` stands for the key `group`."""
    remarks: dict[str, list[str]]
    """For the log and the draft: why a column is ignored, or what is suspect in a predictor."""


def guess(table: Table, given: Study, *, complete: bool = True) -> Guess:
    """Fill in the study file from the cells. Unless `complete`, the outcome may be left open."""
    try:
        return _filled_in(table, given, complete)
    except InputError:
        # A column may be lacking only because the header is in doubt.
        if not table.questions:
            raise
        return Guess(given, table.questions, frozenset({""}), {})


def _filled_in(table: Table, given: Study, complete: bool) -> Guess:
    if complete and not given.outcome:
        raise InputError(
            "Say which column holds the outcome, with --outcome or in a study file. "
            f"The columns are: {listing(table.columns, 30)}."
        )
    study, left_out = _with_roles(table, given)
    columns = {n: c.with_blanks_as(study.columns[n].blank) for n, c in table.columns.items()}
    answers = {name: column for name, column in columns.items() if name != study.id}
    codes = find_codes(answers) if study.cleaning.guess_missing_codes else {}
    doubts = {name: Doubts(name, given) for name in columns}
    if study.outcome and (study.positive or study.grades or complete):
        name = study.outcome
        study = guess_outcome(columns[name], study, doubts[name])

    specs = dict(study.columns)
    for name, column in answers.items():
        if name == study.outcome:
            continue
        spec = specs[name]
        if spec.follows is None and (gate := _gate(table, column)):
            spec = spec.model_copy(update={"follows": gate})
        is_skipped = bool(skipped_rows(table, table.columns[name], spec.follows).any())
        found = left_out.get(name) or guess_column(
            column, spec, codes.get(name, Codes()), doubts[name], is_skipped=is_skipped
        )
        if isinstance(found, str):
            doubts[name].notes[:] = [found]
            found = specs[name].model_copy(update={"role": "ignore"})
        specs[name] = found

    ignored = {name: specs[name] for name in left_out}
    doubt_the_age(table, study.model_copy(update={"columns": study.columns | ignored}), doubts)
    study, questions = settle_times(table, study.model_copy(update={"columns": specs}))
    doubted = {name for name, found in doubts.items() if found.questions}
    looks_for_visits = given.group is None and study.cleaning.group_repeated_ids
    if looks_for_visits and (question := doubt_repeats(table, study)):
        questions.append(question)
        doubted.add("")
    own = (question for found in doubts.values() for question in found.questions)
    return Guess(
        study,
        (*table.questions, *own, *questions),
        frozenset(doubted),
        {name: found.notes for name, found in doubts.items()},
    )


def column_settings(table: Table, study: Study) -> dict[str, ColumnSpec]:
    """Each column's settings: those of the patterns that match it, then those under its name."""
    settings: dict[str, dict[str, object]] = {name: {} for name in table.columns}
    for key in sorted(study.columns, key=lambda key: table.find(key) is not None):
        for name in table.matching(key, "named under [columns] in the study file"):
            settings[name] |= study.columns[key].model_dump(exclude_unset=True)
    return {name: ColumnSpec.model_validate(given) for name, given in settings.items()}


def _with_roles(table: Table, given: Study) -> tuple[Study, dict[str, str]]:
    """The study with its outcome, id, groups and derived variables, and the columns left out."""
    specs = column_settings(table, given)
    outcome = table.require(given.outcome, "the outcome") if given.outcome else None
    id = table.require(given.id, "the id") if given.id else None
    if outcome and outcome == id:
        raise InputError(f'"{id}" cannot be both the outcome and the id. Change one of them.')
    if given.id is None and (found := find_id(table)) and found != outcome:
        id = found if specs[found].role != "predictor" else None
    if id:
        specs[id] = specs[id].model_copy(update={"role": None})
    if outcome:
        specs[outcome] = specs[outcome].model_copy(update={"role": None})

    group = [table.require(name, "at group in the study file") for name in given.group or ()]
    if outcome in group:
        raise InputError(f'"{outcome}" cannot be both the outcome and the group. Change one.')

    def unless_wanted(names: Iterable[str], reason: str) -> dict[str, str]:
        return {name: reason for name in names if specs[name].role != "predictor"}

    left_out = unless_wanted(group, "keeps rows on one side of each split")
    if given.cleaning.group_repeated_ids:
        group += [
            n for n, c in table.columns.items() if n not in (id, outcome) and names_subjects(c)
        ]
    dropped = [name for pattern in given.drop for name in table.matching(pattern, "to drop")]
    ignored = dict.fromkeys(dropped, ColumnSpec(role="ignore"))
    derived = derived_variables(table, given, specs | ignored)
    for name, rule in derived.items():
        left_out |= unless_wanted(rule.sources, f'replaced by "{name}"')
    left_out |= dict.fromkeys(dropped, "left out on request")
    update = {"outcome": outcome, "id": id, "group": tuple(dict.fromkeys(group))}
    return given.model_copy(update={**update, "derived": derived, "columns": specs}), left_out


def _gate(table: Table, column: Column) -> str | None:
    """The yes-or-no column before one headed "If yes, ...", if its no leaves that one blank."""
    if not (hints(column.name, "follow-up") or hints(column.declared.label or "", "follow-up")):
        return None
    names = list(table.columns)
    for name in reversed(names[: names.index(column.name)]):
        gate = table.columns[name]
        if hints(name, "follow-up") or hints(gate.declared.label or "", "follow-up"):
            continue
        if len(gate.texts) > MAX_LEVELS:
            return None
        said = [yes_or_no(key) for key in labelled_keys(gate)]
        noes = gate.counts[[answer is False for answer in said]].sum()
        skipped = skipped_rows(table, column, name).sum()
        return name if skipped and True in said and are_few(noes - skipped, gate) else None
    return None
