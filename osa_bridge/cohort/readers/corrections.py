"""The cells that a study file replaces before any is given a meaning."""

from dataclasses import replace

import pandas as pd

from osa_bridge.cohort.cells import tidy
from osa_bridge.cohort.readers.distinct import for_each
from osa_bridge.cohort.readers.options import Options
from osa_bridge.cohort.table import Sheet
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, suggestion


def corrected(sheet: Sheet, options: Options) -> Sheet:
    corrections = options.stored.corrections if options.stored else options.study.corrections
    names = {name.casefold(): name for name in sheet.frame.columns}
    for key, meant in corrections.items():
        name = key if key in sheet.frame else names.get(tidy(key).casefold())
        if name is not None:
            sheet = _with_cells(sheet, name, {tidy(cell): value for cell, value in meant.items()})
        elif options.stored is None:
            raise InputError(
                f'The data has no column "{key}" (under corrections in the study file). '
                f"{suggestion(key, sheet.frame.columns)}"
            )
    return sheet.remembering(corrections=corrections)


def _with_cells(sheet: Sheet, name: str, meant: dict[str, str]) -> Sheet:
    cells = sheet.frame[name]
    if cells.dtype == "float32":
        # Going through text gives a single-precision 1.1 the value that was typed.
        cells = cells.astype(str).astype(float)
    values = for_each(cells, meant.get)
    listed = pd.notna(values)
    if not listed.any():
        return sheet
    frame = sheet.frame.copy(deep=False)
    frame[name] = cells.astype(object).mask(listed, values)
    note = f'Corrected {counted(int(listed.sum()), "cell")} of "{name}", as the study file says.'
    return replace(sheet, frame=frame).noting(note)
