"""Reading a file of any supported format, or a DataFrame, into a table."""

import os
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeAlias

import pandas as pd

from osa_bridge.cohort.cells import as_text
from osa_bridge.cohort.readers import qualtrics, redcap
from osa_bridge.cohort.readers.corrections import corrected
from osa_bridge.cohort.readers.decoding import not_text
from osa_bridge.cohort.readers.false_dates import dates_among_numbers
from osa_bridge.cohort.readers.limits import check_bytes, check_shape
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.readers.redcap.dictionary import read_fields
from osa_bridge.cohort.source import RedcapField, Source
from osa_bridge.cohort.studyfile import Study
from osa_bridge.cohort.table import Sheet, Table, tabulate, unique_names
from osa_bridge.errors import InputError

PathLike = str | os.PathLike[str]
Data: TypeAlias = PathLike | pd.DataFrame

# Readers are named, not imported, so that a file loads the library of its own format alone.
_FORMATS = [
    ("delimited text", (".csv", ".tsv", ".tab", ".txt", ".dat", ""), "delimited:read_delimited"),
    ("a workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook:read_workbook"),
    ("an R data file", (".rds", ".rda", ".rdata"), "rfiles:read_r"),
    ("an SPSS file", (".sav", ".zsav"), "binary:read_spss"),
    ("a Stata file", (".dta",), "binary:read_stata"),
    ("a SAS file", (".sas7bdat",), "binary:read_sas"),
    ("a SAS transport file", (".xpt",), "binary:read_sas_transport"),
    ("a Parquet file", (".parquet", ".pq"), "binary:read_parquet"),
]
_BY_SUFFIX = {suffix: (kind, read) for kind, suffixes, read in _FORMATS for suffix in suffixes}


def read_table(data: Data, study: Study) -> Table:
    """A study's data, read as its study file says."""
    return _read(data, Options(study))


def read_new_table(data: Data, source: Source, sheet: str | None = None) -> Table:
    """New subjects, read as the study's own file was."""
    stated = None if source.decimal_is_guessed else source.decimal
    return _read(data, Options(Study(sheet=sheet, decimal=stated), stored=source))


def _read(data: Data, options: Options) -> Table:
    study = options.study
    if isinstance(data, pd.DataFrame):
        title, name, suffix, sheet = "cohort", "The DataFrame", "", _from_frame(data)
    else:
        path = Path(data)
        title, name, suffix, sheet = path.stem, path.name, path.suffix, _read_file(path, options)
    check_shape(name, *sheet.frame.shape)
    if sheet.frame.empty:
        raise InputError(f"{name} has no rows of data. It needs one row for each subject.")
    sheet = _named(sheet).remembering(
        suffix=suffix.lower(),
        sheet=study.sheet,
        encoding=study.encoding,
        decimal=options.stored.decimal if options.stored else None,
    )
    sheet = qualtrics.interpret(corrected(sheet, options), options)
    table = tabulate(redcap.interpret(sheet, _fields(options), options), title, study.decimal)
    return replace(table, questions=(*table.questions, *dates_among_numbers(table, options)))


def _fields(options: Options) -> tuple[RedcapField, ...]:
    """The REDCap dictionary: the one that is given, or the one that the study had."""
    if not options.study.dictionary:
        return options.stored.fields if options.stored else ()
    # REDCap writes it in UTF-8, whatever a spreadsheet has since done to the data.
    plain = Options(Study(header_rows=1), Source(encoding=options.study.encoding, summary_rows=()))
    return read_fields(_read_file(Path(options.study.dictionary), plain).frame)


def _named(sheet: Sheet) -> Sheet:
    """The sheet with a name of its own for each column."""
    headers = sheet.frame.columns
    names = unique_names(map(as_text, headers))
    declared = {
        name: sheet.declared[header]
        for name, header in zip(names, headers, strict=True)
        if header in sheet.declared
    }
    named = replace(sheet, frame=sheet.frame.set_axis(names, axis=1), declared=declared)
    return named.remembering(header=sheet.source.header or (tuple(names),))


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
    kind, reader = _BY_SUFFIX[path.suffix.lower()]
    read = resolve_name(f"{__name__}.{reader}")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty. Export the data again.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be opened: you have no permission to read it.")
    check_bytes(path.name, path.stat().st_size)
    try:
        return read(path, options)
    except InputError:
        raise
    except UnicodeError as error:
        raise not_text(path.name, options.encoding_of(path)) from error
    except Exception as error:
        # The parsers raise errors of every kind on a damaged file.
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path.name} cannot be read as {kind} ({cause}). It may be damaged, protected by a "
            "password, or of another type than its name says. Export it again."
        ) from error
