"""Two runs whose imputers drew different values, as R's own does when rounding changes.

Their risks differ too much to judge a model by, so the two steps are judged apart. The models must
be exact on each run's own completed table, and the tables as far apart as R's are between seeds.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge import r
from osa_bridge.cohort import load_cleaned
from osa_bridge.execution.journal import JOURNAL, Journal
from osa_bridge.execution.runner import completed
from osa_bridge.execution.tasks import FILLED, Task, perform, unpack
from osa_bridge.execution.workers import count_jobs, local_workers
from osa_bridge.modelling.splits import derived_seed, draw_test_sets
from osa_bridge.parity.equivalence import interval
from osa_bridge.parity.rules import REIMPUTATIONS, REIMPUTED_MARGIN
from osa_bridge.parity.verdicts import Finding
from osa_bridge.results.store import Run
from osa_bridge.study.plan import plan


class Reimputation:
    """The work for one method after another. Each imputation is made once."""

    def __init__(self, reference: Run, candidate: Run, jobs: int | None) -> None:
        self.runs, self.jobs = (reference, candidate), count_jobs(jobs)
        self.cleaned = load_cleaned(reference.folder)
        self._draws: dict[Any, list[bytes]] = {}

    def _tasks(self, run: Run, **changes: Any) -> list[Task]:
        settings = run.manifest.settings
        manifest = run.manifest.model_copy(update={"settings": settings.model_copy(update=changes)})
        return plan(self.cleaned, manifest, draw_test_sets(self.cleaned.cohort, settings))

    def _imputation(self, run: Run, method: str, subset: str) -> Task:
        tasks = {task.key: task for task in self._tasks(run)}
        fit = next(
            task for key, task in tasks.items() if (key.method, key.subset) == (method, subset)
        )
        return tasks[fit.needs or fit.key]

    def _done(self, calls: list[Callable[[], Any]], table: str) -> list[bytes]:
        with local_workers(self.jobs) as workers:
            done = dict(completed(dict(enumerate(calls)), workers))
        made = (done[place].result().tables for place in range(len(calls)))
        return [tables[table] for tables in made if table in tables]

    def completed_tables(self, method: str, subset: str) -> list[bytes]:
        """The table that each run's fits were given. Empty unless both journals have it."""
        with suppress(sqlite3.Error, KeyError):
            tables = []
            for run in self.runs:
                task = self._imputation(run, method, subset)
                address = f"{(run.folder / JOURNAL).resolve().as_uri()}?mode=ro"
                with closing(sqlite3.connect(address, uri=True)) as connection:
                    tables.append(Journal(connection).finished([task])[task.key].tables[FILLED])
            return tables
        return []

    def refitted(self, method: str, subset: str, filled: bytes) -> pd.DataFrame:
        """The twin's predictions from a completed table."""
        tasks = self._tasks(self.runs[1], engine="native", tune_in="native")
        own = (task for task in tasks if (task.key.method, task.key.subset) == (method, subset))
        done = (perform(task, filled).tables for task in own)
        made = [tables["predictions"] for tables in done if "predictions" in tables]
        return unpack(made) if made else self.runs[1].predictions.iloc[:0]

    def spread(self, method: str, subset: str, theirs: bytes, ours: bytes) -> Finding:
        """The candidate's filled cells against the reference imputer's, from further seeds."""
        task, has_r = self._imputation(self.runs[0], method, subset), not r.why_unavailable()
        if task.key not in self._draws:
            *arguments, settings = task.arguments
            key = task.key if has_r else replace(task.key, engine="native")
            seeds = (derived_seed(settings.seed, draw, 4) for draw in range(REIMPUTATIONS))
            reseeded = ((*arguments, settings.model_copy(update={"seed": s})) for s in seeds)
            calls = [partial(perform, replace(task, key=key, arguments=each)) for each in reseeded]
            self._draws[task.key] = self._done([*calls], FILLED)
        if not self._draws[task.key]:
            return Finding("inconclusive", f"{task.key.method} gave no result from other seeds.")
        answers = self.cleaned.cohort.subset(subset).answers
        blank = answers.isna().loc[:, answers.isna().any() & answers.notna().any()]
        first, candidate, *draws = (
            unpack([table])[blank.columns].to_numpy()[: len(blank)]
            for table in (theirs, ours, *self._draws[task.key])
        )
        scale = np.where(first.std(axis=0) > 0, first.std(axis=0), 1)

        def apart(pairs: Any) -> np.ndarray:
            """For each column, the mean over the pairs of the squared distance."""
            return np.mean([(((one - other) / scale) ** 2).sum(axis=0) for one, other in pairs], 0)

        # The two runs share a seed, so their own tables are closer than two of R's would be.
        across = apart((candidate, draw) for draw in draws)
        within = apart(combinations([first, *draws], 2))
        error = pd.Series(across / across.mean() - within / within.mean()).sem()
        ratio = interval(np.log(across.sum() / within.sum()) / 2, error / 2, len(within))
        size, low, high = np.exp(ratio)
        whose = "R's" if has_r else "the twin's (there is no R here)"
        summary = (
            f"Its imputed values are {size:.2f} times as far from {whose} as those are from each "
            f"other over seeds ({low:.2f} to {high:.2f}, margin a factor of {REIMPUTED_MARGIN})."
        )
        margin = np.log(REIMPUTED_MARGIN)
        return Finding(ratio.size().against(margin), summary, abs(ratio.estimate), margin)
