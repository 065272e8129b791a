"""Writing sections to one self-contained page, with each table and figure also as a file."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from osa_bridge.report.blocks import HALF, Exhibit, Figure, Section, Table
from osa_bridge.report.parallel import Submit, drawing
from osa_bridge.results.spreadsheet import write_csv
from osa_bridge.results.store import EXHIBIT_FILES, REPORT, delete, replacing

_LONG_CELL = 28
_INTERVAL = re.compile(r"(.*) \((.* to .*)\)")
_WORD = re.compile(r"\W*[^\W\d]")


def _file_stems(exhibits: Iterable[Exhibit]) -> dict[Exhibit, str]:
    """Names such as `table_03_survey`: distinct, and safe whatever a subset is called."""
    stems: dict[Exhibit, str] = {}
    for exhibit in exhibits:
        number = [f"{exhibit.number:02}"] if exhibit.number else []
        words = re.findall(r"[a-z0-9]+", f"{exhibit.slug} {exhibit.subset}".lower()[:60])
        stem = "_".join([exhibit.kind.lower(), *number, *words])
        choices = (stem if copy == 1 else f"{stem}_{copy}" for copy in count(1))
        stems[exhibit] = next(choice for choice in choices if choice not in stems.values())
    return stems


def _column_style(cells: Sequence[str]) -> str:
    if not any(map(_WORD.match, cells)):
        return "numbers"
    return "prose" if max(map(len, cells)) > _LONG_CELL else "words"


def _by_cell(layer: pd.DataFrame | None) -> dict[tuple[object, object], Any]:
    """The values that are set in a table's `bold` or `remarks`, by row and column."""
    columns = {} if layer is None else layer.to_dict()
    return {
        (row, column): value
        for column, values in columns.items()
        for row, value in values.items()
        if pd.notna(value)
    }


def _grid(table: Table) -> tuple[list[str], list[list[tuple[str, bool, str]]]]:
    """The style of each column, and for each cell its text, whether it is bold, and its remark."""
    bold, remarks = _by_cell(table.bold), _by_cell(table.remarks)
    texts = table.text()
    rows: list[list[tuple[str, bool, str]]] = []
    for row, cells in zip(texts.index, texts.to_numpy(), strict=True):
        rows.append([])
        for place, (column, text) in enumerate(zip(texts.columns, cells, strict=True)):
            remark = remarks.get((row, column), "")
            if table.stacked and place and (parts := _INTERVAL.fullmatch(text)):
                text, remark = parts.groups()
            rows[-1].append((text, bold.get((row, column), False), remark))
    return [_column_style(cells) for cells in texts.to_numpy().T], rows


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("osa_bridge.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda content: b64encode(content).decode(),
        kind=lambda block: getattr(block, "kind", type(block).__name__),
    )
    environment.globals["half"] = HALF
    return environment.get_template(name)


def _file(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def write_page(
    folder: Path,
    title: str,
    sections: Sequence[Section],
    *,
    subtitle: str = "",
    synthetic: bool = False,
    list_open: bool = False,
    submit: Submit | None = None,
) -> Path:
    """Write `report.html`, `tables/` and `figures/`.

    The contents follow the first section, with a list of the exhibits that is folded unless
    `list_open`. Given `submit`, a second process draws figures too.
    """
    sections = [section for section in sections if section.blocks]
    stems = _file_stems(exhibit for section in sections for exhibit in section.exhibits)

    figures = [exhibit for exhibit in stems if isinstance(exhibit, Figure)]
    tables = [exhibit for exhibit in stems if isinstance(exhibit, Table)]
    with drawing(figures, synthetic, submit) as pictures:
        page, grids = template("page.html"), {table: _grid(table) for table in tables}
    # Only now that all is drawn. An earlier page may have numbered its exhibits otherwise.
    delete(folder, *EXHIBIT_FILES)
    for table in tables:
        data = table.frame if table.data is None else table.data
        if synthetic and table.from_cohort:
            data = data.assign(data_source="synthetic")
        write_csv(data, _file(folder / "tables", f"{stems[table]}.csv"))
    for figure, picture in pictures.items():
        _file(folder / "figures", f"{stems[figure]}.png").write_bytes(picture.png)
        _file(folder / "figures", f"{stems[figure]}.pdf").write_bytes(picture.pdf)

    html = page.render(
        title=title,
        subtitle=subtitle,
        synthetic=synthetic,
        sections=sections,
        stems=stems,
        listed=sorted(stems, key=lambda exhibit: exhibit.number or inf),
        list_open=list_open,
        grids=grids,
        pictures=pictures,
    )
    path = _file(folder, REPORT)
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8")
    return path
