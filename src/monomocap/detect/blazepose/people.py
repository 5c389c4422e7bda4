"""The detector: follows everyone with a crop of their own, takes up newcomers, and traces them back in time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from monomocap.core.parallel import in_parallel
from monomocap.detect.blazepose.crops import JOINTS, mismatch
from monomocap.detect.blazepose.following import Frame, Track
from monomocap.detect.blazepose.networks import FINDER, LANDMARKER, find_circles, find_pose
from monomocap.detect.blazepose.newcomers import confirm
from monomocap.detect.blazepose.pose import Pose
from monomocap.detect.blazepose.runtime import Network
from monomocap.detect.blazepose.search import LEAST_SCORE, SAME_CIRCLE, Search, shortlist
from monomocap.detect.downloads import cache_folder, fetch, offline_folder
from monomocap.read.picture import Picture

# Long enough for one person to pass behind another.
PATIENCE_S = 1.5
# A track that for this long has never looked good enough to be taken up has settled on clutter.
DOUBT_S = 3.0
# Going back, only a few bad frames are bridged: a longer gap is where the person came in.
BACKWARD_PATIENCE_S = 0.12
# Following takes less evidence than finding, so recent frames are kept to trace newcomers back through.
HISTORY_S, HISTORY_BYTES = 2.0, 300e6
# A second sweep has the people of the first painted out, and finds those behind them. It is made at once if there are
# this many, and otherwise at the end of a shot too short for the search to get round, such as a photograph.
SEVERAL, SHORT_SHOT_S = 3, 1.0


class BlazePose:
    """A `Detector` with `Hindsight`. It keeps the images that it is given, which must not be written to afterwards."""

    joint_names = JOINTS.names

    def __init__(self, finder: Network, landmarker: Network) -> None:
        self._finder, self._landmarker = finder, landmarker
        self._searcher = ThreadPoolExecutor(1)
        self.reset()

    @classmethod
    def load(cls, landmarker: str, weights: Path | None = None) -> "BlazePose":
        """Make the detector with the landmarker of that name in `downloads.DOWNLOADS`."""
        cache = None if offline_folder(weights) else cache_folder()
        finder = Network(fetch("blazepose-finder", weights), *FINDER, cache)
        return cls(finder, Network(fetch(landmarker, weights), *LANDMARKER, cache))

    def reset(self) -> None:
        self._latest: Frame | None = None
        self._tracks: list[Track] = []
        self._searching: Future[list[Pose]] | None = None
        self._since_search: list[Frame] = []
        self._every_frame = False

    def __call__(self, image: np.ndarray | Picture, seconds: float) -> np.ndarray:
        frame = Frame(image if isinstance(image, Picture) else Picture(image), seconds)
        self._step(frame)
        return _keypoints(frame)

    def follow(self, shot: Iterable[tuple[float, Picture]], every_frame: bool) -> Iterator[np.ndarray]:
        self.reset()
        self._every_frame = every_frame
        history: deque[Frame] = deque()
        frames = (Frame(picture, seconds) for seconds, picture in shot)
        coming = next(frames, None)
        while coming is not None:
            frame, coming = coming, next(frames, None)
            history.append(frame)
            self._trace_back(self._step(frame, last=coming is None), history)
            most = HISTORY_BYTES / frame.picture.nbytes
            while len(history) > 2 and (len(history) > most or frame.seconds - history[0].seconds > HISTORY_S):
                yield _keypoints(history.popleft())
        self._trace_back(self._collect(), history)
        if self._search.age_s < SHORT_SHOT_S and self._search.sweeps == 1:
            self._trace_back(self._sweep(frame), history)
        self.reset()
        yield from map(_keypoints, history)

    def _step(self, frame: Frame, last: bool = False) -> list[tuple[Pose, float]]:
        """Find everyone in the next frame. Return those who have just appeared, and when each was last seen."""
        before, self._latest = self._latest, frame
        if before is None:
            self._search = Search(frame.picture)
            found = self._sweep(frame)
            return found + self._sweep(frame) if len(found) >= SEVERAL else found
        self._tracks = [
            track
            for track in self._tracks
            if before.seconds < min(track.seen_at + PATIENCE_S, track.proved_at + DOUBT_S)
        ]
        lost = [(track, track.seen_at) for track in self._tracks if track.lost]
        self._advance(self._tracks, before, frame, last)
        arrivals = [(track.pose, seen_at) for track, seen_at in lost if not track.lost]
        self._since_search.append(frame)
        # A search runs beside the following, and is collected when the next is due, however soon it ended.
        if self._search.is_due(frame.seconds - before.seconds):
            arrivals += self._collect()
            self._search.watch(frame.picture, frame.poses)
            self._start_search(frame)
        return arrivals

    def _sweep(self, frame: Frame) -> list[tuple[Pose, float]]:
        self._search.sweep()
        self._start_search(frame)
        return self._collect()

    def _start_search(self, frame: Frame) -> None:
        followed = [track.pose for track in self._tracks]
        self._since_search = [frame]
        self._searching = self._searcher.submit(self._newcomers, frame.picture, list(frame.poses), followed)

    def _collect(self) -> list[tuple[Pose, float]]:
        """Start following those whom the last search found, from the frame searched into the latest."""
        if self._searching is None:
            return []
        search, self._searching, (*earlier, frame) = self._searching, None, self._since_search
        tracks = [Track(pose, self._since_search[0].seconds, self._every_frame) for pose in search.result()]
        for (before, after), track in product(pairwise(earlier), tracks):
            track.carry(before, after)
        if earlier:
            self._advance(tracks, earlier[-1], frame, last=True)
        else:
            frame.poses.extend(track.pose for track in tracks)
        for new in tracks:
            self._tracks = [
                old for old in self._tracks if not old.lost or mismatch(old.pose.circle, new.pose.circle) > SAME_CIRCLE
            ] + [new]
        return [(track.pose, -np.inf) for track in tracks if not track.lost]

    def _newcomers(self, picture: Picture, known: list[Pose], followed: list[Pose]) -> list[Pose]:
        """Return the people whom the tiles and the probes that are due show, apart from the known ones."""
        already = len(known)

        def examine(circles: Sequence[np.ndarray]) -> None:
            glimpses = in_parallel(lambda circle: find_pose(self._landmarker, picture, circle, known), circles)
            for glimpse in sorted(glimpses, key=lambda pose: -pose.quality):
                if pose := confirm(self._landmarker, picture, glimpse, known):
                    known.append(pose)
                    self._search.encourage()

        tiles = list(self._search.tiles())
        found = in_parallel(lambda tile: find_circles(self._finder, picture, tile, known, LEAST_SCORE), tiles)
        examine(shortlist(list(found), known))
        examine(list(self._search.probes(followed + known[already:])))
        return known[already:]

    def _trace_back(self, arrivals: list[tuple[Pose, float]], history: deque[Frame]) -> None:
        """Follow people from the latest frame backwards, each to where they came in or were seen before."""
        since = {Track(pose, history[-1].seconds, self._every_frame): seen_at for pose, seen_at in arrivals}
        tracks = list(since)
        for later, frame in pairwise(reversed(history)):
            tracks = [
                track
                for track in tracks
                if frame.seconds > since[track]
                and (not track.lost or track.seen_at - later.seconds < BACKWARD_PATIENCE_S)
                and not track.pose.is_among(frame.poses)
            ]
            if not tracks:
                return
            self._advance(tracks, later, frame, last=frame is history[0])

    def _advance(self, tracks: Sequence[Track], source: Frame, frame: Frame, last: bool) -> None:
        """Take tracks from one frame to another, and add the poses of those that are found there to it."""
        for track in tracks:
            track.carry(source, frame)

        def look(track: Track) -> None:
            others = frame.poses + [pose for other, pose in guesses.items() if other is not track]
            track.look(self._landmarker, frame, others)

        guesses = {track: track.pose for track in tracks if not track.lost}
        list(in_parallel(look, [track for track in tracks if track.needs_look(frame.seconds, last)]))
        # Of two tracks that have slid onto one person, the steadier stays.
        for track in sorted(tracks, key=lambda track: (track.lost, -track.health)):
            track.settle(frame)
        for track in tracks:
            for before, skipped in pairwise(track.rewind()):
                self._advance([track], before, skipped, last=True)


def _keypoints(frame: Frame) -> np.ndarray:
    return np.reshape([pose.keypoints() for pose in frame.poses], (-1, len(JOINTS), 3))
