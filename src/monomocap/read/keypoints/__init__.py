"""2D keypoints that were found earlier, by us or by another tool. Each format has a module here."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from monomocap.core.archives import open_archive
from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file
from monomocap.core.keypoints import Keypoints
from monomocap.core.rows import frame_rate
from monomocap.read.folders import files_in
from monomocap.read.keypoints.arrays import read_archive, read_array, read_npy
from monomocap.read.keypoints.completing import Hints, complete
from monomocap.read.keypoints.detections import Collector, Detections
from monomocap.read.keypoints.json_files import read_json
from monomocap.read.keypoints.supervision import read_frames
from monomocap.read.keypoints.tables import has_header, read_table
from monomocap.read.keypoints.ultralytics import read_labels
from monomocap.read.keypoints.videopose3d import read_videopose3d
from monomocap.read.photos import PHOTO_SUFFIXES
from monomocap.read.sanity import sane
from monomocap.read.timing import check_fps

# Labelling tools put the names of the classes beside the labels.
_CLASSES = "classes.txt"


class _KeyPoints(Protocol):
    xy: Any


KeypointSource = str | os.PathLike[str] | Keypoints | np.ndarray | _KeyPoints | Iterable[Any]
"""A path, `Keypoints`, an array, or supervision's `KeyPoints`: one, or a sequence with one for each frame."""


def _read_json(files: list[Path]) -> Detections:
    found = Collector()
    for file in files:
        check_file(file)
        found.start_file(file.name)
        with blaming(file):
            read_json(found, file)
    return found.result()


def _read_text(files: list[Path]) -> Detections:
    with blaming(files[0]):
        if len(files) == 1 and has_header(files[0]):
            return read_table(files[0])
    return read_labels(files)


def _read_npz(files: list[Path]) -> Detections | Keypoints:
    with open_archive(files[0]) as archive:
        names = {name.removesuffix(".npy") for name in archive.namelist()}
        if {"positions_2d", "metadata"} <= names:
            return read_videopose3d(archive)
        if "format_version" not in names and not {"keypoints", "frame"} <= names:
            return read_archive(archive)
    return Keypoints.load(files[0])


def _alone(reader: Callable[[Path], Detections]) -> Callable[[list[Path]], Detections]:
    def read(files: list[Path]) -> Detections:
        with blaming(files[0]):
            return reader(files[0])

    return read


FORMATS: dict[str, Callable[[list[Path]], Detections | Keypoints]] = {
    ".npz": _read_npz,
    ".npy": _alone(read_npy),
    ".json": _read_json,
    ".jsonl": _read_json,
    ".csv": _alone(read_table),
    ".tsv": _alone(read_table),
    ".txt": _read_text,
}
"""The reader for each suffix. It takes one file, or for `.json` and `.txt` also those of a folder."""


def _folder_suffix(folder: Path) -> str | None:
    """Return the suffix of a folder's keypoint files, or None if it has none, or is of images with a few among them."""
    names = (name.lower() for name in os.listdir(folder))  # noqa: PTH208 - several times faster for an hour's files
    counts = Counter(f".{name.rpartition('.')[2]}" for name in names if name[0] != "." and name != _CLASSES)
    photos = sum(counts[suffix] for suffix in PHOTO_SUFFIXES)
    # Keypoints come one to an image. So do captions, so text files must be many more.
    if counts[".txt"] > max(2 * photos, counts[".json"]):
        return ".txt"
    return ".json" if counts[".json"] >= max(photos, 1) else None


def is_keypoint_source(source: KeypointSource) -> bool:
    """Say whether a source is for `read_keypoints` rather than for `open_footage`. Whatever is not a path is."""
    if not isinstance(source, str | os.PathLike):
        return True
    path = Path(source)
    return bool(_folder_suffix(path)) if path.is_dir() else path.suffix.lower() in FORMATS


def read_keypoints(
    source: KeypointSource,
    *,
    fps: float | None = None,
    image_size: tuple[int, int] | None = None,
    skeleton: str | None = None,
    stills: bool | None = None,
) -> Keypoints:
    """Read keypoints of any format, from a file, a folder with one file a frame, or memory.

    `fps` overrides the file's rate. `skeleton` names the order of joints in a file that does not name them. `stills`
    says whether the frames are unrelated photographs; None leaves that to the format and to how the people move.
    """
    check_fps(fps)
    hints = Hints(fps, None if image_size is None else checked_image_size(image_size), skeleton, stills)
    name, found = "the keypoints given", None
    if isinstance(source, str | os.PathLike):
        name, found = str(source), _read_path(Path(source))
    with blaming(name):
        if found is None:
            found = _from_memory(source)
        if isinstance(found, Detections):
            return complete(found, hints)
        hints.check_size(found.image_size)
        # Stating the file's own rate must not change its times, not even in their last digit.
        same_rate = fps is not None and math.isclose(fps, frame_rate(found.timestamps))
        return sane(found.retimed(None if same_rate else fps, bool(stills)))


def _from_memory(source: Any) -> Detections | Keypoints:
    if isinstance(source, Keypoints):
        return source
    return read_array(source) if isinstance(source, np.ndarray) and source.dtype != object else read_frames(source)


def _read_path(path: Path) -> Detections | Keypoints:
    if not path.is_dir():
        check_file(path)
        files = [path]
    elif suffix := _folder_suffix(path):
        files = [file for file in files_in(path, [suffix]) if file.name.lower() != _CLASSES]
    else:
        raise InputError(f"{path}: the folder holds no keypoints in JSON or text files")
    if (reader := FORMATS.get(files[0].suffix.lower())) is None:
        raise InputError(f"{path}: keypoints are read from {', '.join(FORMATS)} files")
    return reader(files)
