"""The paper's printed values, written into the report's own tables and captions."""

from dataclasses import replace

import pandas as pd

from osa_bridge.paper import printed
from osa_bridge.report.blocks import Block, Figure, Table, as_text
from osa_bridge.report.sections.scores import FIT, Grid, pivoted
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GROUPS, METRIC_LABELS

BUILT_TO_MATCH = (
    " The synthetic stand-in is built to have the paper's counts, so a match with the printed "
    "column checks the calculation and not the finding."
)
_READINGS = {
    **dict.fromkeys(printed.CONTROL_AS_POSITIVE, "swapped"),
    **dict.fromkeys(printed.F1_OF_CONTROLS, "F1 of controls"),
}


def _performance(table: Table) -> Table:
    paper = printed.table("performance").query("subset == @table.subset")
    means = paper.pivot(index="method", columns="metric", values="mean")
    data = pd.DataFrame(table.data).join(means.add_suffix("_printed"), on="method")
    if not (in_paper := data["method"].isin(means.index)).any():
        return table
    remarks = {
        label: "paper " + data.loc[in_paper, f"{metric}_printed"].map(as_text)
        for metric, label in METRIC_LABELS.items()
    }
    remarks["Method"] = data["method"].map(_READINGS).dropna().map("paper: {}".format)
    caption = (
        f"{table.caption} Under each figure is the mean that the paper prints. Its rows marked "
        "swapped appear to count controls as positive (see Beside the paper): exchange their PPV "
        "with their NPV, and their sensitivity with their specificity."
    )
    return replace(table, caption=caption, data=data, remarks=pd.DataFrame(remarks))


def _beside(ours: pd.Series, paper: pd.Series) -> list[str]:
    return [a if pd.isna(b) else f"{a} (paper {b})" for a, b in zip(ours, paper, strict=True)]


def _clusterings(grid: Grid) -> Grid:
    values = printed.table("clustering_results", str).set_index([*FIT, "quantity"])["value"]
    data = pd.DataFrame(grid.data).join(values.rename("printed"), on=values.index.names)
    if (paper := data.pop("printed")).notna().any():
        data.insert(data.columns.get_loc("value") + 1, "printed", paper)
    cells = grid.cells.assign(text=_beside(grid.cells["text"], paper))
    return replace(grid, frame=pivoted(cells), data=data)


def _distances(table: Table, view: RunView) -> Table:
    items, paper = view.rows("emd", subset=table.subset, shown=True), printed.table("craniofacial")
    variant = items["paper_emd"].set_axis(items["variable"].map(view.short_label))
    frame = table.frame.assign(**{"Paper's variant": table.frame["Item"].map(variant)})
    caption = (
        f"{table.caption} The paper's variant compares the two lists of shares without regard to "
        "which score each belongs to. It is here only to check the paper."
    )
    matched = frame["Item"].str.lower().map(paper["emd"].set_axis(paper["measure"].str.lower()))
    if matched.notna().any():
        frame["Printed"] = matched
        caption += BUILT_TO_MATCH if view.manifest.synthetic else ""
    return replace(table, frame=frame, caption=caption)


def _total(figure: Figure, view: RunView) -> Figure:
    variant = view.rows("emd", subset=figure.subset, total=True)["paper_emd"].item()
    caption = f"{figure.caption} The paper's variant of it is {variant:.4f}."
    if view.parameters("distributions", figure.subset)["named_items"]:
        caption += f" The paper prints {printed.TOTAL_EMD}."
    return replace(figure, caption=caption)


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
        case Table(slug="performance"):
            return _performance(block)
        case Table(slug="distributions"):
            return _distances(block, view)
        case Table(slug="network counts"):
            return _networks(block)
        case Figure(slug="total"):
            return _total(block, view)
    return block
