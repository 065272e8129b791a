"""Finished tasks, kept one transaction at a time so that an interrupted run can resume."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from osa_bridge.errors import InputError
from osa_bridge.execution.tasks import Task, TaskResult
from osa_bridge.results.schema import FitKey

JOURNAL = "journal.sqlite"

_SET_UP = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS results (task TEXT, name TEXT, arrow BLOB);
"""


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def finished(self, tasks: list[Task]) -> dict[FitKey, TaskResult]:
        wanted = {_name(task): task.key for task in tasks}
        results: dict[FitKey, TaskResult] = {}
        for task, table, arrow in self._connection.execute("SELECT * FROM results"):
            if task in wanted:
                result = results.setdefault(wanted[task], TaskResult({}))
                if table is not None:
                    result.tables[table] = arrow
        return results

    def keep(self, task: Task, result: TaskResult) -> None:
        # The row without a table marks a task as done even if it made none.
        rows = [(_name(task), *table) for table in ((None, None), *result.tables.items())]
        with self._connection:
            self._connection.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)


def _name(task: Task) -> str:
    return json.dumps([*astuple(task.key), task.inputs])


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The caller holds the folder's lock. SQLite takes none, since a file system may have none."""
    path = folder / JOURNAL
    path.touch(mode=0o600)
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?nolock=1", uri=True)
        ) as connection:
            connection.executescript(_SET_UP)
            yield Journal(connection)
    except sqlite3.OperationalError as error:
        raise OSError(f"{error} in {path}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it and repeat the command to fit again."
        ) from error
