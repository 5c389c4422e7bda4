import json
import re
import zipfile

import keypoint_files as files
import numpy as np
import pytest
from keypoint_files import GIVEN, WRITERS, walking

from monomocap.core import InputError, Keypoints, limits
from monomocap.read.keypoints import read_keypoints

WALK = walking(3)
PERSON = files.flat(np.nan_to_num(WALK[0, 0]))
WORDS = [
    b"",
    b"NaN",
    b"-Infinity",
    b"1e999",
    b"1e38",
    b"-1",
    b"0",
    b"0.5",
    b"9" * 30,
    b"null",
    b"true",
    b"[]",
    b"{}",
    b'"a"',
    b"[[1]]",
]


def damaged(data, rng):
    """Cut it short, change or move some bytes, or put something else in the place of a number or a name."""
    start, stop = np.sort(rng.integers(0, len(data), 2))
    words = list(re.finditer(rb'"?[\w.]+"?|\[[^][]*]', data))
    word = words[rng.integers(len(words))]
    other = WORDS[rng.integers(len(WORDS))]
    return [
        data[:stop],
        data[:start] + data[stop:],
        data[:stop] + data[start:],
        data[:start] + rng.bytes(2) + data[start + 2 :],
        data[: word.start()] + other + data[word.end() :],
        data.replace(word[0], other),
    ][rng.integers(6)]


def check_damage(tmp_path, write, rounds):
    rng, source = np.random.default_rng(0), write(tmp_path / "a", WALK)
    path = min(source.iterdir()) if source.is_dir() else source
    whole, refused = path.read_bytes(), 0
    for _ in range(rounds):
        if path.suffix == ".npz" and rng.random() < 0.8:
            # An archive's checksums would catch most damage before any reader saw it.
            path.write_bytes(whole)
            with zipfile.ZipFile(path) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
            chosen = rng.choice(list(members))
            with zipfile.ZipFile(path, "w") as archive:
                for name, data in members.items():
                    archive.writestr(name, damaged(data, rng) if name == chosen else data)
        else:
            path.write_bytes(damaged(whole, rng))
        try:
            assert isinstance(read_keypoints(source, **GIVEN), Keypoints)
        except InputError as error:
            assert str(error).startswith(str(source)) and "\n" not in str(error)
            refused += 1
    assert refused


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("write", [*WRITERS.values(), files.videopose3d], ids=[*WRITERS, "videopose3d"])
def test_a_damaged_file_gives_keypoints_or_our_own_error(tmp_path, write):
    check_damage(tmp_path, write, 30)


def hollow_npz(path, shape):
    """An archive whose header alone says how large it is: reading on would fail with another message."""
    with zipfile.ZipFile(path / "a.npz", "w") as archive, archive.open("keypoints.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return path / "a.npz"


def cut_json(path, document):
    """The same for JSON: the limit must be met before the end is."""
    return files.written(path / "a.json", json.dumps(document)[:-2])


CROWD = np.tile(WALK[:1, :1], (1, limits.PEOPLE_PER_FRAME + 2, 1, 1))
PAST_A_LIMIT = {
    "json people": lambda path: cut_json(path, {"people": [{"pose_keypoints_2d": PERSON}] * 1002}),
    "json joints": lambda path: cut_json(path, {"people": [{"pose_keypoints_2d": [1] * 3003}]}),
    "json nesting": lambda path: files.written(path / "a.json", '{"people": [], "a": ' + "[" * 40 + "]" * 40 + "}"),
    "json recursion": lambda path: files.written(path / "a.json", "[" * 100_000),
    "json entry": lambda path: files.written(path / "a.json", '[["' + "a" * 8_100_000 + '"]]'),
    "json frame number": lambda path: files.dumped(
        path / "a", [{"image_id": number, "keypoints": PERSON} for number in (0, 1, 10**30)]
    ),
    "table frame number": lambda path: files.wide_table(path / "a", WALK, at=lambda time: time**40),
    "table time": lambda path: files.wide_table(path / "a", walking(5), when="time", at=lambda t: t + 1e9 * (t > 3)),
    "table people": lambda path: files.long_table(path / "a", CROWD),
    "table joints": lambda path: files.tabled(path / "a", [[f"{c}{n}" for n in range(1001) for c in "xy"]]),
    "ultralytics people": lambda path: files.ultralytics(path, CROWD),
    "ultralytics joints": lambda path: files.written(path / "a.txt", "0.5 " * 4000),
    "npz people": lambda path: hollow_npz(path, (1, 10**6, 17, 3)),
    "npz joints": lambda path: hollow_npz(path, (10, 10**6, 3)),
    "npz frames": lambda path: hollow_npz(path, (10**7, 17, 2)),
    "npz unpacked size": lambda path: hollow_npz(path, (10**6, 100, 17, 3)),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(tmp_path, case):
    with pytest.raises(InputError, match="the limit"):
        read_keypoints(PAST_A_LIMIT[case](tmp_path), **GIVEN)
