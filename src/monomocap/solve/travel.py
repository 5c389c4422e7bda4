"""Where a moving camera went: planted feet stay put in the world, so their motion in its view is the camera's own."""

import numpy as np

from monomocap.core.body import length
from monomocap.core.skeleton import BODY, FOOT_POINTS
from monomocap.solve.footwork import foot_steps
from monomocap.solve.smoothing import smooth

FEET = BODY.indices(FOOT_POINTS)
# A carried camera changes its pace no faster than this.
TRAVEL_CUTOFF_HZ = 0.8
# A foot at this distance counts fully, and farther ones by the square of it.
NEAR_M = 5.0
# Feet whose speed differs from the others' by more than this are stepping or on a treadmill.
DISSENT_M_S = 0.3
# With no foot planted, this faint vote for standing still keeps the system solvable.
_IDLE_WEIGHT = 1e-3

Piece = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Consecutive (T,) frames of one person, their (T, J, 3) joints from the camera in the world's axes, and contacts."""


def camera_travel(pieces: list[Piece], times: np.ndarray, may_travel: np.ndarray) -> np.ndarray:
    """Return the camera's (T, 3) level shift since the first of a shot's frames; exactly 0 unless it may travel."""
    travel = np.zeros((len(times), 3))
    pieces = [piece for piece in pieces if len(piece[0]) > 1]
    if not may_travel[1:].any() or not pieces:
        return travel
    interval = np.diff(times)
    step = np.concatenate([frames[:-1] for frames, _, _ in pieces])
    votes, trust = map(np.concatenate, zip(*(_votes(times[frames], *rest) for frames, *rest in pieces), strict=True))
    weight = trust
    for _ in range(3):
        total = np.bincount(step, weight, len(interval)) + _IDLE_WEIGHT
        mean = np.stack([np.bincount(step, weight * part, len(interval)) for part in votes.T], 1) / total[:, None]
        velocity = smooth(mean, times[1:], TRAVEL_CUTOFF_HZ, total / total.mean(), order=1)
        weight = trust / (1 + (length(votes - velocity[step]) / DISSENT_M_S) ** 2)
    travel[1:, :2] = np.cumsum(velocity * (interval * may_travel[1:])[:, None], 0)
    return travel


def _votes(times: np.ndarray, points: np.ndarray, contact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the camera's (T - 1, 2) velocity as one person's planted feet show it, and their (T - 1,) weight."""
    moved, planted = foot_steps(points[:, FEET], contact)
    # Jitter cancels over consecutive steps, but no longer does once they are weighted by how well they agree.
    votes = smooth(-moved[:, :2] / np.diff(times)[:, None], times[1:], TRAVEL_CUTOFF_HZ, planted + _IDLE_WEIGHT)
    distance = smooth(length(points[1:, FEET[0]]), times[1:], TRAVEL_CUTOFF_HZ)
    return votes, planted * np.minimum(NEAR_M / distance, 1.5) ** 2
