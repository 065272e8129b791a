"""Each group's answers, and how far apart they lie."""

from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED, Variable
from osa_bridge.cohort.sharing import RARE
from osa_bridge.report import style
from osa_bridge.report.blocks import Axes, Block, Canvas, Figure, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GROUPS

PANELS_ACROSS = 4
MOST_NAMED_TICKS = 10


@dataclass(frozen=True)
class Item:
    label: str
    emd: float
    counts: pd.DataFrame
    """A row for each score or bin, and a column for each group."""
    binned: bool
    ticks: list[str]
    """What each score stands for, where there are few enough to name them all."""

    @property
    def shares(self) -> pd.DataFrame:
        return self.counts / self.counts.sum()


def _is_rare(subjects: Any) -> Any:
    return (subjects > 0) & (subjects < FEWEST_DESCRIBED)


def _item(label: str, summary: pd.Series, rows: pd.DataFrame, variable: Variable | None) -> Item:
    counts = rows.set_index("value")[list(GROUPS)]
    levels = list(zip(variable.scores, variable.levels, strict=True)) if variable else []
    few = len(counts) <= MOST_NAMED_TICKS and not summary["binned"]
    ticks = [
        " / ".join(level for score, level in levels if score == value)
        or (RARE if _is_rare(given) else f"{value:g}")
        for value, given in (counts.sum(axis=1).items() if few else ())
    ]
    return Item(label, summary["emd"], counts, summary["binned"], ticks)


def _bars(axes: Axes, item: Item) -> None:
    places = np.arange(len(item.ticks)) if item.ticks else item.counts.index.to_numpy()
    width = 0.4 * (1 if item.ticks else np.diff(places).min())
    for side, (group, name) in zip((-0.5, 0.5), GROUPS.items(), strict=True):
        heights = item.shares[group]
        axes.bar(
            places + side * width, heights, width, color=style.GROUP_COLOURS[group], label=name
        )
    axes.locator_params(axis="y", nbins=4)
    if item.ticks:
        ticks = [style.shorten(tick, 18) for tick in item.ticks]
        crowded = len(ticks) * max(map(len, ticks)) > 22
        angle, anchor = (45, "right") if crowded else (0, "center")
        axes.set_xticks(places, ticks, size=8, rotation=angle, ha=anchor, rotation_mode="anchor")
    else:
        axes.locator_params(axis="x", nbins=5, integer=not item.binned)


def _draw_items(items: list[Item], canvas: Canvas) -> None:
    across = min(len(items), PANELS_ACROSS)
    for place, item in enumerate(items):
        axes = canvas.add_subplot(ceil(len(items) / across), across, place + 1)
        _bars(axes, item)
        axes.set_title(f"{style.wrap(item.label, 26, 3)}\nEMD {item.emd:.3g}", size=8.5)
        if place % across == 0:
            axes.set_ylabel("Share of the group")
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def _draw_total(item: Item, canvas: Canvas) -> None:
    axes = canvas.subplots()
    _bars(axes, item)
    if not item.ticks:
        axes.locator_params(axis="x", nbins=17)
    axes.set(xlabel=item.label, ylabel="Share of the group")
    axes.legend()


def _frequencies(items: list[Item]) -> pd.DataFrame:
    """The paper's layout, for items that share one scale."""
    return pd.DataFrame(
        {
            "Item": item.label,
            "Group": name,
            "Subjects": item.counts[group].sum(),
            **{f"Score {value:g}": share for value, share in item.shares[group].items()},
            "EMD": item.emd,
        }
        for item in items
        for group, name in GROUPS.items()
    )


def _summaries(items: list[Item]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Item": item.label,
            **{f"{name} who answered": item.counts[group].sum() for group, name in GROUPS.items()},
            "EMD": item.emd,
        }
        for item in items
    )


def distance_table(subset: str, items: list[Item]) -> Table:
    one_scale = len({tuple(item.counts.index) for item in items}) == 1 and not items[0].binned
    one_scale = one_scale and not _is_rare(sum(item.counts.sum(axis=1) for item in items)).any()
    frame = _frequencies(items) if one_scale else _summaries(items)
    return Table(
        "distributions",
        f"Answers by group and earth mover's distances ({subset})",
        ("Each score column is a share of the group. " if one_scale else "")
        + "EMD, the earth mover's distance, is how far the average answer must move, in the item's "
        "own units, to turn one group's distribution into the other's; 0 means they are the same. "
        "Answers with no order count as one step apart. Rank only items on one scale.",
        frame,
        digits=4,
        subset=subset,
    )


def _exhibits(view: RunView, subset: str) -> list[Block]:
    summary, rows = view.rows("emd", subset=subset), view.rows("distributions", subset=subset)
    named = view.parameters("distributions", subset)["named_items"]
    items = [
        _item(
            view.short_label(name),
            row,
            rows[rows["variable"] == name],
            None if named else view.variables[name],
        )
        for name, row in summary[summary["shown"]].set_index("variable").iterrows()
    ]
    chosen = (
        "The study file names these items."
        if named
        else "These are the items whose groups lie the most standard deviations apart. They were "
        "picked by looking at the outcome, so their gaps are overstated."
    )
    blocks: list[Block] = [
        Figure(
            "distributions",
            f"Answers by group ({subset})",
            "Each group's bars add up to 1. The more the two colours differ, the better the item "
            "tells cases from controls; EMD is that gap in the item's own units. Every subject "
            f"with an outcome who answered the item is counted, and nothing is imputed. {chosen}",
            partial(_draw_items, items),
            size=(9, 0.6 + 2.4 * ceil(len(items) / PANELS_ACROSS)),
            subset=subset,
        )
    ]
    for _, row in summary[summary["total"]].iterrows():
        label = (
            f"Sum of the {len(items)} scores"
            if named
            else "Sum of all answers, each scaled to run from 0 to 1 and with blanks imputed"
        )
        total = _item(label, row, rows[rows["variable"].isna()], None)
        blocks.append(
            Figure(
                "total",
                f"Total score by group ({subset})",
                "Where bars of both colours stand together, the total cannot tell cases from "
                f"controls. The earth mover's distance is {total.emd:.4f} points.",
                partial(_draw_total, total),
                size=(9, 3),
                subset=subset,
            )
        )
    return [*blocks, distance_table(subset, items)]


def exhibits(view: RunView, subsets: list[str]) -> list[Block]:
    return [block for subset in subsets for block in _exhibits(view, subset)]
