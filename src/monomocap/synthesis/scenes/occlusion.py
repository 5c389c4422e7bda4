"""POTR-3D's occlusion: a ball at every joint hides what lies behind it."""

import numpy as np

from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS

BALL_RADIUS_M = 0.14
VISIBLE, BEHIND_SELF, BEHIND_OTHER = range(3)

# The face and the feet are crowded with joints that lie inside one ball, so they carry none of their own.
_BALLS = LANDMARKS.indices(("spine", "nose", *LIMB_JOINTS))


def occlusion(points: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Return (B, N, T, K) states for (B, N, T, K, 3) joints in the camera's axes of people (B, N, T) who are there."""
    count, people, frames, joints, _ = points.shape
    depth = points[..., 2].swapaxes(1, 2)
    x, y = (points[..., axis].swapaxes(1, 2) / depth for axis in (0, 1))
    ball_depth = np.where(present.swapaxes(1, 2)[..., None], depth[..., _BALLS], np.inf)

    def against(at_balls: np.ndarray, at_joints: np.ndarray) -> np.ndarray:
        return at_joints.reshape(count, frames, 1, -1) - at_balls.reshape(count, frames, -1, 1)

    # The nearer ball looks the larger. A joint inside a ball is beside its owner, not behind it.
    radius = (BALL_RADIUS_M / ball_depth).reshape(count, frames, -1, 1)
    covers = against(x[..., _BALLS], x) ** 2 + against(y[..., _BALLS], y) ** 2 < radius**2
    covers &= against(ball_depth, depth) > BALL_RADIUS_M
    by_person = covers.reshape(count, frames, people, len(_BALLS), people, joints).any(3)
    own = np.eye(people, dtype=bool)[:, :, None]
    state = np.where((by_person & ~own).any(2), BEHIND_OTHER, (by_person & own).any(2) * BEHIND_SELF)
    return state.swapaxes(1, 2)
