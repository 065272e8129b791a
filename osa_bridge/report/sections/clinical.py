"""Whether a model would help in a clinic: its risks, its screening cut and its net benefit."""

import numpy as np
import pandas as pd

from osa_bridge.report.blocks import Block, Note, Section, Table
from osa_bridge.report.sections.curves import curve_figure
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, with_interval
from osa_bridge.results.prevalence import adjust_risk, predictive_values


def risk_table(view: RunView, subset: str) -> Table:
    share = view.share
    rows = [
        [
            view.ranked_label(subset, method),
            *view.estimate(subset, method, "auc")[:3],
            *view.estimate(subset, method, "brier")[:3],
            view.predictions[subset, method]["probability"].mean(),
            view.slope(subset, method),
        ]
        for method in view.rankings[subset].index
    ]
    blank = [np.nan, np.nan]
    rows.append(["No information", 0.5, *blank, share * (1 - share), *blank, share, np.nan])
    spans = [f"{name}{end}" for name in ("auc", "brier") for end in ("", "_low", "_high")]
    shown = [
        (
            row[0],
            with_interval(*row[1:4]),
            with_interval(*row[4:7], digits=3),
            percent(row[7]),
            row[8],
        )
        for row in rows
    ]
    return Table(
        "risks",
        f"Discrimination and calibration{view.in_subset(subset)}",
        "With 95% intervals, in this sample. The Brier score is the mean squared error of the "
        "risks: lower is better, and a useful model beats the last row, which gives everyone the "
        f"same risk and is right {percent(max(share, 1 - share))} of the time (the "
        "no-information rate). A slope below 1 means that the risks are too extreme.",
        pd.DataFrame(shown, columns=["Method", "AUC", "Brier", "Mean risk", "Calibration slope"]),
        data=pd.DataFrame(rows, columns=["method", *spans, "mean_risk", "calibration_slope"]),
        folded=subset != view.subset_ranking.index[0],
        subset=subset,
    )


def screening_table(view: RunView, subset: str) -> Table:
    leak_free, shown, rows = view.settings.leak_free, [], []
    for method in view.rankings[subset].index:
        label, point = view.ranked_label(subset, method), view.screening(subset, method)
        cut = float(adjust_risk(point.cut, view.share, view.settings.prevalence))
        found, cleared = point.sensitivity[:3], point.specificity[:3]
        values = predictive_values(found[0], cleared[0], view.prevalence)
        rows.append((label, point.tuned, cut, *found, *cleared, *values))
        label += " (cut of one half)" if leak_free and not point.tuned else ""
        rates = with_interval(*found), with_interval(*cleared)
        shown.append((label, percent(cut), *rates, *map(percent, values)))
    spans = [f"{m}{end}" for m in ("sensitivity", "specificity") for end in ("", "_low", "_high")]
    data = pd.DataFrame(rows, columns=["method", "screening_cut", "cut", *spans, "ppv", "npv"])
    chosen = (
        f"Each split chose the cut that finds {100 * view.settings.sensitivity:g}% of its "
        "training cases; the median is shown."
        if leak_free
        else "The paper's protocol cuts at a risk of one half in the sample."
    )
    return Table(
        "screening",
        f"Use as a screening test{view.in_subset(subset)}",
        f"{chosen} Sensitivity and specificity, with 95% intervals, are those of test subjects. "
        f"The cut, PPV and NPV hold {view.scope}.",
        pd.DataFrame(
            shown, columns=["Method", "Risk cut", "Sensitivity", "Specificity", "PPV", "NPV"]
        ),
        data=data.assign(prevalence=view.prevalence),
        folded=subset != view.subset_ranking.index[0],
        subset=subset,
    )


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rankings:
        advice = (
            "They assume that cases and controls there answer as they did here."
            if view.settings.prevalence
            else "Give --prevalence for the figures in your own setting."
        )
        blocks += [Note(f"PPV, NPV and net benefit hold {view.scope}. {advice}")]
        blocks += [curve_figure(view)]
        for subset in view.subset_ranking.index:
            blocks += [risk_table(view, subset), screening_table(view, subset)]
    return Section("Clinical usefulness", blocks)
