"""The JSON of OpenPose and OpenPifPaf: one file a frame, and in it a flat list of x, y, score for each person."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file
from monomocap.read.folders import name_parts


def _openpose(document: Any) -> list[Any] | None:
    if not isinstance(document, dict) or "people" not in document:
        return None
    # Version 1.0 has no suffix. Pose2Sim keeps the place of someone absent with an empty entry.
    return [each.get("pose_keypoints") or each["pose_keypoints_2d"] for each in document["people"] if each]


def _openpifpaf(document: Any) -> list[Any] | None:
    # COCO results and AlphaPose look the same but hold many frames, told apart by `image_id`.
    if not isinstance(document, list) or any("keypoints" not in each or "image_id" in each for each in document):
        return None
    return [each["keypoints"] for each in document]


DIALECTS: dict[str, Callable[[Any], list[Any] | None]] = {"OpenPose": _openpose, "OpenPifPaf": _openpifpaf}
"""Each takes a parsed file and returns its people's lists, or None if another tool wrote it."""


def read_people(path: Path) -> list[np.ndarray]:
    """Return the (K, 3) keypoints of each person in one frame's file."""
    check_file(path)
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON, or cut short ({error})") from error
    with blaming(path):
        for tool, dialect in DIALECTS.items():
            try:
                if (people := dialect(document)) is not None:
                    return [_triples(person) for person in people if person]
            except (TypeError, AttributeError, LookupError) as error:
                raise InputError(f"not laid out as {tool} writes its keypoints") from error
        raise InputError(f"not keypoints in a format that is read: the JSON of {' or '.join(DIALECTS)}, or our npz")


def _triples(values: Any) -> np.ndarray:
    try:
        points = np.array(values, np.float32)
        return points.reshape(-1, 3) if points.ndim == 1 else points.reshape(len(points), 3)
    except ValueError as error:
        raise InputError("a person's keypoints are not a list of numbers in threes: x, y and score") from error


def frame_numbers(files: list[Path]) -> np.ndarray:
    """Return (T,) the one number that changes along the files' sorted names, so that a lost file keeps its time."""
    names = [name_parts(file) for file in files]
    changing = [column for column in zip(*names, strict=False) if len(set(column)) > 1]
    if len(files) == 1:
        return np.zeros(1)
    if len(changing) != 1 or not isinstance(changing[0][0], int) or len(set(changing[0])) < len(files):
        raise InputError(
            f"the files from {files[0].name} to {files[-1].name} are not numbered as one video's frames; "
            "keep one video in a folder, or give --stills for unrelated photographs"
        )
    return np.array(changing[0], float)
