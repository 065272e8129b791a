"""A file and its study file, joined: what is to be done with each column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from osa_bridge.cohort.describe import Description, describe, missing_codes
from osa_bridge.cohort.missing_codes import guess_codes
from osa_bridge.cohort.readers import Data, PathLike, read_table
from osa_bridge.cohort.roles import find_id
from osa_bridge.cohort.studyfile import ColumnSpec, Study, read_study
from osa_bridge.cohort.table import Table
from osa_bridge.errors import InputError


@dataclass(frozen=True)
class Plan:
    study: Study
    table: Table
    outcome: str | None
    id: str | None
    specs: dict[str, ColumnSpec]
    """What the study file says of each column."""
    missing: dict[str, tuple[str, ...]]
    """The codes for "no answer" in each column but the id."""
    predictors: dict[str, Description]
    ignored: dict[str, str]
    """Why each other column, apart from the outcome and the id, is no predictor."""


def open_study(
    path: PathLike | None,
    outcome: str | None,
    positive: object,
    negative: object,
    id: str | None,
    drop: Sequence[str],
    sheet: str | None,
    dictionary: PathLike | None,
) -> Study:
    study = Study() if path is None else read_study(Path(path))
    return study.overridden(outcome, positive, negative, id, drop, sheet, dictionary)


def make_plan(data: Data, study: Study) -> Plan:
    table = read_table(data, study)
    outcome = table.require(study.outcome, "the outcome") if study.outcome else None
    id = table.require(study.id, "the id") if study.id else None
    if outcome and outcome == id:
        raise InputError(f'"{id}" cannot be both the outcome and the id. Change one of them.')
    specs = _specs(table, study)
    filled = {name: c.with_blanks_as(specs[name].blank) for name, c in table.columns.items()}
    table = replace(table, columns=filled)
    if study.id is None and (found := find_id(table)) and found != outcome:
        id = found if specs[found].role != "predictor" else None

    left_out = {
        name: "left out on request"
        for pattern in study.drop
        for name in table.matching(pattern, "to drop")
    }
    for name, derived in study.derived.items():
        if table.find(name):
            raise InputError(f'The derived variable "{name}" has the name of a column. Rename it.')
        for source in derived.hours_between:
            source = table.require(source, f"at derived.{name} in the study file")
            if specs[source].role != "predictor":
                left_out[source] = f'replaced by "{name}"'

    answers = {name: column for name, column in table.columns.items() if name != id}
    guessed = guess_codes(answers) if study.cleaning.guess_missing_codes else {}
    missing = {
        name: missing_codes(column, specs[name], guessed.get(name, ()))
        for name, column in answers.items()
    }
    described = {
        name: left_out.get(name) or describe(column, specs[name], missing[name])
        for name, column in answers.items()
        if name != outcome
    }
    predictors = {name: d for name, d in described.items() if isinstance(d, Description)}
    ignored = {name: reason for name, reason in described.items() if isinstance(reason, str)}
    return Plan(study, table, outcome, id, specs, missing, predictors, ignored)


def _specs(table: Table, study: Study) -> dict[str, ColumnSpec]:
    """Each column's settings: those of the patterns that match it, then those under its name."""
    settings: dict[str, dict[str, object]] = {name: {} for name in table.columns}
    for key in sorted(study.columns, key=lambda key: table.find(key) is not None):
        for name in table.matching(key, "named under [columns] in the study file"):
            settings[name] |= study.columns[key].model_dump(exclude_unset=True)
    return {name: ColumnSpec.model_validate(given) for name, given in settings.items()}
