import os
import signal
import sys

import pytest
from commands import DIE, IN_A_WORKER, hang, hanging, on_opening, save_walk, start

from monomocap.batch import local

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def test_an_input_that_kills_its_worker_costs_no_other(tmp_path):
    save_walk(tmp_path / "in/poison.npz", frames=40)
    save_walk(tmp_path / "in/walk.npz")
    process = start("run in --workers 1", tmp_path, env=on_opening(tmp_path, "poison.npz", DIE, IN_A_WORKER))
    output, errors = process.communicate()
    assert process.returncode == 1 and errors.count("\n") == 1 and "poison.npz: its process" in errors
    assert "1 done, 1 failed" in output and [path.name for path in (tmp_path / "out").iterdir()] == ["walk"]


@pytest.mark.parametrize("fault", ["ctrl-c", "kill"])
def test_workers_end_with_the_command_and_say_nothing(tmp_path, fault):
    save_walk(tmp_path / "a/walk.npz")
    save_walk(tmp_path / "b/walk.npz")
    hooks = on_opening(tmp_path, ".html", hang(tmp_path / "marker"), IN_A_WORKER)
    process = start("run a b --workers 1", tmp_path, env=hooks)
    hanging(tmp_path / "marker")
    os.killpg(process.pid, signal.SIGINT) if fault == "ctrl-c" else process.kill()
    # The worker shares the pipe for errors, so that closes only once it has ended too.
    assert process.communicate(timeout=60) == ("", "")
    if fault == "ctrl-c":
        assert process.returncode == 130 and not any((tmp_path / "out").iterdir())


def test_there_are_no_more_workers_than_jobs_cores_or_memory_allow(monkeypatch):
    monkeypatch.setattr(local, "usable_cores", lambda: 4)
    monkeypatch.setattr(local, "WORKER_BYTES", 1)
    assert (local.worker_count(2), local.worker_count(9)) == (2, 4)
    monkeypatch.setattr(local, "WORKER_BYTES", 2**60)
    assert local.worker_count(9) == 1
