"""What the classifiers chose and leaned on."""

import json
from functools import partial

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cohort
from osa_bridge.report import style
from osa_bridge.report.blocks import Axes, Block, Canvas, Figure, Section, Table
from osa_bridge.report.view import RunView

_MEASURES = {
    "accuracy": "Mean decrease in accuracy (scaled)",
    "gini": "Mean decrease in Gini impurity",
}
_INPUTS_DRAWN = 15
_ROWS_PER_GROUP = 10


def _choices(tuned: dict[str, str], parameters: str) -> str:
    chosen = json.loads(parameters)
    if chosen.get("kernel") == "linear":
        chosen.pop("gamma", None)
    choices = ", ".join(
        f"{label} = {value:.4g}" if isinstance(value, float) else f"{label} = {value}"
        for name, label in tuned.items()
        if (value := chosen.get(name)) is not None
    )
    return choices or "nothing to choose"


def parameter_tables(view: RunView) -> list[Table]:
    fits, methods = view.table("fits"), list(filter(view.tuned, view.methods("classifier")))
    first = fits[fits["method"].isin(methods) & fits["status"].eq("ok") & fits["split"].eq(1)]
    if first.empty:
        return []
    cells = {
        (f.method, f.subset): _choices(view.tuned(f.method), f.parameters)
        for f in first.itertuples()
    }
    subsets = view.settings.subsets
    rows = [
        [view.label(method), *(cells.get((method, subset)) for subset in subsets)]
        for method in methods
    ]
    caption = (
        "Chosen on that split's training rows; other splits choose again. The forest's mtry, the "
        "inputs tried at each branch, is R's default and is not tuned."
    )
    frame = pd.DataFrame(rows, columns=["Method", *(f"{name} inputs" for name in subsets)])
    return [Table("parameters", "Parameters for the first split", caption, frame)]


def cross_counts(cohort: Cohort) -> list[pd.DataFrame]:
    """The `cross_table` pair counted by answer, then by normal or not. Empty without one."""
    pair = cohort.codebook.cross_table
    labels = {v.name: v.label for v in cohort.variables if len(v.levels) > 1}
    if pair is None or not labels.keys() >= {*pair}:
        return []
    rows, columns = (cohort.answers[name].cat for name in pair)
    answered = (rows.codes >= 0) & (columns.codes >= 0)
    counts = np.zeros((len(rows.categories), len(columns.categories)), dtype=int)
    np.add.at(counts, (rows.codes[answered], columns.codes[answered]), 1)
    merged = np.add.reduceat(np.add.reduceat(counts, [0, 1], axis=0), [0, 1], axis=1)
    states, title = ["normal", "abnormal"], f"{labels[pair[0]]} (rows) by {labels[pair[1]]}"
    frames = (
        pd.DataFrame(counts, rows.categories, columns.categories),
        pd.DataFrame(merged, states, states),
    )
    return [frame.rename_axis(title) for frame in frames]


def cross_tables(view: RunView) -> list[Table]:
    captions = {
        "by answer": "Subjects with each pair of answers, blanks left out.",
        "merged": "The same subjects, with every answer but the first counted as abnormal. SHNB "
        "replaces a pair of dependent items by one variable with these four states.",
    }
    return [
        Table(slug, f"Two dependent items, {slug}", captions[slug], counts.reset_index())
        for slug, counts in zip(captions, cross_counts(view.cohort), strict=False)
    ]


def dependency_tables(view: RunView) -> list[Table]:
    edges = view.table("edges").dropna(subset="split")
    if edges.empty:
        return []
    # The direction of an edge only reflects which input was taken as the tree's root.
    ends = np.sort(edges[["source", "target"]].to_numpy(dtype=str), axis=1)
    links = edges.assign(source=ends[:, 0], target=ends[:, 1])
    key = ["subset", "method", "source", "target"]
    data = links.groupby(key).agg(splits=("split", "nunique"), weight=("weight", "mean"))
    data = data.reset_index().sort_values(
        ["subset", "method", "splits", "weight"], ascending=[True, True, False, False]
    )
    top = data.groupby(["subset", "method"]).head(_ROWS_PER_GROUP)
    frame = pd.DataFrame(
        {
            "Inputs": top["subset"],
            "Method": top["method"].map(view.label),
            "Between": top["source"].map(view.variable_label),
            "And": top["target"].map(view.variable_label),
            "Splits": top["splits"],
        }
    )
    caption = "The pairs of inputs that were linked in the most splits. The CSV file has all."
    title = "Dependencies in the Bayesian networks"
    return [Table("dependencies", title, caption, frame, data=data, folded=True)]


def draw_ranges(axes: Axes, rows: pd.DataFrame, labels: list[str]) -> None:
    """From the top down, each row's `mean` as a dot on a line from its `min` to its `max`."""
    places = -np.arange(len(rows))
    axes.hlines(places, rows["min"], rows["max"], color=style.SKY)
    axes.plot(rows["mean"], places, "o", color=style.BLUE, markersize=4.5)
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.tick_params(axis="y", length=0)
    axes.set_yticks(places, labels)


def _draw_importances(panels: dict[str, pd.DataFrame], canvas: Canvas) -> None:
    grid = canvas.subplots(1, len(panels), squeeze=False)
    for axes, (measure, rows) in zip(grid.flat, panels.items(), strict=True):
        draw_ranges(axes, rows, [style.shorten(label, 42) for label in rows["label"]])
        axes.tick_params(axis="y", labelsize=8)
        axes.locator_params(axis="x", nbins=3)
        axes.set_xlabel(_MEASURES[measure])


def importance_exhibits(view: RunView) -> list[Block]:
    rows = view.table("importances")
    if rows.empty:
        return []
    data = rows.groupby(["subset", "measure", "variable"])["value"].agg(["mean", "min", "max"])
    data = data.reset_index().sort_values(["subset", "measure", "mean"], ascending=[1, 1, 0])
    data["label"] = data["variable"].map(view.variable_label)
    figures = []
    for subset, group in data.groupby("subset"):
        top = group.groupby("measure").head(_INPUTS_DRAWN)
        figures.append(
            Figure(
                "importance",
                f"The random forest's importances{view.in_subset(subset)}",
                "Further right is more important. Dots are means over the splits and lines their "
                "range. Accuracy is what is lost when an input is shuffled; Gini is its share in "
                "the trees' branching, which favours inputs with many values. Neither shows cause.",
                partial(_draw_importances, dict(iter(top.groupby("measure")))),
                size=(9, 0.9 + 0.19 * top["measure"].value_counts().max()),
                subset=subset,
            )
        )
    top = data.groupby(["subset", "measure"]).head(_ROWS_PER_GROUP)
    shown = {"subset": "Inputs", "measure": "Measure", "label": "Input", "mean": "Mean decrease"}
    table = Table(
        "importances",
        "Forest importances",
        "The leading inputs by each measure, averaged over the splits. The CSV file has all.",
        top[list(shown)].rename(columns=shown),
        data=data,
        digits=4,
        folded=True,
    )
    return [*figures, table]


def section(view: RunView) -> Section:
    tables = [*parameter_tables(view), *cross_tables(view), *dependency_tables(view)]
    return Section("Inside the methods", [*tables, *importance_exhibits(view)])
