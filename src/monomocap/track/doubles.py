"""One person who is detected twice, or in two halves."""

import numpy as np

from monomocap.core import Keypoints
from monomocap.core.parallel import chunks
from monomocap.track.gaps import gapless
from monomocap.track.links import joined
from monomocap.track.sightings import GUESS_WEIGHT, MIRROR, STRONG, Sightings, weighted_mean
from monomocap.track.timeline import beginnings, interpolated, pairs, whole_tracks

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
    distance = np.zeros(len(better))
    for part in chunks(len(better)):
        host, guest = seen[better[part]], seen[worse[part]]
        distance[part] = _distance(host.centre[:, None] + _shown(host), guest, host.size_px)
    photograph = np.bincount(keypoints.shot)[keypoints.shot[keypoints.frame[worse]]] == 1
    vague = np.interp(seen.strength[better], (STRONG / 2, STRONG), (FAINT_DISTANCE, SHADOW_DISTANCE))
    return np.isin(np.arange(len(seen)), worse[distance < np.where(photograph, vague, TWIN_DISTANCE)])


def absorb_shadows(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> np.ndarray:
    """Return (R,) labels in which a piece that only shadows a better one has that one's label.

    The better piece's absent joints and frames are interpolated first, so the other half of a body matches too.
    """
    worth = np.bincount(piece, seen.weight.sum(1))
    row, frame = gapless(keypoints, piece)
    label, real, time_s = piece[row], frame == keypoints.frame[row], keypoints.timestamps[frame]
    new, body = beginnings(label), np.stack([seen.centre, seen.size_px], 1)[row]
    centre, size_px = interpolated(body, np.tile(real[:, None], 2), time_s, new).T
    host, guest = _neighbours(frame, centre, size_px.real, worth[label])
    host, guest = host[real[guest]], guest[real[guest]]

    keys, pair, near = np.unique(label[host] * len(worth) + label[guest], return_inverse=True, return_counts=True)
    hosts, guests = np.divmod(keys, len(worth))
    # Frames in which both are there but far apart count too: find the guest's rows within the host's span.
    span, key = len(keypoints.timestamps), (label * len(keypoints.timestamps) + frame)[real]
    first, last = frame[np.searchsorted(label, hosts)], frame[np.searchsorted(label, hosts, "right") - 1]
    shared = np.searchsorted(key, guests * span + last, "right") - np.searchsorted(key, guests * span + first)
    # Most pairs are near too seldom to pass even if their joints coincided.
    hopeful = (APART * (1 - near / shared) < SHADOW_DISTANCE)[pair]
    host, guest, pair = host[hopeful], guest[hopeful], pair[hopeful]
    distance = np.zeros(len(pair))
    for own in whole_tracks(new):
        part = slice(*np.searchsorted(host, [own.start, own.stop]))
        if part.start < part.stop:
            pose = _shown(seen[row[own]])
            pose = interpolated(pose, np.isfinite(pose) & real[own, None], time_s[own], new[own])
            expected = pose[host[part] - own.start] + centre[host[part], None]
            distance[part] = _distance(expected, seen[row[guest[part]]], size_px.real[host[part]])
    mean = APART - np.bincount(pair, APART - distance, len(hosts)) / shared
    closest = np.flatnonzero(mean < SHADOW_DISTANCE)
    closest = closest[np.argsort(mean[closest], kind="stable")]
    closest = closest[np.unique(guests[closest], return_index=True)[1]]
    return joined(hosts[closest], guests[closest], len(worth))[piece]


def fuse(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> tuple[Keypoints, Sightings, np.ndarray]:
    """Leave one row for each piece and frame: the best, with the joints that it lacks taken from the others."""
    if beginnings(np.sort(keypoints.frame * len(piece) + piece)).all():
        return keypoints, seen, piece
    order = np.lexsort((-np.nansum(keypoints.keypoints[..., 2], 1), piece, keypoints.frame))
    best = beginnings(piece[order]) | beginnings(keypoints.frame[order])
    kept = np.sort(order[best])
    target, source = np.searchsorted(kept, order[best][np.cumsum(best) - 1][~best]), keypoints.keypoints[order[~best]]
    fused, seen = keypoints[kept], seen[kept]
    pair, joint = np.nonzero(np.isnan(fused.keypoints[target, :, 2]) & np.isfinite(source[..., 2]))
    fused.keypoints[target[pair], joint] = source[pair, joint]
    changed = np.unique(target)
    for name, values in vars(Sightings.of(fused[changed])).items():
        getattr(seen, name)[changed] = values
    return fused, seen, piece[kept]


def _neighbours(
    frame: np.ndarray, centre: np.ndarray, size_px: np.ndarray, worth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of rows that are near each other in one frame: the one of more worth, sorted, and the other."""
    # Complex numbers sort by their real part first, so this is a sweep along x within each frame.
    key, reach = frame + 1j * centre.real, NEAR * size_px
    order = np.argsort(key, kind="stable")
    a, b = pairs(*np.searchsorted(key[order], [key - 1j * reach, key + 1j * reach]))
    b = order[b]
    wanted = ((worth[a] > worth[b]) | ((worth[a] == worth[b]) & (a < b))) & (np.abs(centre[a] - centre[b]) < reach[a])
    return a[wanted], b[wanted]


def _shown(seen: Sightings) -> np.ndarray:
    """Return (R, J) poses in which the guessed joints are NaN."""
    return np.where(seen.weight > GUESS_WEIGHT, seen.pose, np.nan)


def _distance(host: np.ndarray, guest: Sightings, size_px: np.ndarray) -> np.ndarray:
    """Return (N,) mean distances, in statures, from the guest's joints to the host's (N, J), whichever way it faces."""
    points = guest.centre[:, None] + guest.pose
    apart = np.fmin(np.abs(np.stack([host, host[:, MIRROR]]) - points) / size_px[:, None], APART)
    return weighted_mean(apart, guest.weight * (guest.weight > GUESS_WEIGHT)).min(0)
