"""A limit on the size of files stands in for a full disk: writing past it fails in the same way."""

from contextlib import contextmanager

import numpy as np
import pytest
from counting_clips import capture_of, write_clip

from monomocap.export import FORMATS, export
from monomocap.export.h264 import write_h264

resource = pytest.importorskip("resource", reason="needs POSIX's limits")

TIMES = np.arange(4) / 25


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", [*FORMATS, "npz"])
def test_a_full_disk_is_reported_and_leaves_the_earlier_files(tmp_path, name):
    capture, folder = capture_of(write_clip(tmp_path / "walk.mp4", TIMES), TIMES), tmp_path / "out"

    def write():
        return capture.save(folder / "capture.npz") if name == "npz" else export(capture, [name], folder)

    write()
    earlier = contents(folder)
    largest = max(map(len, earlier.values()))
    for size in (0, 600, largest // 2, largest - 1):
        with pytest.raises(OSError), room_for(size):
            write()
        assert contents(folder) == earlier


def test_a_video_is_never_left_short_in_silence(tmp_path):
    pictures = list(enumerate(np.random.default_rng(0).integers(0, 255, (3, 16, 16, 3), np.uint8)))
    write_h264(tmp_path / "a.mp4", pictures, 1, (16, 16))
    for size in range((tmp_path / "a.mp4").stat().st_size - 1, 0, -97):
        with pytest.raises(OSError), room_for(size):
            write_h264(tmp_path / "a.mp4", pictures, 1, (16, 16))
