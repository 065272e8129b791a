"""The correlation networks, and their counts across the filtration."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from osa_bridge.report import style
from osa_bridge.report.blocks import Axes, Block, Canvas, Figure, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GROUPS

MOST_NODES = 64
"""As many names as fit round one circle."""
NAME_WIDTH = 24
MOST_LISTED_EDGES = 200
COUNTS = ["nodes", "edges", "components", "triangles", "cliques"]


@dataclass(frozen=True)
class Panel:
    title: str
    colour: str
    edges: list[tuple[str, str]]
    labels: dict[str, str]
    """Of each variable that has an edge."""


def _panel(view: RunView, edges: pd.DataFrame, group: str, threshold: float) -> Panel:
    """The strongest edges of a network, as far as their variables fit."""
    above = edges[(edges["variant"] == group) & (edges["weight"] > threshold)]
    drawn, labels = [], dict[str, str]()
    for pair in zip(above["source"], above["target"], strict=True):
        if len(labels.keys() | pair) > MOST_NODES:
            break
        drawn.append(pair)
        labels |= {name: view.short_label(name) for name in pair}
    part = f" (strongest {len(drawn):,} of {len(above):,} edges)" * (len(drawn) < len(above))
    title = f"{GROUPS[group]}, r > {threshold}{part}"
    return Panel(title, style.GROUP_COLOURS[group], drawn, labels)


def _angles(edges: list[tuple[str, str]]) -> dict[str, float]:
    """Places round a circle: each component's variables together, then half a place's gap."""
    import networkx as nx  # Slow to load, and most reports draw no network.

    graph, slots = nx.Graph(edges), dict[str, float]()
    parts = sorted(nx.connected_components(graph), key=lambda part: (-len(part), min(part)))
    for gaps, part in enumerate(parts):
        for name in nx.dfs_preorder_nodes(graph, min(part)):
            slots[name] = len(slots) + gaps / 2
    turn = len(slots) + len(parts) / 2
    return {name: 2 * np.pi * slot / turn for name, slot in slots.items()}


def _circle(axes: Axes, panel: Panel, reach: float) -> None:
    axes.set(title=panel.title, xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set_axis_off()
    if not panel.edges:
        axes.text(0, 0, "No pair correlates this strongly", ha="center", color=style.GREY)
        return
    axes.set_aspect("equal")
    angles = _angles(panel.edges)
    place = {name: np.exp(1j * angle) for name, angle in angles.items()}
    start, end = np.array([(place[a], place[b]) for a, b in panel.edges]).T
    # Longer edges bow further in. The NaN lifts the pen, so that one line draws them all.
    t = np.append(np.linspace(0, 1, 12), np.nan)[:, None]
    pull = (start + end) * 0.8 * (1 - np.abs(start - end) / 2).clip(min=0) ** 1.5
    curves = ((1 - t) ** 2 * start + t * (1 - t) * pull + t**2 * end).T.ravel()
    axes.plot(curves.real, curves.imag, color=panel.colour, linewidth=0.8)
    points = np.array(list(place.values()))
    axes.scatter(points.real, points.imag, s=12, color=panel.colour, zorder=3)
    for name, point in place.items():
        left = point.real < 0
        axes.text(
            1.06 * point.real,
            1.06 * point.imag,
            style.shorten(panel.labels[name], NAME_WIDTH),
            rotation=np.degrees(angles[name]) + 180 * left,
            rotation_mode="anchor",
            ha="right" if left else "left",
            va="center",
            size=7,
            in_layout=False,
        )


def _row_heights(panels: list[Panel]) -> list[float]:
    """In inches. A threshold at which neither group has an edge needs one line."""
    rows = zip(panels[::2], panels[1::2], strict=True)
    return [4.4 if left.edges or right.edges else 0.4 for left, right in rows]


def _draw_networks(panels: list[Panel], canvas: Canvas) -> None:
    longest = max((len(label) for panel in panels for label in panel.labels.values()), default=0)
    # The circle has radius 1, and takes whatever room the names leave.
    reach = 1.06 / (0.98 - 0.025 * min(longest, NAME_WIDTH))
    heights = _row_heights(panels)
    grid = canvas.subplots(len(heights), 2, height_ratios=heights)
    for axes, panel in zip(grid.flat, panels, strict=True):
        _circle(axes, panel, reach)


def _draw_filtration(steps: pd.DataFrame, canvas: Canvas) -> None:
    for axes, count in zip(
        canvas.subplots(1, 4), ("nodes", "edges", "components", "cliques"), strict=True
    ):
        for (group, name), line in zip(GROUPS.items(), ("-", "--"), strict=True):
            rows = steps[steps["variant"] == group]
            values = rows[count].astype(float)
            axes.plot(rows["threshold"], values, line, color=style.GROUP_COLOURS[group], label=name)
        axes.set(title=count.capitalize(), xlabel="Threshold", xlim=(-1, 1), xticks=(-1, 0, 1))
        axes.set_ylim(0, max(axes.get_ylim()[1], 1))
        axes.locator_params(axis="y", nbins=4, integer=True)
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def _readable(steps: pd.DataFrame) -> pd.DataFrame:
    frame = steps.assign(group=steps["variant"].map(GROUPS))[["group", "threshold", *COUNTS]]
    return frame.rename(columns=str.capitalize)


def count_table(subset: str, steps: pd.DataFrame) -> Table:
    return Table(
        "network counts",
        f"Size of the correlation networks ({subset})",
        "Variables with no edge count as neither nodes nor components. A clique is a set of three "
        "or more variables that are all joined, and lies in no larger such set; a dash means that "
        "there were too many to count. The smaller group has more chance correlations.",
        _readable(steps),
        digits=1,
        subset=subset,
    )


def edge_table(view: RunView, subset: str, edges: pd.DataFrame) -> Table:
    frame = pd.DataFrame(
        {
            "Group": edges["variant"].map(GROUPS),
            "Variable": edges["source"].map(view.short_label),
            "Other variable": edges["target"].map(view.short_label),
            "r": edges["weight"],
        }
    )
    return Table(
        "network edges",
        f"The correlated pairs ({subset})",
        f"The networks' edges, strongest first. The page lists up to {MOST_LISTED_EDGES}, and "
        "the CSV file all.",
        frame.head(MOST_LISTED_EDGES),
        data=frame,
        folded=True,
        subset=subset,
    )


def _exhibits(view: RunView, subset: str) -> list[Block]:
    thresholds = view.parameters("filtration", subset)["thresholds"]
    steps = view.rows("filtration", subset=subset).astype(dict.fromkeys(COUNTS, "Int64"))
    edges = view.rows("edges", method=view.author("filtration"), subset=subset)
    edges = edges.sort_values("weight", ascending=False, kind="stable")
    panels = [_panel(view, edges, group, level) for level, group in product(thresholds, GROUPS)]
    excluded = len(view.cohort.codebook.network_exclude)
    return [
        Figure(
            "networks",
            f"Correlation networks ({subset})",
            "A line joins two variables whose Pearson correlation, among the group's subjects who "
            "answered both (ten at least), is above the threshold. Connected variables sit side "
            "by side, and those with no line are not drawn."
            + (f" The study file leaves out {excluded} variables." if excluded else ""),
            partial(_draw_networks, panels),
            size=(9, 0.7 + sum(_row_heights(panels))),
            subset=subset,
        ),
        count_table(
            subset,
            steps[steps["threshold"].isin(thresholds)].sort_values("threshold", kind="stable"),
        ),
        Figure(
            "filtration",
            f"The networks at every threshold ({subset})",
            "Read from right to left: as the threshold falls, edges appear and components form "
            "and merge. The group whose curves rise first has the more tightly linked answers. "
            "The clique curves stop where there are too many to count.",
            partial(_draw_filtration, steps),
            size=(9, 2.7),
            subset=subset,
        ),
        Table(
            "filtration",
            f"Counts at every threshold ({subset})",
            "The numbers behind the figure above.",
            _readable(steps),
            folded=True,
            subset=subset,
        ),
        *([edge_table(view, subset, edges)] if len(edges) else []),
    ]


def exhibits(view: RunView, subsets: list[str]) -> list[Block]:
    return [block for subset in subsets for block in _exhibits(view, subset)]
