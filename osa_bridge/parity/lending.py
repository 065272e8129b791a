"""A worker process that one thread uses and another ends."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from threading import Lock
from typing import Any

from osa_bridge.execution.workers import Workers, local_workers


class _Lent:
    capacity = 1

    def __init__(self, worker: Workers) -> None:
        self._worker: Workers | None = worker
        self._lock = Lock()

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
        with self._lock:
            if self._worker is None:
                raise CancelledError
            return self._worker.submit(function, *arguments)

    def recall(self) -> None:
        with self._lock:
            self._worker = None


@contextmanager
def lent_worker() -> Iterator[Workers]:
    """Recalled before it is killed, or its thread would take that for a crash and start another."""
    with local_workers(1) as worker:
        lent = _Lent(worker)
        try:
            yield lent
        finally:
            lent.recall()
