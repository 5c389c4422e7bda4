"""Blanks joints, and whole frames, that leap away from a track and straight back."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints
from monomocap.track.background import camera_drift, camera_moves
from monomocap.track.sightings import Sightings, places
from monomocap.track.timeline import beginnings, interpolated

# A joint is compared with its median over this many rows on either side, so leaps of up to that many frames show.
SIDE = 2
# No detector's ordinary noise reaches this far, in statures.
LEAP = 0.15
# Nor does a kick or a punch turn round faster than this, in statures a second².
ACCELERATION = 60.0


def blank_outliers(keypoints: Keypoints) -> Keypoints:
    """Make wild joints absent, and all of a row in which most are wild, for keypoints with identities."""
    assert keypoints.person is not None
    order = np.lexsort((keypoints.frame, keypoints.person))
    frame, person, seen = keypoints.frame[order], keypoints.person[order], Sightings.of(keypoints)[order]
    time_s, new = keypoints.timestamps[frame], beginnings(person)
    points, score = places(keypoints.keypoints[order])
    points = points - camera_drift(seen.centre, frame, new, camera_moves(keypoints))[:, None]

    middle = SIDE + np.flatnonzero(person[: -2 * SIDE] == person[2 * SIDE :])
    window = middle[:, None] + np.arange(-SIDE, SIDE + 1)
    # Interpolation echoes a wild joint into the gap beside it, which can only make the test more lenient.
    filled = interpolated(points, score > 0, time_s, new).astype(np.complex64).T
    step_s = (time_s[middle + SIDE] - time_s[middle - SIDE]) / (2 * SIDE)
    allowed_px = (LEAP + ACCELERATION * step_s**2 / 2) * np.median(seen.size_px[window], 1)
    wild = np.zeros(score.shape, bool)
    for joint, path in enumerate(filled):
        usual = np.sort(path.real[window])[:, SIDE] + 1j * np.sort(path.imag[window])[:, SIDE]
        wild[middle, joint] = (np.abs(path[middle] - usual) > allowed_px) & (score[middle, joint] > 0)
    wild[2 * wild.sum(1) > (score > 0).sum(1)] = True
    blanked = keypoints.keypoints.copy()
    row, joints = np.nonzero(wild)
    blanked[order[row], joints] = np.nan
    return replace(keypoints, keypoints=blanked)
