"""The average adult, and what it tells of joints and statures that were not measured."""

import numpy as np

from monomocap.core.skeleton import BODY, LANDMARKS, both

# The mean of men and women in Europe and North America, in shoes.
ADULT_STATURE_M = 1.73
# Standard deviation of log stature among adults of both sexes.
ADULT_STATURE_SPREAD = 0.05
# Heel and toe joints lie inside the shoe, this share of stature above the ground.
SOLE_SHARE = 0.015

_CENTRE = {
    "pelvis": (0, 0, 0.53),
    "spine": (0, -0.01, 0.675),
    "neck": (0, -0.005, 0.83),
    "head_top": (0, 0.015, 1),
    "nose": (0, 0.072, 0.915),
}
_RIGHT = {
    "ear": (0.044, 0.008, 0.928),
    "eye": (0.019, 0.058, 0.937),
    "shoulder": (0.103, 0, 0.812),
    "elbow": (0.12, -0.01, 0.645),
    "wrist": (0.125, 0.025, 0.5),
    "hip": (0.06, 0, 0.53),
    "knee": (0.06, 0, 0.285),
    "ankle": (0.06, -0.025, 0.045),
    "heel": (0.06, -0.057, SOLE_SHARE),
    "big_toe": (0.06, 0.073, SOLE_SHARE),
}
_JOINTS = _CENTRE | {
    f"{side}_{part}": (sign * x, y, z)
    for part, (x, y, z) in _RIGHT.items()
    for side, sign in (("left", -1), ("right", 1))
}

STANDING = np.array([_JOINTS[name] for name in LANDMARKS.names], np.float32)
"""(K, 3) `LANDMARKS` of a person one unit tall who stands at the origin and faces +Y, with Z up."""

_STACKED = dict.fromkeys(("spine", "neck", "head_top"), 1.0) | dict.fromkeys(both("knee", "ankle"), 0.5)
_STATURE_WEIGHTS = np.array([_STACKED.get(end, 0) for _, end in BODY.edges], np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., 3) vectors to length one; zero vectors stay zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def length(vectors: np.ndarray) -> np.ndarray:
    """Return the lengths of (..., C) vectors. This is several times faster than `numpy.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def axes(right: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Return (..., 3, 3) whose rows point right, forwards and up. `up` is kept exactly, `right` as nearly as can be."""
    up = unit(up)
    forward = unit(_cross(up, right))
    return np.stack([_cross(forward, up), forward, up], -2)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`numpy.cross` spends most of its time on checks when the arrays are as small as one photograph's."""
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return first[..., ahead] * second[..., behind] - first[..., behind] * second[..., ahead]


def stature(points: np.ndarray) -> np.ndarray:
    """Estimate the (...) stature of (..., J, 3) bodies in any pose from their head, trunk and legs."""
    total, standard = (length(BODY.bones(body)) @ _STATURE_WEIGHTS for body in (points, STANDING))
    return total / standard


def complete(points: np.ndarray) -> np.ndarray:
    """Fill the NaN joints of (..., K, 3) `LANDMARKS` from the twelve limb joints, as the average adult has them."""
    points = points.copy()

    def joint(name: str) -> np.ndarray:
        return points[..., LANDMARKS.index(name), :]

    def fill(name: str, guess: np.ndarray) -> None:
        np.copyto(joint(name), guess, where=np.isnan(joint(name)))

    def hang(name: str, anchor: str, frame: np.ndarray) -> None:
        offset = STANDING[LANDMARKS.index(name)] - STANDING[LANDMARKS.index(anchor)]
        fill(name, joint(anchor) + size * (offset @ frame))

    joint("pelvis")[:] = (joint("left_hip") + joint("right_hip")) / 2
    trunk = (joint("left_shoulder") + joint("right_shoulder")) / 2 - joint("pelvis")
    size = length(trunk)[..., None] / (_RIGHT["shoulder"][2] - _RIGHT["hip"][2])
    chest = axes(joint("right_shoulder") - joint("left_shoulder"), trunk)
    hang("spine", "pelvis", chest)
    hang("neck", "pelvis", chest)
    for name in ("head_top", "nose", *both("ear", "eye")):
        hang(name, "neck", chest)
    for knee, ankle, heel, toe in (both("knee", "ankle", "heel", "big_toe")[side::2] for side in (0, 1)):
        shank = axes(joint("right_hip") - joint("left_hip"), joint(knee) - joint(ankle))
        hang(heel, ankle, shank)
        hang(toe, ankle, shank)
    return points
