"""What a run prints in the terminal, kept within 100 columns."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from osa_bridge.report import findings
from osa_bridge.report.blocks import Table
from osa_bridge.report.sections.comparison import ranking_table
from osa_bridge.report.sections.overview import best_methods, strongest_predictors
from osa_bridge.report.sections.performance import measures, performance_table, scored_subsets
from osa_bridge.report.sections.ranks import block_means, friedman_table
from osa_bridge.report.sections.rules import rules_table
from osa_bridge.report.style import shorten
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import with_spread

_WIDEST_CELL = 45
_COLUMNS_SHOWN = 4


def _short(table: Table) -> Table:
    return replace(table, frame=table.text().map(shorten, width=_WIDEST_CELL))


def _notes(subset: str, text: pd.DataFrame) -> Iterator[Table]:
    if "Note" in text and len(noted := text[text["Note"] != ""]):
        notes = noted.groupby("Note", sort=False)["Method"].agg(", ".join)
        yield Table("notes", f"Notes: {subset}", "", notes.reset_index(name="Methods"))


def _performance(view: RunView, subset: str) -> Iterator[Table]:
    """The page's table with the AUC in place of its notes, then the notes."""
    table, aucs = performance_table(view, subset), view.scores(subset, "auc")
    text, rows = table.text(), measures(view, subset)
    means, spreads = (by_method.reindex(rows["method"]) for by_method in (aucs.mean(), aucs.std()))
    scores = text.drop(columns="Note", errors="ignore")
    scores["AUC"] = list(map(with_spread, means, spreads))
    yield replace(table, frame=scores.replace(" ± ", "±", regex=True))
    # A method with no result at all is reported by the run itself, with its reason.
    yield from _notes(subset, text[rows["accuracy"].notna()])


def rule_tables(view: RunView) -> list[Table]:
    """The existing instruments, without the definitions that would make the table too wide."""
    if not view.rules:
        return []
    table = rules_table(view)
    return [_short(replace(table, frame=table.frame.drop(columns="Positive if")))]


def tables_at_one_half(view: RunView) -> Iterator[Table]:
    """A replication's tables, whose cells are all text."""
    for subset in scored_subsets(view):
        yield from _performance(view, subset)
    if means := block_means(view):
        yield _short(friedman_table(view, means))
    if view.rankings:
        yield _short(best_methods(view))
    yield from rule_tables(view)
    yield _short(strongest_predictors(view))


def tables(view: RunView) -> Iterator[Table]:
    """A study's tables, whose cells are all text."""
    if not view.rankings:
        yield from tables_at_one_half(view)
        return
    for subset in view.rankings:
        table = ranking_table(view, subset)
        text = table.text().assign(Method=pd.DataFrame(table.data)["method"])
        yield replace(table, frame=text.iloc[:, :_COLUMNS_SHOWN])
        yield from _notes(subset, text.assign(Note=pd.DataFrame(table.data)["note"]))
    yield from rule_tables(view)
    yield _short(strongest_predictors(view))


def headline(view: RunView) -> dict[str, list[str]]:
    """The first screen's answers, with what undermines them."""
    if not view.rankings:
        return {}
    warning = {"Warning": texts} if (texts := findings.warnings(view)) else {}
    size = {"Whether the study is large enough": [findings.sample_size(view)]}
    return warning | findings.headline(view) | size
