"""Telling rows of totals, means and notes from subjects."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.questions import Question, quoted
from osa_bridge.cohort.readers.likeness import Answers, Row, answers_in, is_answer, likeness
from osa_bridge.cohort.readers.options import Options
from osa_bridge.wording import listing

_FOOTER_ROWS = 30
"""How many rows at the end may be notes, or summaries under any name."""
_COMPARED_ROWS = 60
_FEWEST_COMPARED = 10
"""Fewer subjects than this do not show what is unusual for one."""
_LABEL_COLUMNS = 2
"""Further up, a summary is known by a word in one of the first columns."""
_AGREEING_SHARE = 0.8
_FEWEST_AGREEING = 2
_CELLS_OF_A_NOTE = 2

Statistic = Callable[[np.ndarray], float]
_SD: tuple[Statistic, ...] = (np.std, partial(np.std, ddof=1))
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    r"(grand |sub-? ?)?(totals?|totaal|totale|sum|summe|somme|suma|gesamt)": (np.sum, len, np.mean),
    r"mean|average|avg|mittelwert|moyenne|media|promedio": (np.mean,),
    r"median": (np.median,),
    r"sd|s\.d|std\.? ?(dev|deviation)?|st\.? ?dev|standard deviation": _SD,
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"n|count|valid n": (len,),
    r"se|sem|variance|range|iqr|mode|%|percent": (),
}
_UNNAMED: tuple[Statistic, ...] = (np.sum, np.mean, len, *_SD)
"""The statistics that no subject equals by chance, as one may equal the median or an extreme."""
_NUMBER = re.compile(r"([+-]?\d+)(?:[.,](\d+))?")


def _worded(pattern: str) -> str:
    """The word alone, or as in `Total (n = 60)` and `Mean, ward A`."""
    return rf"(?:overall )?(?:{pattern})(?:[ ,:.(/±].*)?"


_LABEL = _worded("|".join(_STATISTICS))


@dataclass
class Summaries:
    rows: list[int] = field(default_factory=list)
    """The places of the rows that are no subjects."""
    words: set[str] = field(default_factory=set)
    """The words by which they were known."""
    questions: tuple[Question, ...] = ()


def find_summaries(body: np.ndarray, after_gap: np.ndarray, options: Options) -> Summaries:
    """The summaries and notes among rows that are not empty, given which follow an empty one."""
    listed = options.study.summary_rows
    known = {word.casefold() for word in (options.like.summary_rows if options.like else ())}
    known |= {word.casefold() for word in listed or ()}
    labels = _labelled_rows(body, known)
    subjects = _Subjects(body, np.isin(np.arange(len(body)), list(labels), invert=True))
    found, doubtful = Summaries(), set()
    for place, label in labels.items():
        if label.casefold() in known or listed is not None:
            verdict: bool | None = label.casefold() in known
        else:
            beside = {labels.get(place + step, label).casefold() for step in (-1, 1)}
            apart = after_gap[place] or beside != {label.casefold()}
            verdict = subjects.is_summary(place, label, apart=apart)
        if verdict:
            found.rows.append(place)
            found.words.add(label)
        elif verdict is None:
            doubtful.add(label)
    found.rows += _footer(subjects, set(found.rows), after_gap)
    if doubtful and options.like is None:
        found.questions = (_summary_or_subject(doubtful, found.words),)
    return found


def _labelled_rows(body: np.ndarray, known: set[str]) -> dict[int, str]:
    """The rows that begin with a word such as Total, and that word."""
    places = set(range(len(body))[-_FOOTER_ROWS:])
    for column in body.T[:_LABEL_COLUMNS]:
        cells = pd.Series(column, dtype="str").str.strip().str.lower()
        places.update(np.flatnonzero(cells.str.fullmatch(_LABEL) | cells.isin(known)).tolist())
    labels = {}
    for place in sorted(places):
        first = next(filter(None, map(as_text, body[place])), "")
        if first.casefold() in known or re.fullmatch(_LABEL, first.lower()):
            labels[place] = first
    return labels


@dataclass(frozen=True)
class _Subjects:
    """The rows that are taken for subjects, to compare another with."""

    body: np.ndarray
    rows: np.ndarray

    def row(self, place: int) -> Row:
        return [as_text(cell) for cell in self.body[place]]

    @cached_property
    def answers(self) -> list[Answers]:
        places = np.flatnonzero(self.rows)
        # The last rows may be notes, and would vouch for each other.
        places = places[: max(len(places) - _FOOTER_ROWS, (len(places) + 1) // 2)]
        spread = places[:: max(1, len(places) // _COMPARED_ROWS)]
        return answers_in([self.row(place) for place in spread])

    @cached_property
    def numbers(self) -> np.ndarray:
        numbers = np.full(self.body.shape, np.nan)
        for i, answers in enumerate(self.answers):
            if answers.are_numbers:
                places, cells = pd.factorize(self.body[:, i])
                texts = pd.Series(cells, dtype="str").str.replace(",", ".")
                numbers[:, i] = pd.to_numeric(texts, errors="coerce").to_numpy(float)[places]
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def is_summary(self, place: int, label: str, *, apart: bool) -> bool | None:
        """Whether a row that begins with a word such as Total is one. None: it may be."""
        row = self.row(place)
        if not self.answers:
            return False
        home, others = self.answers[row.index(label)], _without(row, label)
        if self.gives_answers(others) or home.admit(label):
            return False
        pattern = next(p for p in _STATISTICS if re.fullmatch(_worded(p), label.lower()))
        if self.agrees(place, _STATISTICS[pattern]):
            return True
        if self.rows.sum() < _FEWEST_COMPARED:
            return None
        if home.are_categories and self.is_like_a_subject(place, others):
            return False
        return True if apart or not self.is_like_a_subject(place, others) else None

    def gives_answers(self, row: Row) -> bool:
        """Whether it has words, an id or a date as subjects do. A summary has numbers."""
        return any(
            not answers.are_numbers and is_answer(cell) and answers.admit(cell)
            for cell, answers in zip(row, self.answers, strict=False)
        )

    def is_like_a_subject(self, place: int, row: Row) -> bool:
        found = likeness(row, self.answers)
        return 2 * found.alike >= len(row) - 1 and not found.unlike and not self.is_odd(place)

    def is_odd(self, place: int) -> bool:
        """Whether it has a number that no subject would: a huge one, or a fraction of an item."""
        for value, others in zip(self.numbers[place], self._others(place), strict=True):
            if len(others) and not np.isnan(value):
                is_huge = value > others.max() + np.ptp(others)
                if is_huge or (value % 1 and not (others % 1).any()):
                    return True
        return False

    def agrees(self, place: int, statistics: tuple[Statistic, ...]) -> bool:
        """Whether its numbers are these statistics of the subjects, to the digits shown."""
        agreeing = []
        for cell, others in zip(self.row(place), self._others(place), strict=True):
            if len(others) > 1 and (number := _NUMBER.fullmatch(cell)):
                rounding = 0.5 * 10.0 ** -min(len(number[2] or ""), 6) + 1e-9
                value = float(cell.replace(",", "."))
                agreeing.append(any(abs(value - of(others)) <= rounding for of in statistics))
        return sum(agreeing) >= max(_FEWEST_AGREEING, _AGREEING_SHARE * len(agreeing))

    def _others(self, place: int) -> list[np.ndarray]:
        others = self.numbers[self.rows & (np.arange(len(self.rows)) != place)]
        return [column[~np.isnan(column)] for column in others.T]


def _without(row: Row, label: str) -> Row:
    return ["" if cell == label else cell for cell in row]


def _footer(subjects: _Subjects, labelled: set[int], after_gap: np.ndarray) -> list[int]:
    """The notes at the end, and the summaries there that have no name or an unknown one."""
    enough = subjects.rows.sum() > _FEWEST_COMPARED
    notes, suspects = [], []
    for place in range(len(subjects.rows))[::-1][:_FOOTER_ROWS]:
        if place in labelled:
            continue
        row = subjects.row(place)
        if _is_note(row, subjects.answers if enough else None):
            notes.append(place)
        elif enough and not subjects.gives_answers(row) and _stands_out(row, subjects.answers):
            suspects.append(place)
        else:
            break
    rows = subjects.rows.copy()
    rows[[*notes, *suspects]] = False
    rest = _Subjects(subjects.body, rows)
    unnamed = [
        place
        for place in suspects
        if rest.agrees(place, _UNNAMED) and (after_gap[place] or rest.is_odd(place))
    ]
    return [*notes, *unnamed]


def _is_note(row: Row, columns: list[Answers] | None) -> bool:
    filled = sum(map(bool, row))
    if len(row) > 2 and filled == 1 and " " in row[0]:
        return True
    if columns is None or filled > _CELLS_OF_A_NOTE or 2 * filled > len(row):
        return False
    return not likeness(row, columns).alike


def _stands_out(row: Row, columns: list[Answers]) -> bool:
    """A quick look at a sample of the rows, which spares most files the arithmetic."""
    for cell, answers in zip(row, columns, strict=False):
        longest = max(map(len, answers.cells), default=0)
        if is_answer(cell) and (not answers.admit(cell) or len(cell) > longest):
            return True
    return False


def _summary_or_subject(doubtful: set[str], certain: set[str]) -> Question:
    def line(words: set[str]) -> str:
        return f"summary_rows = [{', '.join(map(quoted, sorted(words)))}]"

    return Question(
        f"A row begins with {listing(sorted(doubtful))}, as a row of totals would, but its numbers "
        "do not summarise the other rows and could be a subject's.",
        {"If it is a subject": line(certain), "If it is not": line(certain | doubtful)},
    )
