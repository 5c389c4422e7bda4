"""2D keypoints that were found earlier, by us or by another tool."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.files import blaming
from monomocap.core.keypoints import Keypoints
from monomocap.read.folders import files_in
from monomocap.read.frame_json import frame_numbers, read_people
from monomocap.read.layouts import choose_layout, named_layout
from monomocap.read.photos import PHOTO_SUFFIXES
from monomocap.read.sanity import sane
from monomocap.read.timing import check_fps, frame_times

# Detectors guess a few joints beyond the border; more than this share there means that the size is wrong.
OUTSIDE_LIMIT = 0.3


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    fps: float | None
    image_size: tuple[int, int] | None
    skeleton: str | None
    stills: bool


def _read_own(path: Path, hints: Hints) -> Keypoints:
    keypoints = Keypoints.load(path)
    if hints.image_size is not None and tuple(hints.image_size) != keypoints.image_size:
        width, height = keypoints.image_size
        raise InputError(f"{path}: its keypoints are in an image of {width}x{height}; leave out --image-size")
    return keypoints.retimed(hints.fps)


def _read_frame_json(path: Path, hints: Hints) -> Keypoints:
    files = files_in(path, [".json"]) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: the folder holds no JSON files")
    frames = [read_people(file) for file in files]
    people = [person for frame in frames for person in frame]
    for file, frame in zip(files, frames, strict=True):
        if odd := [len(person) for person in frame if len(person) != len(people[0])]:
            raise InputError(f"{file}: has a person of {odd[0]} joints, but the first person has {len(people[0])}")
    with blaming(path):
        numbers = np.arange(len(files)) if hints.stills else frame_numbers(files)
        points = np.array(people) if people else np.zeros((0, len(named_layout(hints.skeleton or "coco17")), 3))
        names = choose_layout(points, hints.skeleton)
    if hints.image_size is None:
        also = ", and --fps or --stills" if hints.fps is None and not hints.stills and len(files) > 1 else ""
        raise InputError(f"{path}: holds no image size; give --image-size WxH{also}")
    rows = np.repeat(np.arange(len(files)), [len(frame) for frame in frames])
    timestamps = frame_times(path, numbers, hints.fps, hints.stills)
    with blaming(path):
        keypoints = Keypoints(points, rows, timestamps, names, hints.image_size)
        _check_inside(keypoints)
    return keypoints[np.isfinite(keypoints.keypoints).any((1, 2))]


def _check_inside(keypoints: Keypoints) -> None:
    pixels = keypoints.keypoints[np.isfinite(keypoints.keypoints[..., 0])][:, :2]
    if len(pixels) and (pixels > keypoints.image_size).any(1).mean() > OUTSIDE_LIMIT:
        (width, height), (x, y) = keypoints.image_size, pixels.max(0)
        raise InputError(f"its keypoints reach ({x:.0f}, {y:.0f}), far outside --image-size {width}x{height}")


FORMATS: dict[str, Callable[[Path, Hints], Keypoints]] = {".npz": _read_own, ".json": _read_frame_json}
"""The reader for each suffix. A folder counts as `.json`."""


KeypointSource = str | Path | Keypoints | np.ndarray | Any
"""A path, `Keypoints`, an array, or supervision's `KeyPoints`: one, or a sequence with one for each frame."""


def is_keypoint_source(source: KeypointSource) -> bool:
    """Say whether a source is for `read_keypoints` rather than for `open_footage`. Whatever is not a path is."""
    if not isinstance(source, str | PathLike):
        return True
    path = Path(source)
    if path.is_dir():
        # A folder of images often has a JSON file or two beside them; keypoints come one to an image.
        return len(files_in(path, [".json"])) >= max(len(files_in(path, PHOTO_SUFFIXES)), 1)
    return path.suffix.lower() in FORMATS


def read_keypoints(
    source: KeypointSource,
    *,
    fps: float | None = None,
    image_size: tuple[int, int] | None = None,
    skeleton: str | None = None,
    stills: bool | None = None,
) -> Keypoints:
    """Read a `keypoints.npz`, or the JSON of OpenPose or OpenPifPaf: a folder with one file a frame, or one file.

    `fps` overrides the file's rate, and `stills` gives every frame a shot of its own.
    """
    check_fps(fps)
    stills = bool(stills)
    if isinstance(source, Keypoints):
        return sane(source.retimed(fps, stills))
    path = Path(source)
    suffix = ".json" if path.is_dir() else path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: keypoints are read from {' and '.join(FORMATS)} files")
    keypoints = FORMATS[suffix](path, Hints(fps, image_size, skeleton, stills))
    with blaming(path):
        return sane(keypoints.retimed(None, stills))
