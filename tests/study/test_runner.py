import ctypes
import os
import signal
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from osa_bridge.errors import NotEstimableError
from osa_bridge.execution.journal import JOURNAL, open_journal
from osa_bridge.execution.runner import execute
from osa_bridge.execution.tasks import FILLED, Task, perform, unpack
from osa_bridge.execution.workers import count_jobs, local_workers
from osa_bridge.results.schema import FitKey


def succeed(key, *handed_on):
    return {"fits": key.fit_row(notes=[str(len(each)) for each in handed_on])}


def fill(key):
    return {"fits": key.fit_row(), FILLED: pd.DataFrame({"x": [1.0, 2.0, 3.0]})}


def raise_(key, error):
    raise error


def segfault(key):
    ctypes.string_at(0)


def die_once(key, marker):
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return succeed(key)


def crash_r(key):
    from osa_bridge.r import session

    session.evaluate("tools::pskill(Sys.getpid(), tools::SIGKILL)")


def task(name, job, *arguments, needs=None):
    return Task(FitKey("all", name), job, arguments, needs and FitKey("all", needs))


def fits_of(tasks, folder):
    with open_journal(folder) as journal, local_workers(2) as workers:
        done = execute(tasks, workers, journal, lambda done, total: None)
        kept = {key.method for key in journal.finished(tasks)}
    return unpack(each.tables["fits"] for each in done.values()).set_index("method"), kept


def test_each_kind_of_ending_is_a_row_and_the_rest_go_on(tmp_path):
    fits, kept = fits_of(
        [
            task("crash", segfault),
            task("killed once", die_once, tmp_path / "marker"),
            task("bug", raise_, KeyError("x")),
            task("refusal", raise_, NotEstimableError("Too few rows.")),
            task("after a bug", succeed, needs="bug"),
            task("after a refusal", succeed, needs="refusal"),
            task("after a fill", succeed, needs="fill"),
            task("fill", fill),
        ],
        tmp_path,
    )
    failed = set(fits.index[fits["status"] == "failed"])
    assert failed == {"crash", "bug", "after a bug"}
    assert set(fits.index[fits["status"] == "not_estimable"]) == {"refusal", "after a refusal"}
    assert "died" in fits.loc["crash", "notes"]
    assert "Too few rows." in fits.loc["after a refusal", "notes"]
    assert fits.loc["after a fill", "notes"] == "3"
    assert kept == set(fits.index) - failed


def test_a_table_that_cannot_be_packed_is_a_failed_fit_and_no_dead_worker():
    result = perform(task("mixed", lambda key: {"metrics": key.rows(value=[1.0, "a"])}))
    assert result.failed
    assert unpack([result.tables["fits"]])["notes"].item().startswith("ArrowInvalid")


def test_a_kept_task_is_not_run_again_but_a_failed_one_is(tmp_path):
    fits_of([task("first", succeed), task("second", raise_, KeyError())], tmp_path)
    fits, _ = fits_of([task("first", raise_, KeyError()), task("second", succeed)], tmp_path)
    assert fits["status"].to_dict() == {"first": "ok", "second": "ok"}


def test_the_journal_asks_the_file_system_for_no_lock(tmp_path):
    folder, kept = tmp_path / "a?b #c%20", task("kept", succeed)
    folder.mkdir()
    with open_journal(folder) as journal, closing(sqlite3.connect(folder / JOURNAL)) as other:
        other.execute("BEGIN EXCLUSIVE")
        journal.keep(kept, perform(kept))
        assert list(journal.finished([kept])) == [kept.key]


@pytest.mark.parametrize(
    ("cores", "jobs", "workers"), [(8, 500, 8), (8, None, 8), (8, 3, 3), (1, 500, 1)]
)
def test_there_are_never_more_workers_than_cores(cores, jobs, workers, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: cores)
    assert count_jobs(jobs) == workers


def test_workers_end_in_silence_where_there_is_no_pgrep(tmp_path, monkeypatch, recwarn):
    monkeypatch.setenv("PATH", str(tmp_path))
    with local_workers(1) as workers:
        workers.submit(os.getpid).result()
    assert [warning for warning in recwarn if "kill" in str(warning.message)] == []


def test_a_worker_cannot_be_interrupted_even_while_it_starts():
    with local_workers(1) as workers:
        held = workers.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result()
    assert signal.SIGINT in held
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


@pytest.mark.r
def test_a_death_inside_r_fails_only_its_own_fit(tmp_path):
    fits, _ = fits_of([task("r", crash_r), task("next", succeed)], tmp_path)
    assert fits["status"].to_dict() == {"r": "failed", "next": "ok"}
