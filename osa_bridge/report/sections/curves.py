"""The ROC, calibration and decision curves of the leading classifiers."""

from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from osa_bridge.report import style
from osa_bridge.report.blocks import Canvas, Figure
from osa_bridge.report.view import RunView
from osa_bridge.results.curves import Floats, calibration, net_benefit, roc
from osa_bridge.results.prevalence import adjust_risk

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_FEWEST_LINES, _MOST_LINES = 4, 7
_LEGEND_COLUMNS = 3
_SUBJECTS_PER_GROUP = 25


@dataclass(frozen=True)
class _Curves:
    label: str
    sensitivity: Floats
    calibration: tuple[Floats, Floats]
    benefit: Floats


def _leading(view: RunView) -> list[tuple[str, str]]:
    """Each subset's best classifier, then the runners-up of the best subset if there is room."""
    leaders = list(view.subset_ranking["method"].items())[:_MOST_LINES]
    best = view.subset_ranking.index[0]
    runners_up = [(best, method) for method in view.rankings[best].index[1:]]
    return (leaders + runners_up)[: max(_FEWEST_LINES, len(leaders))]


def _curves(view: RunView, subset: str, method: str, cuts: Floats) -> _Curves:
    rows = view.predictions[subset, method]
    truth, risk = rows["truth"], rows["probability"]
    # Each split has its own model, whose risks need not rank alongside another's.
    rocs = [
        roc(split["truth"], split["probability"], _FALSE_POSITIVE_RATES)
        for _, split in rows.groupby("split")
    ]
    groups = int(np.clip(sum(view.tested) // _SUBJECTS_PER_GROUP, 3, 10))
    local_risk = adjust_risk(risk, view.share, view.settings.prevalence)
    where = f", {style.shorten(subset, 28)}" if len(view.rankings) > 1 else ""
    return _Curves(
        view.ranked_label(subset, method) + where,
        np.mean(rocs, axis=0),
        calibration(truth, risk, groups),
        net_benefit(truth, local_risk, cuts, view.prevalence),
    )


def _draw(models: list[_Curves], cuts: Floats, prevalence: float, canvas: Canvas) -> None:
    ranking, risks, decisions = canvas.subplots(1, 3)
    guide: dict[str, Any] = {"color": style.GREY, "linewidth": 1, "linestyle": ":"}
    ranking.plot([0, 1], [0, 1], **guide)
    risks.plot([0, 1], [0, 1], **guide)
    for index, model in enumerate(models):
        look = {"color": style.PALETTE[index], "linestyle": _DASHES[index % len(_DASHES)]}
        ranking.plot(np.r_[0, _FALSE_POSITIVE_RATES], np.r_[0, model.sensitivity], **look)
        risks.plot(*model.calibration, marker=style.MARKERS[index], markersize=3.5, **look)
        decisions.plot(cuts, model.benefit, label=model.label, **look)
    everyone = net_benefit([1, 0], [1, 1], cuts, prevalence)
    decisions.plot(cuts, everyone, label="Refer everyone", color=style.PALE, linewidth=4, zorder=1)
    decisions.axhline(0, color=style.GREY, linewidth=1, label="Refer no one")

    top = min(1.0, 1.1 * max(np.max(model.calibration) for model in models)) * 1.02
    ranking.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity")
    risks.set(title="Calibration in this sample", xlabel="Predicted risk", ylabel="Share of cases")
    risks.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
    decisions.set(xlabel="Risk at which one would refer", ylabel="Net benefit")
    decisions.set(ylim=(-0.15 * prevalence, 1.05 * prevalence), xlim=(0, cuts[-1]))
    decisions.set_title(f"Decisions, {100 * prevalence:.3g}% cases")
    for axes in (ranking, risks, decisions):
        axes.locator_params(nbins=5, steps=[1, 2, 5])
    canvas.legend(loc="outside upper center", ncols=_legend_columns(models))


def _legend_columns(models: list[_Curves]) -> int:
    short = all(len(model.label) < 8 for model in models)
    return len(models) + 2 if short else _LEGEND_COLUMNS


def curve_figure(view: RunView) -> Figure:
    # Up to six times the odds of the prevalence: few subjects of a rare disease get further.
    highest = float(adjust_risk(6 / 7, 0.5, view.prevalence))
    cuts = np.linspace(highest / 60, highest, 60)
    models = [_curves(view, subset, method, cuts) for subset, method in _leading(view)]
    return Figure(
        "roc calibration decision",
        "ROC, calibration and decision curves of the leading classifiers",
        "Left: the nearer the top left corner, the better cases are told from controls. Middle: "
        "on the diagonal, predicted risks can be taken at face value. Right: a model helps at "
        "the risks where its line lies above both referring everyone and referring no one.",
        partial(_draw, models, cuts, view.prevalence),
        size=(9, 3.2 + 0.2 * ceil((len(models) + 2) / _legend_columns(models))),
    )
