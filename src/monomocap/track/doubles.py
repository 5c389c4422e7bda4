"""One person who is detected twice, or in two halves."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints
from monomocap.track.gaps import fill_gaps
from monomocap.track.links import joined
from monomocap.track.sightings import GUESS_WEIGHT, JOINTS, MIRROR, STRONG, Sightings, places, weighted_mean
from monomocap.track.timeline import beginnings, interpolated, pairs

# Mean distance between the joints of two detections, in statures, below which one frame of a video shows them as one.
TWIN_DISTANCE = 0.045
# The same for a track that stays on top of another for as long as both last, and for a photograph.
SHADOW_DISTANCE = 0.085
# The same for two faint detections in a photograph, whose joints are little more than guesses.
FAINT_DISTANCE = 0.22
# Only bodies whose middles are this close, in statures, are compared.
NEAR = 0.5
# No joint counts as further off than this, nor does one that the other detection lacks.
APART = 0.25


def twins(keypoints: Keypoints, seen: Sightings) -> np.ndarray:
    """Return (R,) whether a better row of the same frame has this row's joints in the same places."""
    better, worse = _neighbours(keypoints.frame, seen.centre, seen.size_px, seen.weight.sum(1))
    points = np.where(seen.weight > GUESS_WEIGHT, seen.centre[:, None] + seen.pose, np.nan)
    distance = _distance(points[better], points[worse], seen.weight[worse], seen.size_px[better])
    photograph = np.bincount(keypoints.shot)[keypoints.shot[keypoints.frame[worse]]] == 1
    vague = np.interp(seen.strength[better], (STRONG / 2, STRONG), (FAINT_DISTANCE, SHADOW_DISTANCE))
    return np.isin(np.arange(len(seen)), worse[distance < np.where(photograph, vague, TWIN_DISTANCE)])


def absorb_shadows(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> np.ndarray:
    """Return (R,) labels in which a piece that only shadows a better one has that one's label.

    The better piece's absent joints and frames are interpolated first, so the other half of a body matches too.
    """
    worth = np.bincount(piece, seen.weight.sum(1))
    filled = fill_gaps(replace(keypoints, person=piece, appearance=None))
    assert filled.person is not None
    order = np.lexsort((filled.frame, filled.person))
    frame, label, time_s = filled.frame[order], filled.person[order], filled.timestamps[filled.frame[order]]
    points, score = places(JOINTS.gather(filled.keypoints[order], filled.joint_names))
    real, new = np.max(score, 1) > 0, beginnings(label)
    body = np.zeros((len(order), 2), complex)
    body[real] = np.stack([seen.centre, seen.size_px], 1)[np.lexsort((keypoints.frame, piece))]
    centre, size_px = interpolated(body, np.tile(real[:, None], 2), time_s, new).T
    host, guest = _neighbours(frame, centre, size_px.real, worth[label])
    host, guest = host[real[guest]], guest[real[guest]]
    expected = interpolated(points - centre[:, None], score > 0, time_s, new)[host] + centre[host, None]
    distance = _distance(expected, np.where(score > 0, points, np.nan)[guest], score[guest], size_px.real[host])

    (hosts, guests), pair = np.unique([label[host], label[guest]], axis=1, return_inverse=True)
    # Frames in which both are there but far apart count too: find the guest's rows within the host's span.
    span, key = len(keypoints.timestamps), (label * len(keypoints.timestamps) + frame)[real]
    first, last = frame[np.searchsorted(label, hosts)], frame[np.searchsorted(label, hosts, "right") - 1]
    shared = np.searchsorted(key, guests * span + last, "right") - np.searchsorted(key, guests * span + first)
    mean = APART - np.bincount(pair, APART - distance, len(hosts)) / shared
    closest = np.flatnonzero(mean < SHADOW_DISTANCE)
    closest = closest[np.argsort(mean[closest], kind="stable")]
    closest = closest[np.unique(guests[closest], return_index=True)[1]]
    return joined(hosts[closest], guests[closest], len(worth))[piece]


def fuse(keypoints: Keypoints, piece: np.ndarray) -> tuple[Keypoints, np.ndarray]:
    """Leave one row for each piece and frame: the best, with the joints that it lacks taken from the others."""
    order = np.lexsort((-np.nansum(keypoints.keypoints[..., 2], 1), piece, keypoints.frame))
    best = beginnings(piece[order]) | beginnings(keypoints.frame[order])
    points = keypoints.keypoints.copy()
    target, source = order[best][np.cumsum(best) - 1][~best], order[~best]
    pair, joint = np.nonzero(np.isnan(points[target, :, 2]) & np.isfinite(points[source, :, 2]))
    points[target[pair], joint] = points[source[pair], joint]
    kept = np.sort(order[best])
    return replace(keypoints, keypoints=points)[kept], piece[kept]


def _neighbours(
    frame: np.ndarray, centre: np.ndarray, size_px: np.ndarray, worth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of rows that are near each other in one frame, the one of more worth first."""
    # Complex numbers sort by their real part first, so this is a sweep along x within each frame.
    key, reach = frame + 1j * centre.real, NEAR * size_px
    order = np.argsort(key, kind="stable")
    a, b = pairs(*np.searchsorted(key[order], [key - 1j * reach, key + 1j * reach]))
    b = order[b]
    wanted = ((worth[a] > worth[b]) | ((worth[a] == worth[b]) & (a < b))) & (np.abs(centre[a] - centre[b]) < reach[a])
    return a[wanted], b[wanted]


def _distance(host: np.ndarray, guest: np.ndarray, weight: np.ndarray, size_px: np.ndarray) -> np.ndarray:
    """Return (N,) mean distances, in statures, from the guest's (N, J) joints to the host's, whichever way it faces."""
    apart = np.fmin(np.abs(np.stack([host, host[:, MIRROR]]) - guest) / size_px[:, None], APART)
    return weighted_mean(apart, weight * np.isfinite(guest)).min(0)
