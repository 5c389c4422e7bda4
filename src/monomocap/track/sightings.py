"""What each detection says about a person: place, pose, apparent size, strength and looks.

Image points are complex numbers, x + iy, so that a distance is `abs(a - b)`. Lengths are in statures unless named px.
"""

from dataclasses import dataclass

import numpy as np

from monomocap.core import Keypoints, Skeleton
from monomocap.core.parallel import chunks
from monomocap.core.skeleton import SIDES, both, mirrored

# How far each joint lies above the middle of an upright adult.
_RISE = {"head_top": 0.42, "nose": 0.35, "ear": 0.36, "neck": 0.26, "shoulder": 0.24, "elbow": 0.06, "wrist": -0.08}
_RISE |= {"pelvis": -0.05, "hip": -0.05, "knee": -0.3, "ankle": -0.53}
# Each bone's usual length in an image, and how well it shows size: arms and widths are often foreshortened.
_SIDE_BONES = {
    ("shoulder", "hip"): (0.29, 1.0),
    ("hip", "knee"): (0.23, 0.7),
    ("knee", "ankle"): (0.23, 0.7),
    ("shoulder", "elbow"): (0.16, 0.3),
    ("elbow", "wrist"): (0.12, 0.05),
    ("ear", "shoulder"): (0.12, 0.2),
}
_BONES = {(f"{side}_{a}", f"{side}_{b}"): bone for (a, b), bone in _SIDE_BONES.items() for side in SIDES} | {
    ("left_shoulder", "right_shoulder"): (0.16, 0.03),
    ("neck", "nose"): (0.11, 0.05),
    ("nose", "left_ear"): (0.06, 0.02),
    ("nose", "right_ear"): (0.06, 0.02),
}
_PAIRED = both("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = Skeleton(("head_top", "nose", "neck", "pelvis", *_PAIRED), tuple(_BONES))
"""The joints that are compared. Feet and eyes add noise and little else."""
MIRROR = np.array(JOINTS.mirror)
_PARTS = [name.partition("_")[2] if mirrored(name) != name else name for name in JOINTS.names]
_UPRIGHT = np.array([-1j * _RISE[part] for part in _PARTS], np.complex64)

# A head and shoulders are a whole person to a webcam, so strength is the mean of only this many best scores.
STRENGTH_JOINTS = 6
# A detection of this strength or more is rarely a ghost, in any detector whose scores run from 0 to 1.
STRONG = 0.4
# An absent joint is put where an upright body has it, and counts this much, so that any two poses can be compared.
GUESS_WEIGHT = 0.005
# Someone who shows no bone at all is taken to be this share of the image's height.
UNKNOWN_SIZE = 0.2


@dataclass(frozen=True)
class Sightings:
    """One row per detection. Indexing selects rows."""

    centre: np.ndarray
    """(R,) the middle of the body in pixels, even if only part of it is seen."""
    pose: np.ndarray
    """(R, J) pixels of `JOINTS` from the centre."""
    weight: np.ndarray
    """(R, J) how far each joint can be trusted, up to 1."""
    size_px: np.ndarray
    """(R,) apparent stature, which stands for the distance from the camera."""
    size_weight: np.ndarray
    """(R,) how far the size can be trusted, up to 1."""
    strength: np.ndarray
    """(R,) how sure the detector is that this is a person, up to 1."""
    looks: np.ndarray
    """(R, A) appearance: zeros where it is unknown, and A = 0 without pixels."""

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: slice | np.ndarray) -> "Sightings":
        return Sightings(*[values[rows] for values in vars(self).values()])

    @classmethod
    def of(cls, keypoints: Keypoints) -> "Sightings":
        """Describe every row."""
        parts = (_describe(keypoints, rows) for rows in chunks(len(keypoints)))
        looks = np.zeros((len(keypoints), 0)) if keypoints.appearance is None else keypoints.appearance
        looks = looks.astype(np.float32)
        looks[~np.isfinite(looks)] = 0
        centre, pose, weight, size_px, size_weight, strength = map(np.concatenate, zip(*parts, strict=True))
        return cls(centre, pose, weight, size_px, size_weight, strength, looks)


def _describe(keypoints: Keypoints, rows: slice) -> tuple[np.ndarray, ...]:
    points, score = named_places(keypoints.keypoints[rows], keypoints.joint_names, JOINTS.names)
    size_px, size_weight = _size(points, score, UNKNOWN_SIZE * keypoints.image_size[1])
    upright = _UPRIGHT * size_px[:, None]
    centre = weighted_mean(points - upright, score)
    pose = np.where(score > 0, points - centre[:, None], upright)
    usable = max(1, min(STRENGTH_JOINTS, len(set(JOINTS.names) & set(keypoints.joint_names))))
    strength = np.einsum("rj->r", np.sort(score)[:, -usable:]) / usable
    return centre, pose, np.maximum(score, GUESS_WEIGHT), size_px, size_weight, strength


def places(keypoints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split (..., 3) keypoints into complex pixels and scores up to 1, both 0 for an absent joint."""
    keypoints = np.where(np.isnan(keypoints), 0, keypoints)
    return keypoints[..., 0] + 1j * keypoints[..., 1], np.minimum(keypoints[..., 2], 1)


def named_places(
    keypoints: np.ndarray, names: tuple[str, ...], wanted: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (R, J) `places` of the wanted joints, given (R, K, 3) keypoints and their names."""
    points, score = places(keypoints.take([names.index(name) if name in names else 0 for name in wanted], 1))
    lacking = [joint for joint, name in enumerate(wanted) if name not in names]
    points[:, lacking], score[:, lacking] = 0, 0
    return points, score


def weighted_mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Average along the last axis; 0 where nothing has weight."""
    return np.vecdot(weight, values) / (np.einsum("...j->...", weight) + 1e-12)


def _size(points: np.ndarray, score: np.ndarray, unknown_px: float) -> tuple[np.ndarray, np.ndarray]:
    usual, worth = np.array(list(_BONES.values()), np.float32).T
    weight = np.minimum(score[:, JOINTS.parents], score[:, JOINTS.children]) * worth
    size_px = weighted_mean(np.abs(points[:, JOINTS.parents] - points[:, JOINTS.children]) / usual, weight)
    return np.where(size_px > 0, size_px, unknown_px), weight.sum(1) / worth.sum() + 1e-4
