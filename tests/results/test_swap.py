import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from commands import DIE, contents, on_opening, save_walk, start

from monomocap import MonomocapError
from monomocap.batch import run_batch
from monomocap.results.record import Record
from monomocap.results.swap import holding, swap_in

OLD = {"capture.npz": b"old", "keypoints.npz": b"old", "a.bvh": b"old", "b.bvh": b"old"}
NEW = {"capture.npz": b"new", "keypoints.npz": b"new", "a.bvh": b"new", "c.bvh": b"new"}
MINE = {"notes.txt": b"mine"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def store(folder, files):
    def write(place):
        for name, content in files.items():
            (place / name).write_bytes(content)
        return [], Record()

    with holding(folder):
        return swap_in(folder, write)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "notes.txt").write_bytes(b"mine")
    store(folder, OLD)
    return folder


def before_each_move(monkeypatch, action):
    move = Path.replace
    monkeypatch.setattr(Path, "replace", lambda path, target: (action(), move(path, target))[1])


def test_exports_of_another_capture_are_put_away_and_the_users_files_stay(folder):
    _, notes = store(folder, NEW)
    assert contents(folder) == NEW | MINE and contents(folder / "outdated-1") == {"b.bvh": b"old"}
    assert "b.bvh" in notes[0]


def test_exports_of_the_same_capture_stay_until_it_changes(folder):
    assert store(folder, {"capture.npz": b"old", "keypoints.npz": b"old"})[1] == []
    assert contents(folder) == OLD | MINE
    store(folder, NEW)
    assert contents(folder) == NEW | MINE


def test_a_file_that_the_user_made_or_edited_is_never_overwritten(folder):
    theirs = {"a.bvh": b"edited", "c.bvh": b"mine"}
    for name, content in theirs.items():
        (folder / name).write_bytes(content)
    store(folder, NEW)
    assert contents(folder / "outdated-1") == theirs | {"b.bvh": b"old"}


def test_a_kill_before_any_move_leaves_no_mixed_set_and_the_next_holder_restores_a_whole_one(folder, monkeypatch):
    moments = []
    before_each_move(monkeypatch, lambda: moments.append(shutil.copytree(folder, f"{folder}{len(moments)}")))
    store(folder, NEW)
    monkeypatch.undo()
    assert len(moments) == 10
    for moment in map(Path, moments):
        seen = contents(moment)
        assert seen in (OLD | MINE, NEW | MINE) if "capture.npz" in seen else len({*seen.values()} - {b"mine"}) < 2
        with holding(moment):
            assert contents(moment) == (NEW if (moment / "outdated-1/b.bvh").exists() else OLD) | MINE


@pytest.mark.parametrize("step", range(9))
def test_a_move_that_is_refused_is_undone(folder, monkeypatch, step):
    steps = iter(range(100))

    def refuse():
        if next(steps) == step:
            raise PermissionError(13, "open in another program")

    before_each_move(monkeypatch, refuse)
    with pytest.raises(MonomocapError, match="open in another program"):
        store(folder, NEW)
    assert contents(folder) == OLD | MINE and not any(path.is_dir() for path in folder.iterdir())


def test_only_one_writes_to_a_folder(folder):
    with holding(folder), pytest.raises(MonomocapError, match="another monomocap"), holding(folder, wait_s=0):
        pass


def fill_the_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))  # room for the npz files, but not for the viewer


@posix
@pytest.mark.parametrize("fault", ["ctrl-c", "kill", "full disk"])
def test_a_fault_while_exporting_leaves_the_earlier_results(tmp_path, fault):
    (outcome,) = run_batch(save_walk(tmp_path / "walk.npz"), tmp_path / "out", export=["bvh"])
    before = contents(outcome.folder)
    action = DIE if fault == "kill" else "signal.raise_signal(signal.SIGINT)"
    options = {"preexec_fn": fill_the_disk} if fault == "full disk" else {"env": on_opening(tmp_path, ".bvh", action)}
    process = start("run walk.npz --fov 40 --export bvh", tmp_path, **options)
    errors = process.communicate()[1]
    assert process.returncode == {"ctrl-c": 130, "kill": -signal.SIGKILL, "full disk": 1}[fault]
    assert errors.count("\n") == (fault == "full disk") and contents(outcome.folder) == before
    (again,) = run_batch(tmp_path / "walk.npz", tmp_path / "out", fov=40, export=["bvh"])
    assert again.error is None and contents(again.folder).keys() == before.keys()
    assert next(os.walk(again.folder))[1] == []
