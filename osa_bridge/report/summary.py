"""The few tables that a run prints in the terminal, kept within 100 columns."""

from collections.abc import Iterator
from dataclasses import replace

from osa_bridge.report.blocks import Table
from osa_bridge.report.sections.overview import best_methods, strongest_predictors
from osa_bridge.report.sections.performance import measures, performance_table, scored_subsets
from osa_bridge.report.sections.ranks import block_means, friedman_table
from osa_bridge.report.style import shorten
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import with_spread

_WIDEST_CELL = 45


def _performance(view: RunView, subset: str) -> Iterator[Table]:
    """The page's table with the AUC in place of its notes, then the notes."""
    table, aucs = performance_table(view, subset), view.scores(subset, "auc")
    text, rows = table.text(), measures(view, subset)
    means, spreads = (by_method.reindex(rows["method"]) for by_method in (aucs.mean(), aucs.std()))
    scores = text.drop(columns="Note", errors="ignore")
    scores["AUC"] = list(map(with_spread, means, spreads))
    yield replace(table, frame=scores.replace(" ± ", "±", regex=True))
    # A method with no result at all is reported by the run itself, with its reason.
    if len(noted := text[rows["note"].ne("") & rows["accuracy"].notna()]):
        notes = noted.groupby("Note", sort=False)["Method"].agg(", ".join)
        yield Table("notes", f"Notes: {subset}", "", notes.reset_index(name="Methods"))


def tables(view: RunView) -> Iterator[Table]:
    """Tables whose cells are all text."""
    for subset in scored_subsets(view):
        yield from _performance(view, subset)
    others = [friedman_table(view, means)] if (means := block_means(view)) else []
    if view.rankings:
        others.append(best_methods(view))
    for table in (*others, strongest_predictors(view)):
        yield replace(table, frame=table.text().map(shorten, width=_WIDEST_CELL))
