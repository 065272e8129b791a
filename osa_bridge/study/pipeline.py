"""A whole study, from a cleaned cohort to a finished run folder."""

import sysconfig
from collections import defaultdict
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import pandas as pd

from osa_bridge.cohort import save_cleaned
from osa_bridge.cohort.model import Cleaned
from osa_bridge.execution.dask import cluster_workers
from osa_bridge.execution.journal import open_journal
from osa_bridge.execution.runner import execute
from osa_bridge.execution.tasks import FILLED, TaskResult, unpack
from osa_bridge.execution.workers import Workers, count_jobs, local_workers
from osa_bridge.modelling.factories import source_files
from osa_bridge.modelling.registry import is_users_own
from osa_bridge.modelling.splits import Mask, draw_test_sets
from osa_bridge.results.folder import claim, finish
from osa_bridge.results.manifest import Manifest, Settings
from osa_bridge.results.schema import Tables
from osa_bridge.results.store import Run
from osa_bridge.study.jobs import FINAL
from osa_bridge.study.plan import plan
from osa_bridge.study.reporting import write_report
from osa_bridge.study.resuming import is_up_to_date, refuse_another_study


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


def _gather(results: list[TaskResult]) -> Tables:
    parts = defaultdict(list)
    for result in results:
        for name, part in result.tables.items():
            parts[name].append(part)
    tables = {name: unpack(each) for name, each in parts.items() if name != FILLED}
    if (final := tables["fits"]["split"].eq(FINAL)).any():
        tables["models"] = tables["fits"][final].assign(split=None)
        tables["fits"] = tables["fits"][~final]
    return tables


def _splits_table(cleaned: Cleaned, test_sets: dict[int, Mask]) -> pd.DataFrame:
    groups = cleaned.cohort.family
    return pd.concat(
        pd.DataFrame({"split": split, "subject": groups.index, "test": test, "group": groups.array})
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

        tasks = plan(cleaned, manifest, test_sets)
        with open_journal(folder) as journal, _workers(settings, jobs, scheduler) as workers:
            done = execute(tasks, workers, journal, monitor.progressed)
        # In the plan's order, so that the files do not depend on which worker finished first.
        tables = _gather([done[task.key] for task in tasks])
        tables |= {"splits": _splits_table(cleaned, test_sets), "cleaning": cleaned.log}
        run = finish(folder, manifest, tables, partial(save_cleaned, cleaned))
        write_report(run, jobs)
        return run
