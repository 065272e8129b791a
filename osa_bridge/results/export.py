"""A run's tables in the formats that R and spreadsheets open."""

import os
from pathlib import Path

import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.results.schema import Tables
from osa_bridge.results.spreadsheet import write_csv
from osa_bridge.results.store import Run, load, replacing
from osa_bridge.wording import one_of

EXCEL_ROWS = 1_048_575


def write_workbook(tables: Tables, path: Path) -> None:
    """One sheet per table. Text that looks like a formula or a link stays text."""
    for name, frame in tables.items():
        if len(frame) > EXCEL_ROWS:
            raise InputError(f'"{name}" has {len(frame):,} rows, more than Excel holds. Use CSV.')
    literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with (
        replacing(path) as scratch,
        pd.ExcelWriter(scratch, engine="xlsxwriter", engine_kwargs=literal) as workbook,
    ):
        for name, frame in tables.items():
            frame.to_excel(workbook, sheet_name=name, index=False, freeze_panes=(1, 0))


def _write_rdata(frame: pd.DataFrame, path: Path) -> None:
    import pyreadr

    # pyreadr writes pandas' nullable integers as text.
    numeric = frame.astype(dict.fromkeys(frame.select_dtypes("Int64"), float))
    with replacing(path) as scratch:
        pyreadr.write_rdata(scratch, numeric, df_name=path.stem)


def _tables(run: Run) -> Tables:
    manifest = run.manifest
    facts = {
        "data": manifest.data_name + (" (synthetic data)" if manifest.synthetic else ""),
        "data_hash": manifest.data_hash,
        **manifest.settings.model_dump(),
        **manifest.versions,
    }
    tables = {"about": pd.DataFrame({"fact": list(facts), "value": list(map(str, facts.values()))})}
    return tables | {name: run.table(name) for name in manifest.tables}


def export(run: Run | str | os.PathLike[str], format: str) -> list[Path]:
    """Write every table to the run's `export` folder, and return the paths.

    Parameters
    ----------
    run : Run or path
    format : {"rdata", "xlsx", "csv"}
    """
    format = one_of("format", format, ("rdata", "xlsx", "csv"))
    run = run if isinstance(run, Run) else load(run)
    tables, folder = _tables(run), run.folder / "export"
    folder.mkdir(exist_ok=True)
    if format == "xlsx":
        write_workbook(tables, folder / "results.xlsx")
        return [folder / "results.xlsx"]
    write, suffix = (write_csv, "csv") if format == "csv" else (_write_rdata, "RData")
    for name, frame in tables.items():
        write(frame, folder / f"{name}.{suffix}")
    return [folder / f"{name}.{suffix}" for name in tables]
