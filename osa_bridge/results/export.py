"""A run's tables in the formats that R and spreadsheets open."""

import os
from pathlib import Path

import pandas as pd

from osa_bridge.results.schema import Tables
from osa_bridge.results.spreadsheet import write_csv, write_workbook
from osa_bridge.results.store import Run, load, replacing
from osa_bridge.wording import one_of


def _write_rdata(frame: pd.DataFrame, path: Path) -> None:
    import pyreadr
    import rdata

    # pyreadr writes pandas' nullable integers as text.
    numeric = frame.astype(dict.fromkeys(frame.select_dtypes("Int64"), float))
    with replacing(path) as scratch:
        if len(frame):
            pyreadr.write_rdata(scratch, numeric, df_name=path.stem)
        else:
            # pyreadr crashes the process on a table with no rows. rdata is too slow for long ones.
            texts = dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), "string[python]")
            rdata.write_rda(scratch, {path.stem: numeric.astype(texts).reset_index(drop=True)})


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
