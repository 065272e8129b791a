"""The table among the titles, labels, totals and empty rows of a grid of cells."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from osa_bridge.cohort.readers.header import Header, is_import_ids, names_and_labels
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.summaries import find_summaries
from osa_bridge.cohort.source import Source
from osa_bridge.cohort.table import Declared, Sheet, unique_names
from osa_bridge.wording import counted

Corner = tuple[int, int]


def sheet_from_grid(
    grid: np.ndarray, header: Header, options: Options, merged: Sequence[tuple[Corner, Corner]] = ()
) -> Sheet:
    """The table in a grid whose empty cells hold an empty string."""
    names, labels = names_and_labels(header.rows)
    body = grid[header.end :]
    used = np.array([bool(name) or (body[:, i] != "").any() for i, name in enumerate(names)])
    repeated = _repeated_headers(body, grid[header.start : header.end])
    rows = _filled_rows(body, used.argmax()) & ~repeated
    after_gap = np.append(False, ~rows)[:-1][rows]
    merged_down = [(first, last) for first, last in merged if header.end <= first[0] < last[0]]
    for (top, left), (bottom, _) in merged_down:
        if top < len(grid) and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    if not (rows.all() and used.all()):
        body = body[np.ix_(rows, used)]

    summaries, questions = find_summaries(body, after_gap, options)
    if summaries:
        body = np.delete(body, summaries, axis=0)
    skipped = {
        "above the column names": header.start,
        "of totals or notes": len(summaries),
        "repeating the column names": int(repeated.sum()),
    }
    notes = [f"Skipped {counted(n, 'row')} {place}." for place, n in skipped.items() if n]
    if len(header.rows) > 1:
        notes.append(f"Read rows {header.start + 1} to {header.end} as names and labels.")
    if merged_down:
        notes.append(f"Gave each row its value in {counted(len(merged_down), 'merged cell')}.")

    names = unique_names(compress(names, used))
    import_ids = header.rows[-1] if is_import_ids(header.rows[-1]) else [""] * len(used)
    about = compress(zip(labels, import_ids, strict=True), used)
    return Sheet(
        pd.DataFrame(body, columns=names, dtype=object, copy=False),
        {
            name: Declared(label=label or None, import_id=import_id)
            for name, (label, import_id) in zip(names, about, strict=True)
        },
        tuple(notes),
        questions=(*header.questions, *questions),
        source=Source(
            header=tuple(map(tuple, header.rows)), summary_rows=options.study.summary_rows
        ),
    )


def _filled_rows(body: np.ndarray, first: np.intp) -> np.ndarray:
    """The rows that are not empty. The first column settles it for nearly all."""
    filled = body[:, first] != ""
    filled[~filled] = (body[~filled] != "").any(axis=1)
    return filled


def _repeated_headers(body: np.ndarray, header: np.ndarray) -> np.ndarray:
    """The rows that repeat a row of the header, as where two exports were pasted together."""
    repeated = np.zeros(len(body), dtype=bool)
    for row in header:
        first = (row != "").argmax()
        alike = np.flatnonzero(body[:, first] == row[first])
        repeated[alike] |= (body[alike] == row).all(axis=1) & (row != "").any()
    return repeated
