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


def _repeated_answers(numbers: pd.DataFrame) -> np.ndarray:
    """A label shared by rows whose answers are all alike, beyond what chance explains; else -1."""
    rows = len(numbers)
    pattern = pd.factorize(pd.util.hash_pandas_object(numbers, index=False))[0]
    copies = np.bincount(pattern)[pattern]
    # A pattern that a tenth of the cohort shares, such as no to everything, is a common answer.
    repeated = np.flatnonzero((copies > 1) & (copies <= max(10, rows / 10)))
    if not len(repeated):
        return np.full(rows, -1)
    log_chance = np.zeros(len(repeated))
    for _, column in numbers.items():
        answer = pd.factorize(column, use_na_sentinel=False)[0]
        log_chance += np.log(np.bincount(answer)[answer[repeated]] / rows)
    many = numbers.iloc[repeated].count(axis=1).to_numpy() >= _MANY_COLUMNS
    copied = repeated[many & (log_chance < -np.log(rows))]
    labels = np.full(rows, -1)
    labels[copied] = pattern[copied]
    return labels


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
