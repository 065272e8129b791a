"""The same tasks on a Dask cluster that the user names. Workers need no shared disk."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from osa_bridge.errors import InputError
from osa_bridge.execution.versions import versions
from osa_bridge.execution.workers import Workers
from osa_bridge.results.schema import Engine

CONNECT_SECONDS = 10


class ClusterWorkers:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def capacity(self) -> int:
        # Asked each time, since workers come and go. Two each hides the network's delay.
        return 2 * max(1, sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
        # The futures of Dask's own executor never end if the scheduler goes as a result is fetched.
        remote = self._client.submit(function, *arguments, pure=False)
        return asyncio.run_coroutine_threadsafe(_fetched(remote), self._client.loop.asyncio_loop)


async def _fetched(remote: Awaitable[Any]) -> Any:
    """A task's result. A lost connection cancels it, and so is not taken for the task's fault."""
    try:
        return await remote
    except (CancelledError, OSError) as error:
        raise asyncio.CancelledError from error


def _check_versions(client: Any, engine: Engine) -> None:
    """The manifest records this machine's versions, so they must be the workers' too."""
    ours = versions(engine)
    for address, theirs in client.run(versions, engine).items():
        for name in ours.keys() | theirs.keys():
            if name != "Python" and ours.get(name) != theirs.get(name):
                raise InputError(
                    f"The worker at {address} has {name} {theirs.get(name, 'missing')}, and this "
                    f"machine has {ours.get(name, 'none')}. Start it from the same environment."
                )


@contextmanager
def _tracebacks_unlogged() -> Iterator[None]:
    """A client logs one for each attempt to reach a scheduler that has gone."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    loggers = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched")]
    for logger in loggers:
        logger.addFilter(is_plain)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_plain)


@contextmanager
def cluster_workers(address: str, engine: Engine, modules: list[Path]) -> Iterator[Workers]:
    """`modules` are files of the user's own code, which are sent to every worker."""
    try:
        from distributed import Client, UploadFile
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one, or leave out --scheduler."
        ) from error
    with _tracebacks_unlogged(), client:
        try:
            client.wait_for_workers(1)
            _check_versions(client, engine)
            for path in modules:
                client.register_plugin(UploadFile(str(path)), name=f"osa_bridge {path.name}")
            yield ClusterWorkers(client)
        except Exception as error:
            # What a client without its scheduler raises depends on the call that finds it out.
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise InputError(
                    f"The connection to the Dask scheduler at {address} was lost. The finished "
                    "fits are kept: repeat the command, with a scheduler or without, to resume."
                ) from error
            raise
