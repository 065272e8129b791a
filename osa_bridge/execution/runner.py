"""The one loop that hands work to workers, and a study's tasks run through it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from osa_bridge.execution.journal import Journal
from osa_bridge.execution.tasks import FILLED, Task, TaskResult, perform, unpack, without_result
from osa_bridge.execution.workers import Workers
from osa_bridge.results.schema import FitKey, Status

Key = TypeVar("Key", bound=Hashable)

ATTEMPTS = 2
"""A worker may be killed from outside, so a call is blamed only for a second failure."""


def completed(
    calls: Mapping[Key, Callable[[], Any]],
    workers: Workers,
    prepare: Callable[[Key, Callable[[], Any]], Callable[[], Any] | None] = lambda _, call: call,
) -> Iterator[tuple[Key, Future[Any]]]:
    """Each call's finished future, as it arrives. A call waits while `prepare` gives None."""
    waiting, failures = dict(calls), Counter[Key]()
    running: dict[Future[Any], Key] = {}
    finished: list[tuple[Key, Future[Any]]] = []
    while waiting or running or finished:
        ready = ((key, call) for key in waiting if (call := prepare(key, waiting[key])))
        for key, call in list(islice(ready, max(0, workers.capacity - len(running)))):
            del waiting[key]
            running[workers.submit(call)] = key
        # Only now, so that no worker is idle while the caller writes a result to disk.
        if finished:
            yield finished.pop(0)
            continue
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            key = running.pop(future)
            failures[key] += future.exception() is not None
            if future.exception() and failures[key] < ATTEMPTS:
                waiting = {key: calls[key]} | waiting
            else:
                finished.append((key, future))


def _stranded(key: FitKey, imputation: TaskResult) -> TaskResult:
    row = unpack([imputation.tables["fits"]]).iloc[0]
    status: Status = "failed" if imputation.failed else "not_estimable"
    return without_result(key, status, f"The imputation gave no result: {row['notes']}")


def _died(key: FitKey, error: BaseException) -> TaskResult:
    reason = (
        f"The worker process died {ATTEMPTS} times during this fit ({type(error).__name__}): "
        "R or a library crashed, or memory ran out."
    )
    return without_result(key, "failed", reason)


def execute(
    tasks: list[Task], workers: Workers, journal: Journal, progress: Callable[[int, int], None]
) -> dict[FitKey, TaskResult]:
    """Every task's result: from the journal, or else from a worker once its imputation is done."""
    done, by_key = journal.finished(tasks), {task.key: task for task in tasks}

    def with_imputation(key: FitKey, call: Callable[..., Any]) -> Callable[[], Any] | None:
        if (needs := by_key[key].needs) is None:
            return call
        if needs not in done:
            return None
        filled = done[needs].tables.get(FILLED)
        return partial(call, filled) if filled else partial(_stranded, key, done[needs])

    progress(len(done), len(tasks))
    calls = {task.key: partial(perform, task) for task in tasks if task.key not in done}
    for key, future in completed(calls, workers, with_imputation):
        done[key] = _died(key, error) if (error := future.exception()) else future.result()
        # A failure is not kept, so that repeating the command tries it again.
        if not done[key].failed:
            journal.keep(by_key[key], done[key])
        progress(len(done), len(tasks))
    return done
