"""Identities frame by frame, without a look at the future."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from monomocap.track import costs
from monomocap.track.background import warped
from monomocap.track.sightings import JOINTS, STRONG, Sightings

# Each track remembers this many of its latest looks, as in POTR-3D.
GALLERY = 100
# A track that nothing has matched for this long is over; it always survives to the next frame.
PATIENCE_S = 1.0
# A detection starts a new track rather than join one at a higher cost than this.
NEWCOMER_COST = 5.0
# A track that has seen little pays up to this much more, so that a stray limb or a twin cannot take a body over.
YOUTH_COST = 3.0
# It pays half of that after this many whole bodies.
YOUTH_BODIES = 3.0
# Pairs further apart than this, in statures plus three standard deviations, are not compared at all.
REACH = 0.6
# Time constants with which a track forgets its pose, which joints it has seen, and its size.
POSE_S, SEEN_S, SIZE_S = 0.04, 0.3, 0.2

_POSE = (len(JOINTS),)
_FIELDS = [("id", "i8"), ("time_s", "f8"), ("centre", "c16"), ("velocity", "c16"), ("covariance", "f8", (3,))]
_FIELDS += [("pose", "c8", _POSE), ("weight", "f4", _POSE), ("size_px", "f8"), ("size_weight", "f8")]
_FIELDS += [("bodies", "f8"), ("looks", "i8")]
_TRACK = np.dtype(_FIELDS)


class Tracker:
    """Follows the people of one shot: a Kalman filter on each body's middle, and ByteTrack's two passes."""

    def __init__(self) -> None:
        self._tracks = np.zeros(0, _TRACK)
        self._gallery = np.zeros((0, 0, GALLERY), np.float32)
        self._started = 0

    def update(self, seen: Sightings, time_s: float) -> np.ndarray:
        """Take the next frame's N detections and return their (N,) identities, which count from 1."""
        ids = np.zeros(len(seen), np.int64)
        if len(seen) and len(self._tracks):
            track, row = self._match(seen, time_s)
            ids[row] = self._tracks["id"][track]
        if not ids.all():
            ids[ids == 0] = self._start(seen[ids == 0], time_s)
        if not (alive := self._tracks["time_s"] >= time_s - PATIENCE_S).all():
            self._tracks, self._gallery = self._tracks[alive], self._gallery[alive]
        return ids

    def follow_camera(self, background: np.ndarray) -> None:
        """Before an update, move all tracks by the (3, 3) homography of the background from the frame before."""
        tracks = self._tracks
        centre, beside = warped(tracks["centre"] + np.array([[0], [1j]]), background)
        turn = (beside - centre) / 1j
        tracks["centre"] = centre
        tracks["velocity"] *= turn
        tracks["pose"] *= turn[:, None]
        tracks["size_px"] *= np.abs(turn)

    def _match(self, seen: Sightings, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Pair tracks with detections, move the tracks on, and return the indices of both."""
        ahead = _predicted(self._tracks, time_s)
        reach = (REACH + 3 * np.sqrt(ahead["covariance"][:, 0])) * ahead["size_px"]
        track, row = np.nonzero(np.abs(ahead["centre"][:, None] - seen.centre) < reach[:, None])
        pairs, found = ahead.take(track), seen[row]
        gap_s, size_px = time_s - pairs["time_s"], pairs["size_px"]

        weight = np.minimum(pairs["weight"], found.weight)
        total = weight.sum(1)
        pose = found.pose + (found.centre - pairs["centre"])[:, None]
        offset = np.vecdot(weight, pose - pairs["pose"]) / total
        pose -= offset[:, None]
        variance = pairs["covariance"][:, 0] + costs.PLACE_NOISE**2 * len(JOINTS) / 2 / total
        cost = costs.surprise(np.abs(offset / size_px) ** 2, variance, 2)
        cost += costs.pose_cost(pairs["pose"] / size_px[:, None], pose / size_px[:, None], weight, gap_s)
        cost += costs.size_cost(found.size_px / size_px, np.minimum(pairs["size_weight"], found.size_weight), gap_s)
        cost += YOUTH_COST * YOUTH_BODIES / (YOUTH_BODIES + pairs["bodies"])
        pairs["bodies"] += total / len(JOINTS)
        if seen.looks.size:
            cost += costs.looks_cost(self._likeness(track, found.looks))

        chosen = _two_passes(track, row, cost, seen.strength >= STRONG, len(ahead))
        _correct(pairs, found, pose, offset, variance, time_s)
        track, row = track[chosen], row[chosen]
        self._tracks.put(track, pairs.take(chosen))
        if seen.looks.size:
            self._remember(track, seen.looks[row])
        return track, row

    def _likeness(self, track: np.ndarray, looks: np.ndarray) -> np.ndarray:
        """Return the best cosines between (N, A) looks and the galleries of their (N,) sorted tracks."""
        # One product for all: each track's candidates are padded to one length.
        slot = np.arange(len(track)) - np.searchsorted(track, track)
        padded = np.zeros((len(self._tracks), slot.max(initial=0) + 1, looks.shape[1]), np.float32)
        padded[track, slot] = looks
        return (padded @ self._gallery)[track, slot].max(1)

    def _remember(self, tracks: np.ndarray, looks: np.ndarray) -> None:
        known = looks.any(1)
        tracks, count = tracks[known], self._tracks["looks"]
        self._gallery[tracks, :, count[tracks] % GALLERY] = looks[known]
        count[tracks] += 1

    def _start(self, seen: Sightings, time_s: float) -> np.ndarray:
        new = np.zeros(len(seen), _TRACK)
        new["id"] = self._started + 1 + np.arange(len(seen))
        new["time_s"], new["covariance"] = time_s, (costs.PLACE_NOISE**2, 0, costs.UNKNOWN_SPEED)
        for name in ("centre", "pose", "weight", "size_px", "size_weight"):
            new[name] = getattr(seen, name)
        self._started += len(seen)
        gallery = np.repeat(seen.looks[..., None], GALLERY, 2)
        self._gallery = np.concatenate([self._gallery, gallery]) if len(self._tracks) else gallery
        self._tracks = np.concatenate([self._tracks, new], dtype=_TRACK)
        return new["id"]


def _predicted(tracks: np.ndarray, time_s: float) -> np.ndarray:
    """Carry tracks on at their velocity."""
    ahead = tracks.copy()
    gap_s = time_s - ahead["time_s"]
    ahead["centre"] += ahead["velocity"] * gap_s
    costs.loosen(ahead["covariance"].T, gap_s)
    return ahead


def _correct(
    tracks: np.ndarray, found: Sightings, pose: np.ndarray, offset: np.ndarray, variance: np.ndarray, time_s: float
) -> None:
    """Move predicted tracks, in place, towards detections that lie `offset` away and hold `pose` around that."""
    place, cross, speed = tracks["covariance"].T
    place_gain, speed_gain = place / variance, cross / variance
    tracks["centre"] += place_gain * offset
    tracks["velocity"] += speed_gain * offset
    speed -= speed_gain * cross
    cross -= place_gain * cross
    place -= place_gain * place

    kept = np.exp((tracks["time_s"] - time_s)[:, None] / (POSE_S, SEEN_S, SIZE_S))
    tracks["pose"] += (pose - tracks["pose"]) * (found.weight / (found.weight + kept[:, :1] * tracks["weight"]))
    tracks["weight"] = np.maximum(found.weight, kept[:, 1:2] * tracks["weight"])
    size_weight = kept[:, 2] * tracks["size_weight"] + found.size_weight
    tracks["size_px"] += (found.size_px - tracks["size_px"]) * found.size_weight / size_weight
    tracks["size_weight"], tracks["time_s"] = size_weight, time_s


def _two_passes(track: np.ndarray, row: np.ndarray, cost: np.ndarray, strong: np.ndarray, tracks: int) -> np.ndarray:
    """Choose among pairs: strong detections first, then weak ones for the tracks that are left."""
    pair = np.zeros((tracks, len(strong)), np.intp)
    gain = np.zeros(pair.shape)
    pair[track, row], gain[track, row] = np.arange(len(cost)), np.maximum(NEWCOMER_COST - cost, 0)
    chosen = []
    for wanted in (strong,) if strong.all() else (strong, ~strong):
        offered = gain * wanted
        tracks_taken, rows_taken = linear_sum_assignment(offered, maximize=True)
        good = offered[tracks_taken, rows_taken] > 0
        chosen.append(pair[tracks_taken, rows_taken][good])
        gain[tracks_taken[good]] = 0
    return np.concatenate(chosen)
