"""Ultralytics' label files: a file a frame, and in it a line for each person.

A line holds a class, a box, the keypoints as shares of the image with or without scores, and then perhaps the box's
confidence and a track's number. Nothing says which of these it has.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.files import blaming
from monomocap.read.keypoints.detections import Collector, Detections, as_numbers, check_counts
from monomocap.read.keypoints.layouts import LAYOUTS

# The class, and the centre and size of the box.
_BEFORE = 5
# A thousand joints take a tenth of this.
_LINE_CHARACTERS = 500_000
# This many people show what the numbers are.
SAMPLE = 100


def read_labels(files: list[Path]) -> Detections:
    """Read the files of a labels folder, or one of them."""
    sample: list[np.ndarray] = []
    for file in files:
        with blaming(file):
            sample += [row for _, row in _rows(file)]
        if len(sample) >= SAMPLE:
            break
    with blaming(files[0] if len(files) == 1 else files[0].parent):
        joints, width = _shape(sample) if sample else (0, 0)
    found, end = Collector(), _BEFORE + joints * width
    found.facts.usual_layout = "coco17"
    # A video's files end in the frame's number, which counts from 1. Frames with nobody in them get no file.
    found.facts.first_number = 1 if re.search(r"_[1-9][0-9]*$", files[0].stem) else None
    for file in files:
        found.start_file(file.name)
        found.start_frame()
        tracks: dict[int | None, np.ndarray] = {}
        with blaming(file):
            for line, row in _rows(file):
                if not end <= len(row) <= end + 2:
                    raise InputError(f"line {line} has {len(row)} numbers, but {joints} joints need {end} to {end + 2}")
                # A confidence is below 1 unless it was made up, and tracks count from 1.
                track = int(row[-1]) if len(row) > end and _counts(row[-1]) else None
                if (track or 0) > 1 and not np.array_equal(tracks.setdefault(track, row), row, equal_nan=True):
                    raise InputError(f"has track {track} twice, so it holds several frames; save a file for each frame")
                found.add(row[_BEFORE:end].reshape(joints, width), identity=track)
    return found.result()


def _counts(value: np.ndarray) -> np.ndarray:
    return np.isfinite(value) & (value >= 1) & (value == np.round(value))


def _rows(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the number and the values of each line that is neither blank nor a title."""
    people = titles = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LINE_CHARACTERS), ""), 1):
            words = line.replace(";", " ").replace(",", ".").split()
            check_counts(people=people + 1, joints=(len(words) - _BEFORE - 2) // 3)
            try:
                row = as_numbers(words)
            except InputError as error:
                titles += 1
                if people or titles > SAMPLE:
                    raise InputError(f"line {number} is not numbers, as Ultralytics writes its keypoints") from error
                continue
            if len(row):
                people += 1
                yield number, row
    if titles and not people:
        raise InputError("holds neither Ultralytics' keypoints nor a table with columns of x and y")


def _shape(sample: list[np.ndarray]) -> tuple[int, int]:
    """Return how many joints a line has, and how many numbers a joint."""
    count = int(np.bincount([len(row) for row in sample]).argmax())
    if count <= _BEFORE + 2:
        raise InputError("holds boxes but no keypoints; they need a pose model")
    rows = np.stack([row for row in sample if len(row) == count])
    pairs, odd = divmod(count - _BEFORE, 2)
    # Two numbers more may be a joint, or a confidence and a track; but ankles cut off by the border are at 1 too.
    tracked = not odd and pairs != len(LAYOUTS["coco17"]) and _counts(rows[:, -1]).mean() > 0.5
    return max(((count - _BEFORE) // 3, 3), (pairs - int(tracked), 2), key=lambda shape: _in_box(rows, *shape))


def _in_box(rows: np.ndarray, joints: int, width: int) -> float:
    """Say how much (N, C) rows look like joints of this many numbers: the share that lie in their person's box."""
    points = rows[:, _BEFORE : _BEFORE + joints * width].reshape(len(rows), joints, width)[..., :2]
    with np.errstate(invalid="ignore", over="ignore"):
        inside = (np.abs(points - rows[:, None, 1:3]) <= 0.6 * rows[:, None, 3:5]).all(-1) | (points == 0).all(-1)
    # A box as large as the image holds any reading, and then a known number of joints decides; COCO's most of all.
    return float(inside.mean()) + 0.1 * sum(len(names) == joints for names in LAYOUTS.values())
