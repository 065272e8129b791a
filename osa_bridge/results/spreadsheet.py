"""CSV files that a spreadsheet opens without running any cell."""

import re
from pathlib import Path

import pandas as pd

from osa_bridge.results.store import replacing

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+(e[+-]?\d+)?", re.IGNORECASE)


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` without its index. Text that would start a formula gets an apostrophe."""
    safe = frame.rename(columns=_inert)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(position, column.astype(object).map(_inert))
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False)
