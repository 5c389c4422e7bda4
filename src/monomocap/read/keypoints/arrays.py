"""Keypoints in a NumPy array: in memory, in an `.npy` file, or among the arrays of someone else's `.npz`."""

from pathlib import Path
from tokenize import TokenError
from zipfile import ZipFile

import numpy as np

from monomocap.core.archives import list_members, read_member
from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.limits import DESCRIPTION_BYTES, PEOPLE_PER_FRAME, check_limit
from monomocap.core.rows import checked, checked_names, checked_timestamps
from monomocap.read.keypoints.continuity import people_continue
from monomocap.read.keypoints.detections import Detections, Facts, as_numbers, check_counts, with_scores
from monomocap.read.keypoints.layouts import LAYOUTS

# An array with people before frames is recognised up to this many joints in all: an hour of two people.
SWAPPED_POINTS = 5_000_000
_KEYPOINTS = ("keypoints", "keypoint", "kpts", "keypoints_2d", "poses_2d", "pose_2d", "positions_2d")
_SCORES = ("scores", "keypoint_scores", "keypoint_score", "confidence", "confidences", "conf")
_SHAPES = "(frames, joints, 2 or 3) or (frames, people, joints, 2 or 3)"


def read_array(array: np.ndarray, scores: np.ndarray | None = None) -> Detections:
    """Read (K, C), (T, K, C) or (T, N, K, C) points. A place along N is not taken for an identity."""
    frames, people, joints = _check_shape(array.shape, array.dtype)
    facts = Facts()
    shape = (frames, people, joints, array.shape[-1])
    if swapped := people > frames > 0 and _runs_along_people(array.reshape(shape)):
        facts.notes.append("The array's second axis is taken for time and its first for people.")
        frames, people = people, frames
    check_counts(frames, people)
    points = as_numbers(np.ma.filled(array.astype(float), np.nan) if np.ma.is_masked(array) else array).reshape(shape)
    points = with_scores(points[..., [0, 1, 3]] if array.shape[-1] == 4 else points, scores)
    rows = (points.swapaxes(0, 1) if swapped else points).reshape(frames * people, joints, 3)
    return Detections(rows, np.repeat(np.arange(frames), people), range(frames), facts)


def _check_shape(shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, int, int]:
    """Return the numbers of frames, people and joints, of which the first two may yet change places."""
    # MediaPipe's landmarks are x, y, a depth and a visibility.
    landmarks = shape[-2:] == (len(LAYOUTS["blazepose33"]), 4)
    if dtype.kind not in "iuf" or not 2 <= len(shape) <= 4 or not shape[-2] or not (shape[-1] in (2, 3) or landmarks):
        raise InputError(f"holds {dtype} of the shape {shape}, not numbers of the shape {_SHAPES}")
    frames, people = (*shape[:-2], 1, 1)[:2]
    check_counts(frames, 0, shape[-2], frames * people)
    # More would have to be unpacked to see whether they are frames.
    if frames > PEOPLE_PER_FRAME or frames * people * shape[-2] > SWAPPED_POINTS:
        check_counts(people=people)
    return frames, people, shape[-2]


def _runs_along_people(array: np.ndarray) -> bool:
    """Say whether an array is (N, T, K, C), as action recognisers keep theirs: its "people" continue each other."""
    points = as_numbers(array[0, :PEOPLE_PER_FRAME])
    points[..., :2][(points[..., :2] == 0) | ~np.isfinite(points[..., :2])] = np.nan
    points = with_scores(points[np.isfinite(points[..., 0]).any(1), :, :2])
    return len(points) > 2 and people_continue(points, np.arange(len(points)))


def read_npy(path: Path) -> Detections:
    """Read an `.npy` file. It is mapped, so its shape is checked before any of it is loaded."""
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError, SyntaxError, TypeError, TokenError) as error:
        raise InputError("holds pickled objects or a damaged array, which are not opened") from error
    return read_array(array)


def read_archive(archive: ZipFile) -> Detections:
    """Read the keypoints among an archive's arrays, with whatever the others say of them."""
    members = {name.lower(): member for name, member in list_members(archive).items()}
    shapes = {name: member.shape for name, member in members.items()}
    shaped = [name for name, shape in shapes.items() if 3 <= len(shape) <= 4 and shape[-1] <= 4 < shape[-2]]
    names = [name for name in members if name in _KEYPOINTS] or shaped
    if len(names) != 1:
        raise InputError(f"needs one array of the shape {_SHAPES}, or one called keypoints; it has {len(names)}")
    shape = shapes[names[0]]
    _check_shape(shape, members[names[0]].dtype)
    scores = (name for name in _SCORES if shapes.get(name) in (shape[:-1], (*shape[:-1], 1)))
    found = read_array(*(read_member(archive, members[name]) for name in (names[0], next(scores, None)) if name))

    def small(name: str) -> np.ndarray:
        check_limit(members[name].bytes, DESCRIPTION_BYTES, f"bytes of {name}")
        return read_member(archive, members[name])

    if "joint_names" in members:
        found.facts.joint_names = checked_names(small("joint_names"))
    if "image_size" in members:
        found.facts.sizes[None] = checked_image_size(small("image_size"))
    if "fps" in members:
        found.facts.fps = float(checked("fps", small("fps").squeeze(), float, ()))
    if "timestamps" in members:
        if shapes["timestamps"] != (len(found.labels),):
            raise InputError(f"has {len(found.labels)} frames, but timestamps of the shape {shapes['timestamps']}")
        found.times = checked_timestamps(read_member(archive, members["timestamps"]))
    return found
