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

GREY = 128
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


def transformed(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Apply a (2, 3) affine map to (..., 2) points."""
    return points @ affine[:, :2].T + affine[:, 2]


def crop_to_image(circle: np.ndarray, size: int, margin: float = 1.0, mirror: bool = False) -> np.ndarray:
    """Return the (2, 3) map from the pixels of a crop, `margin` times as wide as a circle, to the image's."""
    down = (circle[0] - circle[1]) * 2 * margin / size
    axes = np.column_stack([np.array([down[1], -down[0]]) * (-1 if mirror else 1), down])
    return np.column_stack([axes, circle[0] - axes.sum(1) * (size - 1) / 2])


def silhouette(bodies: Sequence[tuple[np.ndarray, float]], to_image: np.ndarray, size: int) -> np.ndarray:
    """Draw bodies, each (K, 2) joints and its circle's radius, as a (size, size) mask in a crop."""
    mask = np.zeros((size, size), np.uint8)
    to_crop = cv2.invertAffineTransform(to_image)
    for joints, body_radius in bodies:
        points = np.round(transformed(joints, to_crop)).astype(np.int32)
        reach = body_radius * np.hypot(*to_crop[0, :2])
        if (points.max(0) < -reach / 4).any() or (points.min(0) > size + reach / 4).any():
            continue
        cv2.fillConvexPoly(mask, cv2.convexHull(points[_TRUNK]), 1)
        for ends, width in _STROKES:
            cv2.line(mask, *points[ends].tolist(), 1, int(np.clip(width * reach, 1, 4 * size)))
    return mask


class Pyramid:
    """An image and its halvings, so that a crop of any size is cut without aliasing."""

    def __init__(self, image: np.ndarray, smallest: int) -> None:
        self.size = np.array(image.shape[1::-1])
        self.levels = [image]
        while max(image.shape[:2]) >= 2 * smallest and min(image.shape[:2]) >= 2:
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self.levels.append(image)

    def cut(self, to_image: np.ndarray, size: int) -> np.ndarray:
        """Return the (size, size, 3) crop with a (2, 3) map to the image, black beyond the image's edge."""
        level = int(np.clip(np.log2(np.hypot(*to_image[0, :2])), 0, len(self.levels) - 1))
        to_level = to_image / 2**level
        to_level[:, 2] += (0.5**level - 1) / 2
        return cv2.warpAffine(self.levels[level], to_level, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
