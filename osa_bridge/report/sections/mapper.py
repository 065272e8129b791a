"""The Mapper graphs, their pure nodes, and how those overlap between subsets."""

from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED
from osa_bridge.report import style
from osa_bridge.report.blocks import Axes, Block, Canvas, Figure, Hover, Table
from osa_bridge.report.view import RunView

_BOX = (430, 185)
"""About the size of a graph's panel, in points."""
_RADIUS = 15
_NUMBER: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "in_layout": False}


@dataclass(frozen=True)
class Graph:
    subset: str
    nodes: pd.DataFrame
    """Indexed by node, with its `interval`, `subjects`, `share` of cases and `items`."""
    edges: np.ndarray
    shared: np.ndarray
    """How many subjects the two nodes of each edge share."""
    pure: set[str]
    """The subjects of the nodes that hold only cases."""
    grades: pd.DataFrame
    """Each node's share of each grade, if there are grades. Blank for a node of few subjects."""


def _graph(view: RunView, subset: str) -> Graph:
    nodes = view.rows("mapper_nodes", subset=subset).set_index("node")
    items: dict[int, list[str]] = {node: [] for node in nodes.index}
    for item in view.rows("mapper_items", subset=subset).to_dict("records"):
        items[item["node"]].append(f"{view.short_label(item['variable'])}: {item['shift']:+.1f} SD")
    nodes = nodes.assign(share=nodes["positive"] / nodes["subjects"], items=pd.Series(items))
    members = view.rows("mapper_members", subset=subset)
    pure = members["subject"][members["node"].map(nodes["share"]) == 1]
    edges = view.rows("edges", method=view.author("mapper_nodes"), subset=subset)
    ends = edges[["source", "target"]].to_numpy().astype(int)
    outcome = view.cohort.outcome[members["subject"]].to_numpy()
    grades = pd.DataFrame(
        {name: outcome == code for code, name in enumerate(view.settings.grades)}, members["node"]
    )
    shares = grades.groupby("node").mean()[nodes["subjects"] >= FEWEST_DESCRIBED]
    weights = edges["weight"].to_numpy()
    return Graph(subset, nodes, ends, weights, set(pure), shares.reindex(nodes.index))


def _draw_graph(axes: Axes, graph: Graph, top: int) -> list[Hover]:
    # Only the process that draws needs these libraries.
    from matplotlib.collections import LineCollection

    from osa_bridge.explore.mapper_layout import mapper_layout

    nodes = graph.nodes
    cells, sizes = nodes["interval"].to_numpy(), nodes["subjects"].to_numpy()
    x, y = mapper_layout(cells, sizes, graph.edges, graph.shared, _BOX, _RADIUS + 3).T
    radius = 8 + (_RADIUS - 8) * np.sqrt(sizes / sizes.max())
    widths = 0.4 + 3 * graph.shared / graph.shared.max(initial=1)
    ends = list(np.c_[x, y][graph.edges])
    axes.add_collection(LineCollection(ends, colors=style.GREY, lw=widths, alpha=0.6, zorder=0))
    axes.scatter(
        x, y, (2 * radius) ** 2, nodes["share"], vmin=0, vmax=top / 100, edgecolors="white"
    )
    axes.set(title=style.shorten(graph.subset), xlim=(0, _BOX[0]), ylim=(0, _BOX[1]))
    axes.set_axis_off()
    hovers = []
    for at, node in enumerate(nodes.to_dict("records")):
        ink = "white" if node["share"] < 0.55 * top / 100 else style.BLACK
        axes.text(x[at], y[at], node["subjects"], color=ink, **_NUMBER)
        heading = f"Subjects: {node['subjects']:,}\nCases: {node['share']:.0%}"
        heading += "".join(
            f"\nGrade {g}: {s:.0%}" for g, s in graph.grades.iloc[at].dropna().items()
        )
        hovers.append(Hover(axes, x[at], y[at], "\n".join([heading, *node["items"]]), radius[at]))
    return hovers


def _draw(graphs: list[Graph], canvas: Canvas) -> list[Hover]:
    hovers = []
    # In percent. Where cases are rare, a scale that ran to 100 would leave every node dark.
    top = 10 * max(ceil(10 * max(graph.nodes["share"].max() for graph in graphs)), 1)
    rows = canvas.subplots(len(graphs), 2, width_ratios=(5, 2), squeeze=False)
    for (left, right), graph in zip(rows, graphs, strict=True):
        hovers += _draw_graph(left, graph, top)
        tenth = np.minimum(1000 * graph.nodes["positive"] // (top * graph.nodes["subjects"]), 9)
        middles = np.linspace(0.05, 0.95, 10) * top
        colours = left.collections[-1].to_rgba(middles / 100)
        right.bar(middles, np.bincount(tenth, minlength=10), 0.09 * top, color=colours)
        # The strip under the bars is the colour scale, also where a bar is missing.
        thickness = 0.05 * right.get_ylim()[1]
        right.bar(middles, -thickness, top / 10, -thickness / 2, color=colours)
        right.set(xlabel="Cases in the node (%)", ylabel="Nodes", xticks=(0, top // 2, top))
        right.locator_params(axis="y", nbins=4, integer=True)
    return hovers


def _draw_grades(graphs: list[Graph], canvas: Canvas) -> None:
    for axes, graph in zip(canvas.subplots(len(graphs), squeeze=False).flat, graphs, strict=True):
        shown = graph.grades.dropna().join(graph.nodes[["interval", "subjects"]])
        shares, places = shown.iloc[:, :-2], np.arange(len(shown)) + 0.6 * shown["interval"]
        floors = shares.cumsum(axis="columns") - shares
        for grade, colour in zip(shares, style.class_colours(shares.shape[1]), strict=True):
            axes.bar(places, shares[grade], bottom=floors[grade], color=colour, label=grade)
        axes.set_xticks(places, shown["subjects"].map("{:,}".format))
        axes.set(title=style.shorten(graph.subset), ylabel="Share of the node")
    axes.set_xlabel("Nodes, marked with their sizes, from a low total score to a high one")
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6)


def _grades_figure(graphs: list[Graph]) -> Figure:
    return Figure(
        "mapper grades",
        "The grades in the Mapper nodes",
        "Each bar is a circle of the graphs above, and the bars of one interval stand together. "
        "If higher grades take over towards the right, the total score follows severity. Circles "
        "of under five subjects are left out.",
        partial(_draw_grades, graphs),
        size=(9, 0.9 + 1.7 * len(graphs)),
    )


def _components(graph: Graph) -> int:
    """The nodes of one component all reach the same nodes."""
    joined, (first, second) = np.eye(len(graph.nodes), dtype=bool), graph.edges.T
    joined[first, second] = joined[second, first] = True
    return len(np.unique(np.linalg.matrix_power(joined, len(joined)), axis=0))


def _summary(graph: Graph, graphs: list[Graph]) -> dict[str, object]:
    others = graphs if len(graphs) > 1 else []
    return {
        "Subset": graph.subset,
        "Nodes": len(graph.nodes),
        "Edges": len(graph.edges),
        "Components": _components(graph),
        "Lowest case share": graph.nodes["share"].min(),
        "Pure nodes": int((graph.nodes["share"] == 1).sum()),
        "Cases in them": len(graph.pure),
        **{f"Also pure in {other.subset}": len(graph.pure & other.pure) for other in others},
    }


def _node_rows(graph: Graph) -> pd.DataFrame:
    nodes = graph.nodes
    columns = {"Subset": graph.subset, "Node": nodes.index, "Interval": nodes["interval"] + 1}
    columns |= {"Subjects": nodes["subjects"], "Case share": nodes["share"]}
    items = nodes["items"].map(lambda items: "; ".join(items) or None)
    columns |= dict(graph.grades.add_prefix("Grade ").items())
    return pd.DataFrame(columns | {"Distinguishing items": items})


def exhibits(view: RunView, subsets: list[str]) -> list[Block]:
    graphs = [_graph(view, subset) for subset in subsets]
    return [
        Figure(
            "mapper",
            "Mapper graphs",
            "Subjects are sorted by their total score into five overlapping intervals, and those "
            "in each interval into up to three clusters. Each circle is a cluster, marked with its "
            "size. A line joins two that share subjects, and is thicker and shorter the more they "
            "share. The total score tends to rise from left to right. The lighter a circle, the "
            "greater its share of cases; the bars count the circles at each share. Select a circle "
            "for the items that set it apart, in standard deviations (SD) from the cohort's mean. "
            "These are withheld for a circle of under five subjects.",
            partial(_draw, graphs),
            size=(9, 0.2 + 3 * len(graphs)),
        ),
        *([_grades_figure(graphs)] if view.graded else []),
        Table(
            "mapper_summary",
            "The Mapper graphs in numbers",
            "A pure node holds only cases; a small one can be pure by chance."
            + (
                " The last columns count the cases that two subsets both place in a pure node. "
                "Where they are low, the subsets single out different cases."
                if len(graphs) > 1
                else ""
            ),
            pd.DataFrame(_summary(graph, graphs) for graph in graphs),
        ),
        Table(
            "mapper_nodes",
            "The Mapper nodes",
            "What selecting each circle shows. The members of each node are in the run folder's "
            "mapper_members table, and not in this report.",
            pd.concat(map(_node_rows, graphs), ignore_index=True),
            folded=True,
        ),
    ]
