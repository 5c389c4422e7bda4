"""Square, turned cuts of an image, with chosen people painted out.

A circle is (2, 2): its centre, and the point on it that is to be at the top of the crop. BlazePose describes a person
by the circle about their hips that holds their whole body.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from monomocap.core import Skeleton
from monomocap.core.skeleton import SIDES, both

JOINTS = Skeleton(
    ("nose", *both("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe"))
)
"""BlazePose's points that we keep."""

_TRUNK = JOINTS.indices(("left_shoulder", "right_shoulder", "right_hip", "left_hip"))
# Widths of the parts of a clothed body, in radii of its circle.
_WIDTHS = {
    ("shoulder", "hip"): 0.17,
    ("shoulder", "elbow"): 0.13,
    ("elbow", "wrist"): 0.11,
    ("hip", "knee"): 0.19,
    ("knee", "ankle"): 0.14,
    ("heel", "big_toe"): 0.10,
    ("ear", "eye"): 0.24,
}
_STROKES = [
    (JOINTS.indices(f"{side}_{part}" for part in parts), width) for parts, width in _WIDTHS.items() for side in SIDES
]


def radius(circles: np.ndarray) -> np.ndarray:
    """Return the (...) radii of (..., 2, 2) circles."""
    return np.linalg.norm(circles[..., 1, :] - circles[..., 0, :], axis=-1)


def upright(centres: np.ndarray, radii: np.ndarray | float) -> np.ndarray:
    """Make (..., 2, 2) circles with their top straight above their (..., 2) centres."""
    return np.stack([centres, centres - np.multiply.outer(radii, (0, 1))], -2)


def tilt(circles: np.ndarray) -> np.ndarray:
    """Return the (...) angles in radians by which (..., 2, 2) circles are turned clockwise from upright."""
    up = circles[..., 1, :] - circles[..., 0, :]
    return np.arctan2(up[..., 0], -up[..., 1])


def circle_at(centre: np.ndarray, size: float, angle: float) -> np.ndarray:
    """Make the circle with a centre, a radius and a tilt."""
    return np.stack([centre, centre + size * np.array([np.sin(angle), -np.cos(angle)])])


def mismatch(circles: np.ndarray, circle: np.ndarray) -> np.ndarray:
    """Return how far (..., 2, 2) circles lie from one circle at their centre or top, in its radii."""
    return np.linalg.norm(circles - circle, axis=-1).max(-1) / max(float(radius(circle)), 1.0)


def transformed(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Apply a (2, 3) affine map to (..., 2) points."""
    return points @ affine[:, :2].T + affine[:, 2]


def in_crop(points: np.ndarray, to_image: np.ndarray) -> np.ndarray:
    """Return where (..., 2) points of the image lie in a crop."""
    return transformed(points, cv2.invertAffineTransform(to_image))


def crop_to_image(circle: np.ndarray, size: int, margin: float = 1.0, mirror: bool = False) -> np.ndarray:
    """Return the (2, 3) map from the pixels of a crop, `margin` times as wide as a circle, to the image's."""
    down = (circle[0] - circle[1]) * 2 * margin / size
    axes = np.column_stack([np.array([down[1], -down[0]]) * (-1 if mirror else 1), down])
    return np.column_stack([axes, circle[0] - axes.sum(1) * (size - 1) / 2])


def silhouette(bodies: Sequence[tuple[np.ndarray, float]], to_image: np.ndarray, size: int) -> np.ndarray:
    """Draw bodies, each (K, 2) joints and its circle's radius, as a (size, size) mask in a crop."""
    mask = np.zeros((size, size), np.uint8)
    for joints, body_radius in bodies:
        points = np.round(in_crop(joints, to_image)).astype(np.int32)
        pixels = points.tolist()
        reach = float(body_radius / np.hypot(*to_image[0, :2]))
        if (points.max(0) < -reach / 4).any() or (points.min(0) > size + reach / 4).any():
            continue
        cv2.fillConvexPoly(mask, cv2.convexHull(points[_TRUNK]), 1)
        for (start, end), width in _STROKES:
            cv2.line(mask, pixels[start], pixels[end], 1, int(min(max(width * reach, 1), 4 * size)))
    return mask


def paint_out(crop: np.ndarray, mask: np.ndarray) -> None:
    """Fill the masked part of a crop with a blur of its surroundings. A flat colour would leave a person's outline."""
    if not mask.any():
        return
    keep = (mask[::8, ::8, None] == 0).astype(np.float32)
    blurred = cv2.GaussianBlur(np.dstack([crop[::8, ::8] * keep, keep]), (0, 0), 2.0)
    # Far from anything kept, the fill fades to grey.
    fill = (blurred[..., :3] + 1e-3 * 128) / (blurred[..., 3:] + 1e-3)
    cv2.copyTo(cv2.resize(fill.astype(np.uint8), crop.shape[:2]), mask, crop)
