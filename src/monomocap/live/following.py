"""Who is who in the latest frames, with nothing kept of those who have left."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from monomocap.core import Keypoints
from monomocap.core.junk import shows_body
from monomocap.track import Sightings, Tracker
from monomocap.track.doubles import twins
from monomocap.track.offline import GHOST_S
from monomocap.track.online import PATIENCE_S
from monomocap.track.sightings import STRONG

# Someone who vanishes is inferred for this long: enough for a detector's hiccup, too short to haunt the scene.
COAST_S = 0.2


@dataclass
class _Track:
    seen_s: float
    evidence_s: float = 0.0
    person: int = 0
    """0 until the track has lasted too long to be a ghost."""


class Follower:
    """Tracks frame by frame, and numbers people from 1 as it becomes sure of them."""

    def __init__(self, blank: Keypoints) -> None:
        self._blank, self._tracker = blank, Tracker()
        self._frames: deque[tuple[float, np.ndarray, list[int]]] = deque()
        self._tracks: dict[int, _Track] = {}
        self._people, self._strongest = 0, 0.0

    def update(self, found: Keypoints, interval_s: float) -> None:
        """Take the detections of one frame, which follows the last by `interval_s`."""
        found = found[shows_body(found)]
        seconds, seen = float(found.timestamps[-1]), Sightings.of(found)
        rows = np.argsort(seen.centre)
        rows = rows[((seen.strength > 0) & ~twins(found, seen))[rows]]
        ids, strength = self._tracker.update(seen[rows], seconds).tolist(), seen.strength[rows].tolist()
        # Some detectors score everyone low, so strength is judged against the best so far.
        self._strongest = max([self._strongest, *strength])
        for key, own in zip(ids, strength, strict=True):
            track = self._tracks.setdefault(key, _Track(seconds))
            track.seen_s = seconds
            track.evidence_s += interval_s * min(own / min(STRONG, self._strongest / 2), 1) ** 3
            if not track.person and track.evidence_s >= GHOST_S:
                track.person = self._people = self._people + 1
        hidden = [key for key, track in self._tracks.items() if seconds - PATIENCE_S <= track.seen_s < seconds]
        unseen = np.full((len(hidden), *found.keypoints.shape[1:]), np.nan, np.float32)
        self._frames.append((seconds, np.concatenate([found.keypoints[rows], unseen]), ids + hidden))

    def forget(self, before_s: float) -> None:
        """Drop the frames before a time, and the tracks that ended in them."""
        while self._frames[0][0] < before_s:
            self._frames.popleft()
        self._tracks = {key: track for key, track in self._tracks.items() if track.seen_s >= before_s - PATIENCE_S}

    def window(self, present_s: float) -> Keypoints:
        """Return the frames that are kept, with the rows of those who are there at `present_s` or later."""
        times, points, ids = zip(*self._frames, strict=True)
        frame = np.repeat(np.arange(len(times)), list(map(len, ids)))
        tracks = [self._tracks[key] for keys in ids for key in keys]
        person = np.array([track.person for track in tracks], int)
        until_s, timestamps = np.array([track.seen_s + COAST_S for track in tracks]), np.array(times)
        rows = np.flatnonzero((person > 0) & (until_s >= np.maximum(timestamps[frame], present_s)))
        rows = rows[np.lexsort((person[rows], frame[rows]))]
        keypoints, shot = np.concatenate(points)[rows], np.zeros(len(times), int)
        return replace(
            self._blank, keypoints=keypoints, frame=frame[rows], person=person[rows], timestamps=timestamps, shot=shot
        )
