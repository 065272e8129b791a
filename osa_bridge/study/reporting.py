"""The report and the terminal's summary of any finished study."""

from pathlib import Path

import pandas as pd

from osa_bridge import report
from osa_bridge.paper import numbering, printed, replication
from osa_bridge.report import outline, summary
from osa_bridge.report.blocks import Section
from osa_bridge.report.view import RunView
from osa_bridge.results.store import Run


def _view(run: Run) -> RunView:
    return RunView(run, printed.CLASSIFIERS if run.manifest.command == "replicate" else None)


def sections(run: Run) -> list[Section]:
    view = _view(run)
    parts = [numbering.number_section(part, view) for part in outline.sections(view)]
    return replication.extend(parts, view) if run.manifest.command == "replicate" else parts


def write_report(run: Run, jobs: int = 1) -> Path:
    """Write `report.html`, `tables/` and `figures/` into the run's folder, from it alone."""
    manifest, settings = run.manifest, run.manifest.settings
    engine = "R" if settings.engine == "r" else "Native"
    return report.write_page(
        run.folder,
        f"Screening study: {manifest.data_name}",
        sections(run),
        subtitle=f"{engine} engine, {settings.protocol} protocol, run on {manifest.created[:10]}",
        synthetic=manifest.synthetic,
        list_open=manifest.command == "replicate",
        jobs=jobs,
    )


def summary_tables(run: Run) -> dict[str, pd.DataFrame]:
    """The title of each table for the terminal, and its cells as text."""
    view, mark = _view(run), " (synthetic data)" if run.manifest.synthetic else ""
    return {numbering.numbered(t, view).heading + mark: t.frame for t in summary.tables(view)}
