import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from commands import IN_A_WORKER, hang, hanging, on_opening, save_walk

import monomocap
from monomocap.batch import run_batch
from monomocap.options import Reading, Solving
from monomocap.results.job import Job

distributed = pytest.importorskip("distributed", reason="needs the extra 'cluster'")

from monomocap.batch import cluster  # noqa: E402


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as made:
        yield made.scheduler_address


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(scheduler, tmp_path):
    sources = [save_walk(Path("a/walk.npz"), frames=20), save_walk(Path("b/walk.npz"), frames=30)]
    first_time = f"{IN_A_WORKER} and not os.path.islink({str(tmp_path / 'marker')!r})"
    hooks = on_opening(tmp_path, "walk-2/.monomocap.aside/new/", hang(tmp_path / "marker"), first_time)
    options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, *options.split()]
    workers = [subprocess.Popen(command, cwd=tmp_path / "hooks", env=hooks) for _ in range(2)]
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(run_batch, sources, scheduler=scheduler, fov=60)
            busy = hanging(tmp_path / "marker")[1]
            assert busy in [worker.pid for worker in workers]
            os.kill(busy, signal.SIGKILL)
            outcomes = running.result(timeout=120)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [(outcome.error, outcome.folder) for outcome in outcomes] == [
        (None, Path("out", name)) for name in ("walk", "walk-2")
    ]
    for source, outcome in zip(sources, outcomes, strict=True):
        there, here = monomocap.load(outcome.folder / "capture.npz"), monomocap.run(source, fov=60)
        np.testing.assert_allclose(there.positions, here.positions, atol=1e-5)
    assert all(outcome.skipped for outcome in run_batch(sources, fov=60))


def test_a_cluster_without_workers_is_given_up(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "NO_WORKERS_S", 0.2)
    monkeypatch.setattr(cluster, "LOOK_EVERY_S", 0.1)
    (outcome,) = run_batch(save_walk(Path("walk.npz")), scheduler=scheduler)
    assert "no workers" in str(outcome.error) and not any(Path("out").iterdir())


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(monomocap.MonomocapError, match=f"{address}: no Dask scheduler"):
            run_batch(save_walk(tmp_path / "walk.npz"), tmp_path / "out", scheduler=address)


def test_a_worker_says_what_it_cannot_see_and_which_version_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "get_worker", lambda: SimpleNamespace(address="far"))
    job = Job(tmp_path / "walk.npz", {}, tmp_path / "out/walk", Reading(), Solving(), [])
    with pytest.raises(monomocap.MonomocapError, match=r"far has monomocap .*, not 0\.0"):
        cluster.run_there(job, "0.0")
    for unseen in ("walk.npz;", "walk;"):
        with pytest.raises(monomocap.MonomocapError, match=f"far cannot see .*{unseen}"):
            cluster.run_there(job, cluster.version("monomocap"))
        job.source.touch()
