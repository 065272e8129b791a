"""A real Dask scheduler with two worker processes, on loopback."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from distributed import Client, LocalCluster

import osa_bridge
from osa_bridge import InputError
from osa_bridge.execution import dask
from osa_bridge.execution.runner import completed
from osa_bridge.study.pipeline import Monitor
from tests.clinic import DESCRIBED, assert_same_results, clinic


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_port=0, **options) as running:
        yield running


class KillsAWorker(Monitor):
    def __init__(self, pid):
        self.victim = psutil.Process(pid)

    def progressed(self, done, total):
        if done == total // 2:
            self.victim.kill()


@pytest.mark.parametrize("engine", ["native", pytest.param("r", marks=pytest.mark.r)])
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, tmp_path, engine):
    choices = {**DESCRIBED, "engine": engine, "methods": "lda,rf,tan", "splits": 3}
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        killer = KillsAWorker(min(client.run(os.getpid).values()))
    address = cluster.scheduler_address
    remote = osa_bridge.run(
        clinic(), out=tmp_path / "a", scheduler=address, monitor=killer, **choices
    )
    assert not killer.victim.is_running()
    assert remote.fits["status"].eq("ok").all()
    assert_same_results(remote, osa_bridge.run(clinic(), out=tmp_path / "b", **choices))


def test_an_address_with_no_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            osa_bridge.run(clinic(), **DESCRIBED, out=tmp_path, engine="native", scheduler=address)


# A scheduler and its worker in one process, which a task can therefore end.
FRAGILE = """
import distributed, time
with distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", scheduler_port=0,
    dashboard_address=None, worker_dashboard_address=None,
) as cluster:
    print(cluster.scheduler_address, flush=True)
    try:
        time.sleep(600)
    except KeyboardInterrupt:
        cluster.sync(cluster.scheduler.close)
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "shut down"])
def test_a_lost_scheduler_is_named_and_no_task_is_blamed(ending, monkeypatch, caplog):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 3)
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with subprocess.Popen([sys.executable, "-c", FRAGILE], stdout=subprocess.PIPE) as scheduler:
        try:
            address = scheduler.stdout.readline().decode().strip()
            calls = {
                "end": partial(os.kill, scheduler.pid, ending),
                "wait": partial(time.sleep, 60),
            }
            with (
                pytest.raises(InputError, match=f"scheduler at {address} was lost"),
                dask.cluster_workers(address, "native", []) as workers,
            ):
                all(future.result() is None for _, future in completed(calls, workers))
        finally:
            scheduler.kill()
    assert "Traceback" not in caplog.text


def test_a_file_with_the_users_estimator_is_sent_to_the_workers(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("from sklearn.naive_bayes import GaussianNB as make\n")
    monkeypatch.syspath_prepend(tmp_path)
    choices = {**DESCRIBED, "engine": "native", "methods": "only_here:make", "splits": 1}
    remote = osa_bridge.run(
        clinic(), out=tmp_path / "a", scheduler=cluster.scheduler_address, **choices
    )
    assert remote.fits["status"].eq("ok").all()
    assert_same_results(remote, osa_bridge.run(clinic(), out=tmp_path / "b", **choices))
