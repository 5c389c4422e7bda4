import os
from pathlib import Path

import pytest
from commands import save_walk

from monomocap.batch import run_batch
from monomocap.results.claims import Claims
from monomocap.results.stamps import identify


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    """Files that differ only in their bytes."""
    for number, path in enumerate(map(Path, names)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(number))
        os.utime(path, (0, 0))
    return list(map(Path, names))


def finish(*sources):
    with Claims(Path("out"), list(sources)) as claims:
        folders = [claims.folder_for(source, identify(source)) for source in sources]
        for folder in folders:
            (folder / "capture.npz").touch()
    return [folder.name for folder in folders]


def test_inputs_of_one_name_get_a_folder_each_and_keep_it_in_any_order():
    sources = make("a/clip.mp4", "b/clip.mp4", "a/clip.mov", "a/clip-2.mp4")
    assert finish(*sources) == ["clip", "clip-2", "clip-3", "clip-2-2"]
    assert finish(*sources[::-1]) == ["clip-2-2", "clip-3", "clip-2", "clip"]


def test_the_results_of_a_deleted_input_are_not_given_to_another():
    first, second = make("a/clip.mp4", "b/clip.mp4")
    finish(first)
    first.unlink()
    assert finish(second) == ["clip-2"]


def test_two_commands_at_once_do_not_share_a_folder_and_unused_ones_are_given_back():
    first, second = make("a/clip.mp4", "b/clip.mp4")
    with Claims(Path("out"), [first]) as one, Claims(Path("out"), [second]) as other:
        assert one.folder_for(first, identify(first)) != other.folder_for(second, identify(second))
    assert not any(Path("out").iterdir())


def test_names_that_the_disk_takes_for_the_same_get_a_folder_each():
    first, second = make("a/clip.mp4", "b/CLIP.mp4")
    Path("out/clip").mkdir(parents=True)
    if not Path("out/CLIP").exists():
        Path("out/CLIP").symlink_to("clip")  # as on a disk that ignores letter case
    assert finish(first, second) == ["clip", "CLIP-2"]


def test_results_never_take_the_place_of_an_input():
    assert finish(*make("out/keypoints/keypoints.npz", "out/joints/joints.csv")) == ["keypoints-2", "joints-2"]
    assert finish(make("out/frames/1.png")[0].parent) == ["frames-2"]


def test_a_finished_input_is_skipped_until_something_that_it_depends_on_changes():
    source, camera = save_walk(Path("walk.npz"), frames=5), Path("camera.yml")
    calibration = (
        "image_width: 1280\nimage_height: 720\n"
        "camera_matrix:\n  rows: 3\n  cols: 3\n  data: [{0}, 0, 640, 0, {0}, 360, 0, 0, 1]\n"
    )
    options = {"camera": camera}

    def skipped():
        (outcome,) = run_batch(source, **options)
        assert outcome.error is None and outcome.people == 2
        return outcome.skipped

    for change in (
        lambda: camera.write_text(calibration.format(900)),
        lambda: camera.write_text(calibration.format(1000)),
        lambda: save_walk(source, frames=6),
        lambda: options.update(heights={1: 1.6}),
        lambda: options.update(export=["glb"]),
        Path("out/walk/scene.glb").unlink,
    ):
        change()
        assert [skipped(), skipped()] == [False, True]
