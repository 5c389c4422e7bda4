"""Blanks joints, and whole frames, that leap away from a track and straight back."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints
from monomocap.track.background import camera_drift, camera_moves
from monomocap.track.sightings import Sightings, places
from monomocap.track.timeline import beginnings, interpolated, whole_tracks

# A joint is compared with its median over five rows, this many on either side, so leaps of that many frames show.
SIDE = 2
# No detector's ordinary noise reaches this far, in statures.
LEAP = 0.15
# Nor does a kick or a punch turn round faster than this, in statures a second².
ACCELERATION = 60.0


def blank_outliers(keypoints: Keypoints) -> Keypoints:
    """Make wild joints absent, and all of a row in which most are wild, for keypoints with identities."""
    assert keypoints.person is not None
    order = np.lexsort((keypoints.frame, keypoints.person))
    frame, new, seen = keypoints.frame[order], beginnings(keypoints.person[order]), Sightings.of(keypoints)
    drift = camera_drift(seen.centre[order], frame, new, camera_moves(keypoints))
    blanked = keypoints.keypoints.copy()
    for part in whole_tracks(new):
        rows = order[part]
        points, score = places(blanked[rows])
        points -= drift[part, None]
        row, joint = np.nonzero(
            _wild(points, score > 0, keypoints.timestamps[frame[part]], new[part], seen.size_px[rows])
        )
        blanked[rows[row], joint] = np.nan
    return replace(keypoints, keypoints=blanked)


def _wild(
    points: np.ndarray, known: np.ndarray, time_s: np.ndarray, new: np.ndarray, size_px: np.ndarray
) -> np.ndarray:
    """Return (R, K) flags for the complex points of tracks that are laid end to end."""
    wild, track = np.zeros(known.shape, bool), np.cumsum(new)
    if len(new) > 2 * SIDE:
        # Interpolation echoes a wild joint into the gap beside it, which can only make the test more lenient.
        paths = np.ascontiguousarray(interpolated(points, known, time_s, new), np.complex64)
        usual = _running_median(paths.view(np.float32)).view(np.complex64)
        step_s = (time_s[2 * SIDE :] - time_s[: -2 * SIDE]) / (2 * SIDE)
        allowed_px = (LEAP + ACCELERATION * step_s**2 / 2) * _running_median(size_px)
        allowed_px[track[2 * SIDE :] != track[: -2 * SIDE]] = np.inf
        wild[SIDE:-SIDE] = (np.abs(paths[SIDE:-SIDE] - usual) > allowed_px[:, None]) & known[SIDE:-SIDE]
        wild[2 * wild.sum(1) > known.sum(1)] = True
    return wild


def _running_median(values: np.ndarray) -> np.ndarray:
    """Return the (R - 4, ...) medians of five rows in a row. These few comparisons are ten times faster than a sort."""
    low, high = np.minimum(values[:-2], values[1:-1]), np.maximum(values[:-2], values[1:-1])
    first, second = np.maximum(low[:-2], low[2:]), np.minimum(high[:-2], high[2:])
    return np.clip(values[4:], np.minimum(first, second), np.maximum(first, second))
