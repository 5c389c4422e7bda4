"""How a lens bends rays. Image points here are in focal lengths from the optical centre."""

from functools import lru_cache

import numpy as np

COEFFICIENTS = {"opencv": (4, 5, 8, 12, 14), "fisheye": (4,)}
"""The lens models, OpenCV's ordinary one and its fisheye, with the numbers of coefficients that each may have."""

# Rays are points on the plane z = 1, which a right angle to the axis never reaches.
WIDEST_DEG = 89
# OpenCV's default of five iterations leaves pixels of error in the corners of a wide lens.
ITERATIONS, CLOSE_ENOUGH = 50, 1e-9
# Interpolating between this many angles is right to a thousandth of a pixel.
FISHEYE_STEPS = 4096
# OpenCV also works out derivatives, of 300 bytes a point.
POINTS_AT_ONCE = 2**16


def distort(points_camera: np.ndarray, model: str, coefficients: np.ndarray) -> np.ndarray:
    """Turn (..., 3) points into (..., 2) image points."""
    sideways, depth = points_camera[..., :2], points_camera[..., 2:]
    if model == "fisheye":
        radius = np.linalg.norm(sideways, axis=-1, keepdims=True)
        return sideways * _fisheye_radius(np.arctan2(radius, depth), coefficients) / np.where(radius, radius, 1)
    if not coefficients.any() or not depth.size:
        return sideways / depth
    import cv2  # slow to import, and most lenses do without it

    flat = np.ascontiguousarray(points_camera, float).reshape(-1, 3)
    pieces = np.split(flat, range(POINTS_AT_ONCE, len(flat), POINTS_AT_ONCE))
    bent = [cv2.projectPoints(piece, np.zeros(3), np.zeros(3), np.eye(3), coefficients)[0] for piece in pieces]
    return np.concatenate(bent).reshape(sideways.shape)


def undistort(bent: np.ndarray, model: str, coefficients: np.ndarray) -> np.ndarray:
    """Turn (N, 2) finite image points into (N, 2) points on the plane z = 1.

    No ray lands beyond the lens's `reach`. There, the picture is taken to go on at the scale that it has on that rim.
    """
    widest, rim = reach(model, tuple(coefficients))
    radius = np.linalg.norm(bent, axis=-1, keepdims=True)
    beyond = np.maximum(radius / rim, 1)
    if model == "fisheye":
        angles = np.linspace(0, widest, FISHEYE_STEPS)
        angle = np.interp(radius, _fisheye_radius(angles, coefficients), angles) * beyond
        return bent * np.tan(np.minimum(angle, np.radians(WIDEST_DEG))) / np.where(radius, radius, 1)
    import cv2

    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, ITERATIONS, CLOSE_ENOUGH)
    return cv2.undistortPoints((bent / beyond)[:, None], np.eye(3), coefficients, criteria=until)[:, 0] * beyond


@lru_cache
def reach(model: str, coefficients: tuple[float, ...]) -> tuple[float, float]:
    """Return the angle off the axis, in radians, past which the model folds back, and the image radius there."""
    angles = np.radians(np.arange(1, WIDEST_DEG + 1))
    rays = np.stack([np.sin(angles), np.zeros_like(angles), np.cos(angles)], -1)
    radii = distort(rays, model, np.array(coefficients))[:, 0]
    falls = ~(np.diff(radii) > 0)
    # A single fall is a rational model's pole, which a zero beside it all but cancels.
    last = np.argmax(np.append(falls[:-1] & falls[1:], [False, True]))
    return float(angles[last]), float(radii[last])


def _fisheye_radius(angle: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return angle * np.polyval([*coefficients[::-1], 1], angle * angle)
