"""Noticing a column whose repeated values look like one subject's visits."""

import numpy as np
import pandas as pd

from osa_bridge.cohort.coding import code
from osa_bridge.cohort.model import as_numbers
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.repeats import value_ranks
from osa_bridge.cohort.studyfile import Study, setting
from osa_bridge.cohort.table import Table
from osa_bridge.cohort.thresholds import (
    ALIKE,
    FEWEST_PAIRS,
    MOST_CEILINGS,
    MOST_PAIRS,
    MOST_VISITS,
    STANDARD_ERRORS,
)
from osa_bridge.cohort.variables import predictors

_MOST_COMPARED = 200
"""So many predictors show whether two rows are alike."""


def doubt_repeats(table: Table, study: Study) -> Question | None:
    """Ask about the column, if any, whose repeats answer far more alike than chance allows."""
    repeating = {
        # A value in many rows is a code or a ceiling, and no person.
        name: value_ranks(column, MOST_VISITS)
        for name, column in table.columns.items()
        if max(FEWEST_PAIRS, table.row_count / MOST_VISITS)
        < len(column.texts)
        <= column.filled - FEWEST_PAIRS
        and name != study.outcome
        and (column.counts > MOST_VISITS).sum() <= MOST_CEILINGS
        and not hints(name, "quantity", "never zero")
    }
    found = predictors(table, study)[:_MOST_COMPARED] if repeating else []
    if not found:
        return None
    answers = pd.DataFrame({v.name: code(table, v, reading).answers for v, reading in found})
    numbers = as_numbers(answers, [variable for variable, _ in found], scored=False)
    centred = numbers - numbers.mean()
    standardised = (centred / centred.abs().mean()).fillna(0).to_numpy()
    sources = np.array([reading.column or variable.name for variable, reading in found])
    distances = {
        name: _relative_distance(labels, standardised, sources != name)
        for name, labels in repeating.items()
    }
    alike = sorted(
        (name for name in distances if distances[name] < ALIKE), key=distances.__getitem__
    )
    # Once a subject's id is known, that their height repeats too is no news.
    if not alike or {study.id, *(study.group or ())}.intersection(alike):
        return None
    return Question(
        f'Rows with one value of "{alike[0]}" answer much alike, as one subject\'s visits would. '
        "Such rows must stay on one side of each split.",
        {
            "If they are one subject or one family": setting("group", to=alike[0]),
            "If they are unrelated": setting("group", to=[]),
        },
    )


def _relative_distance(labels: np.ndarray, answers: np.ndarray, used: np.ndarray) -> float:
    """How far apart rows with one value are, over rows with neighbouring values; 1 if as far.

    Neighbouring values of a measurement or a total go with alike answers too; an id's do not.
    """
    # In a file sorted by site, rows with one value would otherwise be next to each other there too.
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")][np.sum(labels < 0) :]
    ranked = labels[order]
    firsts = np.flatnonzero(np.diff(ranked) == 0)
    firsts = firsts[:: 1 + len(firsts) // MOST_PAIRS]
    # Each row is held against both kinds: repeats are commonest where subjects differ least.
    neighbours = np.searchsorted(ranked, ranked[firsts], side="right") % max(len(order), 1)
    within, across = (
        np.abs(answers[order[firsts]] - answers[order[others]]) @ used
        for others in (firsts + 1, neighbours)
    )
    # Exact copies are joined in any case, and would make every column look like an id.
    within, across = within[within > 0], across[within > 0]
    if len(within) < FEWEST_PAIRS:
        return 1.0
    error = np.sqrt(within.var() / len(within) + across.var() / len(across))
    beyond_chance = across.mean() - within.mean() > STANDARD_ERRORS * error
    return float(within.mean() / across.mean()) if beyond_chance else 1.0
