"""supervision's `KeyPoints`, known by their attributes so that the package is not needed."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import Collector, Detections, as_numbers, with_scores

# supervision before 0.32 has the second name.
_SCORES = ("keypoint_confidence", "confidence")


def read_frames(frames: Any) -> Detections:
    """Read one `KeyPoints`, or one for each frame. A frame may also be an (N, K, 2 or 3) array, or None for nobody."""
    if not hasattr(frames, "xy") and not isinstance(frames, Iterable):
        raise InputError(f"a {type(frames).__name__} is neither a path nor keypoints")
    found = Collector()
    for number, frame in enumerate([frames] if hasattr(frames, "xy") else frames):
        found.start_frame(number)
        for person in _people(frame):
            found.add(person)
    return found.result()


def _people(frame: Any) -> np.ndarray:
    """Return a frame's (N, K, 3) keypoints."""
    points = as_numbers([] if frame is None else getattr(frame, "xy", frame))
    if not points.size:
        return np.zeros((0, 0, 3))
    if points.ndim not in (2, 3):
        raise InputError(f"a frame has the shape {points.shape}, not (people, joints, 2 or 3)")
    scores = next((getattr(frame, name) for name in _SCORES if hasattr(frame, name)), None)
    points = with_scores(points, scores)
    if (visible := getattr(frame, "visible", None)) is not None:
        points[~np.asarray(visible, bool)] = np.nan
    return points.reshape(-1, *points.shape[-2:])
