"""The same tasks on a Dask cluster that the user names. Workers need no shared disk."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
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
        self._executor = client.get_executor(pure=False)

    @property
    def capacity(self) -> int:
        # Asked each time, since workers come and go. Two each hides the network's delay.
        return 2 * max(1, sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)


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
def cluster_workers(address: str, engine: Engine, modules: list[Path]) -> Iterator[Workers]:
    """`modules` are files of the user's own code, which are sent to every worker."""
    try:
        from distributed import Client, UploadFile
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one, or leave out --scheduler."
        ) from error
    with client:
        client.wait_for_workers(1)
        _check_versions(client, engine)
        for path in modules:
            client.register_plugin(UploadFile(str(path)), name=f"osa_bridge {path.name}")
        yield ClusterWorkers(client)
