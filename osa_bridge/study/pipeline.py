"""A whole study, from a cleaned cohort to a finished run folder."""

import sysconfig
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import pandas as pd

from osa_bridge.cohort import save_cleaned
from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.execution.dask import cluster_workers
from osa_bridge.execution.journal import open_journal
from osa_bridge.execution.runner import execute
from osa_bridge.execution.tasks import FILLED, Task, TaskResult, unpack
from osa_bridge.execution.workers import Workers, count_jobs, local_workers
from osa_bridge.modelling.factories import source_files
from osa_bridge.modelling.registry import is_users_own
from osa_bridge.modelling.splits import Mask, draw_test_sets, held_out_values, training_rows
from osa_bridge.results.folder import claim, finish
from osa_bridge.results.manifest import Manifest, Settings
from osa_bridge.results.schema import FitKey, Tables
from osa_bridge.results.store import Run
from osa_bridge.results.subgroups import subgroup_tables
from osa_bridge.study.jobs import FINAL
from osa_bridge.study.plan import plan, plan_reliance
from osa_bridge.study.reporting import write_report
from osa_bridge.study.resuming import is_up_to_date, refuse_another_study
from osa_bridge.study.rules import with_rules
from osa_bridge.study.selection import select

Done = dict[FitKey, TaskResult]


class Monitor:
    """Receives progress events; the default ignores them."""

    def started(self, cleaned: Cleaned, manifest: Manifest) -> None: ...

    def progressed(self, done: int, total: int) -> None: ...


def _workers(settings: Settings, jobs: int, address: str | None) -> AbstractContextManager[Workers]:
    if not address:
        return local_workers(jobs)
    # A package must be installed on the cluster; loose files are sent, their imports first.
    loose = [name for name in settings.methods if is_users_own(name) and "." not in name]
    files = [
        path
        for name in loose
        for path in reversed(source_files(name))
        if not path.is_relative_to(sysconfig.get_path("purelib"))
        and not path.with_name("__init__.py").exists()
    ]
    return cluster_workers(address, settings.engine, files)


def _gather(results: Iterable[TaskResult], name: str) -> pd.DataFrame:
    return unpack(result.tables[name] for result in results if name in result.tables)


def _fits(results: Iterable[TaskResult], cleaned: Cleaned, settings: Settings) -> pd.DataFrame:
    fits = _gather(results, "fits")
    return fits.assign(selected=select(fits, cleaned.labelled.codebook, settings))


def _compute(
    cleaned: Cleaned, manifest: Manifest, tasks: list[Task], run_all: Callable[..., Done]
) -> Tables:
    done = run_all(tasks)
    # In the plan's order, so that the files do not depend on which worker finished first.
    results = {task.key: done[task.key] for task in tasks}
    fits = _fits(results.values(), cleaned, manifest.settings)
    for _, chosen in fits[fits["selected"] & fits["split"].eq(FINAL)].iterrows():
        more = plan_reliance(tasks, chosen, fits)
        done = run_all(more, before=len(tasks))
        results |= {task.key: done[task.key] for task in more}
    names = {name for result in results.values() for name in result.tables} - {FILLED, "fits"}
    tables = {name: _gather(results.values(), name) for name in sorted(names)}
    tables["fits"] = _fits(results.values(), cleaned, manifest.settings)
    if (final := tables["fits"]["split"].eq(FINAL).fillna(False)).any():
        tables["models"] = tables["fits"][final].assign(split=None)
        tables["fits"] = tables["fits"][~final]
    return tables


def _splits_table(cohort: Cohort, test_sets: dict[int, Mask], split_by: str | None) -> pd.DataFrame:
    values = dict(enumerate(held_out_values(cohort, split_by), start=1)) if split_by else {}
    subjects = pd.DataFrame({"subject": cohort.groups.index, "group": cohort.groups.array})
    return pd.concat(
        subjects.assign(split=split, test=test, held_out=values.get(split))[
            test | training_rows(cohort, test)
        ]
        for split, test in test_sets.items()
    )


def run_study(
    cleaned: Cleaned,
    manifest: Manifest,
    folder: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
) -> Run:
    """Run the study, or whatever is left of it in `folder`."""
    monitor, jobs, settings = monitor or Monitor(), count_jobs(jobs), manifest.settings
    test_sets = draw_test_sets(cleaned.cohort, settings)
    with claim(folder, manifest) as found:
        refuse_another_study(folder, found, manifest)
        monitor.started(cleaned, manifest)
        if is_up_to_date(earlier := Run(folder, found), manifest, cleaned):
            return earlier

        with open_journal(folder) as journal, _workers(settings, jobs, scheduler) as workers:

            def run_all(tasks: list[Task], before: int = 0) -> Done:
                return execute(
                    tasks,
                    workers,
                    journal,
                    lambda n, of: monitor.progressed(before + n, before + of),
                )

            tables = _compute(cleaned, manifest, plan(cleaned, manifest, test_sets), run_all)
        tables = with_rules(tables, cleaned.cohort, test_sets)
        splits = _splits_table(cleaned.cohort, test_sets, settings.split_by)
        tables |= {"splits": splits, "cleaning": cleaned.log}
        tables |= subgroup_tables(cleaned.cohort.strata, settings.by)
        run = finish(folder, manifest, tables, partial(save_cleaned, cleaned))
        write_report(run, jobs)
        return run
