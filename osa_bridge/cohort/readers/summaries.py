"""Telling rows of totals, means and notes from subjects."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.questions import Question, quoted
from osa_bridge.cohort.readers.likeness import (
    Answers,
    Row,
    answers_in,
    is_answer,
    is_number,
    likeness,
)
from osa_bridge.cohort.readers.options import Options
from osa_bridge.wording import listing

_FOOTER_ROWS = 30
"""How many rows at the end may be notes, or summaries under any name."""
_COMPARED_ROWS = 60
_FEWEST_COMPARED = 10
"""Fewer subjects than this do not show what is unusual for one."""
_LABEL_COLUMNS = 2
"""Further up, a summary is known by a word in one of the first columns."""
_ANSWER_SHARE = 0.25
"""A word that begins a larger share of the rows is an answer: subtotals are never so many."""
_AGREEING_SHARE = 0.8
_FEWEST_AGREEING = 2
_CELLS_OF_A_NOTE = 2

Statistic = Callable[[np.ndarray], float]
_SD: tuple[Statistic, ...] = (np.std, partial(np.std, ddof=1))
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    r"(grand |sub-? ?)?(totals?|totaal|totale|sum|summe|somme|suma|gesamt)": (np.sum, len),
    r"mean|average|avg|mittelwert|moyenne|media|promedio": (np.mean,),
    r"median": (np.median,),
    r"sd|s\.d|std\.? ?(dev|deviation)?|st\.? ?dev|standard deviation": _SD,
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"n|count|valid n": (len,),
    r"se|sem|variance|range|iqr|mode|(lower|upper) quartile|%|percent": (),
}
_UNNAMED: tuple[Statistic, ...] = (np.sum, np.mean, len, *_SD)
"""The statistics that no subject equals by chance, as one may equal the median or an extreme."""
_ANY: tuple[Statistic, ...] = (*_UNNAMED, np.median, np.min, np.max)
_NUMBER = re.compile(r"([+-]?\d+)(?:[.,](\d+))?")


def _worded(pattern: str) -> str:
    """The word alone, or as in `Total (n = 60)` and `Mean, ward A`."""
    return rf"(?:overall )?(?:{pattern})(?:[ ,:.(/±].*)?"


_LABEL = _worded("|".join(_STATISTICS))


@dataclass(frozen=True)
class Summaries:
    rows: list[int]
    """The places of the rows that are no subjects."""
    words: set[str]
    """The words by which they were known."""
    questions: tuple[Question, ...]


def find_summaries(body: np.ndarray, after_gap: np.ndarray, options: Options) -> Summaries:
    """The summaries and notes among rows that are not empty, given which follow an empty one."""
    listed = options.study.summary_rows
    known = {word.casefold() for word in (options.like.summary_rows if options.like else ())}
    known |= {word.casefold() for word in listed or ()}
    labels = _labelled_rows(body, known)
    verdicts: dict[int, bool | None] = {p: label.casefold() in known for p, label in labels.items()}
    if listed is None:
        unknown = [place for place, is_known in verdicts.items() if not is_known]
        verdicts |= _judged(body, labels, unknown, after_gap)
    skipped = [place for place, verdict in verdicts.items() if verdict]
    words = {labels[place] for place in skipped}
    doubtful = {labels[place] for place, verdict in verdicts.items() if verdict is None}
    # A new subject who may be a total gets a risk, which harms nobody.
    asks = doubtful and options.like is None
    return Summaries(
        [*skipped, *_footer(_Subjects(body, skipped), after_gap)],
        words,
        (_summary_or_subject(doubtful, words),) if asks else (),
    )


def _judged(
    body: np.ndarray, labels: dict[int, str], places: list[int], after_gap: np.ndarray
) -> dict[int, bool | None]:
    """Whether each of these labelled rows is a summary. None: it may be."""
    end = len(body)
    while end and (end - 1 in labels or (body[end - 1] != "").sum() <= _CELLS_OF_A_NOTE):
        end -= 1

    def verdict(place: int, subjects: _Subjects) -> bool | None:
        beside = {labels.get(place + step, labels[place]) for step in (-1, 1)}
        apart = bool(after_gap[place]) or len(beside | {labels[place]}) > 1
        return subjects.is_summary(place, labels[place], apart=apart, last=place >= end)

    uses = Counter(labels.values())
    answers = {word for word, count in uses.items() if count > max(_ANSWER_SHARE * len(body), 2)}
    others = _Subjects(body, [place for place, word in labels.items() if word not in answers])
    # A word that is one subject's answer is the others' too, and their numbers count.
    for place in places:
        if labels[place] not in answers and verdict(place, others) is False:
            answers.add(labels[place])
    excluded = [place for place, word in labels.items() if word not in answers]
    others = others if excluded == others.excluded else _Subjects(body, excluded)
    return {place: labels[place] not in answers and verdict(place, others) for place in places}


def _labelled_rows(body: np.ndarray, known: set[str]) -> dict[int, str]:
    """The rows whose first word is one such as Total, and that word."""
    places = set(range(len(body))[-_FOOTER_ROWS:])
    for column in body.T[:_LABEL_COLUMNS]:
        cells = pd.Series(column, dtype="str").str.strip().str.lower()
        places.update(np.flatnonzero(cells.str.fullmatch(_LABEL) | cells.isin(known)).tolist())
    labels = {}
    for place in sorted(places):
        first = next((t for t in map(as_text, body[place]) if t and not is_number(t)), "")
        if first.casefold() in known or re.fullmatch(_LABEL, first.lower()):
            labels[place] = first
    return labels


@dataclass(frozen=True)
class _Subjects:
    """The rows that are taken for subjects, to compare another with."""

    body: np.ndarray
    excluded: list[int]
    _statistics: dict[Statistic, np.ndarray] = field(default_factory=dict)

    @cached_property
    def places(self) -> np.ndarray:
        return np.delete(np.arange(len(self.body)), self.excluded)

    def row(self, place: int) -> Row:
        return [as_text(cell) for cell in self.body[place]]

    @cached_property
    def answers(self) -> list[Answers]:
        # The last rows may be notes, and would vouch for each other.
        places = self.places[: max(len(self.places) - _FOOTER_ROWS, (len(self.places) + 1) // 2)]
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

    def each(self, statistic: Statistic) -> np.ndarray:
        """The statistic of each column; NaN for one with under two numbers."""
        if statistic not in self._statistics:
            columns = (column[~np.isnan(column)] for column in self.numbers[self.places].T)
            values = [statistic(column) if len(column) > 1 else np.nan for column in columns]
            self._statistics[statistic] = np.array(values, dtype=float)
        return self._statistics[statistic]

    def is_summary(self, place: int, label: str, *, apart: bool, last: bool) -> bool | None:
        """Whether a row that begins with a word such as Total is one. None: it may be."""
        row = self.row(place)
        others = ["" if cell == label else cell for cell in row]
        if not self.answers or label in (home := self.answers[row.index(label)]).cells:
            return False
        if self.gives_answers(others):
            return None if apart and last and not home.are_categories else False
        pattern = next(p for p in _STATISTICS if re.fullmatch(_worded(p), label.lower()))
        is_sum = np.sum in _STATISTICS[pattern]
        if self.agrees(place, _STATISTICS[pattern]):
            return True
        if len(self.places) < _FEWEST_COMPARED:
            return None
        if self.is_like_a_subject(place, others):
            # No sum lies among the numbers that it adds up.
            if not last or (is_sum and home.are_categories):
                return False
            return (apart and not home.are_categories) or None
        return apart or ((last or is_sum) and not home.are_categories) or None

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
        values = self.numbers[place]
        is_huge = values > self.each(np.max) + self.each(np.ptp)
        return bool((is_huge | ((values % 1 > 0) & (self.each(_largest_fraction) == 0))).any())

    def agrees(self, place: int, statistics: tuple[Statistic, ...]) -> bool:
        """Whether its numbers are these statistics of the subjects, to the digits shown."""
        agreeing = []
        for i, cell in enumerate(self.row(place)):
            if (number := _NUMBER.fullmatch(cell)) and self.each(len)[i] > 1:
                rounding = 0.5 * 10.0 ** -min(len(number[2] or ""), 6) + 1e-9
                errors = (abs(self.numbers[place, i] - self.each(of)[i]) for of in statistics)
                agreeing.append(any(error <= rounding for error in errors))
        return sum(agreeing) >= max(_FEWEST_AGREEING, _AGREEING_SHARE * len(agreeing))


def _largest_fraction(numbers: np.ndarray) -> float:
    return (numbers % 1).max()


def _footer(subjects: _Subjects, after_gap: np.ndarray) -> list[int]:
    """The notes at the end, and the summaries there that have no name or an unknown one."""
    enough = len(subjects.places) > _FEWEST_COMPARED
    notes, suspects = [], []
    for place in subjects.places[::-1][:_FOOTER_ROWS].tolist():
        row = subjects.row(place)
        if _is_note(row, subjects.answers if enough else None):
            notes.append(place)
        elif enough and not subjects.gives_answers(row) and _stands_out(row, subjects.answers):
            suspects.append(place)
        else:
            break
    rest = _Subjects(subjects.body, [*subjects.excluded, *notes, *suspects])
    if not len(rest.places):
        return notes
    unnamed = [
        place
        for place in suspects
        if rest.agrees(place, _UNNAMED) and (after_gap[place] or rest.is_odd(place))
    ]
    # Below a summary that is certain, a row needs less to show that it is another.
    first = min((p for p in (*subjects.excluded, *unnamed) if p > rest.places[-1]), default=np.inf)
    further = [p for p in suspects if p > first and (rest.agrees(p, _ANY) or rest.is_odd(p))]
    return sorted({*notes, *unnamed, *further})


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
        lacks_id = not cell and len(answers.shapes) == 1 and not answers.are_numbers
        if lacks_id or (is_answer(cell) and (not answers.admit(cell) or len(cell) > longest)):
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
