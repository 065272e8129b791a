"""Telling rows of totals, means and notes from subjects."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers.likeness import ColumnSample, Row, is_answer, is_number, likeness
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.subjects import Statistic, Subjects
from osa_bridge.cohort.studyfile import setting
from osa_bridge.wording import listing

_FOOTER_ROWS = 30
"""How many rows at the end may be notes, or summaries under any name."""
_LABEL_COLUMNS = 2
"""Further up, a summary is known by a word in one of the first columns."""
_FEWEST_COMPARED = 10
"""Fewer subjects than this do not show what is unusual for one."""
_ANSWER_SHARE = 0.25
_MOST_SUMMARIES = 200
"""A word that begins a larger share of the rows, or more of them, is an answer."""
_CELLS_OF_A_NOTE = 2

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


def _worded(pattern: str) -> str:
    """The word alone, or as in `Total (n = 60)` and `Mean, ward A`."""
    return rf"(?:overall )?(?:{pattern})(?:[ ,:.(/±].*)?"


_LABEL = _worded("|".join(_STATISTICS))


Verdicts = dict[int, bool | None]
"""Whether the row at each place is no subject. None: it may be either."""


def find_summaries(
    body: np.ndarray, after_gap: np.ndarray, options: Options
) -> tuple[list[int], tuple[Question, ...]]:
    """The places of the summaries and notes, among rows of which some follow an empty one."""
    listed = options.stored.summary_rows if options.stored else options.study.summary_rows
    words = {word.casefold() for word in listed or ()}
    labels, everyone = _labelled_rows(body, words), Subjects(body)
    verdicts: Verdicts = (
        _judged(everyone, labels, after_gap)
        if listed is None
        else {place: label.casefold() in words for place, label in labels.items()}
    )
    subjects = everyone.without(place for place, verdict in verdicts.items() if verdict)
    verdicts |= _footer(subjects, after_gap)
    skipped = [place for place, verdict in verdicts.items() if verdict]
    doubtful = {_first_word(body[place]) for place, verdict in verdicts.items() if verdict is None}
    # A new subject who may be a total gets a risk, which harms nobody.
    if not doubtful or listed is not None or options.stored:
        return skipped, ()
    certain = {labels[place] for place in skipped if place in labels}
    return skipped, (_summary_or_subject(doubtful, certain),)


def _first_word(cells: Iterable[object]) -> str:
    return next((text for text in map(as_text, cells) if text and not is_number(text)), "")


def _labelled_rows(body: np.ndarray, known: set[str]) -> dict[int, str]:
    """The rows whose first word is one such as Total, and that word."""
    places = set(range(len(body))[-_FOOTER_ROWS:])
    for column in body.T[:_LABEL_COLUMNS]:
        positions, distinct = pd.factorize(column)
        cells = pd.Index(distinct, dtype="str").str.strip().str.lower()
        is_label = np.append(cells.str.fullmatch(_LABEL) | cells.isin(known), False)
        places.update(np.flatnonzero(is_label[positions]).tolist())
    labels = {}
    for place in sorted(places):
        first = _first_word(body[place])
        if first.casefold() in known or re.fullmatch(_LABEL, first.lower()):
            labels[place] = first
    return labels


def _judged(everyone: Subjects, labels: dict[int, str], after_gap: np.ndarray) -> Verdicts:
    body, end = everyone.body, len(everyone.body)
    while end and (end - 1 in labels or (body[end - 1] != "").sum() <= _CELLS_OF_A_NOTE):
        end -= 1

    def verdict(place: int, subjects: Subjects) -> bool | None:
        words = {labels.get(place + step, labels[place]) for step in (-1, 0, 1)}
        apart = bool(after_gap[place]) or len(words) > 1
        return _is_summary(subjects, place, labels[place], apart=apart, last=place >= end)

    most = min(max(_ANSWER_SHARE * len(body), 2), _MOST_SUMMARIES)
    answers = {word for word, count in Counter(labels.values()).items() if count > most}
    subjects = everyone.without(place for place, word in labels.items() if word not in answers)
    # A word that is one subject's answer is the others' too, and their numbers then count.
    for place, word in labels.items():
        if word not in answers and verdict(place, subjects) is False:
            answers.add(word)
    suspects = frozenset(place for place, word in labels.items() if word not in answers)
    subjects = subjects if suspects == subjects.excluded else everyone.without(suspects)
    return {place: verdict(place, subjects) for place in suspects}


def _is_summary(
    subjects: Subjects, place: int, label: str, *, apart: bool, last: bool
) -> bool | None:
    """The verdict on a row that begins with a word such as Total."""
    row = subjects.row(place)
    if not subjects.answers or label in (home := subjects.answers[row.index(label)]).cells:
        return False
    rest = ["" if cell == label else cell for cell in row]
    if subjects.gives_answers(rest):
        return None if apart and last and not home.are_categories else False
    if len(subjects.places) < _FEWEST_COMPARED:
        return None
    named = next(v for k, v in _STATISTICS.items() if re.fullmatch(_worded(k), label.lower()))
    if subjects.summarised_cells(place, named):
        return True
    if not subjects.could_include(place, rest):
        return apart or ((last or np.sum in named) and not home.are_categories) or None
    # No sum lies among the numbers that it adds up.
    if not last or (np.sum in named and home.are_categories):
        return False
    return (apart and not home.are_categories) or None


def _footer(subjects: Subjects, after_gap: np.ndarray) -> Verdicts:
    """The notes at the end, and the summaries there that have no name or an unknown one."""
    verdicts, suspects = Verdicts(), list[int]()
    for place in subjects.places[_FEWEST_COMPARED:][::-1][:_FOOTER_ROWS].tolist():
        row = subjects.row(place)
        if _is_note(row, subjects.answers):
            verdicts[place] = True
        elif not subjects.gives_answers(row) and (
            after_gap[place] or _stands_out(row, subjects.answers)
        ):
            suspects.insert(0, place)
        else:
            break
    is_below_summary = is_below_gap = False
    for place in suspects:
        above = subjects.without([*verdicts, *range(place, len(subjects.body))])
        is_below_summary |= place - 1 in subjects.excluded
        is_below_gap |= after_gap[place]
        odd, word = above.odd_cells(place), _first_word(subjects.body[place])
        summarised = above.summarised_cells(place, _ANY if is_below_summary else _UNNAMED)
        # A subject's 0 may well be a mean that is rounded, so a gap needs decimals beside it.
        precise = [i for i in summarised if not above.row(place)[i].isdecimal()]
        if odd & summarised or (summarised and is_below_summary) or (precise[1:] and is_below_gap):
            verdicts[place] = is_below_summary = True
        elif odd and word and (is_below_gap or is_below_summary):
            verdicts[place] = None
    return verdicts


def _is_note(row: Row, columns: list[ColumnSample]) -> bool:
    filled = sum(map(bool, row))
    if filled > _CELLS_OF_A_NOTE or 2 * filled > len(row):
        return False
    return not likeness(row, columns).alike


def _stands_out(row: Row, columns: list[ColumnSample]) -> bool:
    """A quick look at a sample of the rows, which spares most files the arithmetic."""
    novel = []
    for cell, answers in zip(row, columns, strict=True):
        if is_answer(cell) and not answers.admit(cell):
            return True
        if is_answer(cell) and answers.are_numbers:
            is_item = 2 * len(set(answers.cells)) <= len(answers.cells)
            is_long = len(cell) > max(map(len, answers.cells))
            novel.append(is_long or (is_item and cell not in answers.cells))
    return 2 * sum(novel) > len(novel)


def _summary_or_subject(doubtful: set[str], certain: set[str]) -> Question:
    return Question(
        f"A row begins with {listing(sorted(doubtful))}, as a row of totals would, but its numbers "
        "do not summarise the other rows and could be a subject's.",
        {
            "If it is a subject": setting("summary_rows", to=sorted(certain)),
            "If it is not": setting("summary_rows", to=sorted(certain | doubtful)),
        },
    )
