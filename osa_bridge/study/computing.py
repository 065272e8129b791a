"""From a cohort to a study's tables, given a way to run its tasks."""

from collections.abc import Callable, Iterable

import pandas as pd

from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.execution.tasks import FILLED, Task, TaskResult, unpack
from osa_bridge.modelling.splits import FINAL, Mask, held_out_values, training_rows
from osa_bridge.results.manifest import Manifest, Settings
from osa_bridge.results.schema import FitKey, Tables
from osa_bridge.results.subgroups import subgroup_tables
from osa_bridge.study.plan import plan, plan_reliance
from osa_bridge.study.rules import with_rules
from osa_bridge.study.selection import select

RunAll = Callable[[list[Task], int], dict[FitKey, TaskResult]]
"""Gives the tasks' results. It is told how many tasks came before them."""


def _gather(results: Iterable[TaskResult], name: str) -> pd.DataFrame:
    return unpack(result.tables[name] for result in results if name in result.tables)


def compute(
    cleaned: Cleaned, manifest: Manifest, test_sets: dict[int, Mask], run_all: RunAll
) -> Tables:
    """Fit every model, select among them, and then see what the chosen one relies on."""
    settings, tasks = manifest.settings, plan(cleaned, manifest, test_sets)
    done = run_all(tasks, 0)
    # In the plan's order, so that the files do not depend on which worker finished first.
    results = [done[task.key] for task in tasks]
    fits = _gather(results, "fits")
    fits["selected"] = select(fits, cleaned.labelled.codebook, settings)
    for _, chosen in fits[fits["selected"] & fits["split"].eq(FINAL)].iterrows():
        more = plan_reliance(tasks, chosen, fits)
        done = run_all(more, len(tasks))
        shuffled = [done[task.key] for task in more if task.key.variant]
        results += shuffled
        # Such a task has a row here only to say that it failed.
        if any("fits" in result.tables for result in shuffled):
            fits = pd.concat([fits, _gather(shuffled, "fits")], ignore_index=True)
    names = {name for result in results for name in result.tables} - {FILLED, "fits"}
    tables = {name: _gather(results, name) for name in sorted(names)}
    final = fits["split"].eq(FINAL).fillna(False)
    tables["fits"] = fits[~final]
    if final.any():
        tables["models"] = fits[final].assign(split=None)
    return completed_tables(tables, cleaned, test_sets, settings)


def completed_tables(
    fitted: Tables, cleaned: Cleaned, test_sets: dict[int, Mask], settings: Settings
) -> Tables:
    """The models' tables and all that needs no fit: the rules, splits, subgroups and cleaning."""
    cohort = cleaned.cohort
    return (
        with_rules(fitted, cohort, test_sets)
        | {"splits": _splits_table(cohort, test_sets, settings.split_by), "cleaning": cleaned.log}
        | subgroup_tables(cohort.strata, settings.by)
    )


def _splits_table(cohort: Cohort, test_sets: dict[int, Mask], split_by: str | None) -> pd.DataFrame:
    values = dict(enumerate(held_out_values(cohort, split_by), start=1)) if split_by else {}
    subjects = pd.DataFrame({"subject": cohort.groups.index, "group": cohort.groups.array})
    return pd.concat(
        subjects.assign(split=split, test=test, held_out=values.get(split))[
            test | training_rows(cohort, test)
        ]
        for split, test in test_sets.items()
    )
