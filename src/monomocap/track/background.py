"""Carrying image points along with the background when the camera moves."""

import numpy as np

from monomocap.core import Keypoints


def camera_moves(keypoints: Keypoints) -> np.ndarray | None:
    """Return (T, 3, 3) homographies from the frame before, or None for a still camera. A broken one counts as still."""
    if keypoints.background is None:
        return None
    moves = np.nan_to_num(keypoints.background, posinf=0, neginf=0)
    usable = (moves == keypoints.background).all((1, 2)) & (np.linalg.det(moves) != 0)
    moves[~usable] = np.eye(3)
    return moves if (moves != np.eye(3)).any() else None


def warped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Put (...) complex pixels through (..., 3, 3) homographies."""
    moved = homography[..., 0] * points.real[..., None] + homography[..., 1] * points.imag[..., None]
    moved += homography[..., 2]
    return (moved[..., 0] + 1j * moved[..., 1]) / moved[..., 2]


def carried(points: np.ndarray, start: np.ndarray, end: np.ndarray, moves: np.ndarray | None) -> np.ndarray:
    """Return where the background at (..., N) points of the frames `start` (N,) is in the later frames `end` (N,)."""
    if moves is None:
        return points
    # Leaps of 1, 2, 4... frames: one product over the whole recording would lose all precision.
    points, at, leap, leaps = points.astype(complex), start.copy(), 1, moves[1:]
    while (at < end).any():
        leaping = (end - at) & leap > 0
        points[..., leaping] = warped(points[..., leaping], leaps[at[leaping]])
        at[leaping] += leap
        leaps, leap = leaps[leap:] @ leaps[:-leap], 2 * leap
    return points


def camera_drift(centre: np.ndarray, frame: np.ndarray, new: np.ndarray, moves: np.ndarray | None) -> np.ndarray:
    """Sum the camera's share of each step of (R,) centres, laid out track after track; `new` marks a track's start."""
    before = np.arange(len(frame)) - ~new
    return np.cumsum(carried(centre[before], frame[before], frame, moves) - centre[before], dtype=complex)
