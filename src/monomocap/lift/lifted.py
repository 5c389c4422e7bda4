"""What a lifter says of every row of tracked keypoints."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Lifted:
    """One row per person and frame, in the steady frame of the row's shot. Indexing selects rows.

    Lengths are in statures: keypoints determine them well, but only hint at the stature itself.
    """

    rays: np.ndarray
    """(R, J, 3) unit directions of the detected `BODY` joints; 0 where there is none."""
    score: np.ndarray
    """(R, J) the detector's scores; 0 where there is none."""
    shape: np.ndarray
    """(R, J, 3) the joints, from the camera's centre."""
    stature: np.ndarray
    """(R,) metres."""
    joint_bound: np.ndarray
    """(R, J) holds the error of a joint, relative to the pelvis, 90% of the time."""
    distance_bound: np.ndarray
    """(R,) the same for the logarithm of the pelvis's distance in statures."""
    up: np.ndarray | None = None
    """(R, 3) the direction against gravity, if the network predicts it."""
    contact: np.ndarray | None = None
    """(R, 4) the chance that each of `FOOT_POINTS` bears weight, if the network predicts it."""

    def __getitem__(self, rows: np.ndarray) -> "Lifted":
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if values is not None})

    @property
    def points(self) -> np.ndarray:
        """(R, J, 3) the joints in metres, as the network gave them."""
        return self.shape * self.stature[:, None, None]
