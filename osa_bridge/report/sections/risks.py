"""Whether the predicted risks match what happened."""

import pandas as pd

from osa_bridge.report import findings
from osa_bridge.report.blocks import Block, Section, Table, as_text
from osa_bridge.report.sections.curves import calibration_figure
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import spans, with_interval
from osa_bridge.results.measures import at_cut

_MEASURES = {
    "observed_expected": ("Observed over expected cases", "Ideally 1; above it, risks are too low"),
    "calibration_slope": ("Calibration slope", "Ideally 1; below it, risks are too extreme"),
    "calibration_intercept": ("Calibration intercept", "Ideally 0; above it, risks are too low"),
    "brier": ("Brier score", "Ideally 0; it is the mean squared error"),
}


def calibration_table(view: RunView) -> Table:
    names, ideals = map(list, zip(*_MEASURES.values(), strict=True))
    shown, rows = {"Measure": [*names, "Brier score with no model"]}, []
    for cut in view.cuts:
        found = {name: view.estimate(*view.featured, at_cut(name, cut)) for name in _MEASURES}
        plain = view.share(cut) * (1 - view.share(cut))
        shown[view.titled("Result", cut)] = [
            *(with_interval(*e[:3], digits=2 + (name == "brier")) for name, e in found.items()),
            as_text(plain, 3),
        ]
        rows.append({"grade": cut, **spans(found), "brier_no_model": plain})
    return Table(
        "calibration",
        "The risks against what happened",
        "In this sample's test subjects, with 95% intervals. With no model, everyone is given "
        "the same risk: a useful model's Brier score is lower.",
        pd.DataFrame(shown | {"Meaning": [*ideals, ""]}),
        data=pd.DataFrame(rows).dropna(axis="columns", how="all"),
        stacked=True,
    )


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rankings:
        blocks += [" ".join(findings.risks(view)), calibration_table(view)]
        blocks += [calibration_figure(view, view.featured, cut) for cut in view.cuts]
    return Section("Whether the risks can be believed", blocks)
