"""Worker processes on this machine. R is neither thread-safe nor fork-safe, and it can crash."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Protocol

import loky

from osa_bridge.errors import InputError
from osa_bridge.execution.limits import FRUGAL_ENVIRONMENT, collect_less_often


class Workers(Protocol):
    """Somewhere to run tasks. A future raises if the process that held its task died."""

    @property
    def capacity(self) -> int:
        """How many tasks to hand over at once."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]: ...


def _follow_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit when it does, however it ends."""

    def exit_at_end_of_file() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(1)

    # loky would take the loading of R or numba for a memory leak, and restart the process.
    loky.process_executor._MEMORY_LEAK_CHECK_DELAY = float("inf")
    collect_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_at_end_of_file, daemon=True).start()


def load(modules: Sequence[str]) -> None:
    """Import these, and spare every later collection of garbage the walk through them."""
    for name in modules:
        import_module(name)
    gc.freeze()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started now inherits the hold, so Ctrl-C cannot break into its first imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class LocalWorkers:
    """One executor per process, because a crash fails every task that its executor holds."""

    def __init__(self, jobs: int, lifeline: Connection) -> None:
        self.capacity = jobs
        self._lifeline = lifeline
        self._latest: dict[loky.ProcessPoolExecutor, Future[Any]] = {}

    def _idle_executor(self) -> loky.ProcessPoolExecutor:
        for executor, future in list(self._latest.items()):
            if future.done():
                del self._latest[executor]
                return executor
        return self._new_executor()

    def _new_executor(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            1, initializer=_follow_parent, initargs=(self._lifeline,), env=FRUGAL_ENVIRONMENT
        )

    def start(self, modules: Sequence[str]) -> None:
        """Start every process now, on loading these, so that the caller can use the wait."""
        idle: Future[None] = Future()
        idle.set_result(None)
        for _ in range(self.capacity):
            # Outside the hold, which loky lifts as it starts its tracker for the first executor.
            self._latest[executor := self._new_executor()] = idle
            with _interrupts_held():
                executor.submit(load, modules)

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
        while True:
            executor = self._idle_executor()
            with suppress(loky.BrokenProcessPool), _interrupts_held():
                self._latest[executor] = executor.submit(function, *arguments)
                return self._latest[executor]

    def kill(self) -> None:
        for executor in self._latest:
            executor.shutdown(kill_workers=True)


def count_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use every core.")
    cores = loky.cpu_count()
    return min(jobs or cores, cores)


@contextmanager
def local_workers(jobs: int, loading: Sequence[str] = ()) -> Iterator[Workers]:
    """Processes start when they are first needed, or at once if they have modules to load."""
    lifeline, held_open = Pipe(duplex=False)
    workers = LocalWorkers(jobs, lifeline)
    with lifeline, held_open:
        try:
            if loading:
                workers.start(loading)
            yield workers
        finally:
            workers.kill()
