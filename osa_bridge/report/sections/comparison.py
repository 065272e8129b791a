"""Which methods, and which inputs, did better, allowing for the overlap between splits."""

from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from osa_bridge.report import style
from osa_bridge.report.blocks import Block, Canvas, Figure, Section, Table
from osa_bridge.report.sections import ranks
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import p_value, with_interval

_PANELS_ACROSS = 3
_GAP_CAPTION = (
    "The gap to the first row is measured on the same test sets. A p below 0.05 makes chance an "
    "unlikely cause; p is adjusted for the number of comparisons, and the interval is not."
)


def _draw_intervals(panels: dict[str, pd.DataFrame], canvas: Canvas) -> None:
    across = min(len(panels), _PANELS_ACROSS)
    lowest = min(0.45, *(rows["low"].min() - 0.02 for rows in panels.values()))
    longest = max(map(len, panels.values()))
    for place, (title, rows) in enumerate(panels.items(), start=1):
        axes = canvas.add_subplot(ceil(len(panels) / across), across, place)
        places = np.arange(len(rows))
        colours = [style.RED] + [style.BLUE] * (len(rows) - 1)
        axes.axvline(0.5, color=style.GREY, linestyle="--", linewidth=0.8)
        axes.hlines(places, rows["low"], rows["high"], colors=colours)
        axes.scatter(rows["mean"], places, c=colours, s=24, zorder=3)
        axes.set_yticks(places, rows.index)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5])
        axes.grid(axis="x")
        axes.set(xlim=(lowest, 1.01), ylim=(longest - 0.4, -0.6), xlabel="AUC")
        axes.set_title(style.wrap(f"{title} inputs", 24))


def interval_figure(view: RunView) -> Figure:
    panels = {
        subset: rows.rename(index=partial(view.ranked_label, subset))
        for subset, rows in view.rankings.items()
    }
    height = 0.9 + 0.21 * max(map(len, panels.values()))
    return Figure(
        "auc intervals",
        "AUC of each classifier, with its 95% interval",
        "Further right is better, and the dashed line is a coin toss. The intervals allow for "
        "the subjects that the splits share.",
        partial(_draw_intervals, panels),
        size=(9 if len(panels) > 1 else 6, 0.2 + height * ceil(len(panels) / _PANELS_ACROSS)),
    )


def _ranked_columns(rows: pd.DataFrame) -> dict[str, list[str]]:
    gaps = rows[["gap", "gap_low", "gap_high"]].to_numpy()
    return {
        "AUC (95% interval)": list(map(with_interval, rows["mean"], rows["low"], rows["high"])),
        "Gap (95% interval)": ["", *(with_interval(*gap) for gap in gaps[1:])],
        "p": ["", *map(p_value, rows["p"].iloc[1:])],
    }


def method_table(view: RunView, subset: str) -> Table:
    rows = view.rankings[subset]
    names = [view.name(method) for method in rows.index]
    return Table(
        "method comparison",
        f"Each classifier against the best{view.in_subset(subset)}",
        _GAP_CAPTION,
        pd.DataFrame({"Method": names, "Splits": list(rows["splits"]), **_ranked_columns(rows)}),
        data=rows.rename(columns={"mean": "auc"}).reset_index(names="method"),
        folded=subset != view.subset_ranking.index[0],
        subset=subset,
    )


def subset_table(view: RunView) -> Table:
    rows = view.subset_ranking
    columns = {
        "Inputs": list(rows.index),
        "Items": [len(view.cohort.codebook.subsets[subset]) for subset in rows.index],
        "Best method": list(map(view.label, rows["method"])),
    }
    return Table(
        "subset comparison",
        "Which inputs screen best on their own",
        f"Each set of inputs with its own best classifier. {_GAP_CAPTION}",
        pd.DataFrame(columns | _ranked_columns(rows)),
        data=rows.rename(columns={"mean": "auc"}).reset_index(names="subset"),
    )


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rankings:
        blocks.append(interval_figure(view))
        blocks += [method_table(view, s) for s, r in view.rankings.items() if len(r) > 1]
        blocks.append(
            subset_table(view)
            if len(view.rankings) > 1
            else "To learn which questionnaire screens best on its own, name each as a subset in "
            "the study file and run them together."
        )
        blocks += ranks.blocks(view)
    return Section("Comparing the methods", blocks)
