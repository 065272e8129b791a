"""The model's results in each subgroup, and at each site that was held out."""

from functools import partial

import numpy as np
import pandas as pd

from osa_bridge.report import findings, style
from osa_bridge.report.blocks import Block, Canvas, Figure, Section, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GRADED_LABELS, labels_of, measure_text, spans
from osa_bridge.results.intervals import UNDEFINED, Estimate
from osa_bridge.results.measures import FEWEST_OF_A_CLASS, at_cut
from osa_bridge.results.predictions import Fit
from osa_bridge.results.subgroups import SMALLEST
from osa_bridge.wording import counted

_AT_EACH_CUT = labels_of("observed_expected", "calibration_slope")
_MOST_DRAWN = 40


def _shown(view: RunView, fit: Fit, metric: str, cut: str | None, group: str | None) -> Estimate:
    if (group, cut) in view.concealed:
        return UNDEFINED
    return view.estimate(*fit, at_cut(metric, cut), group)


def _table(
    view: RunView, fit: Fit, column: str, measures: dict[str, str], cut: str | None
) -> Table:
    groups = view.subgroups[view.subgroups["column"] == column]
    found = [
        {name: _shown(view, fit, name, cut, group) for name in measures} for group in groups.index
    ]
    # The cases that are counted are those above the lowest grade.
    counts = ["subjects"] if view.graded else ["subjects", "cases"]
    sizes = groups[["level", *counts]].reset_index(drop=True)
    cells = [{measures[name]: measure_text(name, e) for name, e in row.items()} for row in found]
    shown = sizes.rename(columns=str.capitalize).rename(columns={"Level": "Group"})
    label = view.variable_label(column)
    concealment = (
        f" Nothing is shown for a group with 1 to {FEWEST_OF_A_CLASS - 1} cases or controls, nor "
        "for one other group, since the totals would give that number away. Run.estimates has more."
    ) * any((group, cut) in view.concealed for group in groups.index)
    return Table(
        f"by {column}",
        view.titled(f"Results by {label}", cut),
        "Test subjects, with 95% intervals. A dash is undefined or withheld." + concealment,
        shown.join(pd.DataFrame(cells)),
        data=sizes.join(pd.DataFrame(map(spans, found))),
        stacked=True,
        folded=cut is not None,
        subset=cut or "",
    )


def _draw(labels: list[str], panels: dict[str, np.ndarray], canvas: Canvas) -> None:
    places = -np.arange(len(labels))
    grid = canvas.subplots(1, len(panels), sharey=True)
    for axes, (title, rows) in zip(grid, panels.items(), strict=True):
        mean, low, high = rows.T
        colours = [style.BLACK] + [style.BLUE] * (len(labels) - 1)
        axes.axvline(mean[0], color=style.GREY, linestyle="--", linewidth=0.8)
        axes.hlines(places, low, high, colors=colours)
        axes.scatter(mean, places, c=colours, s=20, zorder=3)
        axes.set_title(style.wrap(title, 18))
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=4)
    grid[0].set_yticks(places, labels)
    grid[0].set_ylim(places[-1] - 0.6, 0.6)


def _figure(view: RunView, fit: Fit, columns: list[str], title: str) -> Figure:
    every = view.subgroups[view.subgroups["column"].isin(columns)]
    groups = every.head(_MOST_DRAWN)
    labels = [
        style.shorten(f"{view.short_label(column)}: {level}", 36)
        for column, level in groups[["column", "level"]].to_numpy()
    ]
    measures = GRADED_LABELS if view.graded else labels_of("observed_expected")
    panels = {
        label: np.array([_shown(view, fit, name, None, each)[:3] for each in (None, *groups.index)])
        for name, label in measures.items()
    }
    return Figure(
        title,
        title,
        "Lines are 95% intervals, and the dashed line is the result for everyone. Among many "
        "groups, one will often stray by chance. An empty row is undefined or withheld."
        + (f" The first {_MOST_DRAWN} groups are drawn." if len(every) > len(groups) else ""),
        partial(_draw, ["Everyone", *labels], panels),
        size=(9, 1.2 + 0.24 * len(labels)),
    )


def blocks(view: RunView, fit: Fit, columns: list[str], title: str) -> list[Block]:
    """A figure with this title, and tables, for the groups of these columns."""
    shown = [column for column in columns if view.subgroups["column"].eq(column).any()]
    found: list[Block] = [_figure(view, fit, shown, title)] if shown else []
    for column in columns:
        if column in shown:
            found += [_table(view, fit, column, GRADED_LABELS, None)] if view.graded else []
            found += [_table(view, fit, column, _AT_EACH_CUT, cut) for cut in view.cuts]
        if small := view.withheld.get(column):
            found.append(
                f"Withheld for {view.variable_label(column)}: {counted(small, 'group')} of fewer "
                f"than {SMALLEST} test subjects."
            )
    return found


def spread_tables(view: RunView) -> list[Table]:
    names = GRADED_LABELS if view.graded else _AT_EACH_CUT
    spread = view.spread(*view.featured).reindex(list(names)).dropna(subset="between")
    if any(view.subgroups.at[g, "column"] == view.settings.split_by for g, _ in view.concealed):
        # A share gives away how many it is of.
        spread.loc[spread.index.str.startswith("screen_"), ["lowest", "highest"]] = np.nan
    headers = ["Groups", "Lowest", "Highest", "Spread beyond chance"]
    frame = spread.set_axis(headers, axis="columns").rename(index=names).astype({"Groups": int})
    caption = (
        "The spread is the standard deviation between the groups, less what chance would give. "
        "At a new one, expect a result within about two spreads of the mean."
    )
    title = f"How the results vary with {view.settings.split_by}"
    return (
        [Table("spread", title, caption, frame.reset_index(names="Measure"))] if len(frame) else []
    )


def sections(view: RunView) -> list[Section]:
    if not view.rankings:
        return []
    site, at_sites = view.settings.split_by, []
    if site:
        each = blocks(view, view.featured, [site], "Each held-out group")
        at_sites = [findings.sites(view), *each, *spread_tables(view)]
    by = [column for column in view.settings.by if column != site]
    return [
        Section("Subgroups", blocks(view, view.featured, by, "The subgroups side by side")),
        Section("Sites or periods", at_sites),
    ]
