"""Reading a file of any supported format, or a DataFrame, into a table."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from osa_bridge.cohort.cells import DecimalMark
from osa_bridge.cohort.readers import redcap
from osa_bridge.cohort.readers.binary import read_parquet, read_sas_transport, read_spss, read_stata
from osa_bridge.cohort.readers.delimited import read_delimited
from osa_bridge.cohort.readers.limits import check_bytes, check_shape
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.rfiles import read_r
from osa_bridge.cohort.readers.workbook import read_workbook
from osa_bridge.cohort.source import Source
from osa_bridge.cohort.studyfile import Study
from osa_bridge.cohort.table import Sheet, Table, tabulate
from osa_bridge.errors import InputError

PathLike = str | os.PathLike[str]
Data: TypeAlias = PathLike | pd.DataFrame

_FORMATS: list[tuple[str, tuple[str, ...], Callable[[Path, Options], Sheet]]] = [
    ("delimited text", (".csv", ".tsv", ".tab", ".txt", ".dat", ""), read_delimited),
    ("a workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    ("an R data file", (".rds", ".rda", ".rdata"), read_r),
    ("an SPSS file", (".sav", ".zsav"), read_spss),
    ("a Stata file", (".dta",), read_stata),
    ("a SAS transport file", (".xpt",), read_sas_transport),
    ("a Parquet file", (".parquet", ".pq"), read_parquet),
]
_BY_SUFFIX = {suffix: (kind, read) for kind, suffixes, read in _FORMATS for suffix in suffixes}


def read_table(data: Data, study: Study) -> Table:
    """A study's data, read as its study file says."""
    options = Options(study.sheet, study.header_row, study.encoding)
    return _read(data, options, study.dictionary, study.decimal)


def read_new_table(data: Data, source: Source, sheet: str | None = None) -> Table:
    """New subjects, read as the study's own file was."""
    return _read(data, Options(sheet), decimal=source.decimal)


def _read(
    data: Data,
    options: Options,
    dictionary: PathLike | None = None,
    decimal: DecimalMark | None = None,
) -> Table:
    if isinstance(data, pd.DataFrame):
        title, name, sheet = "cohort", "The DataFrame", _from_frame(data)
    else:
        path = Path(data)
        title, name, sheet = path.stem, path.name, _read_file(path, options)
    check_shape(name, *sheet.frame.shape)
    if sheet.frame.empty:
        raise InputError(f"{name} has no rows of data. It needs one row for each subject.")
    fields = (
        _read_file(Path(dictionary), Options(encoding=options.encoding)).frame
        if dictionary
        else None
    )
    return tabulate(redcap.interpret(sheet, fields), title, decimal)


def _from_frame(frame: pd.DataFrame) -> Sheet:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return Sheet(frame.reset_index(named) if named else frame)


def _read_file(path: Path, options: Options) -> Sheet:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on some unusable names)
        problem = "is a folder, not a file" if os.path.isdir(path) else "does not exist"  # noqa: PTH112
        raise InputError(f"{path} {problem}. Give the path of the data file.")
    if path.suffix.lower() not in _BY_SUFFIX:
        raise InputError(
            f"{path.name} is of a type that cannot be read ({path.suffix}). "
            f"Save it as one of: {' '.join(filter(None, _BY_SUFFIX))}"
        )
    kind, read = _BY_SUFFIX[path.suffix.lower()]
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty. Export the data again.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be opened: you have no permission to read it.")
    check_bytes(path.name, path.stat().st_size)
    try:
        return read(path, options)
    except InputError:
        raise
    except Exception as error:
        # The parsers raise errors of every kind on a damaged file.
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path.name} cannot be read as {kind} ({cause}). It may be damaged, protected by a "
            "password, or of another type than its name says. Export it again."
        ) from error
