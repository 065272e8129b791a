"""The report and the terminal's summary of any finished study."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from osa_bridge import report
from osa_bridge.paper import numbering, printed, replication
from osa_bridge.report import outline, summary, validation
from osa_bridge.report.blocks import Section
from osa_bridge.report.card import write_cards
from osa_bridge.report.sections.validated import ValidationView
from osa_bridge.report.view import RunView
from osa_bridge.results.store import Run


def _replicates(run: Run) -> bool:
    """Whether the paper has results to set beside this run's."""
    return run.manifest.command == "replicate" and not run.manifest.settings.grades


def _view(run: Run) -> RunView:
    return RunView(run, printed.CLASSIFIERS if _replicates(run) else None)


def sections(run: Run) -> list[Section]:
    if run.manifest.development:
        return validation.sections(ValidationView(run))
    view = _view(run)
    if _replicates(run):
        return replication.sections(view)
    parts = outline.sections(view)
    return replication.beyond(parts, view) if run.manifest.command == "replicate" else parts


def write_report(run: Run, jobs: int = 1) -> Path:
    """Write `report.html`, `tables/` and `figures/` into the run's folder, from it alone."""
    manifest, settings = run.manifest, run.manifest.settings
    engine = "R" if settings.engine == "r" else "Native"
    kind = "Validation" if manifest.development else "Screening study"
    how = f"{engine} engine, {settings.protocol} protocol, run on {manifest.created[:10]}"
    with report.second_process(jobs) as submit:
        if "card_risks" in manifest.tables:
            write_cards(run.folder, _view(run))
        return report.write_page(
            run.folder,
            f"{kind}: {manifest.data_name}",
            sections(run),
            subtitle=how,
            synthetic=manifest.synthetic,
            list_open=_replicates(run),
            submit=submit,
        )


class Summary(NamedTuple):
    """What the terminal shows, each part under its title."""

    tables: dict[str, pd.DataFrame]
    headline: dict[str, list[str]]


def summarise(run: Run) -> Summary:
    mark = " (synthetic data)" if run.manifest.synthetic else ""
    if run.manifest.development:
        tables, headline = validation.summary(ValidationView(run))
    elif _replicates(run):
        view = _view(run)
        tables = [numbering.numbered(table, view) for table in summary.tables_at_one_half(view)]
        headline = {}
    else:
        view = _view(run)
        tables, headline = list(summary.tables(view)), summary.headline(view)
        if run.manifest.command == "replicate":
            headline = {"Grades": [replication.beyond_note(view).text]} | headline
    return Summary(
        {table.heading + mark: table.frame for table in tables},
        {title + mark: paragraphs for title, paragraphs in headline.items()},
    )
