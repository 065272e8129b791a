"""Which rows are one subject again, and so must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from osa_bridge.cohort.log import Log
from osa_bridge.cohort.studyfile import Study
from osa_bridge.cohort.table import Column, Table
from osa_bridge.wording import counted

_MANY_COLUMNS = 6
_CHANCE_COPIES = 0.1
"""The share of the joined rows that may be alike by chance. A missed copy does more harm."""
_MANY_COPIES = 0.05
"""With this share of its rows shown to be copies, a file's other rare twins are taken for such."""
_SAMPLED_ROWS = 2_000


def grouped_by(study: Study) -> tuple[str, ...]:
    ids = [study.id] if study.id and study.cleaning.group_repeated_ids else []
    return (*ids, *(study.group or ()))


def find_groups(
    table: Table,
    study: Study,
    numbers: pd.DataFrame,
    labelled: np.ndarray,
    included: np.ndarray,
    log: Log,
) -> np.ndarray:
    """A number for each labelled row, shared by the rows that repeat an id or every answer."""
    links = {}
    for name in grouped_by(study):
        what = "an id" if name == study.id else f'the value of "{name}"'
        links[what] = value_ranks(table.columns[name])[labelled]
    if study.cleaning.group_repeated_answers:
        links["every answer"] = np.where(included, _repeated_answers(numbers), -1)
    return _join(numbers.index, links, log)


def value_ranks(column: Column, most_rows: float = np.inf) -> np.ndarray:
    """Each row's rank among the column's values, whatever their letter case; -1 if blank."""
    # Numbers only give the order: as doubles, two long ids can be equal.
    texts = pd.factorize(column.texts.str.lower(), sort=True)[0]
    order = np.lexsort((texts, column.numbers))
    ranks = np.empty_like(texts)
    ranks[order] = pd.factorize(texts[order])[0]
    return column.spread(np.where(column.counts <= most_rows, ranks, -1), -1)


def patterns(answers: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by the rows whose answers are all alike."""
    return pd.factorize(pd.util.hash_pandas_object(answers, index=False))[0]


def beyond_chance(
    candidates: np.ndarray, chances: np.ndarray, share: float, commonness: np.ndarray | None = None
) -> np.ndarray:
    """The candidates, from the rarest, while chance would have made only this share of them."""
    commonness = chances if commonness is None else commonness
    order = np.argsort(commonness, kind="stable")
    by_chance, found = chances[order].cumsum(), candidates[order].cumsum()
    return candidates & (
        commonness <= commonness[order][by_chance <= share * found].max(initial=-1)
    )


def _repeated_answers(numbers: pd.DataFrame) -> np.ndarray:
    """A label shared by rows whose answers are all alike, beyond what chance explains; else -1."""
    pattern = patterns(numbers)
    copies = _sharing(pattern)
    # A pattern that a tenth of the cohort shares, such as no to everything, is a common answer.
    copied = (copies > 1) & (copies <= max(10, len(numbers) / 10))
    copied &= numbers.count(axis=1).to_numpy() >= _MANY_COLUMNS
    if copied.any():
        if_unrelated, by_neighbours = _twins_by_chance(_without_sums(numbers))
        chances = -np.expm1(-np.maximum(if_unrelated, by_neighbours))
        shown = beyond_chance(copied, chances, _CHANCE_COPIES, if_unrelated)
        has_many = shown.sum() >= max(10, _MANY_COPIES * len(numbers))
        copied = shown | (copied & (if_unrelated < 1) & has_many)
    return np.where(copied, pattern, -1)


def _twins_by_chance(numbers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Two estimates of how many rows would give just each row's answers, if none were a copy.

    The first takes the columns to be unrelated. Symptoms go together, so the second counts the rows
    that differ in one answer alone: chance makes those in step with twins, and copying makes none.
    """
    rows = len(numbers)
    # With a random mark for each answer, their sum names a row, with or without any one column.
    rng, marks = np.random.default_rng(0), []
    for _, column in numbers.items():
        places, answers = pd.factorize(column, use_na_sentinel=False)
        marks.append(rng.integers(2**64, size=len(answers), dtype=np.uint64)[places])
    whole = sum(marks, np.zeros(rows, dtype=np.uint64))
    copies = _sharing(whole)
    twins, neighbours, odds = np.full(rows, float(rows)), np.zeros(rows), np.zeros(rows)
    for mark in marks:
        share = _sharing(mark) / rows
        twins *= share
        neighbours += _sharing(whole - mark) - copies
        odds += (1 - share) / share
    return twins, neighbours / np.maximum(odds, 1)


def _without_sums(numbers: pd.DataFrame) -> pd.DataFrame:
    """Beside a total, or a full set of indicators, no two rows can differ in one answer alone."""
    sample = numbers.iloc[:: 1 + len(numbers) // _SAMPLED_ROWS].fillna(0).to_numpy()
    sample = sample - sample.mean(axis=0)
    unexplained = np.abs(np.linalg.qr(sample, mode="r").diagonal())
    sizes = np.linalg.norm(sample, axis=0)[: len(unexplained)]
    return numbers.drop(columns=numbers.columns[np.flatnonzero(unexplained < 1e-9 * sizes)])


def _sharing(labels: np.ndarray) -> np.ndarray:
    """For each row, how many rows have its label."""
    places = pd.factorize(labels)[0]
    return np.bincount(places)[places]


def _join(subjects: pd.Index, links: dict[str, np.ndarray], log: Log) -> np.ndarray:
    """Number the groups of rows that any of the links joins. A link of -1 joins nothing."""
    rows = len(subjects)
    edges = [np.empty((2, 0), dtype=int)]
    for what, labels in links.items():
        _, first, group, size = np.unique(
            labels, return_index=True, return_inverse=True, return_counts=True
        )
        joined = np.flatnonzero((labels >= 0) & (size[group] > 1))
        edges.append(np.stack([joined, first[group[joined]]]))
        if len(joined):
            groups = counted(len(np.unique(labels[joined])), "group")
            log.subjects(subjects[joined], "grouped", f"shares {what} with another row")
            log.file(
                "grouped",
                f"{len(joined):,} rows share {what} with another row. They form {groups}, each "
                "kept on one side of every split.",
            )
    start, end = np.concatenate(edges, axis=1)
    graph = coo_array((np.ones(len(start)), (start, end)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1].astype(np.int64)
