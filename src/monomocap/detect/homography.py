"""The motion that matched corners agree on, and what it leaves unexplained. Lengths are pixels of a small frame."""

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree

# Room for lens distortion and rolling shutter, which no homography describes.
INLIER_PX = 1.0
# A homography has eight unknowns; with fewer corners than this, chance explains them as well.
LEAST_CORNERS = 12
# Corners that span less of the picture than this leave a homography free to swing about in the rest.
WELL_SPREAD = 0.4
# The error of a well tracked corner.
CORNER_NOISE_PX = 0.2
# Standard deviations of the logarithms of the focal length, around the longer side, and of the zoom.
FOCAL_DOUBT, ZOOM_DOUBT = 0.5, 0.005
# A pure turn is preferred unless it misses the corners by this many times more than the free homography.
TURN_ALLOWANCE = 1.5
# Parallax is read this far up the corners' errors: above the scenery that fits, below the passers-by.
PARALLAX_QUANTILE = 0.87
# A corner and the ring of cells around it.
NEIGHBOURS = 9


def moved(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (3, 3) homography to (N, 2) points."""
    projective = points @ homography[:, :2].T + homography[:, 2]
    return projective[:, :2] / projective[:, 2:]


def fit_homography(corners: np.ndarray, places: np.ndarray) -> tuple[np.ndarray | None, int]:
    """Return the homography that takes most of (N, 2) corners to their (N, 2) places, and how many those are."""
    if len(corners) < LEAST_CORNERS:
        return None, 0
    homography, inliers = cv2.findHomography(corners, places, cv2.RANSAC, INLIER_PX, maxIters=200)
    if homography is None or inliers.sum() < LEAST_CORNERS or np.linalg.det(homography) <= 0:
        return None, 0
    return homography, int(inliers.sum())


def steadied(homography: np.ndarray, corners: np.ndarray, places: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Replace a homography that rests on one part of the picture by a turn and zoom of some lens, if one fits as well.

    In a bare room all the corners may lie on one desk, which pins down five unknowns far better than eight.
    """
    errors = moved(homography, corners) - places
    agree = np.hypot(*errors.T) < INLIER_PX
    corners, places = corners[agree], places[agree]
    if len(corners) < LEAST_CORNERS or cv2.contourArea(cv2.convexHull(corners)) > WELL_SPREAD * np.prod(size):
        return homography
    x, y = np.array(size) / 2

    def turn(unknowns: np.ndarray) -> np.ndarray:
        before, after = max(size) * np.exp(np.cumsum(unknowns[3:]))
        to_rays = np.array([[1, 0, -x], [0, 1, -y], [0, 0, before]]) / before
        return np.array([[after, 0, x], [0, after, y], [0, 0, 1]]) @ cv2.Rodrigues(unknowns[:3])[0] @ to_rays

    def misses(unknowns: np.ndarray) -> np.ndarray:
        doubts = unknowns[3:] / (FOCAL_DOUBT, ZOOM_DOUBT) * CORNER_NOISE_PX
        return np.concatenate([(moved(turn(unknowns), corners) - places).ravel(), doubts])

    # The free homography bends to take in a stray corner far from the rest, so neither fit nor test may rest on those.
    best = turn(least_squares(misses, np.zeros(5), ftol=1e-3, x_scale="jac", loss="cauchy", f_scale=CORNER_NOISE_PX).x)
    allowed_px = TURN_ALLOWANCE * max(_typical(errors[agree]), CORNER_NOISE_PX)
    return best if _typical(moved(best, corners) - places) < allowed_px else homography


def unexplained_px(homography: np.ndarray, corners: np.ndarray, places: np.ndarray) -> float:
    """Measure the errors that neighbouring (N, 2) corners share, as a nearer surface's do and stray matches do not."""
    _, neighbours = KDTree(corners).query(corners, NEIGHBOURS)
    shared = np.median((places - moved(homography, corners))[neighbours], 1)
    return float(np.quantile(np.hypot(*shared.T), PARALLAX_QUANTILE))


def _typical(errors: np.ndarray) -> float:
    return float(np.quantile(np.hypot(*errors.T), 0.75))
