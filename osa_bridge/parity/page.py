"""The report of a comparison. It shows no subject's id or row, so it can be shared."""

from __future__ import annotations

from functools import partial
from math import ceil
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
    "not_comparable: the reference refuses these rows, its own answer is not settled on them, "
    "or a port that is known to be wrong would pass on them too.",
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
        "One row per method and subset, for its worst trial. R's warnings, and any subjects or "
        "error message that explain a verdict, are in parity.parquet and not on this page.",
        shown.rename(columns={"summary": "evidence"}).rename(columns=str.capitalize),
        data=parity.drop(columns="explanation"),
        bold=parity["verdict"].isin(FAILING).to_frame("Verdict"),
        remarks=parity["notes"].to_frame("Evidence"),
    )
    nothing = " Nothing was compared." * (set(parity["verdict"]) == {"not_comparable"})
    return Section("Verdicts", [Note(f"{tally(parity)}.{nothing}"), Bullets(_MEANINGS), table])


def _cures(run: Run) -> Section:
    known = run.parity[run.parity["cure"] != ""].drop_duplicates(["method", "cure"])
    cures = list(known["method"] + ": " + known["cure"])
    return Section("What to try", [Bullets(cures)] if cures else [])


def _draw_differences(points: pd.DataFrame, canvas: Canvas) -> None:
    methods, subsets = points["method"].unique(), list(points["subset"].unique())
    down, legend = ceil(len(methods) / PANELS_ACROSS), {}
    for place, method in enumerate(methods, start=1):
        axes = canvas.add_subplot(down, min(len(methods), PANELS_ACROSS), place, title=method)
        axes.axhline(0, color=style.GREY, linewidth=0.6, zorder=0)
        own = points[points["method"] == method]
        for subset, some in own.groupby("subset", sort=False):
            look = subsets.index(subset) % len(style.PALETTE)
            legend[style.shorten(str(subset))] = axes.scatter(
                some["reference"],
                some["difference"],
                s=9,
                alpha=0.6,
                linewidths=0,
                color=style.PALETTE[look],
                marker=style.MARKERS[look],
                rasterized=True,
            )
        # Each tick carries its exponent: a factor above the axis is too easily missed.
        reach = float(f"{own['difference'].abs().max():.2g}")
        ticks = sorted({-reach, 0, reach})
        axes.set_yticks(ticks, [f"{tick:z.2g}" for tick in ticks])
        axes.set_ylim(-1.15 * reach or -1, 1.15 * reach or 1)
        axes.locator_params("x", nbins=3)
    canvas.supxlabel("Reference")
    canvas.supylabel("Candidate minus reference")
    canvas.legend(legend.values(), legend, loc="outside upper center", ncols=4, markerscale=2)


def _differences(run: Run) -> Section:
    points = run.table("agreement").eval("difference = candidate - reference")
    # The largest are kept, so that the picture cannot look better than the verdict.
    points = points.iloc[(-points["difference"].abs()).argsort()]
    points = points.groupby(["method", "subset"]).head(MOST_POINTS).sort_index()
    figure = Figure(
        "parity agreement",
        "The candidate's difference from the reference",
        "Each panel has its own scale. Rounding is a tiny, shapeless band; a curve or a slope is a "
        "different formula. A classifier's points are probabilities; a regressor's and an "
        "imputer's are in standard deviations; a decomposition's are its singular values and "
        "vectors. Random methods show their mean over the seeds drawn.",
        partial(_draw_differences, points),
        size=(9, 1.2 + 1.7 * ceil(points["method"].nunique() / PANELS_ACROSS)),
    )
    return Section("Differences", [figure] if len(points) else [])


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
        "One fit and prediction with its input checks, after an earlier fit has started R and "
        "loaded each side's code. A single timing is rough."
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
        [_verdicts(run), _cures(run), _differences(run), _timings(run), how],
        subtitle=manifest.data_name,
        synthetic=manifest.synthetic,
    )
