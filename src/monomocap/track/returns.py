"""People who leave and come back, known by their looks alone."""

import numpy as np

from monomocap.core import Keypoints
from monomocap.core.body import unit
from monomocap.core.rows import groups
from monomocap.track.sightings import Sightings

# Cosine distance between two tracks' mean looks below which they are one person. Giving two people one number is
# worse than giving one person two, so this is nearer than strangers in similar clothes usually come.
SAME_LOOKS = 0.02
# Two strangers in black can be nearer still, so colours count only for an absence too short for many others to come.
LONGEST_ABSENCE_S = 20.0
# Everyone else who is known to be someone else must look at least this many times further away.
MARGIN = 3.0
# A glimpse shorter than this says too little about someone's looks.
GLIMPSE_S = 0.5
# Only this many of the latest people are remembered: among more, lookalikes are certain.
REMEMBERED = 32


def join_returns(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> np.ndarray:
    """Return (R,) labels in which a track has the label of an earlier one of its shot that alone looks the same."""
    if not seen.looks.any():
        return piece
    timestamps, weighted = keypoints.timestamps, seen.looks * seen.weight.mean(1, keepdims=True) ** 2
    tracks = [(label, rows) for label, rows in groups(piece, keypoints.frame) if weighted[rows].any()]
    tracks = [(label, rows) for label, rows in tracks if np.ptp(timestamps[keypoints.frame[rows]]) > GLIMPSE_S]
    tracks.sort(key=lambda track: track[1][0])
    first, last = (np.array([keypoints.frame[rows[end]] for _, rows in tracks]) for end in (0, -1))
    looks = unit(np.array([weighted[rows].sum(0) for _, rows in tracks]).reshape(len(tracks), weighted.shape[1]))
    labels, latest = np.arange(piece.max() + 1), list[int]()
    for index, (label, _) in enumerate(tracks):
        latest = [
            known for known in latest[-REMEMBERED:] if keypoints.shot[first[known]] == keypoints.shot[first[index]]
        ]
        company = range(index + 1, min(int(np.searchsorted(first, last[index], "right")), index + REMEMBERED))
        others = np.array([*latest, *company], int)
        distance = np.append(1 - looks[others] @ looks[index], [np.inf, np.inf])
        nearest, second = np.argsort(distance)[:2]
        clear = distance[nearest] < min(SAME_LOOKS, distance[second] / MARGIN)
        if clear and 0 < timestamps[first[index]] - timestamps[last[others[nearest]]] < LONGEST_ABSENCE_S:
            labels[label] = labels[tracks[latest.pop(nearest)][0]]
        latest.append(index)
    return labels[piece]
