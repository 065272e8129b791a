"""How well the model would screen: its cut, what that does to 1,000 people, and its curves."""

from itertools import product

import pandas as pd

from osa_bridge.report import findings
from osa_bridge.report.blocks import Block, Heading, Note, Section, Table
from osa_bridge.report.sections.curves import decision_figure, roc_figure
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, risk, share_interval, spans, with_interval
from osa_bridge.results.intervals import Estimate
from osa_bridge.results.measures import at_cut
from osa_bridge.results.predictions import Fit
from osa_bridge.results.prevalence import adjust_risk, predictive_values

_RATES = {
    "sensitivity": "Cases found (sensitivity)",
    "specificity": "Controls cleared (specificity)",
    "ppv": "Right flags (PPV)",
    "npv": "Right all-clears (NPV)",
}
_SENSITIVITIES = (0.7, 0.8, 0.9, 0.95)


def rates(view: RunView, fit: Fit, cut: str | None) -> dict[str, Estimate]:
    """At the screening cut. Predictive values carried to a prevalence have no interval."""
    found = {name: view.estimate(*fit, at_cut(f"screen_{name}", cut)) for name in _RATES}
    if prevalence := view.settings.prevalence:
        values = predictive_values(found["sensitivity"].mean, found["specificity"].mean, prevalence)
        found["ppv"], found["npv"] = map(Estimate, values)
    return found


def headline_table(view: RunView) -> Table:
    shown, rows = {}, []
    for cut in view.cuts:
        found, auc = (
            rates(view, view.featured, cut),
            view.estimate(*view.featured, at_cut("auc", cut)),
        )
        cells = [risk(view.threshold(cut)), *map(share_interval, found.values())]
        shown[view.titled("Result", cut)] = [*cells, with_interval(*auc[:3])]
        rows.append({"grade": cut, "cut": view.threshold(cut), **spans(found | {"auc": auc})})
    names = ["Cut (lowest risk flagged)", *_RATES.values(), "AUC"]
    whose = " The cut is the final model's; each split set its own." if view.recipe else ""
    return Table(
        "screening result",
        "The model as a screening test",
        f"In test subjects, with 95% intervals.{whose} The cut, PPV and NPV hold {view.scope}.",
        pd.DataFrame({"Measure": names} | shown),
        data=pd.DataFrame(rows).dropna(axis="columns", how="all"),
        stacked=view.graded,
    )


def thousand_table(view: RunView) -> Table:
    columns = {}
    for cut in view.cuts:
        point, cases = view.screening(*view.featured, cut), round(1000 * view.prevalence(cut))
        found = round(cases * point.sensitivity.mean)
        cleared = round((1000 - cases) * point.specificity.mean)
        counts = [found, cases - found, 1000 - cases - cleared, cleared]
        columns[view.titled("People", cut)] = counts
    names = ["Cases found", "Cases missed", "Controls flagged in vain", "Controls cleared"]
    return Table(
        "per thousand",
        "Of 1,000 people screened",
        f"What the sensitivity and specificity come to, {view.scope}.",
        pd.DataFrame({"Result": names} | columns),
    )


def trade_off_table(view: RunView) -> Table:
    wanted = sorted({*_SENSITIVITIES, view.settings.sensitivity})
    data = pd.DataFrame({"Cases found": wanted})
    for cut in view.cuts:
        name = view.titled("Controls cleared", cut)
        data[name] = [view.specificity_at(*view.featured, share, cut) for share in wanted]
    return Table(
        "trade off",
        "The price of finding more cases",
        "With the cut placed in hindsight, on the test subjects. A cut set beforehand must be "
        "lower to be safe, and clears fewer. Choose another aim with --sensitivity.",
        data.map(percent),
        data=data,
    )


def methods_table(view: RunView, subset: str) -> Table:
    shown, notes = [], []
    rows: list[dict[str, object]] = []
    for method, cut in product(view.rankings[subset].index, view.cuts):
        point, found = view.screening(subset, method, cut), rates(view, (subset, method), cut)
        local = float(adjust_risk(point.cut, view.share(cut), view.settings.prevalence))
        label = view.label(method)
        rows.append({"method": label, "grade": cut, "screening_cut": point.tuned, "cut": local})
        rows[-1] |= spans(found)
        shown.append([label, cut, risk(local), *map(share_interval, found.values())])
        notes.append(view.caveats(subset, method, cut))
    names = ["Method", "From grade", "Cut", "Sensitivity", "Specificity", "PPV", "NPV"]
    data = pd.DataFrame(rows).assign(prevalence=view.settings.prevalence, note=notes)
    return Table(
        "screening",
        f"Each method as a screening test{view.in_subset(subset)}",
        f"With 95% intervals. The cut is the median over the splits. It, PPV and NPV hold "
        f"{view.scope}.",
        pd.DataFrame(shown, columns=names).dropna(axis="columns", how="all"),
        data=data.dropna(axis="columns", how="all"),
        remarks=data["note"].to_frame("Method"),
        stacked=True,
        folded=True,
        subset=subset,
    )


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rankings:
        blocks += map(Note, findings.warnings(view))
        if view.graded:
            blocks.append(
                "Each step between grades is a screening question of its own. Its cases are the "
                "subjects at that grade or above, and its controls are the rest."
            )
            blocks.append(headline_table(view))
        elif view.settings.prevalence:
            blocks.append("These figures assume that your cases and controls answer like these.")
        else:
            blocks.append("Give --prevalence to get these figures for your own setting.")
        blocks += [thousand_table(view), trade_off_table(view)]
        for cut in view.cuts:
            blocks += [Heading(f"Screening for {view.reaching(cut)}")] if cut else []
            blocks += [draw(view, view.featured, cut) for draw in (roc_figure, decision_figure)]
    return Section("How well screening works", blocks)
