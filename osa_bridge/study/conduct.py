"""A whole study, from a cleaned cohort to a finished run folder."""

from collections import defaultdict
from contextlib import AbstractContextManager
from pathlib import Path

import loky
import pandas as pd

from osa_bridge.cohort import load_cleaned, save_cleaned
from osa_bridge.cohort.model import Cleaned
from osa_bridge.errors import InputError
from osa_bridge.execution.dask import cluster_workers
from osa_bridge.execution.journal import open_journal
from osa_bridge.execution.runner import execute
from osa_bridge.execution.tasks import Outcome, unpack
from osa_bridge.execution.workers import Workers, local_workers
from osa_bridge.modelling.splits import Mask, draw_test_sets
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.schema import Tables
from osa_bridge.results.store import REPORT, Run, write_manifest, write_table
from osa_bridge.study.folder import claim
from osa_bridge.study.jobs import FILLED
from osa_bridge.study.plan import plan
from osa_bridge.study.reporting import write_report


class Monitor:
    """Hears how a run is going. This one says nothing; the command line has one that does."""

    def started(self, cleaned: Cleaned, manifest: Manifest) -> None: ...

    def progressed(self, done: int, total: int) -> None: ...


def count_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use every core.")
    return jobs or loky.cpu_count()


def _workers(manifest: Manifest, jobs: int, address: str | None) -> AbstractContextManager[Workers]:
    return cluster_workers(address, manifest.settings.engine) if address else local_workers(jobs)


def _gather(outcomes: list[Outcome]) -> Tables:
    parts = defaultdict(list)
    for outcome in outcomes:
        for name, part in outcome.tables.items():
            parts[name].append(part)
    return {name: unpack(each) for name, each in parts.items() if name != FILLED}


def _splits_table(cleaned: Cleaned, test_sets: dict[int, Mask]) -> pd.DataFrame:
    subjects, groups = cleaned.cohort.answers.index, cleaned.cohort.family.to_numpy()
    return pd.concat(
        pd.DataFrame({"split": split, "subject": subjects, "test": test, "group": groups})
        for split, test in test_sets.items()
    )


def _is_whole(run: Run) -> bool:
    """Whether a folder is finished, with no failed fit to try again and no damaged file."""
    if not (run.manifest.complete and (run.folder / REPORT).exists()):
        return False
    try:
        load_cleaned(run.folder)
        for name in run.manifest.tables:
            run.table(name)
    except InputError:
        return False
    return not run.fits["status"].eq("failed").any()


def conduct(
    cleaned: Cleaned,
    manifest: Manifest,
    folder: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
) -> Run:
    """Run the study, or whatever is left of it in `folder`."""
    monitor, jobs = monitor or Monitor(), count_jobs(jobs)
    test_sets = draw_test_sets(cleaned.cohort, manifest.settings)
    with claim(folder, manifest) as found:
        monitor.started(cleaned, manifest)
        if found.settings == manifest.settings and _is_whole(earlier := Run(folder, found)):
            return earlier

        tasks = plan(cleaned, manifest.settings, test_sets)
        with open_journal(folder) as journal, _workers(manifest, jobs, scheduler) as workers:
            done = journal.finished()
            execute(tasks, done, workers, journal, monitor.progressed)

        # In the plan's order, so that the files do not depend on which worker finished first.
        tables = _gather([done[task.key] for task in tasks])
        tables["splits"] = _splits_table(cleaned, test_sets)
        (folder / REPORT).unlink(missing_ok=True)
        save_cleaned(cleaned, folder)
        for name, frame in tables.items():
            write_table(folder, name, frame)
        finished = manifest.model_copy(update={"complete": True, "tables": tuple(sorted(tables))})
        write_manifest(folder, finished)
        run = Run(folder, finished)
        write_report(run, jobs)
        return run
