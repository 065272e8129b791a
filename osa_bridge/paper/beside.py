"""The paper's printed values, written into the report's own tables and captions."""

from dataclasses import replace

import pandas as pd

from osa_bridge.paper import printed
from osa_bridge.report.blocks import Block, Figure, Table
from osa_bridge.report.sections.scores import FIT, Grid, pivoted
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GROUPS

BUILT_TO_MATCH = (
    " The synthetic stand-in is built to have the paper's counts, so a match with the printed "
    "column checks the calculation and not the finding."
)


def _beside(ours: pd.Series, paper: pd.Series) -> list[str]:
    return [a if pd.isna(b) else f"{a} (paper {b})" for a, b in zip(ours, paper, strict=True)]


def _clusterings(grid: Grid) -> Grid:
    values = printed.table("clustering_results", str).set_index([*FIT, "quantity"])["value"]
    data = pd.DataFrame(grid.data).join(values.rename("printed"), on=values.index.names)
    if (paper := data.pop("printed")).notna().any():
        data.insert(data.columns.get_loc("value") + 1, "printed", paper)
    cells = grid.cells.assign(text=_beside(grid.cells["text"], paper))
    return replace(grid, frame=pivoted(cells), data=data)


def _distances(table: Table, synthetic: bool) -> Table:
    paper = printed.table("craniofacial")
    matched = (
        table.frame["Item"].str.lower().map(paper["emd"].set_axis(paper["measure"].str.lower()))
    )
    if matched.isna().all():
        return table
    caption = table.caption + (BUILT_TO_MATCH if synthetic else "")
    return replace(table, frame=table.frame.assign(Printed=matched), caption=caption)


def _networks(table: Table) -> Table:
    paper = printed.table("networks", str).astype({"threshold": float})
    paper = paper.assign(group=paper.pop("variant").map(GROUPS)).rename(columns=str.capitalize)
    paper, text = table.frame[["Group", "Threshold"]].merge(paper, how="left"), table.text()
    shown = table.frame.assign(
        **{count: _beside(text[count], paper[count]) for count in paper.columns[2:]}
    )
    return replace(table, frame=shown, data=table.frame)


def with_printed(block: Block, view: RunView) -> Block:
    match block:
        case Grid():
            return _clusterings(block)
        case Table(slug="distributions"):
            return _distances(block, view.manifest.synthetic)
        case Table(slug="network counts"):
            return _networks(block)
        case Figure(slug="total") if view.parameters("distributions", block.subset)["named_items"]:
            return replace(block, caption=f"{block.caption} The paper prints {printed.TOTAL_EMD}.")
    return block
