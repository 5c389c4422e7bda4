"""The orders in which other tools list joints, for files that do not name them."""

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.skeleton import Skeleton, both


def _side(side: str, *parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts)


_ARM, _LEG, _FOOT = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"), ("big_toe", "small_toe", "heel")
_COCO = ("nose", *both("eye", "ear", *_ARM, *_LEG))
_OPENPOSE_TOP = ("nose", "neck", *_side("right", *_ARM), *_side("left", *_ARM))
_OPENPOSE_REST = (*_side("right", *_LEG), *_side("left", *_LEG), "right_eye", "left_eye", "right_ear", "left_ear")
_OPENPOSE_FEET = (*_side("left", *_FOOT), *_side("right", *_FOOT))

LAYOUTS: dict[str, tuple[str, ...]] = {
    "coco17": _COCO,
    "coco18": (*_OPENPOSE_TOP, *_OPENPOSE_REST),
    "body25": (*_OPENPOSE_TOP, "pelvis", *_OPENPOSE_REST, *_OPENPOSE_FEET),
    "body25b": (*_COCO, "upper_neck", "head_top", *_OPENPOSE_FEET),
    "halpe26": (*_COCO, "head_top", "neck", "pelvis", *both(*_FOOT)),
}
"""The choices of `--skeleton`."""

_FACE = ("nose", *both("eye", "ear"))
# Read in the wrong order, a "face" takes in an arm or an ankle and comes out several times as large.
CLEARLY_SMALLER_FACE = 0.4


def choose_layout(points: np.ndarray, skeleton: str | None) -> tuple[str, ...]:
    """Name the joints of (R, K, 3) keypoints: as `skeleton` says, or else by their number and where they lie."""
    count = points.shape[1]
    if skeleton is not None:
        names = named_layout(skeleton)
        if len(names) != count:
            raise InputError(f"has {count} joints a person, but --skeleton {skeleton} has {len(names)}")
        return names
    candidates = [name for name, names in LAYOUTS.items() if len(names) == count]
    if not candidates:
        raise InputError(f"has {count} joints a person, which fits no --skeleton ({', '.join(LAYOUTS)})")
    if len(candidates) == 1:
        return LAYOUTS[candidates[0]]
    sizes = np.array([_face_size(points, LAYOUTS[name]) for name in candidates])
    smallest, second = np.sort(sizes)[:2]
    if not smallest < CLEARLY_SMALLER_FACE * second:
        raise InputError(f"its {count} joints could be in several orders; give --skeleton {' or '.join(candidates)}")
    return LAYOUTS[candidates[sizes.argmin()]]


def named_layout(skeleton: str) -> tuple[str, ...]:
    """Look up a layout, however its name is spelt: `BODY_25B` is `body25b`."""
    name = skeleton.lower().replace("_", "").replace("-", "")
    if name not in LAYOUTS:
        raise InputError(f"--skeleton must be one of {', '.join(LAYOUTS)}, not {skeleton!r}")
    return LAYOUTS[name]


def _face_size(points: np.ndarray, names: tuple[str, ...]) -> float:
    """The usual extent of the face as a share of the whole person's; NaN if no face has three points."""
    pixels = np.where(points[..., 2:] > 0, points[..., :2], np.nan)
    face = pixels[:, Skeleton(names).indices(_FACE)]
    seen = np.isfinite(face[..., 0]).sum(1) >= 3
    if not seen.any():
        return np.nan
    part, whole = (np.hypot(*(np.nanmax(each[seen], 1) - np.nanmin(each[seen], 1)).T) for each in (face, pixels))
    return float(np.median(part / np.maximum(whole, 1e-9)))
