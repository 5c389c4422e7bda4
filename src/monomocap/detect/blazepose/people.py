"""The detector: follows everyone with a crop of their own, takes up newcomers, and traces them back in time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from monomocap.detect.blazepose.crops import JOINTS, Pyramid, mismatch
from monomocap.detect.blazepose.following import Track
from monomocap.detect.blazepose.litert import Network
from monomocap.detect.blazepose.networks import FINDER_OUTPUTS, LANDMARKER_OUTPUTS, find_circles, find_pose
from monomocap.detect.blazepose.newcomers import confirm
from monomocap.detect.blazepose.pose import Pose
from monomocap.detect.blazepose.search import LEAST_SCORE, SAME_CIRCLE, Search, shortlist
from monomocap.detect.downloads import fetch

# Long enough for one person to pass behind another.
PATIENCE_S = 1.5
# A track that for this long has never looked good enough to be taken up has settled on clutter.
DOUBT_S = 3.0
# Going back, only a few bad frames are bridged: a longer gap is where the person came in.
BACKWARD_PATIENCE_S = 0.12
# Following takes less evidence than finding, so recent frames are kept to trace newcomers back through.
HISTORY_S, HISTORY_BYTES = 2.0, 300e6
# The second sweep of a shot's first frame has the people of the first painted out, and finds those behind them.
FIRST_SWEEPS = 2
# Each thread holds its own copy of the networks, and few frames have work for more.
MOST_THREADS = 8


@dataclass(frozen=True)
class _Frame:
    image: Pyramid
    seconds: float
    poses: list[Pose] = field(default_factory=list)


class BlazePose:
    """A `Detector` with `Hindsight`. It keeps the images that it is given, which must not be written to afterwards."""

    joint_names = JOINTS.names

    def __init__(self, finder: Network, landmarker: Network) -> None:
        self._finder, self._landmarker = finder, landmarker
        self._pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), MOST_THREADS))
        self._history: deque[_Frame] = deque()
        self._tracks: list[Track] = []
        self._arrivals: list[tuple[Pose, float]] = []  # who appeared in the latest frame, and when last seen

    @classmethod
    def load(cls, landmarker: str, weights: Path | None = None) -> "BlazePose":
        """Make the detector with the landmarker of that name in `downloads.DOWNLOADS`."""
        finder = Network.load(fetch("blazepose-finder", weights), FINDER_OUTPUTS)
        return cls(finder, Network.load(fetch(landmarker, weights), LANDMARKER_OUTPUTS))

    def reset(self) -> None:
        self._history, self._tracks, self._arrivals = deque(), [], []

    def __call__(self, image: np.ndarray, seconds: float) -> np.ndarray:
        frame = _Frame(Pyramid(image), seconds)
        if self._history:
            last = self._history[-1]
            self._tracks = [
                track
                for track in self._tracks
                if last.seconds < min(track.seen_at + PATIENCE_S, track.proved_at + DOUBT_S)
            ]
            lost = [(track, track.seen_at) for track in self._tracks if track.lost]
            self._advance(self._tracks, last, frame)
            self._arrivals = [(track.pose, seen_at) for track, seen_at in lost if not track.lost]
            if self._search.watch(frame.image, frame.poses, seconds - last.seconds):
                self._recruit(frame)
        else:
            self._search: Search = Search(frame.image)
            for _ in range(FIRST_SWEEPS):
                self._search.sweep()
                self._recruit(frame)
        self._remember(frame)
        return _keypoints(frame.poses)

    def look_back(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        since = {Track(pose, self._history[-1].seconds): seen_at for pose, seen_at in self._arrivals}
        tracks, self._arrivals = list(since), []
        for frames_ago, (later, frame) in enumerate(pairwise(reversed(self._history)), 1):
            tracks = [
                track
                for track in tracks
                if frame.seconds > since[track]
                and track.seen_at - later.seconds < BACKWARD_PATIENCE_S
                and not track.pose.is_among(frame.poses)
            ]
            if not tracks:
                return
            already = len(frame.poses)
            self._advance(tracks, later, frame)
            yield frames_ago, frame.image.levels[0], _keypoints(frame.poses[already:])

    def _remember(self, frame: _Frame) -> None:
        history = self._history
        history.append(frame)
        most = HISTORY_BYTES / sum(level.nbytes for level in frame.image.levels)
        while len(history) > 2 and (len(history) > most or frame.seconds - history[0].seconds > HISTORY_S):
            history.popleft()

    def _advance(self, tracks: Sequence[Track], source: _Frame, frame: _Frame) -> None:
        """Take tracks from one frame to its neighbour, and add the poses of those that are found there to it."""
        list(self._pool.map(lambda track: track.carry(source.image, frame.image, frame.seconds), tracks))

        def locate(track: Track) -> Pose | None:
            others = frame.poses + [other.pose for other in tracks if other is not track and not other.lost]
            return track.locate(self._landmarker, frame.image, frame.seconds, others)

        located = list(zip(tracks, self._pool.map(locate, tracks), strict=True))
        # Of two tracks that have slid onto one person, the steadier stays.
        for track, pose in sorted(located, key=lambda pair: (pair[0].lost, -pair[0].health)):
            track.settle(pose, frame.seconds, frame.poses)
            if not track.lost:
                frame.poses.append(track.pose)

    def _recruit(self, frame: _Frame) -> None:
        def find(tile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return find_circles(self._finder, frame.image, tile, frame.poses, LEAST_SCORE)

        self._examine(frame, shortlist(list(self._pool.map(find, self._search.tiles())), frame.poses))
        self._examine(frame, self._search.probes([track.pose for track in self._tracks]))

    def _examine(self, frame: _Frame, circles: Iterable[np.ndarray]) -> None:
        """Start a track for each new person in the circles, the clearest first."""
        glimpses = self._pool.map(lambda circle: find_pose(self._landmarker, frame.image, circle, frame.poses), circles)
        for glimpse in sorted(glimpses, key=lambda pose: -pose.quality):
            if pose := confirm(self._landmarker, frame.image, glimpse, frame.poses):
                frame.poses.append(pose)
                self._arrivals.append((pose, -np.inf))
                self._tracks = [
                    track
                    for track in self._tracks
                    if not track.lost or mismatch(track.pose.circle, pose.circle) > SAME_CIRCLE
                ] + [Track(pose, frame.seconds)]


def _keypoints(poses: Sequence[Pose]) -> np.ndarray:
    return np.reshape([pose.keypoints() for pose in poses], (-1, len(JOINTS), 3))
