"""The report and the terminal's summary of any finished study."""

from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

import pandas as pd

from osa_bridge import report
from osa_bridge.paper import numbering, printed, replication
from osa_bridge.report import outline, summary, validation
from osa_bridge.report.blocks import Section
from osa_bridge.report.card import write_cards
from osa_bridge.report.parallel import Submit
from osa_bridge.report.sections.validated import ValidationView
from osa_bridge.report.view import RunView
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.store import Run

_reported: WeakKeyDictionary[Run, RunView] = WeakKeyDictionary()
"""The view behind each report just written, so that the summary computes nothing again."""


def _replicates(manifest: Manifest) -> bool:
    """Whether the paper has results to set beside this run's."""
    return manifest.command == "replicate" and not manifest.settings.grades


def _view(run: Run) -> RunView:
    if run.manifest.development:
        return ValidationView(run)
    return RunView(run, printed.CLASSIFIERS if _replicates(run.manifest) else None)


def _sections(view: RunView) -> list[Section]:
    if isinstance(view, ValidationView):
        return validation.sections(view)
    if _replicates(view.manifest):
        return replication.sections(view)
    parts = outline.sections(view)
    return replication.beyond(parts, view) if view.manifest.command == "replicate" else parts


def sections(run: Run) -> list[Section]:
    return _sections(_view(run))


def write_report(run: Run, submit: Submit | None = None) -> Path:
    """Write `report.html`, `tables/` and `figures/` into the run's folder, from it alone.

    `submit` calls on another process of this machine, which shares the drawing.
    """
    manifest, settings = run.manifest, run.manifest.settings
    # A view that held on to its run would keep both in memory for good.
    view = _reported[run] = _view(proxy(run))
    engine = "R" if settings.engine == "r" else "Native"
    kind = "Validation" if manifest.development else "Screening study"
    if "card_risks" in manifest.tables:
        write_cards(run.folder, view)
    return report.write_page(
        run.folder,
        f"{kind}: {manifest.data_name}",
        _sections(view),
        subtitle=f"{engine} engine, {settings.protocol} protocol, run on {manifest.created[:10]}",
        synthetic=manifest.synthetic,
        list_open=_replicates(manifest),
        submit=submit,
    )


class Summary(NamedTuple):
    """What the terminal shows, each part under its title."""

    tables: dict[str, pd.DataFrame]
    headline: dict[str, list[str]]


def summarise(run: Run) -> Summary:
    mark = " (synthetic data)" if run.manifest.synthetic else ""
    view = _reported.pop(run, None) or _view(run)
    if isinstance(view, ValidationView):
        tables, headline = validation.summary(view)
    elif _replicates(run.manifest):
        tables = [numbering.numbered(table, view) for table in summary.tables_at_one_half(view)]
        headline = {}
    else:
        tables, headline = list(summary.tables(view)), summary.headline(view)
        if run.manifest.command == "replicate":
            headline = {"Grades": [replication.beyond_note(view).text]} | headline
    return Summary(
        {table.heading + mark: table.frame for table in tables},
        {title + mark: paragraphs for title, paragraphs in headline.items()},
    )
