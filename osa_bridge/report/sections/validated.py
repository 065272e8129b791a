"""What a stored model did in a second cohort, beside what its study expected."""

import numpy as np
import pandas as pd

from osa_bridge.report.blocks import Table, as_text
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import CUT_LABELS, GRADED_LABELS, measure_text, risk, spans
from osa_bridge.results.calibration import Recalibration, brier_score, recalibrations
from osa_bridge.results.intervals import UNDEFINED, Estimate
from osa_bridge.results.manifest import Development
from osa_bridge.results.measures import at_cut
from osa_bridge.results.store import Run

_COMPARABLE = ("auc", "screen_sensitivity", "screen_specificity", "calibration_slope", "ordinal_c")
"""The others depend on the share of cases, so the study's are no yardstick."""
_STUDYS_RANGE = r"the study's [-+.e\d]+ to [-+.e\d]+"
_UPDATES = {"intercept": "With a new intercept", "slope": "With a new intercept and slope"}


class ValidationView(RunView):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # The ends of the study's range are single subjects' values.
        log = self.cleaned.log
        log["reason"] = log["reason"].str.replace(_STUDYS_RANGE, "the study's range", regex=True)

    @property
    def development(self) -> Development:
        assert self.manifest.development is not None
        return self.manifest.development

    def threshold(self, cut: str | None) -> float:
        """The stored cut, which is already at the prevalence."""
        return self.screening(*self.model, cut).cut

    def in_the_study(self, metric: str) -> Estimate:
        rows = self.rows("expected", method=self.model[1], metric=metric)
        return Estimate(*rows[["value", "low", "high"]].iloc[0]) if len(rows) else UNDEFINED


def result_table(view: ValidationView, cut: str | None) -> Table:
    """At one cut; with grades and no cut, the measures of all grades together."""
    labels = GRADED_LABELS if view.graded and not cut else CUT_LABELS
    shown, rows = [], []
    for name, label in labels.items():
        here = view.estimate(*view.model, at_cut(name, cut))
        there = view.in_the_study(at_cut(name, cut)) if name in _COMPARABLE else UNDEFINED
        beside = measure_text(name, there) if name in _COMPARABLE else ""
        shown.append((label, measure_text(name, here), beside))
        rows.append({"metric": name, **spans({"value": here, "study": there})})
    caption = "With 95% intervals. The study's figures are those of its own test subjects."
    if labels is CUT_LABELS:
        caption += (
            " Perfect risks have a ratio of 1, an intercept of 0 and a slope of 1. Above the "
            "first two, risks are too low; below the last, too extreme."
        )
    frame = pd.DataFrame(shown, columns=["Measure", "This cohort", "The study"])
    title = view.titled("The model in this cohort", cut)
    data = pd.DataFrame(rows)
    return Table("validation", title, caption, frame, data=data, subset=cut or "", stacked=True)


def two_by_two(view: ValidationView, cut: str | None) -> Table:
    tested, position = view.test_set(*view.model), view.cuts.index(cut)
    (case, _), (flagged, _) = tested.at(position), tested.flagged(position)
    counts = np.bincount(2 * ~flagged + ~case, minlength=4).reshape(2, 2)
    frame = pd.DataFrame(counts, ["Flagged", "Not flagged"], ["Cases", "Controls"])
    frame.loc["All"] = frame.sum()
    return Table(
        "two by two",
        view.titled("Who was flagged", cut),
        f"At the study's cut: a risk of {risk(view.threshold(cut))} or more.",
        frame.assign(All=frame.sum(axis=1)).reset_index(names="Screening"),
        subset=cut or "",
    )


def recalibration_table(view: ValidationView, cut: str | None) -> Table:
    tested = view.test_set(*view.model)
    case, risks = tested.at(view.cuts.index(cut))
    unchanged = Recalibration(0.0, 1.0, view.estimate(*view.model, at_cut("brier", cut)))
    no_model = brier_score(case, np.full(len(case), case.mean()), tested.groups)
    lines = {
        "As they are": unchanged,
        **{_UPDATES[k]: line for k, line in recalibrations(case, risks, tested.groups).items()},
        "One risk for everyone": Recalibration(np.nan, np.nan, no_model),
    }
    data = pd.DataFrame(
        {"risks": name, "intercept": intercept, "slope": slope, **spans({"brier": brier})}
        for name, (intercept, slope, brier) in lines.items()
    ).assign(gain=lambda rows: unchanged.brier.mean - rows["brier"])
    frame = data[["risks", "intercept", "slope"]].rename(columns=str.capitalize)
    frame["Brier score"] = [measure_text("brier", line.brier) for line in lines.values()]
    frame["Gain"] = [as_text(gain, 4) for gain in data["gain"]]
    return Table(
        "recalibration",
        view.titled("What recalibration would gain", cut),
        "New log odds are the intercept plus the slope times the model's. They are fitted to "
        "these same subjects, so the gain is the most to hope for. The ranking of subjects, and "
        "with it the AUC, would stay.",
        frame,
        data=data,
        subset=cut or "",
    )
