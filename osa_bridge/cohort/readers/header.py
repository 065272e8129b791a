"""Finding the rows of names and labels at the top of a grid, and each column's name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers.likeness import (
    ColumnSample,
    Row,
    column_samples,
    is_number,
    likeness,
)
from osa_bridge.cohort.readers.options import Options
from osa_bridge.errors import InputError

LAST_HEADER_ROW = 100
_COMPARED_ROWS = 30
"""How many rows further down show what a subject's row looks like."""
TOP_ROWS = LAST_HEADER_ROW + _COMPARED_ROWS
_FULL_SHARE = 0.6
"""A row of names has more than this share of the cells of the fullest row. Titles have fewer."""
_MOST_GUESSED_ROWS = 3
_FEW_ROWS = 10
_FEWEST_LABELS = 2
_FEWEST_LABELS_OVER_WORDS = 4
"""Words among words say less than words among numbers: a subject may give a rare answer."""


@dataclass(frozen=True)
class Header:
    start: int
    """How many rows lie above it."""
    end: int
    """How many rows lie above the subjects."""
    rows: list[Row]
    """Those of its rows that are not empty."""
    questions: tuple[Question, ...] = ()


def find_header(path: Path, cells: Sequence[Sequence[object]], options: Options) -> Header:
    """The header among a file's first rows."""
    width = max(map(len, cells), default=0)
    padded = ([*map(as_text, row), *[""] * (width - len(row))] for row in cells)
    filled: dict[int, Row] = {place: row for place, row in enumerate(padded) if any(row)}
    places, top = list(filled), list(filled.values())
    if not top:
        raise InputError(f"{path.name} holds no table. Export the data again.")
    given, count = options.study.header_row, options.study.header_rows
    known = options.stored.header if options.stored else ()
    is_known = False
    if given is not None:
        if given > LAST_HEADER_ROW or given - 1 not in filled:
            raise InputError(
                f"Row {given} of {path.name} holds no column names. Correct "
                f"header_row in the study file; it can be at most {LAST_HEADER_ROW}."
            )
        start = places.index(given - 1)
    elif known and (found := _place_of(known[0], top)) is not None:
        start, is_known = found, True
        repeated = sum(takewhile(bool, map(_repeats, top[start + 1 :], known[1:])))
        count = 1 + repeated if repeated else None
    else:
        start = _first_full_row(top)
        _require_names(path, top, start, places[start])

    may_rise = count is None or (count > 1 and given is None and not known)
    rises = may_rise and start > 0 and _needs_headings(top[start - 1], top[start])
    start -= rises
    is_sure = True
    if count is None:
        is_stacked = rises or (start + 1 < len(top) and _interlock(top[start], top[start + 1]))
        count = _with_import_ids(top[start:]) or 1 + is_stacked
        # Among a few new subjects, a strange first row is a strange subject.
        if not is_known or len(top) - start > _FEW_ROWS:
            count, is_sure = _with_labels(top[start:], count)
    own = places[start : start + count]
    asks = not is_sure and options.stored is None
    questions = (_labels_or_subject(own[0], count, places[start + count]),) if asks else ()
    return Header(own[0], own[-1] + 1, top[start : start + count], questions)


def names_and_labels(rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """Each column's name and label. A row of groups is joined with the row of their items."""
    names, below = list(rows[0]), [row for row in rows[1:] if not is_import_ids(row)]
    labels = [""] * len(names)
    for row in below:
        has_gaps = any(item and not name for name, item in zip(names, row, strict=True))
        joined = _joined(names, row) if has_gaps or _is_mostly_groups(names, row) else names
        labels = [
            label or (item if name == old and item not in ("-", name) else "")
            for label, item, name, old in zip(labels, row, joined, names, strict=True)
        ]
        names = joined
    return names, labels


def is_import_ids(row: Row) -> bool:
    """Whether this is the third row of a Qualtrics export."""
    return any("ImportId" in cell for cell in row)


def _first_full_row(top: list[Row]) -> int:
    counts = [sum(map(bool, row)) for row in top[:LAST_HEADER_ROW]]
    start = next((i for i, count in enumerate(counts) if count > _FULL_SHARE * max(counts)), 0)
    # Two rows that share the names between them may each be as sparse as a title.
    if start >= 2 and _interlock(top[start - 2], top[start - 1]):
        shared = sum(map(any, zip(top[start - 2], top[start - 1], strict=True)))
        if shared >= max(counts) and likeness(top[start], _below(top, start)).alike:
            return start - 2
    return start


def _require_names(path: Path, top: list[Row], start: int, place: int) -> None:
    names = list(filter(None, top[start]))
    is_lower_row = start > 0 and _interlock(top[start - 1], top[start])
    if sum(map(is_number, names)) > len(names) / 2 and not (_numbered(names) or is_lower_row):
        raise InputError(
            f"Row {place + 1} of {path.name} holds numbers where the column names should be. "
            "Add a row of names above the data, or set header_row in the study file."
        )


def _numbered(names: list[str]) -> bool:
    """Whether the numbers among these count upwards, as when items are headed 1, 2, 3."""
    numbers = [name for name in names if is_number(name)]
    return len(numbers) > 3 and numbers == [str(n) for n in range(1, len(numbers) + 1)]


def _place_of(names: Row, top: list[Row]) -> int | None:
    """The row that has most of the study's names, if any has many."""
    wanted = _folded(names)
    shared = [len(wanted & _folded(row)) for row in top]
    best = shared.index(max(shared))
    return best if 2 * shared[best] > max(len(wanted), len(_folded(top[best]))) else None


def _repeats(row: Row, known: Row) -> bool:
    cells = _folded(row)
    return 2 * len(cells & _folded(known)) > len(cells) and not all(map(is_number, cells))


def _folded(row: Row) -> set[str]:
    return {cell.casefold() for cell in row if cell}


def _below(top: list[Row], place: int) -> list[ColumnSample]:
    rows = [row for row in top[place + 1 :] if row != top[place]]
    return column_samples(rows[:_COMPARED_ROWS])


def _with_import_ids(top: list[Row]) -> int:
    rows = top[1:_MOST_GUESSED_ROWS]
    return next((count for count, row in enumerate(rows, start=2) if is_import_ids(row)), 0)


def _with_labels(top: list[Row], count: int) -> tuple[int, bool]:
    """How many rows hold names, items, labels or units, and whether the next is surely none."""
    if is_import_ids(top[count - 1]):
        return count, True
    for place in range(count, min(_MOST_GUESSED_ROWS, len(top))):
        row = top[place]
        found, filled = likeness(row, _below(top, place)), [cell for cell in row if cell]
        is_worded = (
            found.over_numbers >= min(_FEWEST_LABELS, len(filled))
            or found.unlike >= _FEWEST_LABELS_OVER_WORDS
        )
        # Each box of a question may be headed by the very word that its cells hold.
        names_boxes = found.over_numbers and _has_span(top[place - 1], row) and not _has_digits(row)
        # Dashes alone stand for "no unit" in a row of units; a subject's row would say something.
        if (is_worded and not found.alike) or set(filled) == {"-"} or names_boxes:
            count += 1
        else:
            return count, not found.over_numbers > _FEWEST_LABELS * found.alike > 0
    return count, True


def _has_digits(row: Row) -> bool:
    return any(character.isdigit() for cell in row for character in cell)


def _labels_or_subject(start: int, count: int, place: int) -> Question:
    return Question(
        f"Row {place + 1} has words where the rows below it have numbers, as a row of "
        "labels would, but also cells like a subject's.",
        {
            "If it is a subject": f"header_row = {start + 1}\nheader_rows = {count}",
            "If it holds labels or units": f"header_row = {start + 1}\nheader_rows = {count + 1}",
        },
    )


def _needs_headings(upper: Row, lower: Row) -> bool:
    """Whether the lower row's names are missing or repeat, and the upper row mends that."""
    if _interlock(upper, lower):
        return True
    is_sparse = sum(map(bool, upper)) <= _FULL_SHARE * sum(map(bool, lower))
    mends = len(set(_joined(upper, lower)) - {""}) > len(set(lower) - {""})
    return any(upper[1:]) and (is_sparse or _is_mostly_groups(upper, lower)) and mends


def _is_mostly_groups(upper: Row, lower: Row) -> bool:
    """Whether most items share their heading with a neighbour, be it written once or repeated."""
    uses = Counter(h for h, item in zip(_headings(upper, lower), lower, strict=True) if item)
    return 2 * sum(count for count in uses.values() if count > 1) > uses.total()


def _interlock(upper: Row, lower: Row) -> bool:
    """Whether some headings stand over several items, and the others over an empty cell."""
    following = [*zip(upper[1:], lower[1:], strict=True), ("", "")]
    alone = [
        item
        for heading, item, (next_heading, next_item) in zip(upper, lower, following, strict=True)
        if heading and (next_heading or not next_item)
    ]
    return _has_span(upper, lower) and bool(alone) and not any(alone)


def _has_span(upper: Row, lower: Row) -> bool:
    cells = zip(upper, lower, strict=True)
    return any(
        heading and item and next_item and not next_heading
        for (heading, item), (next_heading, next_item) in pairwise(cells)
    )


def _headings(upper: Row, lower: Row) -> list[str]:
    """The heading of each column. One holds for the items to its right, up to the next."""
    headings, heading = [], ""
    for above, item in zip(upper, lower, strict=True):
        heading = above or (heading if item else "")
        headings.append(heading)
        heading = heading if item else ""
    return headings


def _joined(upper: Row, lower: Row) -> list[str]:
    """The items' names. A group that shares a name with another puts its heading first."""
    pairs = list(zip(_headings(upper, lower), lower, strict=True))
    sizes, uses = Counter(heading for heading, _ in pairs), Counter(lower)
    unclear = {heading for heading, item in pairs if uses[item] > 1 or not item or is_number(item)}
    # Under a heading of its own, an item is a unit or a label if the upper row has the names.
    alone = sum(1 for heading, size in sizes.items() if heading and size == 1)
    named_above = 2 * alone > len(pairs) or any(heading and not item for heading, item in pairs)

    def name(heading: str, item: str) -> str:
        if heading and sizes[heading] == 1 and (named_above or item.startswith(("(", "["))):
            return heading
        return f"{heading} {item}".strip() if heading in unclear else item

    return [name(heading, item) for heading, item in pairs]
