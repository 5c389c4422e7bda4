"""3D poses to be scored, and the file in which another method hands them in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.core.archives import read_record
from monomocap.core.files import blaming
from monomocap.core.rows import check_rows, checked, checked_names
from monomocap.evaluation.recording import Recording

# People who usually measure more than this along some axis were not written in metres.
LARGEST_BODY_M = 10


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per predicted person and frame, in any order."""

    points: np.ndarray
    """(R, K, 3) metres in the camera's axes."""
    frame: np.ndarray
    """(R,)"""
    joint_names: tuple[str, ...]
    score: np.ndarray
    """(R,) higher for surer rows. It orders them for AP."""
    pixels: np.ndarray | None = None
    """(R, K, 2) the method's own 2D joints, to be matched by in place of the points' projections."""

    def image_points(self, camera: Camera) -> np.ndarray:
        """Return the (R, K, 2) pixels to match by."""
        if self.pixels is not None:
            return self.pixels
        return camera.project(np.where(self.points[..., 2:] > 0, self.points, np.nan))


def read_predictions(folder: Path, recording: Recording) -> Predictions:
    """Read the file that is named after a recording."""
    path = folder / f"{recording.name}.npz"
    arrays = read_record(path, ("points", "frame", "joint_names"), ("score", "pixels"))
    with blaming(path):
        names = checked_names(arrays["joint_names"])
        points = checked("points", arrays["points"], np.float32, (None, len(names), 3))
        frame = checked("frame", arrays["frame"], np.int64, points.shape[:1])
        score = checked("score", arrays.get("score", np.ones(len(points))), np.float64, points.shape[:1])
        pixels = checked("pixels", arrays["pixels"], np.float32, (*points.shape[:2], 2)) if "pixels" in arrays else None
        check_rows(frame, None, recording.frames)
        extent = np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)
        if (extent > LARGEST_BODY_M).any(1).sum() > len(points) / 2:
            raise InputError(f"its people are over {LARGEST_BODY_M} m in size; write the points in metres")
    return Predictions(points, frame, names, score, pixels)
