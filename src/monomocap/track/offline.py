"""Identities for a whole recording: the online tracker, and then what hindsight can mend."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints, Progress, silent
from monomocap.track.gaps import fill_gaps
from monomocap.track.online import Tracker
from monomocap.track.sightings import Sightings, has_landmarks

# Progress is reported once in this many frames.
REPORT_EVERY = 200


def track(keypoints: Keypoints, progress: Progress = silent) -> Keypoints:
    """Say who is who. Rows come back sorted by frame, then person; identities that are given stay as they are."""
    if keypoints.person is None:
        keypoints = keypoints[has_landmarks(keypoints)]
        seen = Sightings.of(keypoints)
        order = np.lexsort((seen.centre.imag, seen.centre.real, keypoints.frame))
        keypoints, seen = keypoints[order], seen[order]
        keypoints = replace(keypoints, person=_follow(keypoints, seen, progress))
    return fill_gaps(keypoints)


def _follow(keypoints: Keypoints, seen: Sightings, progress: Progress) -> np.ndarray:
    """Run a fresh online tracker through each shot, and return (R,) identities that no two shots share."""
    frames = len(keypoints.timestamps)
    bounds = np.searchsorted(keypoints.frame, np.arange(frames + 1)).tolist()
    background = np.tile(np.eye(3), (frames, 1, 1)) if keypoints.background is None else keypoints.background
    moved = (background != np.eye(3)).any((1, 2)).tolist()
    cut = np.diff(keypoints.shot, prepend=-1).tolist()
    ids = np.zeros(len(seen), np.int64)
    for frame, time_s in enumerate(keypoints.timestamps.tolist()):
        if cut[frame]:
            tracker = Tracker()
        rows = slice(bounds[frame], bounds[frame + 1])
        ids[rows] = tracker.update(seen[rows], time_s, background[frame] if moved[frame] else None)
        if frame % REPORT_EVERY == 0:
            progress("track", frame, frames)
    progress("track", frames, frames)
    return np.unique(keypoints.shot[keypoints.frame] * (len(ids) + 1) + ids, return_inverse=True)[1] + 1
