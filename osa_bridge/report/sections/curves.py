"""The ROC, calibration and decision curves of a model, at one cut between classes."""

from functools import partial
from typing import Any

import numpy as np

from osa_bridge.report import style
from osa_bridge.report.blocks import HALF, Axes, Canvas, Figure
from osa_bridge.report.view import RunView
from osa_bridge.results import curves
from osa_bridge.results.curves import Band, Floats
from osa_bridge.results.predictions import Fit
from osa_bridge.results.prevalence import adjust_risk

_SIZE = (HALF, 3.5)
_GUIDE: dict[str, Any] = {"color": style.GREY, "linewidth": 1, "linestyle": ":"}
_FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
_DASHES = ("-", "--", "-.")
_SUBJECTS_PER_GROUP = 25
_RULE_COLOURS = (style.RED, style.PURPLE, style.SKY, style.BLACK)

Point = tuple[float, float]


def _percent_axes(canvas: Canvas, xlabel: str, ylabel: str) -> Axes:
    axes = canvas.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.locator_params(nbins=5, steps=[1, 2, 5])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:zg}")
    return axes


def _band(axes: Axes, band: Band, label: str) -> None:
    axes.fill_between(band.x, band.low, band.high, color=style.BLUE, alpha=0.15, linewidth=0)
    axes.plot(band.x, band.value, color=style.BLUE, label=label)


def _rule_look(place: int, name: str) -> dict[str, Any]:
    colour = _RULE_COLOURS[place % len(_RULE_COLOURS)]
    return {"color": colour, "linewidth": 1, "label": f"Rule {style.shorten(name, 20)}"}


def _operating_point(view: RunView, fit: Fit, cut: str | None) -> Point:
    point = view.screening(*fit, cut)
    return 1 - point.specificity.mean, point.sensitivity.mean


def _draw_roc(
    lines: dict[str, Floats], point: Point, rules: dict[str, tuple[Floats, Point]], canvas: Canvas
) -> None:
    axes = _percent_axes(canvas, "Controls flagged (%)", "Cases found (%)")
    for (label, found), dashes in zip(lines.items(), _DASHES, strict=False):
        axes.plot(np.r_[0, _FALSE_POSITIVE_RATES], np.r_[0, found], dashes, label=label)
    for place, (name, (found, its_cut)) in enumerate(rules.items()):
        (line,) = axes.plot(
            np.r_[0, _FALSE_POSITIVE_RATES], np.r_[0, found], **_rule_look(place, name)
        )
        axes.plot(*its_cut, "s", color=line.get_color(), markersize=5)
    axes.plot(*point, "o", color=style.BLACK, label="The cut")
    axes.plot([0, 1], [0, 1], label="Guessing", **_GUIDE)
    axes.legend(loc="lower right")


def roc_figure(view: RunView, fit: Fit, cut: str | None) -> Figure:
    lines = {
        label: view.roc(*each, _FALSE_POSITIVE_RATES, cut)
        for label, each in view.with_rivals(fit).items()
    }
    rules = {
        name: (
            view.roc(None, name, _FALSE_POSITIVE_RATES),
            _operating_point(view, (None, name), cut),
        )
        for name in view.rules
    }
    return Figure(
        "roc",
        view.titled("ROC curve", cut),
        "Each point is one possible cut. The nearer the top left corner, the better cases are "
        "told from controls." + " A square is a rule's own cut-off." * bool(rules),
        partial(_draw_roc, lines, _operating_point(view, fit, cut), rules),
        size=_SIZE,
        subset=cut or "",
    )


def _draw_calibration(band: Band | None, groups: tuple[Floats, Floats], canvas: Canvas) -> None:
    axes = _percent_axes(canvas, "Predicted risk (%)", "Really cases (%)")
    axes.plot([0, 1], [0, 1], label="Perfect risks", **_GUIDE)
    if band:
        _band(axes, band, "Smooth curve")
    axes.plot(*groups, "o", color=style.BLACK, markersize=4, label="Groups of like risk")
    top = min(1.0, 1.2 * max(np.max(groups), band.x[-1] if band else 0))
    axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    axes.legend(loc="upper left")


def calibration_figure(view: RunView, fit: Fit, cut: str | None) -> Figure:
    tested = view.test_set(*fit)
    truth, risk = tested.at(view.cuts.index(cut))
    groups = int(np.clip(sum(view.tested) // _SUBJECTS_PER_GROUP, 3, 10))
    band = curves.calibration_curve(truth, risk, tested.groups)
    return Figure(
        "calibration",
        view.titled("Predicted and real risks", cut),
        "On the diagonal, risks can be taken at face value. Above it they are too low, and below "
        "it too high." + (" The band is the 95% interval." if band else ""),
        partial(_draw_calibration, band, curves.calibration(truth, risk, groups)),
        size=_SIZE,
        subset=cut or "",
    )


def _draw_decisions(
    bands: dict[str, Band], rules: dict[str, Floats], prevalence: float, canvas: Canvas
) -> None:
    axes = _percent_axes(canvas, "Risk at which you would refer (%)", "Net benefit per 100 people")
    (label, first), *others = bands.items()
    _band(axes, first, label)
    for (label, band), colour, dashes in zip(others, style.PALETTE[1:], _DASHES[1:], strict=False):
        axes.plot(band.x, band.value, dashes, color=colour, label=label)
    for place, (name, benefit) in enumerate(rules.items()):
        axes.plot(first.x, benefit, **_rule_look(place, name))
    everyone = curves.net_benefit([1, 0], [1, 1], first.x, prevalence)
    axes.plot(first.x, everyone, label="Refer everyone", color="#C4C4C4", linewidth=3, zorder=1)
    axes.axhline(0, color=style.BLACK, linewidth=0.8, label="Refer no one")
    axes.set(ylim=(-0.15 * prevalence, 1.3 * prevalence), xlim=(0, first.x[-1]))
    axes.legend(loc="upper right")


def decision_figure(view: RunView, fit: Fit, cut: str | None) -> Figure:
    prevalence = view.prevalence(cut)
    # Up to six times the odds of the prevalence: few subjects of a rare disease get further.
    highest = float(adjust_risk(6 / 7, 0.5, prevalence))
    thresholds, bands = np.linspace(highest / 60, highest, 60), {}
    for label, each in view.with_rivals(fit).items():
        tested = view.test_set(*each)
        truth, risk = tested.at(view.cuts.index(cut))
        local = adjust_risk(risk, view.share(cut), view.carried_to)
        bands[label] = curves.decision_curve(
            truth, local, thresholds, tested.groups, view.carried_to
        )
    rules = {}
    for name in view.rules:
        tested = view.test_set(None, name)
        rules[name] = curves.net_benefit(
            tested.at()[0], tested.flagged()[0], thresholds, prevalence
        )
    return Figure(
        "decision",
        view.titled("Decision curve", cut),
        "Cases found, less a charge for each needless referral. The model helps where it lies "
        "above referring everyone and no one.",
        partial(_draw_decisions, bands, rules, prevalence),
        size=_SIZE,
        subset=cut or "",
    )
