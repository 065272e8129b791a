"""Which columns are no predictors: identifiers, dates and free text."""

import re

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.table import DATES, IDENTIFIER, Column, Table

_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DAY = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ t,].*)?|"
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])|"
    rf"([a-z]+, )?(\d\d?(st|nd|rd|th)?[-/. ]*)?{_MONTH}[-/. ]*\d[\d, :apmsthndr]*"
)
_OTHER_TIME = re.compile(
    rf"(19|20)\d\d[-/](19|20)?\d\d([ t,].*)?|\d\d?[- ]{_MONTH}|"
    r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]\.?m\.?)?|\d\d? ?[ap]m"
)


def names_subjects(column: Column) -> bool:
    """Whether this is an id of people, such as `patient_id`, and not of visits or sites."""
    return hints(column.name, "subject id") and _is_named_id(column)


def find_id(table: Table) -> str | None:
    """The column that names the subjects: `patient_id` before `visit_id` before `site_id`."""

    def rank(name: str) -> tuple[bool, int]:
        return names_subjects(table.columns[name]), len(table.columns[name].texts)

    named = [name for name, column in table.columns.items() if _is_named_id(column)]
    return table.id or max(named, key=rank, default=None)


def holds_days(column: Column) -> bool:
    """Whether the cells are whole dates, as text or as a spreadsheet's day numbers."""
    return _mostly(column, _DAY) or _are_day_numbers(column)


def why_unusable(column: Column, *, numeric: bool, durations: bool) -> str | None:
    """Why this is no predictor, judged without the outcome."""
    if column.declared.unusable and not (durations and column.declared.unusable == DATES):
        return column.declared.unusable
    if not len(column.texts):
        return "no answers"
    if _is_named_id(column) or (numeric and _is_serial(column)):
        return IDENTIFIER
    if not durations and _holds_dates(column):
        return DATES
    varied = len(column.texts) > limit.LARGEST_ITEM_SCORE or (
        not numeric and column.counts.max() == 1
    )
    is_small = numeric and not (np.abs(column.numbers) >= limit.SHORTEST_PRIVATE_NUMBER).any()
    return IDENTIFIER if varied and hints(column.name, "private") and not is_small else None


def why_text(column: Column) -> str | None:
    """Why a column of words is no set of categories."""
    if column.declared.value_labels and len(column.texts) <= limit.MAX_LEVELS:
        return None
    # Spellings that differ only in case are one answer.
    distinct = len(set(column.texts[: limit.SAMPLED_TEXTS].str.lower()))
    if distinct > limit.MAX_LEVELS:
        if column.counts.max() == 1 and not column.texts.str.contains(" ").any():
            return IDENTIFIER
        return f"free text, or over {limit.MAX_LEVELS} categories"
    lone = column.texts[column.counts == 1]
    wordy = len(lone) > 1 and np.mean([len(text.split()) for text in lone]) > limit.SENTENCE_WORDS
    scattered = distinct > max(limit.CROWDED, column.filled / 2)
    return "free text" if wordy or scattered or (len(lone) and hints(column.name, "text")) else None


def doubt_an_identifier(column: Column, doubts: Doubts, *, stated: bool) -> None:
    """Ask about long numbers that never repeat, and remark on numbers that only rise."""
    numbers = _distinct_whole_numbers(column)
    if not stated and _are_long(numbers, limit.LONG_NUMBER):
        doubts.ask(
            f"holds long numbers that hardly repeat ({column.texts[0]}), as an identifier would.",
            {"If it is a measurement": doubts.settings(type="continuous"), **doubts.or_leave_out()},
        )
    if (
        len(numbers) >= limit.FEWEST_RISING
        and column.counts.max() == 1
        and (np.diff(numbers) > 0).all()
    ):
        doubts.notes.append("rises from row to row, as an identifier would; drop it if it is one")


def _is_named_id(column: Column) -> bool:
    distinct, filled = len(column.texts), column.filled
    return bool(
        hints(column.name, "subject id", "id")
        and (distinct > filled / 2 or distinct > max(limit.MAX_LEVELS, filled / limit.MOST_VISITS))
        and filled > len(column.positions) / 2
    )


def _distinct_whole_numbers(column: Column) -> np.ndarray:
    """The column's numbers in the order of its rows; none if many repeat or any has a fraction."""
    numbers = column.numbers[~np.isnan(column.numbers)]
    distinct = len(numbers) >= max(limit.FEWEST_SERIALS, limit.DISTINCT_SHARE * column.filled)
    is_serial = distinct and not (numbers % 1).any() and not hints(column.name, "quantity")
    return numbers if is_serial else numbers[:0]


def _are_long(numbers: np.ndarray, size: int) -> bool:
    """Whether the numbers are large, and too precise for a measurement."""
    return bool(len(numbers) and np.median(numbers) >= size and (numbers % 10).any())


def _is_serial(column: Column) -> bool:
    numbers = _distinct_whole_numbers(column)
    if not len(numbers) or any(word[0] in "<>≤≥" for word in column.words.values()):
        return False
    counts_rows = column.counts.max() == 1 and (
        np.ptp(numbers) < limit.ROW_NUMBER_SPREAD * len(numbers)
        or (np.diff(numbers) == 1).mean() > 1 / 2
    )
    is_named = hints(column.name, "serial")
    size = limit.SHORTEST_PRIVATE_NUMBER if is_named else limit.VERY_LONG_NUMBER
    return bool(counts_rows or _are_long(numbers, size))


def _holds_dates(column: Column) -> bool:
    if hints(column.name, "date") and len(column.texts) > limit.LARGEST_ITEM_SCORE:
        return True
    if hints(column.name, "year") and (np.abs(column.numbers - 2000) <= 100).all():
        return True
    return _are_day_numbers(column) or _mostly(column, _DAY, _OTHER_TIME)


def _are_day_numbers(column: Column) -> bool:
    first, last = limit.SPREADSHEET_DAYS
    days = (column.numbers >= first) & (column.numbers <= last) & (column.numbers % 1 == 0)
    # Round figures in that span are sooner incomes than dates.
    return bool(days.all() and (column.numbers % 10).any() and not hints(column.name, "quantity"))


def _mostly(column: Column, *patterns: re.Pattern[str]) -> bool:
    texts = [text.lower() for text in column.texts[: limit.SAMPLED_TEXTS].tolist()]
    return sum(any(p.fullmatch(text) for p in patterns) for text in texts) > len(texts) / 2
