"""Two runs whose imputers drew different values, as R's own does when rounding changes.

Their risks differ too much to judge a model by, so the two steps are judged apart. The models must
be exact on each run's own completed table, and the tables as far apart as R's are between seeds.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge import r
from osa_bridge.cohort import load_cleaned
from osa_bridge.estimators.base import Floats
from osa_bridge.execution.journal import JOURNAL, Journal
from osa_bridge.execution.runner import completed
from osa_bridge.execution.tasks import FILLED, Task, perform, unpack
from osa_bridge.execution.workers import count_jobs, local_workers
from osa_bridge.modelling.splits import derived_seed, draw_test_sets
from osa_bridge.parity.controls import RANDOM_DONORS, random_donors, unproven
from osa_bridge.parity.equivalence import Interval, interval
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

    def _redrawn(self, task: Task) -> list[bytes]:
        """The completed tables of this imputation from further seeds."""
        *arguments, settings = task.arguments
        key = replace(task.key, engine="native") if r.why_unavailable() else task.key
        calls = {}
        for draw in range(REIMPUTATIONS):
            reseeded = settings.model_copy(update={"seed": derived_seed(settings.seed, draw, 4)})
            calls[draw] = partial(perform, replace(task, key=key, arguments=(*arguments, reseeded)))
        with local_workers(self.jobs) as workers:
            done = dict(completed(calls, workers))
        made = (done[draw].result().tables for draw in calls)
        return [tables[FILLED] for tables in made if FILLED in tables]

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
        task = self._imputation(self.runs[0], method, subset)
        if task.key not in self._draws:
            self._draws[task.key] = self._redrawn(task)
        if not self._draws[task.key]:
            return Finding("inconclusive", f"{task.key.method} gave no result from other seeds.")
        answers = self.cleaned.cohort.subset(subset).answers
        blank = answers.isna().loc[:, answers.isna().any() & answers.notna().any()]
        first, candidate, *draws = (
            unpack([table])[blank.columns].to_numpy()[: len(blank)]
            for table in (theirs, ours, *self._draws[task.key])
        )
        whose = "the twin's (there is no R here)" if r.why_unavailable() else "R's"
        return by_distance(np.where(blank, np.nan, first), candidate, [first, *draws], whose)


def by_distance(X: Floats, candidate: Floats, references: list[Floats], whose: str) -> Finding:
    """Whether a completion of X is as far from the reference's as those are from each other."""
    ratio, margin = _distance_ratio(candidate, references), np.log(REIMPUTED_MARGIN)
    verdict, control = (
        ratio.size().against(margin),
        _distance_ratio(random_donors(X, 0), references),
    )
    if verdict == "equivalent" and control.size().against(margin) != "different":
        return unproven(RANDOM_DONORS)
    size, low, high = np.exp(ratio)
    summary = (
        f"Its imputed values are {size:.2f} times as far from {whose} as those are from each "
        f"other over seeds ({low:.2f} to {high:.2f}, margin a factor of {REIMPUTED_MARGIN})."
    )
    return Finding(verdict, summary, abs(ratio.estimate), margin)


def _distance_ratio(candidate: Floats, references: list[Floats]) -> Interval:
    """The log of a table's distance from the further draws, over that among the reference's."""
    first, *draws = references
    scale = np.where(first.std(axis=0) > 0, first.std(axis=0), 1)

    def apart(pairs: Iterable[tuple[Floats, Floats]]) -> Any:
        """For each column, the mean over the pairs of the squared distance."""
        return np.mean([(((one - other) / scale) ** 2).sum(axis=0) for one, other in pairs], 0)

    # The two runs share a seed, so their own tables are closer than two of R's would be.
    across = apart((candidate, draw) for draw in draws)
    within = apart(combinations(references, 2))
    error = pd.Series(across / across.mean() - within / within.mean()).sem()
    return interval(np.log(across.sum() / within.sum()) / 2, error / 2, len(within))
