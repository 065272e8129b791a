"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from osa_bridge.cohort.readers.decoding import READ_AS_WESTERN, WESTERN, decode, not_text
from osa_bridge.cohort.readers.grid import sheet_from_grid
from osa_bridge.cohort.readers.header import TOP_ROWS, find_header
from osa_bridge.cohort.readers.limits import MAX_CELLS, MAX_ROWS, check_shape
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.table import Sheet
from osa_bridge.errors import InputError

_DELIMITERS = "\t;,|"
_LINE = re.compile(r".*\n|.+")
_HINT = re.compile(r'\A\ufeff?("?sep=."?)?')
_SAMPLE_CHARACTERS = 2_000_000


def read_delimited(path: Path, options: Options) -> Sheet:
    text, notes = _text(path, options)
    # Excel's hint, a first line such as `sep=;`, is left as an empty row.
    text = _HINT.sub("", text, count=1).replace("\r\n", "\n").replace("\r", "\n")
    delimiter, top = _delimiter_and_top(text[:_SAMPLE_CHARACTERS])
    width = max(map(len, top), default=0)
    check_shape(path.name, 0, width)
    header = find_header(path, top, options)
    grid = _parse(path, text, delimiter, width)
    named = max(map(len, top[header.start : header.end]))
    if (overflowing := (grid[header.end :, named:] != "").any(axis=1)).any():
        if {len(row) for row in top[header.end :] if row} != {named + 1}:
            raise _ragged(path, header.end + 1 + overflowing.argmax())
        # R's write.table gives the row names no heading.
        header = replace(header, rows=[["", *row[:-1]] for row in header.rows])
    sheet = sheet_from_grid(grid, header, options)
    if _ends_mid_row(text, delimiter, named):
        notes.append("The last row is incomplete. Check that the file was not cut short.")
    return replace(sheet, notes=(*notes, *sheet.notes))


def _text(path: Path, options: Options) -> tuple[str, list[str]]:
    raw, stated = path.read_bytes(), options.study.encoding
    if stated:
        text, notes = raw.decode(stated), []
    else:
        # New subjects may come in the study's code page, or simply in Unicode.
        decoded = decode(raw, path.name, options.stored.encoding if options.stored else None)
        text = str(decoded)
        notes = [READ_AS_WESTERN] if decoded.encoding == WESTERN and not text.isascii() else []
    if "\0" in text:
        raise not_text(path.name, stated)
    return text, notes


def _ends_mid_row(text: str, delimiter: str, width: int) -> bool:
    last = text[text.rfind("\n") + 1 :]
    return 0 < last.count(delimiter) < width - 1


def _delimiter_and_top(sample: str) -> tuple[str, list[list[str]]]:
    """The delimiter that splits most of the first rows alike, and those rows."""

    def evenness(rows: list[list[str]]) -> tuple[int, int]:
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    tops = {delimiter: _top_rows(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(tops, key=lambda delimiter: evenness(tops[delimiter]))
    if evenness(tops[best])[0] < 2:
        # R's write.table parts cells by spaces. Elsewhere spaces part words, so they come last.
        spaced = _top_rows(sample, " ")
        if 2 * evenness(spaced)[0] > len(spaced) > 2:
            return " ", spaced
    return best, tops[best]


def _top_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(
        (line[0] for line in _LINE.finditer(sample)), delimiter=delimiter, skipinitialspace=True
    )
    top: list[list[str]] = []
    # A quotation mark that is never closed ends the sample; parsing the whole file reports it.
    with suppress(csv.Error):
        top.extend(islice(rows, TOP_ROWS))
    return top


def _parse(path: Path, text: str, delimiter: str, width: int) -> np.ndarray:
    # Spreadsheets often save rows of bare delimiters below the data.
    text = text.rstrip(f"{delimiter} \n")
    most = min(MAX_ROWS, MAX_CELLS // width) + TOP_ROWS
    try:
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            header=None,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            nrows=most,
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _ragged(path, int(line[1])) from error
        if row := re.search(r"inside string starting at row (\d+)", str(error)):
            raise InputError(
                f"{path.name} has a quotation mark in row {int(row[1]) + 1} that is never closed. "
                "Close or remove it, or export the file again if it was cut short."
            ) from error
        raise
    if len(grid) == most:
        check_shape(path.name, most, width)
    return grid.to_numpy(copy=True)


def _ragged(path: Path, row: int) -> InputError:
    return InputError(
        f"Row {row} of {path.name} has more cells than there are column names. "
        "Put quotation marks around any answer that holds the separator."
    )
