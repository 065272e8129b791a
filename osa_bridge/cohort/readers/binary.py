"""SPSS, Stata, SAS and Parquet files."""

import codecs
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import pyreadstat

from osa_bridge.cohort.cells import as_text, key_of
from osa_bridge.cohort.readers.decoding import decode
from osa_bridge.cohort.readers.limits import MAX_CELLS, MAX_ROWS, check_bytes, check_shape
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.table import Declared, Sheet
from osa_bridge.errors import InputError


def read_spss(path: Path, options: Options) -> Sheet:
    read = partial(pyreadstat.read_sav, user_missing=True)
    return _read_labelled(path, read, options.encoding_of(path))


def read_stata(path: Path, options: Options) -> Sheet:
    return _read_labelled(path, pyreadstat.read_dta, options.encoding_of(path))


def read_sas(path: Path, options: Options) -> Sheet:
    return _read_labelled(path, pyreadstat.read_sas7bdat, options.encoding_of(path))


def read_sas_transport(path: Path, options: Options) -> Sheet:
    encoding = options.encoding_of(path) or decode(_transported_text(path), path.name).encoding
    sheet = _read_labelled(path, pyreadstat.read_xport, encoding)
    # The format states no row count, so only its 80-byte records show that some are lost.
    if path.stat().st_size % 80:
        raise InputError(f"{path.name} was cut short. Download or export it again.")
    return sheet


def _transported_text(path: Path) -> bytes:
    """The labels and words of a format that names no encoding. Latin-1 keeps every byte."""
    read = partial(pyreadstat.read_xport, path, encoding="ISO-8859-1", output_format="dict")
    _, about = read(metadataonly=True)
    worded = [name for name, kind in about.readstat_variable_types.items() if kind == "string"]
    columns = read(usecols=worded, row_limit=MAX_ROWS)[0].values() if worded else ()
    return "\n".join(map(str, set(about.column_labels).union(*columns))).encode("latin-1")


def read_parquet(path: Path, options: Options) -> Sheet:
    about = pq.read_metadata(path)
    check_shape(path.name, about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    check_bytes(path.name, sum(group.total_byte_size for group in groups))
    frame = pd.read_parquet(path)
    return Sheet(frame.reset_index(drop=frame.index.names == [None]))


def _read_labelled(path: Path, read: Callable[..., tuple[Any, Any]], encoding: str | None) -> Sheet:
    if encoding:
        # The library knows encodings by iconv's names, not by Python's.
        name = codecs.lookup(encoding).name.removesuffix("-sig").replace("_", "-")
        read = partial(read, encoding=name.replace("mac-roman", "macintosh"))
    _, about = read(path, metadataonly=True)
    check_shape(path.name, about.number_rows or 0, about.number_columns)
    # Some files do not state their length; one row too many shows that they are over the limit.
    frame, about = read(path, row_limit=min(MAX_ROWS, MAX_CELLS // about.number_columns) + 1)
    for name, storage in about.readstat_variable_types.items():
        if storage == "float" and frame[name].dtype == float:
            frame[name] = frame[name].astype("float32")
    return Sheet(frame, {name: _declared(name, frame[name], about) for name in frame.columns})


def _declared(name: str, cells: pd.Series, about: Any) -> Declared:
    labels = about.variable_value_labels.get(name, {})
    missing = []
    for span in about.missing_ranges.get(name, []):
        low, high = span["lo"], span["hi"]
        if low == high:
            missing.append(low)
        elif cells.dtype.kind == "f":
            missing.extend(sorted(cells[cells.between(low, high)].unique()))
    return Declared(
        label=as_text(about.column_names_to_labels.get(name)) or None,
        value_labels={key_of(code): as_text(label) for code, label in labels.items()},
        ordered=about.variable_measure.get(name) == "ordinal",
        missing=tuple(map(key_of, missing)),
        unusable="a record kept by SPSS, not an answer" if name == "filter_$" else None,
    )
