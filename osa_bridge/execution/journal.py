"""Finished tasks, kept one transaction at a time so that an interrupted run can resume."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from osa_bridge.errors import InputError
from osa_bridge.execution.tasks import Outcome
from osa_bridge.results.schema import FitKey

JOURNAL = "journal.sqlite"

_SET_UP = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS outcomes (task TEXT, name TEXT, arrow BLOB);
"""


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def finished(self) -> dict[FitKey, Outcome]:
        outcomes: dict[FitKey, Outcome] = {}
        for task, name, arrow in self._connection.execute("SELECT * FROM outcomes"):
            outcome = outcomes.setdefault(FitKey(*json.loads(task)), Outcome({}))
            if name is not None:
                outcome.tables[name] = arrow
        return outcomes

    def keep(self, key: FitKey, outcome: Outcome) -> None:
        task = json.dumps(astuple(key))
        # The row without a name marks a task as done even if it made no table.
        rows = [(task, None, None), *((task, *table) for table in outcome.tables.items())]
        with self._connection:
            self._connection.executemany("INSERT INTO outcomes VALUES (?, ?, ?)", rows)


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    path = folder / JOURNAL
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(_SET_UP)
            yield Journal(connection)
    except sqlite3.OperationalError as error:
        raise OSError(f"{error} in {path}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it and repeat the command to fit again."
        ) from error
