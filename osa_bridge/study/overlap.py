"""Which subjects of a second cohort the study has already seen.

An id alone proves nothing, as two sites may both number from 1. Nor do equal answers alone, as
many children answer no to everything. Outcomes play no part.
"""

import numpy as np
import pandas as pd
from scipy.stats import binom

from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Cohort
from osa_bridge.cohort.repeats import beyond_chance, patterns

_FALSE_MATCHES = 0.01
"""The share of the matches that chance may have made."""
_NEARLY_ALL = 0.9
_NEIGHBOURS = np.r_[-5:0, 1:6]
_MOST_COMPARED, _ROWS_AT_ONCE = 500, 500


class _Answers:
    """Both cohorts' answers as codes, and how much it tells that a new subject's is matched."""

    def __init__(self, study: Cohort, new: Cohort) -> None:
        both, size = pd.concat([study.codes(), new.codes()]), len(study.outcome)
        places = (pd.factorize(column, use_na_sentinel=False)[0] for _, column in both.items())
        codes = np.array([column.astype(np.int32) for column in places]).T
        self.study, self.new = codes[:size], codes[size:]
        self.surprise = np.empty(self.new.shape, dtype=np.float32)
        for place, (theirs, ours) in enumerate(zip(self.study.T, self.new.T, strict=True)):
            counts = np.bincount(theirs, minlength=ours.max() + 1)
            # A value that occurs once is as likely as any tie between two rare values.
            rare = counts[counts <= max(2, size / 20)]
            tie = ((rare * (rare - 1)).sum() + 1) / (size * (rare.sum() or 1))
            self.surprise[:, place] = -np.log(np.maximum((counts[ours] - 1) / size, tie))
        self.compared = np.random.default_rng(0).permutation(size)[:_MOST_COMPARED]

    def resemblance(self, rows: np.ndarray, twins: np.ndarray) -> np.ndarray:
        """The surprise of the answers that each new row shares with its twin in the study."""
        total = np.zeros(np.broadcast_shapes(rows.shape, twins.shape), dtype=np.float32)
        for ours, theirs, surprise in zip(self.new.T, self.study.T, self.surprise.T, strict=True):
            total += (ours[rows] == theirs[twins]) * surprise[rows]
        return total

    def resemble_no_other(
        self, rows: np.ndarray, twins: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Answers go together, so a likeness is common if some other subject comes near it."""
        alone = np.empty(len(rows), dtype=bool)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            new, twin = rows[part, None], twins[part, None]
            near = self.resemblance(new, self.compared) >= _NEARLY_ALL * self.resemblance(new, twin)
            alone[part] = ~(near & (groups[self.compared] != groups[twin])).any(axis=1)
        return alone


def _by_answers(answers: _Answers, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows with just the answers of a subject of the study, and those that are no chance."""
    size = len(answers.study)
    pattern = patterns(pd.DataFrame(np.r_[answers.study, answers.new], copy=False))
    twins = pd.Series(range(size)).groupby(pattern[:size]).first().reindex(pattern[size:])
    identical, whole = twins.notna().to_numpy(), answers.surprise.sum(axis=1, dtype=float)
    rows = np.flatnonzero(identical)
    unusual = identical.copy()
    unusual[rows] = answers.resemble_no_other(rows, twins.iloc[rows].to_numpy(dtype=int), groups)
    found = beyond_chance(unusual, size * np.exp(-whole), _FALSE_MATCHES)
    # In a file that is mostly a copy of the study's, the common patterns are copies too.
    return identical, identical if found.mean() > 0.5 else found


def _by_id(answers: _Answers, twins: np.ndarray, *, has_ids: bool) -> np.ndarray:
    found, rows = np.zeros(len(twins), dtype=bool), np.flatnonzero(twins >= 0)
    own = answers.resemblance(rows, twins[rows])[:, None]
    agreeing = (answers.new[rows] == answers.study[twins[rows]]).mean(axis=1)
    unusual, each_alone = agreeing >= _NEARLY_ALL, np.arange(len(answers.study))
    unusual[unusual] = answers.resemble_no_other(rows[unusual], twins[rows[unusual]], each_alone)
    sure = beyond_chance(unusual, np.exp(-own[:, 0]), _FALSE_MATCHES)

    # A later visit changes some answers, so the other namesakes are judged together. Each is held
    # against its neighbours in the file, since two files may be sorted alike, as by age.
    beside = (twins[rows, None] + _NEIGHBOURS) % len(answers.study)
    closest = (own > answers.resemblance(rows[:, None], beside)).all(axis=1)[~sure]
    by_chance = binom.sf(closest.sum() - 1, len(closest), 1 / (len(_NEIGHBOURS) + 1))
    revisited = has_ids and by_chance < _FALSE_MATCHES and closest.mean() > 0.5
    found[rows] = sure | revisited | (agreeing[~sure] == 1).all()
    return found


def overlap(study: Cohort, new: Cohort) -> pd.DataFrame:
    """Log entries for the subjects of `new` who are `already seen`, or who only seem to be."""
    answers, has_ids = _Answers(study, new), bool(study.codebook.id)
    # Where a file has no ids its row numbers stand in, which finds a file that has only grown.
    namesakes = study.answers.index.get_indexer(new.answers.index)
    by_id = _by_id(answers, namesakes, has_ids=has_ids)
    identical, by_answers = _by_answers(answers, study.groups.to_numpy())
    seen = new.groups.isin(new.groups[by_id | by_answers]).to_numpy()
    findings = {
        "has the id or row number of a subject of the study, and answers alike": by_id,
        "gave just the answers of a subject of the study, beyond chance": by_answers,
        "shares an id or a group with a row that the study has seen": seen,
        "kept, though a subject of the study gave the same answers, as chance can explain that": (
            identical
        ),
        "kept, though a subject of the study has the same id, as the answers differ": (
            has_ids & (namesakes >= 0)
        ),
    }
    reasons, log = np.select(list(findings.values()), list(findings), ""), Log()
    for reason in findings:
        rows = reasons == reason
        log.subjects(
            new.answers.index[rows], "already seen" if seen[rows].any() else "suspect", reason
        )
    return log.frame()
