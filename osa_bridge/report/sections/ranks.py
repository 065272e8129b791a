"""Friedman's and Nemenyi's tests over the subsets, as the paper ran them."""

from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from osa_bridge.report import style
from osa_bridge.report.blocks import Block, Canvas, Figure, Note, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import METRIC_LABELS, p_value
from osa_bridge.results.metrics import PAPER_METRICS
from osa_bridge.results.ranking import critical_difference, friedman, inseparable_spans
from osa_bridge.wording import listed


def _blocks(view: RunView) -> list[str]:
    """The subsets that hold no other: the combined one would count its parts a second time."""
    inputs = {name: set(view.cohort.codebook.subsets[name]) for name in view.rankings}
    return [name for name, own in inputs.items() if not any(own > set_ for set_ in inputs.values())]


def block_means(view: RunView) -> dict[str, pd.DataFrame]:
    """For each measure that can be tested, the means of the methods that lack no fit."""
    subsets = _blocks(view)
    if view.settings.leak_free or view.graded or len(subsets) < 2:
        return {}
    fitted = pd.concat(view.scores(name, "accuracy") for name in subsets)
    fitted = fitted.dropna(axis="columns").filter(view.rank_tested)
    means = {}
    for metric in PAPER_METRICS:
        frame = pd.DataFrame([view.scores(s, metric).mean() for s in subsets], index=subsets)
        means[metric] = frame[fitted.columns].dropna(axis="columns")
    return {metric: frame for metric, frame in means.items() if frame.shape[1] > 1}


def friedman_table(view: RunView, means: dict[str, pd.DataFrame]) -> Table:
    rows = []
    for metric, frame in means.items():
        result = friedman(frame)
        blocks, methods = frame.shape
        needed = critical_difference(methods, blocks)
        rows.append(
            {
                "Measure": METRIC_LABELS[metric],
                "Methods": methods,
                "F": result.statistic,
                "p": result.p_value,
                "Widest rank gap": float(np.ptp(result.ranks)),
                "Nemenyi needs": needed,
                "Pairs that differ": int((result.ranks[:, None] - result.ranks > needed).sum()),
            }
        )
    data = pd.DataFrame(rows)
    return Table(
        "friedman nemenyi",
        "Friedman and Nemenyi tests",
        f"The classifiers are ranked within the {listed(_blocks(view))} inputs. A small p "
        "says that the rankings agree more than chance would have them. Two methods differ if "
        "their mean ranks are further apart than Nemenyi's test needs.",
        data.assign(p=data["p"].map(p_value)),
        data=data,
    )


def _draw_ranks(ranks: pd.Series, difference: float, canvas: Canvas) -> None:
    axes, methods = canvas.subplots(), len(ranks)
    spans = inseparable_spans(ranks, difference)
    for row, (low, high) in enumerate(spans, start=1):
        axes.plot([low, high], [0.45 * row] * 2, color=style.RED, linewidth=4, zorder=3)
    margin = 0.04 * methods
    for place, (label, rank) in enumerate(ranks.items()):
        left = place < methods / 2
        depth = 0.45 * len(spans) + 1 + (place if left else methods - 1 - place)
        edge = 1 - margin if left else methods + margin
        axes.plot([rank, rank, edge], [0, depth, depth], color=style.BLUE, linewidth=1)
        axes.text(
            edge, depth, f" {label} ({rank:.1f}) ", ha="right" if left else "left", va="center"
        )
    axes.plot([1, 1 + difference], [-1.6, -1.6], color=style.BLACK, marker="|")
    axes.text(1, -1.9, f"Critical difference: {difference:.2f}")
    axes.set_xlim(1 - 4 * margin, max(methods, 1 + difference) + 4 * margin)
    axes.set_ylim(0.45 * len(spans) + ceil(methods / 2) + 0.6, -2.6)
    axes.set(xticks=range(1, methods + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0), bounds=(1, methods))


def critical_difference_figure(view: RunView, accuracy: pd.DataFrame) -> Figure:
    blocks, methods = accuracy.shape
    ranks = pd.Series(friedman(accuracy).ranks, map(view.label, accuracy.columns))
    return Figure(
        "critical difference",
        "Critical-difference diagram for accuracy",
        "Each method hangs from its mean rank; 1 is best. Nemenyi's test cannot tell apart the "
        "methods that one thick bar joins.",
        partial(_draw_ranks, ranks.sort_values(), critical_difference(methods, blocks)),
        size=(9, 1.3 + 0.25 * ceil(methods / 2)),
    )


def blocks(view: RunView) -> list[Block]:
    if not (means := block_means(view)):
        needs = (
            "Friedman's test is left out: it needs two methods, on two subsets that hold no other."
        )
        return [] if view.settings.leak_free or view.graded else [needs]
    found: list[Block] = [friedman_table(view, means)]
    subsets, methods = means["accuracy"].shape
    if critical_difference(methods, subsets) > methods - 1:
        found.append(
            Note(
                f"With {subsets} subsets and {methods} methods, no two ranks can be as far apart "
                "as Nemenyi's test needs. Its silence does not show that the methods are equal."
            )
        )
    return [*found, critical_difference_figure(view, means["accuracy"])]
