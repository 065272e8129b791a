"""CSV and Excel files that a spreadsheet opens without running any cell."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.results.schema import Tables
from osa_bridge.results.store import replacing

EXCEL_ROWS = 1_048_575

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


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int | None:
    """Left alone, XlsxWriter makes formulas of =1 and {=1}, and markup of <r>1</r>."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style) if text else None


def write_workbook(tables: Tables, path: Path) -> None:
    """One sheet per table. Text that looks like a formula or a link stays text."""
    for name, frame in tables.items():
        if len(frame) > EXCEL_ROWS:
            raise InputError(f'"{name}" has {len(frame):,} rows, more than Excel holds. Use CSV.')
    with replacing(path) as scratch, pd.ExcelWriter(scratch, engine="xlsxwriter") as workbook:
        for name, frame in tables.items():
            workbook.book.add_worksheet(name).add_write_handler(str, _write_text)
            frame.to_excel(workbook, sheet_name=name, index=False, freeze_panes=(1, 0))
