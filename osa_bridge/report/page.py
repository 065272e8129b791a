"""Writing sections to one self-contained page, with each table and figure also as a file."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from itertools import count
from math import inf
from pathlib import Path

import jinja2
import pandas as pd

from osa_bridge.report.blocks import HALF, Exhibit, Figure, Section, Table
from osa_bridge.report.drawing import Submit, render_all
from osa_bridge.results.spreadsheet import write_csv
from osa_bridge.results.store import EXHIBIT_FILES, REPORT, replacing

_LONG_CELL = 28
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


def _column_style(cells: pd.Series) -> str:
    if not cells.map(_WORD.match).any():
        return "numbers"
    return "prose" if cells.map(len).max() > _LONG_CELL else "words"


def _grid(table: Table) -> tuple[list[str], list[list[tuple[str, bool, str]]]]:
    """The style of each column, and for each cell its text, whether it is bold, and its remark."""
    text = table.text()
    bold = pd.DataFrame(table.bold, text.index, text.columns).eq(True)
    remarks = pd.DataFrame(table.remarks, text.index, text.columns, dtype=object).fillna("")
    styles = [_column_style(cells) for _, cells in text.items()]
    for name in text.columns[1:] if table.stacked else ():
        parts = text[name].str.extract(r"(.*) \((.* to .*)\)$")
        text[name], remarks[name] = parts[0].fillna(text[name]), parts[1].fillna("")
    layers = zip(text.values, bold.values, remarks.values, strict=True)
    rows = [list(zip(*row, strict=True)) for row in layers]
    return styles, rows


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
        grid=_grid,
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
    `list_open`. Given `submit`, a second process draws half of the figures.
    """
    sections = [section for section in sections if section.blocks]
    stems = _file_stems(exhibit for section in sections for exhibit in section.exhibits)

    # An earlier page may have numbered its exhibits otherwise.
    for stale in [path for pattern in EXHIBIT_FILES for path in folder.glob(pattern)]:
        stale.unlink()
    for table in (exhibit for exhibit in stems if isinstance(exhibit, Table)):
        data = table.frame if table.data is None else table.data
        if synthetic and table.from_cohort:
            data = data.assign(data_source="synthetic")
        write_csv(data, _file(folder / "tables", f"{stems[table]}.csv"))

    figures = [exhibit for exhibit in stems if isinstance(exhibit, Figure)]
    pictures = dict(zip(figures, render_all(figures, synthetic, submit), strict=True))
    for figure, picture in pictures.items():
        _file(folder / "figures", f"{stems[figure]}.png").write_bytes(picture.png)
        _file(folder / "figures", f"{stems[figure]}.pdf").write_bytes(picture.pdf)

    html = template("page.html").render(
        title=title,
        subtitle=subtitle,
        synthetic=synthetic,
        sections=sections,
        stems=stems,
        listed=sorted(stems, key=lambda exhibit: exhibit.number or inf),
        list_open=list_open,
        pictures=pictures,
    )
    path = _file(folder, REPORT)
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8")
    return path
