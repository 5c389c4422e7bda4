"""A batch of scenes: what a network is shown, and the truth."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Scenes:
    """B scenes of N people over T frames, with the K joints of `LANDMARKS`, in the camera's axes."""

    rays: np.ndarray
    """(B, N, T, K, 3) x and y on the plane z = 1, and a score, as detected. All are 0 for an absent joint."""
    clean: np.ndarray
    """(B, N, T, K, 3) the same without the detector's faults; all 0 where no clean 2D exists."""
    times: np.ndarray
    """(B, T) seconds."""
    focal: np.ndarray
    """(B,) focal length over half the image's longer side."""
    points: np.ndarray
    """(B, N, T, K, 3) true joints in metres; NaN for absent people and unknown joints."""
    stature: np.ndarray
    """(B, N) metres, or NaN."""
    up: np.ndarray
    """(B, 3) the ground's normal, or NaN."""
    contact: np.ndarray
    """(B, N, T, 4) 1 where one of `FOOT_POINTS` rests, 0 where it does not, or NaN."""
