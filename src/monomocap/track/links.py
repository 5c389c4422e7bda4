"""Joining the pieces of a broken track, with what is known from both sides of the gap."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from monomocap.core import Keypoints
from monomocap.core.rows import frame_rate, groups
from monomocap.track import costs
from monomocap.track.background import camera_drift, camera_moves, carried
from monomocap.track.sightings import JOINTS, Sightings
from monomocap.track.timeline import beginnings, pairs

# Beyond this, motion no longer says where a hidden person will come out.
LONGEST_LINK_S = 2.5
# Time constants over which the end of a piece is averaged: its motion, its pose, and its size and looks.
MOTION_S, POSE_S, BODY_S = 0.25, 0.04, 0.6
# A detector's error lasts about this long, so more frames than one in this time tell nothing new.
ERROR_S = 0.1
# What each second out of sight costs: most people are hidden only briefly.
HIDDEN_COST_PER_S = 1.0
# The error of a centre that rests on few joints, in statures.
PART_NOISE = 0.03
# Links are chosen for this many pieces at a time, in order of their ends, which keeps the work linear.
BLOCK = 500


@dataclass(frozen=True)
class _Ends:
    """How each of N pieces begins, or how it ends."""

    frame: np.ndarray
    centre: np.ndarray
    velocity: np.ndarray
    """Pixels a second against the background."""
    covariance: np.ndarray
    """(3, N): place², place by velocity, and velocity², in statures."""
    pose: np.ndarray
    weight: np.ndarray
    size_px: np.ndarray
    size_weight: np.ndarray
    looks: np.ndarray


def link(keypoints: Keypoints, seen: Sightings, piece: np.ndarray, limit: float) -> np.ndarray:
    """Join the (R,) pieces that continue each other at a cost below `limit`, and return the new (R,) labels."""
    last = np.zeros(piece.max() + 1, int)
    np.maximum.at(last, piece, keypoints.frame)
    order = np.lexsort((keypoints.frame, piece, last[piece]))
    frame, new = keypoints.frame[order], beginnings(piece[order])
    moves, first = camera_moves(keypoints), np.flatnonzero(new)
    drift = camera_drift(seen.centre[order], frame, new, moves)
    ends = first, np.append(first[1:], len(new)) - 1
    head, tail = (_ends(seen, order, frame, keypoints.timestamps, drift, new, at) for at in ends)

    by_start = np.argsort(head.frame, kind="stable")
    horizon = np.searchsorted(keypoints.timestamps, keypoints.timestamps[tail.frame] + LONGEST_LINK_S, "right")
    horizon = np.minimum(horizon, np.searchsorted(keypoints.shot, keypoints.shot[tail.frame], "right"))
    a, b = pairs(*np.searchsorted(head.frame[by_start], [tail.frame + 1, horizon]))
    a, b, cost = _link_costs(tail, head, a, by_start[b], keypoints.timestamps, moves, limit)
    labels = np.empty_like(piece)
    labels[order] = joined(*_cheapest(a, b, cost - limit, len(first)), len(first))[np.cumsum(new) - 1]
    return labels


def joined(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """Label `count` items so that each of `a` has the label of its partner in `b`."""
    if not len(a):
        return np.arange(count)
    return connected_components(csr_array((np.ones(len(a)), (a, b)), (count, count)), directed=False)[1]


def _ends(
    seen: Sightings,
    order: np.ndarray,
    frame: np.ndarray,
    timestamps: np.ndarray,
    drift: np.ndarray,
    new: np.ndarray,
    at: np.ndarray,
) -> _Ends:
    """Describe each piece at its row `at`, from the rows around it. All but `seen` are laid out in `order`."""
    piece, time_s = np.cumsum(new) - 1, timestamps[frame]
    near = np.flatnonzero(np.abs(time_s - time_s[at][piece]) < 4 * BODY_S)
    share = np.minimum(1 / frame_rate(timestamps) / ERROR_S, 1)
    piece, found = piece[near], seen[order[near]]
    offset_s, first = time_s[near] - time_s[at][piece], np.flatnonzero(beginnings(piece))

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first)

    body = np.exp(-np.abs(offset_s) / BODY_S) * share
    size_weight = total(body * found.size_weight)
    size_px = total(body * found.size_weight * found.size_px) / size_weight
    looks = total((body * found.weight.mean(1) ** 2).astype(np.float32)[:, None] * found.looks)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-20
    recent = np.exp(-np.abs(offset_s) / POSE_S).astype(np.float32)[:, None] * found.weight
    pose = total(recent * found.pose) / total(recent)

    # A straight line through the centres, in which a centre counts less the more the person could have turned since.
    variance = PART_NOISE**2 * len(JOINTS) / 2 / found.weight.sum(1) / share
    trust = np.exp(-np.abs(offset_s) / MOTION_S) / (variance + costs.AGILITY * np.abs(offset_s) ** 3 / 3)
    path = found.centre - drift[near] + drift[at][piece]
    s0, s1, s2 = total(trust), total(trust * offset_s), total(trust * offset_s**2) + 1 / costs.UNKNOWN_SPEED
    place, cross, speed = covariance = np.stack([s2, -s1, s0]) / (s0 * s2 - s1**2)
    x0, x1 = total(trust * path), total(trust * path * offset_s)
    centre, velocity = place * x0 + cross * x1, cross * x0 + speed * x1
    weight = np.maximum.reduceat(recent, first)
    return _Ends(frame[at], centre, velocity, covariance, pose, weight, size_px, np.minimum(size_weight, 1), looks)


def _link_costs(
    tail: _Ends,
    head: _Ends,
    a: np.ndarray,
    b: np.ndarray,
    timestamps: np.ndarray,
    moves: np.ndarray | None,
    limit: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs in which piece `b` may continue piece `a` at a cost below `limit`, and that cost."""
    gap_s = timestamps[head.frame[b]] - timestamps[tail.frame[a]]
    centre, beside = carried(tail.centre[a] + np.array([[0], [1j]]), tail.frame[a], head.frame[b], moves)
    turn = (beside - centre) / 1j
    velocity, size_px = tail.velocity[a] * turn, tail.size_px[a] * np.abs(turn)
    size_weights = tail.size_weight[a], head.size_weight[b]
    scale = (size_px * size_weights[0] + head.size_px[b] * size_weights[1]) / sum(size_weights)

    miss, change = (head.centre[b] - centre - velocity * gap_s) / scale, (head.velocity[b] - velocity) / scale
    covariance = tail.covariance[:, a]
    costs.loosen(covariance, gap_s)
    place, cross, speed = covariance + head.covariance[:, b]
    cost = costs.surprise(np.abs(miss) ** 2, place, 2) + HIDDEN_COST_PER_S * gap_s
    swerve = costs.surprise(np.abs(change - cross / place * miss) ** 2, speed - cross**2 / place, 2)
    stranger = costs.surprise(np.abs(head.velocity[b] / scale) ** 2, costs.UNKNOWN_SPEED, 2)
    # A piece of one frame shows no velocity, so there is none to compare.
    cost += (swerve - stranger) * (1 - head.covariance[2, b] / costs.UNKNOWN_SPEED)
    cost += costs.size_cost(head.size_px[b] / size_px, np.minimum(*size_weights), gap_s)

    near = cost < limit + costs.LOOKS_LIMIT
    a, b, cost, gap_s, scale = a[near], b[near], cost[near], gap_s[near], scale[near, None]
    weight = np.minimum(tail.weight[a], head.weight[b])
    cost += costs.pose_cost(tail.pose[a] / scale, head.pose[b] / scale, weight, gap_s)
    cost += costs.looks_cost(np.vecdot(tail.looks[a], head.looks[b]))
    return a[cost < limit], b[cost < limit], cost[cost < limit]


def _cheapest(a: np.ndarray, b: np.ndarray, cost: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Choose the pairs with the lowest sum of negative costs, using each `a` and each `b` at most once."""
    taken, chosen = np.zeros(count, bool), [np.zeros((2, 0), int)]
    for _, block in groups(a // BLOCK):
        block = block[~taken[b[block]]]
        (tails, row), (heads, column) = (np.unique(end[block], return_inverse=True) for end in (a, b))
        gain = np.zeros((len(tails), len(heads)))
        gain[row, column] = -cost[block]
        row, column = linear_sum_assignment(gain, maximize=True)
        chosen.append(np.stack([tails[row], heads[column]])[:, gain[row, column] > 0])
        taken[chosen[-1][1]] = True
    a, b = np.concatenate(chosen, 1)
    return a, b
