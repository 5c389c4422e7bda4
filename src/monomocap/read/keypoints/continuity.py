"""Whether people continue from frame to frame, and whether a file's own numbers for them do."""

import numpy as np

from monomocap.core.body import length, unit
from monomocap.read.keypoints.detections import NOBODY

# This many pairs of frames, and this many of the surest people in each, say as much as all of them.
PAIRS, PEOPLE = 100, 8
# From one frame to the next a person moves less than this, and changes their pose by less than that, in body sizes.
# Both hold for most people down to five frames a second.
STEP, CHANGE = 0.4, 0.08
# A detector's joints tremble by this much besides, which is a large share of someone far away.
NOISE_PX = 3.0
# In a video most people continue. In photographs a few seem to, by chance.
CONTINUING_SHARE = 0.5
# A number has passed to someone else if it moved this far, in body sizes, and this many times further than they did.
JUMP, JUMP_RATIO = 0.05, 3.0
# Random directions in this many dimensions are all far apart.
_DIMENSIONS = 32


def people_continue(points: np.ndarray, frame: np.ndarray) -> bool:
    """Say whether the (R, K, 3) people of a frame are mostly found again in the next. Rows are sorted by frame."""
    bounds = np.flatnonzero(np.diff(frame, prepend=-1, append=-1))
    starts = range(len(bounds) - 2)
    found = total = 0.0
    for start in starts[:: len(starts) // PAIRS + 1]:
        # A crowd's comings and goings do not count against the few who are in both frames.
        few, many = sorted((points[bounds[at] : bounds[at + 1]] for at in (start, start + 1)), key=len)
        strength = np.nan_to_num(few[..., 2]).mean(1) ** 2
        for person in np.argsort(-strength)[:PEOPLE]:
            step, change = _apart(few[person], many)
            found += (
                strength[person]
                * ((step < STEP) & (change < CHANGE + min(NOISE_PX / _size(few[person]), CHANGE))).any()
            )
            total += strength[person]
    return bool(found >= CONTINUING_SHARE * total)


def looks_of(points: np.ndarray, frame: np.ndarray, identity: np.ndarray | None) -> np.ndarray | None:
    """Turn a file's (R,) identities into (R, A) appearances, or None if they only count the people in each frame.

    The tracker then weighs them as it would clothes, and still merges duplicates and drops ghosts as for any file.
    """
    if identity is None or len(np.unique(identity[identity != NOBODY])) < 2:
        return None
    order = np.lexsort((frame, identity))
    follows = (np.diff(identity[order]) == 0) & (np.diff(frame[order]) <= 1) & (identity[order[1:]] != NOBODY)
    before, after = order[:-1][follows], order[1:][follows]
    if not len(before):
        return None
    moved = sum(
        np.nan_to_num(np.abs(points[after, joint, 0] - points[before, joint, 0])) for joint in range(points.shape[1])
    )
    for pair in np.argsort(moved)[-PAIRS:]:
        first, stop = np.searchsorted(frame, frame[after[pair]] + np.array([-1, 0]))
        own = _apart(points[after[pair]], points[before[pair], None])[0][0]
        if own > max(JUMP, JUMP_RATIO * _apart(points[after[pair]], points[first:stop])[0].min(initial=np.inf)):
            return None
    numbers, index = np.unique(identity, return_inverse=True)
    looks = unit(np.random.default_rng(0).normal(size=(len(numbers), _DIMENSIONS))).astype(np.float16)
    looks[numbers == NOBODY] = np.nan
    return looks[index]


def _size(person: np.ndarray) -> float:
    """Return the diagonal of the box around (K, 3) joints."""
    xy = person[:, :2].astype(float)
    return float(np.hypot(*(np.fmax.reduce(xy) - np.fmin.reduce(xy)))) + 1e-12


def _apart(person: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (N,) mean distances from (K, 3) joints to (N, K, 3) others: as they lie, and with the middles together.

    Both are in sizes of the first person, and infinite for someone who shares no two joints with them.
    """
    person, others = person.astype(float), others.astype(float)
    weight = np.nan_to_num(np.minimum(person[:, 2], others[..., 2])) ** 2
    offset = np.nan_to_num(others[..., :2] - person[:, :2])
    weight /= weight.sum(1, keepdims=True) + 1e-30
    centred = offset - np.einsum("nk,nkc->nc", weight, offset)[:, None]
    size = _size(person)
    unknown = np.where((weight > 0).sum(1) < 2, np.inf, 0)
    return np.vecdot(weight, length(offset)) / size + unknown, np.vecdot(weight, length(centred)) / size + unknown
