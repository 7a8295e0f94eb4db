"""Real processes: a pool, a scan that is killed, and a Dask cluster on loopback."""

import importlib
import os
import signal
import subprocess
import sys

import pytest

from surveil.errors import InputError, SurveilError
from surveil.scanning.job import Job
from surveil.scanning.workers import Pool
from surveil.session import load_detector
from tests.scanning.footage import configure, query, remux, scan, visits
from tests.scenes import LINE
from tests.servers import Server, wait_for

SETTINGS = {"chunk": 2, "lines": [LINE], "tracker": {"relink_seconds": 0.5}}
KILLED_IN_A_TRANSACTION = """
import multiprocessing, os, signal, sys
from surveil.cli import main
from surveil.scanning.ledger import Ledger

close = Ledger._close

def close_or_die(self, *arguments):
    close(self, *arguments)
    if self._db.execute("SELECT count(*) FROM scanned").fetchone()[0] == 6:
        os.kill(os.getpid(), signal.SIGKILL)

Ledger._close = close_or_die
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def footage(walker_video, tmp_path_factory):
    """25 s in 13 units, and the log of an undisturbed scan."""
    folder = tmp_path_factory.mktemp("footage")
    video = remux(walker_video, folder / "20260314T090000Z.mp4", times=5)
    scan(folder / "calm.db", video, detector=load_detector(configure(None)), **SETTINGS)
    assert len(visits(folder / "calm.db")) == 5
    return video, folder / "calm.db"


def assert_same(db, other):
    assert visits(db) == visits(other)
    for table in "visits", "detections", "uptime", "motion":
        assert query(db, f"SELECT * FROM {table}") == query(other, f"SELECT * FROM {table}")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_scan_that_is_killed_takes_its_workers_along_and_resumes(footage, surveil, tmp_path):
    (video, calm), db = footage, tmp_path / "killed.db"
    settings = tmp_path / "settings.yaml"
    settings.write_text(configure(db, **SETTINGS).model_dump_json())
    command = [sys.executable, "-c", KILLED_IN_A_TRANSACTION, "scan", video, "--config", settings, "--threads", "2"]
    # The pipe is closed only when every worker has gone too.
    assert subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).returncode == -signal.SIGKILL
    assert query(db, "PRAGMA integrity_check") == [("ok",)] and query(db, "SELECT max(stop) FROM scanned") == [(12,)]
    done = surveil("scan", video, "--config", settings, "--threads", 1)
    assert done.status == 0 and "12 s of it are in the log already" in done.err
    assert_same(db, calm)


def test_a_task_that_kills_its_process_fails_alone():
    with Pool(2) as pool:
        outcomes = list(pool.map(eval, ["1", "__import__('os')._exit(9)", "3"]))
    assert outcomes[::2] == [1, 3] and isinstance(outcomes[1], InputError)


class Dask(Server):
    def start(self, workers):
        self.address = f"tcp://127.0.0.1:{self.port}"
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        self.launch(sys.executable, "-m", "dask", "scheduler", "--port", str(self.port), *local)
        for _ in range(workers):
            self.launch(sys.executable, "-m", "dask", "worker", self.address, "--nthreads", "1", "--no-nanny", *local)


@pytest.fixture
def dask(tmp_path, monkeypatch):
    if not os.environ.get("SURVEIL_REQUIRE_PROGRAMS"):
        pytest.importorskip("distributed")
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    server = Dask(tmp_path)
    yield server
    server.kill()


def test_a_cluster_that_loses_a_worker_gives_the_same_log(footage, dask, tmp_path):
    from distributed import Client

    from surveil.scanning.cluster import Cluster

    dask.start(workers=2)
    (video, calm), config = footage, configure(tmp_path / "cluster.db", **SETTINGS)
    with Client(dask.address, set_as_default=False) as client, Cluster(dask.address) as cluster:
        wait_for(lambda: len(client.nthreads()) == 2, 200)
        processes, killed = client.run(os.getpid), []

        def kill_one(stage, done, total):
            if stage == "scanning" and done and not killed:
                holding = {worker: len(keys) for worker, keys in client.has_what().items()}
                load = {worker: len(keys) + holding[worker] for worker, keys in client.processing().items()}
                killed.append(max(load, key=load.get))
                assert load[killed[0]]
                next(process for process in dask.processes if process.pid == processes[killed[0]]).kill()

        Job(config, [str(video)]).run(cluster, kill_one)
        wait_for(lambda: len(client.nthreads()) == 1)
        assert_same(config.log.db, calm)
        with pytest.raises(SurveilError, match="every worker needs surveil installed"):
            list(cluster.map(importlib.import_module, ["surveil.absent"]))
        dask.kill()
        with pytest.raises(SurveilError, match="the scheduler was lost"):
            list(cluster.map(abs, [1]))


def test_no_scheduler_is_one_clear_line(footage, dask, surveil, monkeypatch):
    monkeypatch.setattr("surveil.scanning.cluster.CONNECT_SECONDS", 0.2)
    done = surveil("scan", footage[0], "--scheduler", f"tcp://127.0.0.1:{dask.port}")
    assert (done.status, done.err) == (1, f"surveil: tcp://127.0.0.1:{dask.port}: no Dask scheduler answers there\n")
