import json
from pathlib import Path

import pytest

from monomocap import InputError
from monomocap.batch.inputs import find_inputs


def numbered(pattern):
    return " ".join(pattern.format(number) for number in range(8))


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(files, named="in", out="in/out"):
        for path in (Path("in", name) for name in files.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("{}")
        found = find_inputs(map(Path, named.split()), Path(out))
        return {path.relative_to("in").as_posix(): notes for path, notes in found.items()}

    return call


@pytest.mark.parametrize(
    ("files", "inputs"),
    [
        ("b10.MP4 b2.mov a.npz ._a.npz Thumbs.db", "a.npz b2.mov b10.MP4"),
        ("a.mp4 a.jpg a.json a.mp4.json a.csv cover.png notes.txt", "a.mp4"),
        ("a.mp4 a.npz", "a.mp4 a.npz"),
        ("a.npz b.npz calibration.json", "a.npz b.npz"),
        (numbered("{}.png") + " source.mp4 about.json", "."),
        (numbered("take_{}_keypoints.json") + " rendered.avi", "."),
        (numbered("clip_{}.txt"), "."),
        ("1.jpg 2.jpg labels.csv", "."),
        ("a.npz b/0_keypoints.json", "a.npz b"),
        ("a/1.png a/2.png b/0_keypoints.json README.txt", "a b"),
        ("a.mp4 day2/b.mp4 thumbnails/1.jpg thumbnails/2.jpg", "a.mp4 day2/b.mp4"),
        ("a.mp4 out/mine.mp4 old/a/.monomocap.json old/a/overlay.mp4 old/a/keypoints.npz", "a.mp4"),
    ],
)
def test_a_folder_is_one_input_or_holds_several(find, files, inputs):
    assert list(find(files)) == inputs.split()


def test_json_files_that_each_hold_a_recording_are_a_batch(find):
    find("meta.json")
    for name in "abcd":
        entries = [{"image_id": frame, "keypoints": [1.0] * 51} for frame in range(3)]
        Path("in", f"{name}.json").write_text(json.dumps(entries))
    assert list(find("")) == ["a.json", "b.json", "c.json", "d.json"]


def test_what_is_left_out_is_named(find):
    assert "source.mp4" in find(numbered("{}.png") + " source.mp4")["."][0]


def test_results_beside_the_inputs_are_no_inputs_and_none_counts_twice(find):
    files = "a.mp4 a/.monomocap.json a/overlay.mp4"
    assert list(find(files, out="in")) == list(find(files, "in/a in/a.mp4 in in/../in/a.mp4", out="in")) == ["a.mp4"]
    with pytest.raises(InputError, match="holds no input"):
        find(files, "in/a")


def test_a_link_to_a_folder_above_is_not_followed_for_ever(find):
    find("a.mp4")
    Path("in/again").symlink_to(".")
    assert list(find("")) == ["a.mp4"]
