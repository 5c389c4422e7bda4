"""Skeletons, numbers and distances over the footage."""

import numpy as np

from monomocap.core import Capture
from monomocap.export.overlay.pen import BACKGROUND, TEXT, lines, tag
from monomocap.export.palette import person_colour
from monomocap.export.staging import drawn_bones

# A line is this share of its person's height in the picture, within limits that keep it visible and slim.
LINE_SHARE, LINE_PX = 1 / 110, (2, 4)
# The starts and ends of the dashes of an inferred bone, as shares of its length.
DASHES = np.array([[0.05, 0.2], [0.42, 0.58], [0.8, 0.95]])


def draw_skeletons(picture: np.ndarray, capture: Capture, frame: int, rows: np.ndarray, distances: np.ndarray) -> None:
    """Draw a frame's (N,) rows in order, with their (N,) distances in metres, on a picture of any size."""
    pixels = _project(capture, frame, rows) * picture.shape[1::-1] / capture.image_size
    bones = np.array(drawn_bones(capture), int).reshape(-1, 3)
    for row, points in zip(rows, pixels, strict=True):
        if not np.isfinite(points).any():
            continue
        colour, seen = person_colour(capture.person[row]), capture.observed[row]
        width = round(np.clip(LINE_SHARE * (np.nanmax(points[:, 1]) - np.nanmin(points[:, 1])), *LINE_PX))
        solid, (starts, ends) = points[bones[seen[bones[:, 2]], :2]], points[bones[~seen[bones[:, 2]], :2].T]
        dashes = starts[:, None, None] + (ends - starts)[:, None, None] * DASHES[..., None]
        lines(picture, solid, BACKGROUND, width + 2)
        lines(picture, solid, colour, width)
        lines(picture, dashes.reshape(-1, 2, 2), colour, max(width - 2, 1))
        lines(picture, np.repeat(points[seen, None], 2, 1), TEXT, width + 2)
    for person, points, distance in zip(capture.person[rows].tolist(), pixels, distances, strict=True):
        tag(picture, points, person, person_colour(person), f"{distance:.1f} m")


def _project(capture: Capture, frame: int, rows: np.ndarray) -> np.ndarray:
    """Return the (N, J, 2) pixels of some rows, NaN for joints that cannot be in the picture."""
    camera, transform = capture.camera(frame), capture.world_to_camera[frame]
    points = capture.positions[rows] @ transform[:3, :3].T + transform[:3, 3]
    ahead = np.linalg.norm(points[..., :2], axis=-1, keepdims=True) < camera.widest_slope * points[..., 2:]
    return np.where(ahead, camera.project(np.where(ahead, points, 1)), np.nan)
