"""Columns that are kept for subgroups or splits, whether or not they are predictors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from osa_bridge.cohort.coding import Answers, code
from osa_bridge.cohort.guessing.columns import guess_column
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.missing_codes import Codes, find_codes
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.studyfile import ColumnSpec, Study
from osa_bridge.cohort.table import Table
from osa_bridge.cohort.thresholds import MAX_LEVELS, MOST_STATED_LEVELS
from osa_bridge.cohort.variables import column_variables
from osa_bridge.errors import InputError


def read_strata(
    table: Table, keep: Sequence[str], study: Study, coded: Mapping[str, Answers], index: pd.Index
) -> pd.DataFrame:
    """The named columns for every row. One that is `coded` as a predictor keeps those answers."""
    strata = {}
    for wanted in [keep] if isinstance(keep, str) else keep:
        name = wanted if wanted in coded else table.require(wanted, "to report or split by")
        if name == study.outcome:
            raise InputError(f'"{name}" is the outcome. Report or split by another column.')
        answers = coded[name] if name in coded else _answers(table, name, study)
        strata[wanted] = answers if hints(name, "quantity") else _with_codes_as_groups(answers)
    return pd.DataFrame(strata, index=index)


def _with_codes_as_groups(answers: Answers) -> Answers:
    """Numbers that count from 1 with no gap, such as regions 1 to 16, each name a group."""
    if isinstance(answers, pd.Categorical):
        return answers
    codes = np.unique(answers[~np.isnan(answers)]).tolist()
    if len(codes) > MAX_LEVELS or codes != list(range(1, len(codes) + 1)):
        return answers
    places = np.nan_to_num(answers).astype(int) - 1
    return pd.Categorical.from_codes(places, pd.Index([f"{c:g}" for c in codes], dtype="str"))


def _answers(table: Table, name: str, study: Study) -> Answers:
    given = study.columns.get(name, ColumnSpec())
    column = table.columns[name].with_blanks_as(given.blank)
    if (
        len(column.words) > MOST_STATED_LEVELS
        and len(column.words) == len(column.texts)
        and not any(word[0].isdigit() and not word[-1].isdigit() for word in column.words.values())
    ):
        raise InputError(
            f'Column "{name}" has over {MOST_STATED_LEVELS} different values, which are too many '
            "to report or split by. Add a column that groups them, such as the year."
        )
    codes = find_codes({name: column})[name] if study.cleaning.guess_missing_codes else Codes()
    spec = guess_column(
        column, given.model_copy(update={"role": "predictor"}), codes, Doubts(name, study)
    )
    if isinstance(spec, str):
        raise InputError(f'Column "{name}" has {spec}. Report or split by another.')
    if spec.type == "multiple" or spec.parts:
        raise InputError(
            f'Column "{name}" holds several answers in a cell. Name one of its variables, such '
            f'as "{name}: {(spec.parts or spec.levels or "?")[0]}".'
        )
    (predictor,) = column_variables(column, spec)
    return code(table, *predictor).answers
