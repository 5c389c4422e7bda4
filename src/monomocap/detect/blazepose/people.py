"""Follows each person from frame to frame with a crop of their own, and takes up new ones."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from monomocap.detect.blazepose.crops import JOINTS, Pyramid, radius
from monomocap.detect.blazepose.networks import LIMBS, TILE_SIZE, Network, Pose, find_circles, find_pose
from monomocap.detect.blazepose.search import Search
from monomocap.detect.downloads import fetch

START_QUALITY = 0.6
KEEP_QUALITY = 0.3
LEAST_SCORE = 0.25
PATIENCE_S = 0.5


@dataclass(eq=False)
class Track:
    pose: Pose
    seen_at: float


def same_person(a: Pose, b: Pose) -> bool:
    gaps = [
        np.median(np.linalg.norm(a.joints - b.joints[order], axis=-1)[LIMBS]) for order in (slice(None), JOINTS.mirror)
    ]
    return bool(min(gaps) < 0.12 * max(a.radius, b.radius))


class BlazePose:
    """A detector of several people."""

    joint_names = JOINTS.names

    def __init__(self, finder: Network, landmarker: Network) -> None:
        self._finder, self._landmarker = finder, landmarker
        self._pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 8))
        self.reset()

    @classmethod
    def load(cls, landmarker: str, weights: Path | None = None) -> "BlazePose":
        return cls(Network(fetch("blazepose-finder", weights)), Network(fetch(landmarker, weights)))

    def reset(self) -> None:
        self._tracks: list[Track] = []
        self._search: Search | None = None
        self._seconds = 0.0

    def __call__(self, image: np.ndarray, seconds: float) -> np.ndarray:
        pyramid = Pyramid(image, TILE_SIZE)
        if self._search is None:
            self._search, self._seconds = Search(pyramid), seconds
        seen = [t for t in self._tracks if t.seen_at == self._seconds]

        def follow(track):
            return find_pose(
                self._landmarker, pyramid, track.pose.circle, [t.pose for t in seen if t is not track], track.pose
            )

        known = []
        for track, pose in zip(self._tracks, list(self._pool.map(follow, self._tracks)), strict=True):
            least = KEEP_QUALITY if track in seen else 0.5
            if pose.quality > least and not any(same_person(pose, other) for other in known):
                track.pose, track.seen_at = pose, seconds
                known.append(pose)
        self._tracks = [t for t in self._tracks if seconds - t.seen_at < PATIENCE_S]
        tiles = self._search.choose(pyramid, seconds - self._seconds)
        found = list(self._pool.map(lambda tile: find_circles(self._finder, pyramid, tile, known, LEAST_SCORE), tiles))
        proposals = sorted(
            (p for circles, scores in found for p in zip(scores, circles, strict=True)), key=lambda p: -p[0]
        )
        tried = [pose.circle for pose in known]
        for _, circle in proposals:
            if any(np.linalg.norm(circle - c, axis=-1).max() < 0.25 * radius(c) for c in tried):
                continue
            tried.append(circle)
            pose = find_pose(self._landmarker, pyramid, circle, known)
            if pose.quality < 0.2:
                continue
            pose = find_pose(self._landmarker, pyramid, pose.circle, known)
            if pose.quality > START_QUALITY and not any(same_person(pose, other) for other in known):
                known.append(pose)
                tried.append(pose.circle)
                self._tracks.append(Track(pose, seconds))
        self._seconds = seconds
        return np.reshape([_keypoints(pose) for pose in known], (-1, len(JOINTS), 3))


def _keypoints(pose: Pose) -> np.ndarray:
    scores = pose.peaks * (0.5 + 0.45 * pose.visible)
    return np.where((pose.inside & (scores > 0.05))[:, None], np.column_stack([pose.joints, scores]), np.nan)
