"""Deciding which prediction or detection belongs to which labelled person, by where they are in the image."""

from collections.abc import Callable

import numpy as np

from monomocap.core.body import length
from monomocap.core.skeleton import LIMB_JOINTS, Skeleton
from monomocap.evaluation.recording import Recording
from monomocap.track.timeline import counting

# MuPoTS's script counts these joints when they are this close along both axes of the image.
MATCHED_JOINTS, MATCH_PX = Skeleton(("neck", *LIMB_JOINTS)), 40
# MonoLoco's threshold, which both papers' KITTI figures go back to.
LEAST_OVERLAP = 0.3
# Joints lie inside the outline that a box is drawn round: by about these shares of their width and height a side.
BOX_MARGIN = np.array([0.2, 0.1])

Rule = Callable[[Recording, np.ndarray, np.ndarray, tuple[str, ...]], np.ndarray]
"""Given P pairs as (P,) rows of a recording and (P, K, 2) named pixels, lists those that may match, best first."""


def same_frame(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of every pair of rows that are in one frame, given two tables' frames."""
    order = np.argsort(second, kind="stable")
    low, high = (np.searchsorted(second[order], first, side) for side in ("left", "right"))
    row, nth = counting(high - low)
    return row, order[low[row] + nth]


def match(
    recording: Recording, frame: np.ndarray, pixels: np.ndarray, names: tuple[str, ...], rule: Rule
) -> np.ndarray:
    """Return, for each row of the recording, its own one of (P, K, 2) poses in the (P,) frames, or -1."""
    rows, poses = same_frame(recording.frame, frame)
    preferred = rule(recording, rows, pixels[poses], names)
    chosen, taken = [-1] * len(recording.frame), set()
    for row, pose in zip(rows[preferred].tolist(), poses[preferred].tolist(), strict=True):
        if chosen[row] < 0 and pose not in taken:
            chosen[row] = pose
            taken.add(pose)
    return np.array(chosen, int)


def by_joints(recording: Recording, rows: np.ndarray, pixels: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """MuPoTS's rule: each person in turn takes the free pose with the most joints close to their own."""
    close = (np.abs(_offsets(recording, rows, pixels, names)) < MATCH_PX).all(-1).sum(-1)
    order = np.lexsort((-close, rows))
    return order[close[order] > 0]


def nearest(recording: Recording, rows: np.ndarray, pixels: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """For sets of one person: the nearest pose counts, however far off it is."""
    distances = np.ma.masked_invalid(length(_offsets(recording, rows, pixels, names)))
    return np.argsort(distances.mean(-1).filled(np.inf), kind="stable")


def by_boxes(recording: Recording, rows: np.ndarray, pixels: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """KITTI's rule: the pairs whose boxes have the largest intersection over union come first."""
    assert recording.boxes is not None
    low, high = np.fmin.reduce(pixels, 1), np.fmax.reduce(pixels, 1)
    low, high = low - BOX_MARGIN * (high - low), high + BOX_MARGIN * (high - low)
    true_low, true_high = np.split(recording.boxes[rows], 2, 1)
    common = (np.minimum(high, true_high) - np.maximum(low, true_low)).clip(0).prod(1)
    overlap = common / np.maximum((high - low).prod(1) + (true_high - true_low).prod(1) - common, 1e-9)
    order = np.argsort(-overlap, kind="stable")
    return order[overlap[order] >= LEAST_OVERLAP]


def _offsets(recording: Recording, rows: np.ndarray, pixels: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    return MATCHED_JOINTS.gather(pixels, names) - MATCHED_JOINTS.gather(recording.pixels[rows], recording.joint_names)
