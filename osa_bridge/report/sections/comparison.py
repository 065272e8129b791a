"""Which methods, and which inputs, did better, allowing for the overlap between splits."""

from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from osa_bridge.report import findings, style
from osa_bridge.report.blocks import HALF, Block, Canvas, Figure, Section, Table
from osa_bridge.report.sections import ranks, screening
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import (
    GRADED_LABELS,
    labels_of,
    measure_text,
    p_value,
    spans,
    with_interval,
)

_PANELS_ACROSS = 3
_MEASURES = labels_of("calibration_slope", "brier")
_GAP_CAPTION = (
    "The gap to the first row is measured on the same test sets. A p below 0.05 makes chance an "
    "unlikely cause; p is adjusted for the number of comparisons, and the interval is not."
)


def _draw_intervals(panels: dict[str, pd.DataFrame], measure: str, canvas: Canvas) -> None:
    across = min(len(panels), _PANELS_ACROSS)
    lowest = min(0.45, *(rows["low"].min() - 0.02 for rows in panels.values()))
    longest = max(map(len, panels.values()))
    for place, (title, rows) in enumerate(panels.items(), start=1):
        axes = canvas.add_subplot(ceil(len(panels) / across), across, place)
        places = np.arange(len(rows))
        axes.axvline(0.5, color=style.GREY, linestyle="--", linewidth=0.8)
        axes.hlines(places, rows["low"], rows["high"], colors=style.BLUE)
        axes.scatter(rows["mean"], places, c=style.BLUE, s=24, zorder=3)
        axes.set_yticks(places, rows.index)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5])
        axes.grid(axis="x")
        axes.set(xlim=(lowest, 1.01), ylim=(longest - 0.4, -0.6), xlabel=measure)
        axes.set_title(style.wrap(f"{title} inputs", 24))


def interval_figure(view: RunView) -> Figure:
    panels = {
        subset: rows.rename(index=partial(view.ranked_label, subset))
        for subset, rows in view.rankings.items()
    }
    shared = view.settings.splits > 1 and not view.settings.split_by
    height = 0.9 + 0.21 * max(map(len, panels.values()))
    return Figure(
        "auc intervals",
        f"Each method's {view.lead_name}, with its 95% interval",
        "Further right is better, and the dashed line is a coin toss."
        + " The intervals allow for the subjects that the splits share." * shared,
        partial(_draw_intervals, panels, view.lead_name),
        size=(9 if len(panels) > 1 else HALF, 0.2 + height * ceil(len(panels) / _PANELS_ACROSS)),
    )


def ranking_table(view: RunView, subset: str) -> Table:
    names, methods = GRADED_LABELS if view.graded else _MEASURES, view.rankings[subset].index
    found = [{name: view.estimate(subset, method, name) for name in names} for method in methods]
    frame = pd.DataFrame({names[m]: measure_text(m, e) for m, e in row.items()} for row in found)
    data = pd.DataFrame(map(spans, found))
    frame.insert(0, "Method", [view.full_name(method) for method in methods])
    data.insert(0, "method", methods.map(view.label))
    data["note"] = [view.caveats(subset, method) for method in methods]
    at_cut = "" if view.graded else " Sensitivity and specificity are at each method's cut."
    return Table(
        "ranking",
        f"Each method's results{view.in_subset(subset)}",
        "In test subjects, with 95% intervals. The best of many looks better than it is." + at_cut,
        frame,
        data=data,
        remarks=data["note"].to_frame("Method"),
        stacked=True,
        folded=subset != view.model[0],
        subset=subset,
    )


def baseline_tables(view: RunView) -> list[Table]:
    if not view.baseline or (data := view.against_baseline(view.baseline)).empty:
        return []
    columns = {
        "Method": data["method"].map(view.name),
        **({"Inputs": data["subset"]} if len(view.rankings) > 1 else {}),
        f"Gain in {view.lead_name}": list(
            map(with_interval, data["gap"], data["low"], data["high"])
        ),
        "p": data["p"].map(p_value),
    }
    title = f"Each method against {view.name_in_sentence(view.baseline)}"
    caption = (
        "On the same inputs and test sets. Bold marks a gain that chance is unlikely to explain: "
        "p is below 0.05 after adjusting for the number of comparisons. The 95% interval is not "
        "adjusted."
    )
    frame, bold = pd.DataFrame(columns), data["better"].to_frame("Method")
    return [Table("baseline", title, caption, frame, data=data, bold=bold, folded=True)]


def _ranked_columns(view: RunView, rows: pd.DataFrame) -> dict[str, list[str]]:
    gaps = rows[["gap", "gap_low", "gap_high"]].to_numpy()
    return {
        (GRADED_LABELS | _MEASURES)[view.lead]: list(
            map(with_interval, rows["mean"], rows["low"], rows["high"])
        ),
        "Gap (95% interval)": ["", *(with_interval(*gap) for gap in gaps[1:])],
        "p": ["", *map(p_value, rows["p"].iloc[1:])],
    }


def method_table(view: RunView, subset: str) -> Table:
    rows = view.rankings[subset]
    names = [view.name(method) for method in rows.index]
    return Table(
        "method comparison",
        f"Each method against the best{view.in_subset(subset)}",
        _GAP_CAPTION,
        pd.DataFrame(
            {"Method": names, "Splits": list(rows["splits"]), **_ranked_columns(view, rows)}
        ),
        data=rows.rename(columns={"mean": view.lead}).reset_index(names="method"),
        folded=True,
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
        f"Which inputs {'grade' if view.graded else 'screen'} best on their own",
        f"Each set of inputs with its own best classifier. {_GAP_CAPTION}",
        pd.DataFrame(columns | _ranked_columns(view, rows)),
        data=rows.rename(columns={"mean": view.lead}).reset_index(names="subset"),
    )


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rankings:
        blocks += filter(None, [findings.baseline(view)])
        blocks += [interval_figure(view)] if view.candidates > 1 else []
        blocks += [ranking_table(view, subset) for subset in view.subset_ranking.index]
        blocks += baseline_tables(view)
        blocks += [method_table(view, s) for s, r in view.rankings.items() if len(r) > 1]
        blocks += [screening.methods_table(view, subset) for subset in view.rankings]
        blocks += (
            [findings.subsets(view), subset_table(view)]
            if len(view.rankings) > 1
            else [
                "To learn which questionnaire does best on its own, name each as a subset in "
                "the study file and run them together."
            ]
        )
        blocks += ranks.blocks(view)
    return Section("Comparing the methods", blocks)
