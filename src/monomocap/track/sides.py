"""Repairs frames in which a detector took left for right.

The line from a right joint to its left twin changes smoothly, and a swap reverses it at a stroke. For each person and
part of the body, the cheapest sequence of swapped and unswapped frames is found exactly. Doubt leaves a frame alone.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from monomocap.core import Keypoints, Skeleton
from monomocap.core.rows import groups
from monomocap.core.skeleton import both
from monomocap.track.sightings import Sightings, named_places, weighted_mean

# How fast the line between each pair of joints can plausibly accelerate, in statures a second².
ACCELERATION = {"ear": 2.0, "shoulder": 4.0, "hip": 3.0, "elbow": 10.0, "wrist": 20.0, "knee": 12.0, "ankle": 20.0}
_ARMS, _LEGS = ("elbow", "wrist"), ("knee", "ankle")
_SHOULDERS = list(ACCELERATION).index("shoulder")
# The pairs that are each part's evidence, and how the names of the joints that follow them end.
_PARTS = {tuple(ACCELERATION): ("",), _LEGS: ("heel", "toe", "foot_index"), _ARMS: ("hand", "thumb", "pinky")}
# Scatter of such a line from frame to frame at a score of 1, in statures.
NOISE = 0.025
# To that is added this multiple of the variance that no swap explains, over this many frames.
UNREST, UNREST_FRAMES = 0.5, 9
# What a change between swapped and unswapped costs, as negative log odds. A clear swap gains over 10 a pair.
CHANGE_COST = 6.0
# What a second of overruling the detector costs. It is this that makes the longer side of a change the right one.
OVERRULE_COST_PER_S = 10.0
# A body that seems smaller than this share of its usual size is more likely crumpled by the detector than far away.
SMALLEST_SHARE = 0.67
# Sides are not compared across a longer gap: someone can turn round in it.
LONGEST_STEP_S = 0.3
# A frame whose shoulders shrink to this share of their width in nearby frames is half swapped, and no evidence: the
# smoothest way on from it would be the wrong way round.
COLLAPSED_SHARE = 0.6

# Swapped or not, as signs, in the three frames that an acceleration spans.
_SIGNS = 1 - 2 * np.array(list(np.ndindex(2, 2, 2)), np.float32)


def repair_sides(keypoints: Keypoints) -> Keypoints:
    """Swap left and right back, in the whole body or in the legs or arms alone, for keypoints with identities."""
    names, points = keypoints.joint_names, keypoints.keypoints.copy()
    mirror, seen = np.array(Skeleton(names).mirror), Sightings.of(keypoints)

    def exchange(rows: np.ndarray, endings: tuple[str, ...]) -> None:
        joints = np.flatnonzero([name.endswith(endings) for name in names])
        points[rows[:, None], joints] = points[rows[:, None], mirror[joints]]

    # A track's sides need not agree from one shot to the next.
    for _, rows in groups(keypoints.appearances(), keypoints.frame):
        if len(rows) < 3:
            continue
        usual_px = weighted_mean(seen.size_px[rows], seen.size_weight[rows])
        size_px = np.maximum(seen.size_px[rows], SMALLEST_SHARE * usual_px)
        lines, scores = _lines(points[rows], names, tuple(ACCELERATION))
        lines, time_s = lines / size_px[:, None], keypoints.timestamps[keypoints.frame[rows]]
        width, has_width = np.abs(lines[:, _SHOULDERS]), scores[:, _SHOULDERS] > 0
        scores[has_width & (width < COLLAPSED_SHARE * median_filter(width, UNREST_FRAMES) - NOISE)] = 0
        for evidence, followers in _PARTS.items():
            pairs = [list(ACCELERATION).index(part) for part in evidence]
            limits = np.array([ACCELERATION[part] for part in evidence], np.float32)
            at = _swapped(lines[:, pairs], scores[:, pairs], time_s, limits)
            if not len(at):
                continue
            lines[at[:, None], pairs] *= -1
            swapped = rows[at]
            exchange(swapped, evidence + followers)
            if evidence == _LEGS:
                # The hips are too narrow to judge by their motion; they went with the legs if they twist the trunk.
                shoulders, hips = _lines(points[swapped], names, ("shoulder", "hip"))[0].T
                exchange(swapped[(shoulders * hips.conj()).real < 0], ("hip",))
    return replace(keypoints, keypoints=points)


def _lines(keypoints: np.ndarray, names: tuple[str, ...], parts: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Turn (T, K, 3) keypoints into (T, P) lines from right to left joints, and their scores; 0 if one is absent."""
    points, score = named_places(keypoints, names, both(*parts))
    score = np.minimum(score[:, ::2], score[:, 1::2])
    return (points[:, ::2] - points[:, 1::2]) * (score > 0), score


def _swapped(line: np.ndarray, score: np.ndarray, time_s: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the indices of the frames in which (T, P) lines, in statures, are reversed."""
    usable = np.flatnonzero(score.any(1))
    if len(usable) < 3:
        return usable[:0]
    line, score = line[usable], score[usable]
    step_s = np.diff(time_s[usable])[:, None].astype(np.float32)
    share = step_s[:-1] / (step_s[:-1] + step_s[1:])
    score = np.minimum(np.minimum(score[:-2], score[1:-1]), score[2:]) * (
        np.maximum(step_s[:-1], step_s[1:]) < LONGEST_STEP_S
    )
    before, now, after = (1 - share) * line[:-2], line[1:-1], share * line[2:]
    # In the order of the first four `_SIGNS`; the others are their opposites.
    bend = np.abs([now - before - after, now - before + after, now + before + after, now + before - after]) ** 2
    # Where joints jump about whichever way round they are put, a jump proves nothing.
    noise = NOISE**2 + UNREST * uniform_filter1d(bend.min(0) * score, UNREST_FRAMES, axis=0)
    trust = score / (noise + score * (limits * step_s[:-1] * step_s[1:] / 2) ** 2) / 4
    cost = 3 * np.einsum("stp->st", np.log1p(bend * trust))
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
    """Viterbi: return (T,) flags, given the (T - 2, 8) costs of each three in a row and 4 costs of the first two."""
    choices, (s0, s1, s2, s3) = [], totals
    for c0, c1, c2, c3, c4, c5, c6, c7 in zip(*cost.T.tolist(), strict=True):
        a, b, c, d, e, f, g, h = s0 + c0, s0 + c1, s1 + c2, s1 + c3, s2 + c4, s2 + c5, s3 + c6, s3 + c7
        choices.append(choice := (e < a, f < b, g < c, h < d))
        s0, s1, s2, s3 = e if choice[0] else a, f if choice[1] else b, g if choice[2] else c, h if choice[3] else d
    totals = [s0, s1, s2, s3]
    flags = list(divmod(totals.index(min(totals)), 2))[::-1]
    for choice in reversed(choices):
        flags.append(choice[2 * flags[-1] + flags[-2]])
    return np.array(flags[::-1], bool)
