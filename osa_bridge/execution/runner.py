"""Hands tasks to workers as their imputations finish, and keeps each outcome."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from osa_bridge.execution.journal import Journal
from osa_bridge.execution.tasks import Outcome, Task, perform, unpack, without_result
from osa_bridge.execution.workers import Workers
from osa_bridge.results.schema import FitKey, Status
from osa_bridge.study.jobs import FILLED

ATTEMPTS = 2
"""A worker may be killed from outside, so a task is blamed only for a second death."""


def _stranded(task: Task, imputation: Outcome) -> Outcome:
    row = unpack([imputation.tables["fits"]]).iloc[0]
    status: Status = "failed" if imputation.failed else "not_estimable"
    return without_result(task.key, status, f"The imputation gave no result: {row['notes']}")


def _died(task: Task, error: BaseException) -> Outcome:
    reason = (
        f"The worker process died {ATTEMPTS} times during this fit ({type(error).__name__}): "
        "R or a library crashed, or memory ran out."
    )
    return without_result(task.key, "failed", reason)


def _outcomes(
    tasks: list[Task], done: dict[FitKey, Outcome], workers: Workers
) -> Iterator[tuple[FitKey, Outcome]]:
    """Each task's outcome as it arrives. The caller adds it to `done`."""
    waiting = {task.key: task for task in tasks}
    running: dict[Future[Outcome], Task] = {}
    deaths: Counter[FitKey] = Counter()
    while waiting or running:
        ready = (task for task in waiting.values() if task.needs is None or task.needs in done)
        for task in list(islice(ready, max(0, workers.capacity - len(running)))):
            del waiting[task.key]
            filled = done[task.needs].tables.get(FILLED) if task.needs else None
            if task.needs and filled is None:
                yield task.key, _stranded(task, done[task.needs])
            else:
                running[workers.submit(perform, task, filled)] = task
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task = running.pop(future)
            if (error := future.exception()) is None:
                yield task.key, future.result()
                continue
            deaths[task.key] += 1
            if deaths[task.key] < ATTEMPTS:
                waiting[task.key] = task
            else:
                yield task.key, _died(task, error)


def execute(
    tasks: list[Task],
    done: dict[FitKey, Outcome],
    workers: Workers,
    journal: Journal,
    progress: Callable[[int, int], None],
) -> None:
    """Add to `done` the outcome of every task that it lacks."""
    progress(len(done), len(tasks))
    for key, outcome in _outcomes([task for task in tasks if task.key not in done], done, workers):
        # A failure is not kept, so that repeating the command tries it again.
        if not outcome.failed:
            journal.keep(key, outcome)
        done[key] = outcome
        progress(len(done), len(tasks))
