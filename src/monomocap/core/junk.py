"""Telling a detection of a body from the placeholders and strays that keypoint files also hold."""

import numpy as np

from monomocap.core.keypoints import Keypoints
from monomocap.core.parallel import chunks
from monomocap.core.skeleton import LANDMARKS

# Detectors guess joints beyond the image's edge, but no whole body this many image sizes beyond it.
OUTSIDE = 0.5


def shows_body(keypoints: Keypoints) -> np.ndarray:
    """Return (R,) whether a row has two known joints apart, and does not lie far outside the image."""
    known = [joint for joint, name in enumerate(keypoints.joint_names) if name in LANDMARKS.names]
    size, shown = np.array(keypoints.image_size)[:, None], np.zeros(len(keypoints), bool)
    for rows in chunks(len(keypoints)):
        pixels = np.ascontiguousarray(keypoints.keypoints[rows].transpose(1, 2, 0))[known, :2]
        low, high = np.fmin.reduce(pixels, initial=np.inf), np.fmax.reduce(pixels, initial=-np.inf)
        shown[rows] = (high > low).any(0) & ((high > -OUTSIDE * size) & (low < (1 + OUTSIDE) * size)).all(0)
    return shown
