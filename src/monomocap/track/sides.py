"""Repairs frames in which a detector took left for right.

The line from a right joint to its left twin changes smoothly, and a swap reverses it at a stroke. For each person and
part of the body, the cheapest sequence of swapped and unswapped frames is found exactly. Doubt leaves a frame alone.
"""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints, Skeleton
from monomocap.core.rows import groups
from monomocap.core.skeleton import both
from monomocap.track.sightings import Sightings, places, weighted_mean

# How fast the line between each pair of joints can plausibly accelerate, in statures a second².
ACCELERATION = {"ear": 2.0, "shoulder": 4.0, "hip": 3.0, "elbow": 10.0, "wrist": 20.0, "knee": 12.0, "ankle": 20.0}
_FEET = ("heel", "toe", "foot", "foot_index")
_HANDS = ("hand", "thumb", "index", "pinky")
# The pairs that are the evidence, and the further joints that follow them; everything follows the whole body.
_PARTS: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...] = (
    (tuple(ACCELERATION), ("",)),
    (("hip", "knee", "ankle"), _FEET),
    (("knee", "ankle"), _FEET),
    (("elbow", "wrist"), _HANDS),
)
# Scatter of such a line from frame to frame at a score of 1, in statures.
NOISE = 0.025
# What a change between swapped and unswapped costs, as negative log odds. A clear swap gains over 10 a pair.
CHANGE_COST = 6.0
# What a second of overruling the detector costs. It is this that makes the longer side of a change the right one.
OVERRULE_COST_PER_S = 4.0
# Sides are not compared across a longer gap: someone can turn round in it.
LONGEST_STEP_S = 0.3

_PAIRS = Skeleton(both(*ACCELERATION))
# Swapped or not, as signs, in the three frames that an acceleration spans.
_SIGNS = 1 - 2 * np.array(list(np.ndindex(2, 2, 2)), np.float32)


def repair_sides(keypoints: Keypoints) -> Keypoints:
    """Swap left and right back, in the whole body or in the legs or arms alone, for keypoints with identities."""
    assert keypoints.person is not None
    names, points = keypoints.joint_names, keypoints.keypoints.copy()
    mirror, seen = np.array(Skeleton(names).mirror), Sightings.of(keypoints)
    # A track's sides need not agree from one shot to the next.
    track = np.unique(keypoints.person, return_inverse=True)[1] * len(keypoints.shot) + keypoints.shot[keypoints.frame]
    for _, rows in groups(track, keypoints.frame):
        size_px = weighted_mean(seen.size_px[rows], seen.size_weight[rows])
        size_px = np.clip(seen.size_px[rows], size_px / 1.5, None)
        for evidence, followers in _PARTS if len(rows) > 2 else ():
            pairs = _PAIRS.gather(points[rows], names)[:, _PAIRS.indices(both(*evidence))]
            limits = np.array([ACCELERATION[part] for part in evidence])
            swapped = rows[_swapped(pairs, size_px, keypoints.timestamps[keypoints.frame[rows]], limits)]
            if len(swapped):
                joints = np.flatnonzero([name.endswith(evidence + followers) for name in names])
                points[swapped[:, None], joints] = points[swapped[:, None], mirror[joints]]
    return replace(keypoints, keypoints=points)


def _swapped(pairs: np.ndarray, size_px: np.ndarray, time_s: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the indices of the swapped frames among (T, 2P, 3) keypoints, left before right in each of P pairs."""
    points, score = places(pairs)
    score = np.minimum(score[:, ::2], score[:, 1::2])
    usable = np.flatnonzero(score.any(1))
    if len(usable) < 3:
        return usable[:0]
    line, score = ((points[:, ::2] - points[:, 1::2]) / size_px[:, None])[usable], score[usable]
    step_s = np.diff(time_s[usable])[:, None]
    share = step_s[:-1] / (step_s[:-1] + step_s[1:])
    score = np.minimum(np.minimum(score[:-2], score[1:-1]), score[2:]) * (
        np.maximum(step_s[:-1], step_s[1:]) < LONGEST_STEP_S
    )
    precision = score / (NOISE**2 + score * (limits * step_s[:-1] * step_s[1:] / 2) ** 2)
    bend = np.tensordot(_SIGNS[:4], [-(1 - share) * line[:-2], line[1:-1], -share * line[2:]], 1)
    cost = 3 * np.log1p(np.abs(bend) ** 2 * precision / 4).sum(-1)
    # Each change is seen from two frames, so it pays only if one of them gains half its cost.
    if (cost[0] - cost).max() < CHANGE_COST / 2:
        return usable[:0]
    overrule = OVERRULE_COST_PER_S * float(np.median(step_s))
    cost = (
        np.concatenate([cost, cost[::-1]]).T
        + overrule * (_SIGNS[:, 2] < 0)
        + CHANGE_COST * (_SIGNS[:, 1] != _SIGNS[:, 2])
    )
    return usable[_cheapest_path(cost, [0, CHANGE_COST + overrule, CHANGE_COST + overrule, 2 * overrule])]


def _cheapest_path(cost: np.ndarray, totals: list[float]) -> np.ndarray:
    """Viterbi over two-frame states: return (T,) flags, given (T - 2, 8) costs of three flags and 4 of the first two."""
    choices = []
    for c0, c1, c2, c3, c4, c5, c6, c7 in cost.tolist():
        s0, s1, s2, s3 = totals
        a, b, c, d, e, f, g, h = s0 + c0, s0 + c1, s1 + c2, s1 + c3, s2 + c4, s2 + c5, s3 + c6, s3 + c7
        choices.append((e < a, f < b, g < c, h < d))
        totals = [min(a, e), min(b, f), min(c, g), min(d, h)]
    flags = list(divmod(totals.index(min(totals)), 2))[::-1]
    for choice in reversed(choices):
        flags.append(choice[2 * flags[-1] + flags[-2]])
    return np.array(flags[::-1], bool)
