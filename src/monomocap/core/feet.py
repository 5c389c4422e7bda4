"""Telling from 3D motion alone when a foot is on the ground."""

import numpy as np

from monomocap.core.skeleton import BODY, FOOT_POINTS

# A supporting heel or toe moves slower than this; a swinging one is ten times faster.
RESTING_SPEED_M_S = 0.3
# Speed is taken over this long, so that jitter does not count as motion.
SPEED_SPAN_S = 0.06
# A still foot more than this above the other is being held in the air.
RAISED_M = 0.07


def resting_points(positions: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return (T, 4) flags for `FOOT_POINTS`, given one person's (T, J, 3) body with Z up at (T,) seconds."""
    feet = positions[:, BODY.indices(FOOT_POINTS)]
    frames = np.arange(len(times))
    before = np.maximum(np.minimum(np.searchsorted(times, times - SPEED_SPAN_S), frames - 1), 0)
    after = np.minimum(np.maximum(np.searchsorted(times, times + SPEED_SPAN_S) - 1, frames + 1), len(times) - 1)
    travel = np.linalg.norm(feet[after] - feet[before], axis=-1)
    slow = travel <= RESTING_SPEED_M_S * (times[after] - times[before])[:, None]
    return slow & (feet[..., 2] < feet[..., 2].min(1, keepdims=True) + RAISED_M)


def by_foot(flags: np.ndarray) -> np.ndarray:
    """Turn (..., 4) flags for `FOOT_POINTS` into (..., 2) for the left and the right foot."""
    return flags[..., :2] | flags[..., 2:]
