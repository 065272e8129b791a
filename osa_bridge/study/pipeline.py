"""A whole study, from a cleaned cohort to a finished run folder."""

import sysconfig
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from pathlib import Path

from osa_bridge.cohort import save_cleaned
from osa_bridge.cohort.model import Cleaned
from osa_bridge.execution.dask import cluster_workers
from osa_bridge.execution.journal import open_journal
from osa_bridge.execution.runner import execute
from osa_bridge.execution.tasks import Task, TaskResult
from osa_bridge.execution.workers import Workers, count_jobs, local_workers
from osa_bridge.modelling.factories import source_files
from osa_bridge.modelling.registry import is_users_own
from osa_bridge.modelling.splits import draw_test_sets
from osa_bridge.report.parallel import second_process
from osa_bridge.results.folder import claim, finish
from osa_bridge.results.manifest import Manifest, Settings
from osa_bridge.results.schema import FitKey
from osa_bridge.results.store import Run
from osa_bridge.study.computing import compute
from osa_bridge.study.plan import JOBS
from osa_bridge.study.resuming import is_up_to_date, refuse_another_study


class Monitor:
    """Receives progress events; the default ignores them."""

    def started(self, cleaned: Cleaned, manifest: Manifest) -> None: ...

    def progressed(self, done: int, total: int) -> None: ...


def _workers(settings: Settings, jobs: int, address: str | None) -> AbstractContextManager[Workers]:
    if not address:
        return local_workers(jobs, loading=[JOBS])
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
            # Here, while the workers start, and not later while they would wait.
            from osa_bridge.study.reporting import write_report

            import_module("osa_bridge.report.drawing")

            def run_all(tasks: list[Task], before: int) -> dict[FitKey, TaskResult]:
                def progressed(done: int, total: int) -> None:
                    monitor.progressed(before + done, before + total)

                return execute(tasks, workers, journal, progressed)

            tables = compute(cleaned, manifest, test_sets, run_all)
            submit = second_process(workers) if jobs > 1 and not scheduler else None
            run = finish(folder, manifest, tables, partial(save_cleaned, cleaned))
            del tables  # The report reads them again.
            write_report(run, submit)
        return run
