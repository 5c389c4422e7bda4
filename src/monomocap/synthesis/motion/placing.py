"""Bringing motion from any source to the rate and the floor that clips have."""

import numpy as np
from scipy.interpolate import make_interp_spline

from monomocap.core.body import STANDING, stature
from monomocap.core.skeleton import LANDMARKS
from monomocap.synthesis.motion.clips import FPS

# Someone who runs or jumps still has a foot on the floor in this share of the frames.
GROUNDED_SHARE = 0.2


def resampled(points: np.ndarray, fps: float) -> np.ndarray:
    """Interpolate (T, ...) values at `FPS`."""
    if len(points) < 2:
        return points.astype(np.float32)
    steps = np.arange(int((len(points) - 1) * FPS / fps + 1e-3) + 1) * fps / FPS
    return make_interp_spline(np.arange(len(points)), points, k=1)(steps).astype(np.float32)


def floor_level(points: np.ndarray, measured: tuple[str, ...] = LANDMARKS.names) -> float:
    """Return the height of the floor under (T, K, 3) complete `LANDMARKS` with Z up, going by the measured joints."""
    joints = LANDMARKS.indices(measured)
    clearance = STANDING[joints, 2].min() * np.median(stature(points))
    return float(np.quantile(points[:, joints, 2].min(1), GROUNDED_SHARE) - clearance)


def on_floor(points: np.ndarray, measured: tuple[str, ...] = LANDMARKS.names) -> np.ndarray:
    """Raise or lower (T, K, 3) complete `LANDMARKS` so that `floor_level` is 0."""
    return points - np.array((0, 0, floor_level(points, measured)), np.float32)
