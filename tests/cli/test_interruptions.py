"""However a run is cut short, the same command finishes it with a clean run's results."""

import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial
from unittest.mock import Mock

import psutil
import pytest

import osa_bridge
import osa_bridge.cli
from osa_bridge.execution.limits import LEAST_ADDRESS_SPACE
from osa_bridge.execution.workers import count_jobs
from tests.clinic import COMMAND, DESCRIBING, assert_same_results, cli, clinic

resource = pytest.importorskip("resource")

PATIENCE = 30


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    data = tmp_path_factory.mktemp("data") / "clinic.csv"
    clinic().to_csv(data, index=False)
    choices = ["--engine", "native", "--methods", "svm,dt", "--splits", "8", "--jobs", "2"]
    return ["run", str(data), *DESCRIBING, *choices]


@pytest.fixture(scope="module")
def clean(arguments, tmp_path_factory):
    out = tmp_path_factory.mktemp("clean")
    assert cli(*arguments, "--out", out).returncode == 0
    return osa_bridge.load(out)


def started(arguments, out):
    """A run that has finished some tasks, and its child processes."""
    process = subprocess.Popen(
        [*COMMAND, *arguments, "--out", str(out)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    next(line for line in process.stdout if "tasks done" in line)
    return process, psutil.Process(process.pid).children(recursive=True)


def is_working(process):
    # In a container nothing may collect an orphan that has exited, so a zombie counts as gone.
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(children):
    deadline = time.monotonic() + PATIENCE
    while any(map(is_working, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(is_working, children))


@pytest.mark.parametrize("ending", ["ctrl-c", "kill -9"])
def test_a_stopped_run_leaves_no_process_and_resumes(arguments, clean, tmp_path, ending):
    process, children = started(arguments, tmp_path)
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    output, _ = process.communicate(timeout=PATIENCE)
    assert survivors(children) == []
    if ending == "ctrl-c":
        assert (process.returncode, "Traceback" in output) == (130, False)
        assert "the same command resumes" in output

    assert "has not finished" in cli("report", tmp_path).stderr
    assert cli(*arguments, "--out", tmp_path).returncode == 0
    assert_same_results(clean, osa_bridge.load(tmp_path))


@pytest.mark.skipif(count_jobs(2) < 2, reason="needs two cores")
def test_killing_the_workers_loses_nothing(arguments, clean, tmp_path):
    process, children = started(arguments, tmp_path)
    workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
    assert len(workers) == 2
    for worker in workers:
        worker.kill()
    process.communicate(timeout=10 * PATIENCE)
    assert process.returncode == 0
    assert_same_results(clean, osa_bridge.load(tmp_path))


def test_a_failed_write_gives_a_message_and_the_run_resumes(arguments, clean, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    cut_short = cli(*arguments, "--out", tmp_path, preexec_fn=limit_file_size)
    assert cut_short.returncode == 2
    assert "Nothing finished is lost" in cut_short.stderr
    assert "Traceback" not in cut_short.stderr
    assert cli(*arguments, "--out", tmp_path).returncode == 0
    assert_same_results(clean, osa_bridge.load(tmp_path))


def test_too_little_memory_is_named_and_the_amount_asked_for_is_enough(arguments, tmp_path):
    def within(size):
        limit = partial(resource.setrlimit, resource.RLIMIT_AS, (size, size))
        return cli(*arguments, "--splits", 1, "--jobs", 1, "--out", tmp_path, preexec_fn=limit)

    refused = within(300 * 2**20)
    (line,) = refused.stderr.splitlines()
    assert (refused.returncode, line.startswith("Memory is limited to 300 MB")) == (1, True)
    assert within(LEAST_ADDRESS_SPACE).returncode == 0


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_memory_that_runs_out_later_is_named(error, monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(osa_bridge.cli, "app", Mock(side_effect=error))
    with pytest.raises(SystemExit, match="1"):
        osa_bridge.cli.main()
    assert capsys.readouterr().err.startswith("Memory ran out.")


def test_the_first_worker_starts_deaf_to_ctrl_c():
    # In a new process, since only the first worker has loky's trackers started for it.
    script = """
import signal
from osa_bridge.execution.workers import local_workers
with local_workers(1, loading=["json"]) as workers:
    print(signal.SIGINT in workers.submit(signal.pthread_sigmask, signal.SIG_BLOCK, ()).result())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
