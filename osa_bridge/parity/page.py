"""The report of a comparison. It shows no subject's id or row, so it can be shared."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from osa_bridge import report
from osa_bridge.parity.verdicts import FAILING
from osa_bridge.report import style
from osa_bridge.report.blocks import Bullets, Figure, Note, Section, Table
from osa_bridge.results.store import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

PANELS_ACROSS = 4
MOST_POINTS = 2_000
"""Per method and subset: more would only overprint."""

_MEANINGS = (
    "exact: the same answer, to within a tolerance for rounding.",
    "equivalent: shown to lie within a margin of the reference's own run-to-run spread.",
    "different: beyond the tolerance, or shown to lie beyond the margin.",
    "inconclusive: neither could be shown, or the reference failed.",
    "not_comparable: the reference refuses these rows, or its answer is not defined on them.",
)


def tally(parity: pd.DataFrame) -> str:
    counts = parity["verdict"].value_counts()
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def _verdicts(run: Run) -> Section:
    parity = run.parity
    shown = parity[["method", "subset", "verdict", "summary"]]
    table = Table(
        "parity verdicts",
        "Verdicts",
        "One row per method and subset, for its worst trial. Where subjects or an error message "
        "explain a verdict, they are in parity.parquet and not on this page.",
        shown.rename(columns={"summary": "evidence"}).rename(columns=str.capitalize),
        data=parity.drop(columns="explanation"),
        bold=parity["verdict"].isin(FAILING).to_frame("Verdict"),
    )
    return Section("Verdicts", [Note(f"{tally(parity)}."), table, Bullets(_MEANINGS)])


def _draw_agreement(points: pd.DataFrame, canvas: Canvas) -> None:
    methods, subsets = points["method"].unique(), list(points["subset"].unique())
    down, legend = -(-len(methods) // PANELS_ACROSS), {}
    for place, method in enumerate(methods, start=1):
        axes = canvas.add_subplot(down, min(len(methods), PANELS_ACROSS), place, title=method)
        axes.axline((0, 0), slope=1, color=style.PALE, zorder=0)
        for subset, some in points[points["method"] == method].groupby("subset", sort=False):
            look = subsets.index(subset) % len(style.PALETTE)
            legend[style.shorten(str(subset))] = axes.scatter(
                some["reference"],
                some["candidate"],
                s=9,
                alpha=0.6,
                linewidths=0,
                color=style.PALETTE[look],
                marker=style.MARKERS[look],
                rasterized=True,
            )
        axes.locator_params(nbins=3)
        axes.set_box_aspect(1)
    canvas.supxlabel("Reference")
    canvas.supylabel("Candidate")
    canvas.legend(legend.values(), legend, loc="outside upper center", ncols=4, markerscale=2)


def _agreement(run: Run) -> Section:
    points = run.table("agreement").groupby(["method", "subset"]).head(MOST_POINTS)
    figure = Figure(
        "parity agreement",
        "The candidate against the reference",
        "Points on the diagonal agree. A classifier's points are risks; an imputer's are filled "
        "values in standard deviations; a decomposition's are its singular values and vectors. "
        "Random methods show their mean over the seeds drawn.",
        partial(_draw_agreement, points),
        size=(9, 1 + 2.1 * -(-points["method"].nunique() // PANELS_ACROSS)),
    )
    return Section("Agreement", [figure] if len(points) else [])


def _timings(run: Run) -> Section:
    timed = run.parity.dropna(subset=["reference_seconds", "candidate_seconds"])
    frame = pd.DataFrame(
        {
            "Method": timed["method"],
            "Subset": timed["subset"],
            "Reference": timed["reference"],
            "Reference, ms": 1_000 * timed["reference_seconds"],
            "Candidate, ms": 1_000 * timed["candidate_seconds"],
            "Times faster": timed["reference_seconds"] / timed["candidate_seconds"],
        }
    )
    caption = (
        "Each side's fastest fit and prediction, with its input checks. Where a side was fitted "
        "only once, that includes loading its code."
    )
    table = Table("parity timings", "Time per fit", caption, frame, digits=1)
    return Section("Timings", [table] if len(frame) else [])


def write_report(run: Run) -> Path:
    manifest = run.manifest
    software = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    how = Section("How it was run", [*manifest.procedure, f"Software: {software}."])
    return report.write_page(
        run.folder,
        f"Parity of {run.parity['candidate'].iloc[0]}",
        [_verdicts(run), _agreement(run), _timings(run), how],
        subtitle=manifest.data_name,
        synthetic=manifest.synthetic,
    )
