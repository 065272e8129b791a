"""Excel and OpenDocument workbooks."""

import inspect
import re
import zipfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from osa_bridge.cohort.readers.grid import sheet_from_grid
from osa_bridge.cohort.readers.header import TOP_ROWS, find_header
from osa_bridge.cohort.readers.limits import MAX_CELLS, check_bytes, check_cells
from osa_bridge.cohort.readers.options import Options, choose
from osa_bridge.cohort.table import Sheet

# Newer versions of the library must be asked for merged cells, and older ones cannot be.
_WITH_MERGED: dict[str, Any] = {
    name: True
    for name in inspect.signature(CalamineWorkbook.get_sheet_by_name).parameters
    if name == "load_merged_cells"
}
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_CELL_WITH_VALUE = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[fvi]')
_CHUNK_BYTES = 1 << 22


def read_workbook(path: Path, options: Options) -> Sheet:
    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        load = cache(partial(book.get_sheet_by_name, **_WITH_MERGED))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [
            sheet.name
            for sheet in sheets
            if options.study.sheet is not None
            or (
                sheet.visible == SheetVisibleEnum.Visible
                and (len(sheets) == 1 or _is_table(load(sheet.name)))
            )
        ]
        name = choose(path, "sheet", names, options)
        cells = load(name)
        check_cells(path.name, cells.height * cells.width)
        rows = cells.to_python(skip_empty_area=False)
    header = find_header(path, rows[:TOP_ROWS], options)
    merged = cells.merged_cell_ranges or ()
    sheet = sheet_from_grid(np.array(rows, dtype=object), header, options, merged)
    # A column of numbers and empty cells needs no parsing as text.
    frame = sheet.frame.mask(sheet.frame == "").infer_objects()
    notes = (f'Read the sheet "{name}".',) if len(sheets) > 1 else ()
    return replace(sheet, frame=frame, notes=notes + sheet.notes)


def _is_table(sheet: CalamineSheet) -> bool:
    return sheet.height > 1 and sheet.width > 1


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(path.name, sum(part.file_size for part in archive.infolist()))
        # An archive that understates its sizes fails its checksums.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as part:
                # The stated area includes cells that are only coloured, so it may be too large.
                if _area(_DIMENSION.findall(part.read(4096))) > MAX_CELLS:
                    part.seek(0)
                    _check_filled_area(path, part)


def _check_filled_area(path: Path, part: IO[bytes]) -> None:
    """One stray value in a far corner makes the library allocate all that lies between."""
    cells: list[tuple[bytes, bytes]] = []
    unread = b""
    while chunk := part.read(_CHUNK_BYTES):
        complete, _, unread = (unread + chunk).rpartition(b"</row>")
        cells += _CELL_WITH_VALUE.findall(complete)
        check_cells(path.name, _area(cells))
        cells = [max(cells, key=lambda cell: _column_number(cell[0])), cells[-1]] if cells else []


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """How many cells lie between A1 and the furthest of these, given by letters and row."""
    columns = map(_column_number, {letters for letters, _ in cells})
    return max(columns, default=0) * max((int(row) for _, row in cells), default=0)


@cache
def _column_number(letters: bytes) -> int:
    return sum(26**i * (letter - 64) for i, letter in enumerate(letters[::-1]))
