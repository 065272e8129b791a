"""A unit of work, and its result in a form that crosses processes and rests in the journal."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import pandas as pd
import pyarrow as pa

from osa_bridge.errors import NotEstimableError
from osa_bridge.results.schema import FitKey, Status, Tables


@dataclass(frozen=True)
class Task:
    """Calls `job(key, *arguments)`, with the rows that `needs` filled as a last argument."""

    key: FitKey
    job: Callable[..., Tables] | str
    """As "module:function", it is imported by the workers alone."""
    arguments: tuple[Any, ...]
    needs: FitKey | None = None
    inputs: str = ""
    """A digest of whatever else its result depends on, and may change in one run folder."""


FILLED = "filled"
"""The table that an imputation hands to the tasks that wait for it. It is not a result."""
_BYTES_WORTH_COMPRESSING = 2**16


@dataclass(frozen=True)
class TaskResult:
    tables: dict[str, bytes]
    """Each table as an Arrow stream."""
    failed: bool = False


def _pack(frame: pd.DataFrame) -> bytes:
    table = pa.table({name: pa.array(column) for name, column in frame.items()})
    sink = pa.BufferOutputStream()
    compression = "zstd" if table.nbytes > _BYTES_WORTH_COMPRESSING else None
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()


def unpack(parts: Iterable[bytes]) -> pd.DataFrame:
    tables = [pa.ipc.open_stream(part).read_all() for part in parts]
    return pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)


def without_result(key: FitKey, status: Status, reason: str) -> TaskResult:
    row = key.fit_row(status, notes=[reason])
    return TaskResult({"fits": _pack(row)}, failed=status == "failed")


def perform(task: Task, filled: bytes | None = None) -> TaskResult:
    """Run a task. Whatever goes wrong becomes a row that says why."""
    try:
        return TaskResult({name: _pack(frame) for name, frame in _tables(task, filled).items()})
    except NotEstimableError as error:
        return without_result(task.key, "not_estimable", str(error))
    except Exception as error:
        return without_result(task.key, "failed", f"{type(error).__name__}: {error}")


def _tables(task: Task, filled: bytes | None) -> Tables:
    """The job's tables, with its time and its warnings among the fits."""
    job = resolve_name(task.job) if isinstance(task.job, str) else task.job
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("always", RuntimeWarning)
        handed_on = [] if filled is None else [unpack([filled])]
        tables = job(task.key, *task.arguments, *handed_on)
    if "fits" in tables and len(tables["fits"]) == 1:
        tables["fits"]["seconds"] = time.perf_counter() - started
    if caught and "fits" in tables:
        messages = "\n".join(dict.fromkeys(str(warning.message) for warning in caught))
        tables["fits"]["notes"] = (tables["fits"]["notes"] + "\n" + messages).str.strip()
    return tables
