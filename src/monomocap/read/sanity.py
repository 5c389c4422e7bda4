"""Keypoints that are well formed but cannot be meant: other units, another image, or no person at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.keypoints import Keypoints
from monomocap.core.skeleton import LIMB_JOINTS

# Fewer of the twelve limb joints than this is not a human skeleton.
FEWEST_LIMB_JOINTS = 4
# Coordinates within this were written as shares of the image, not as pixels.
LARGEST_SHARE = 1.5
# A joint more than this many image sizes from the centre stands for "absent", as -9999 does in some files.
FARTHEST = 2.0
# Strays can outnumber real people, but if less than this share of the joints is left, the image size is wrong.
LEAST_LEFT = 0.1
# Nobody can be followed between frames this far apart; the timestamps are likelier milliseconds.
LONGEST_INTERVAL_S = 4.0


def check_human(joint_names: Sequence[str]) -> None:
    """Refuse the joints of an animal or a thing."""
    if len(set(joint_names) & set(LIMB_JOINTS)) < FEWEST_LIMB_JOINTS:
        raise InputError(
            f"its joints are not a person's: it has {', '.join(repr(name[:30]) for name in joint_names[:3])}, "
            "but lacks human joints such as left_shoulder, right_hip and left_knee"
        )


def _check_intervals(keypoints: Keypoints) -> None:
    """Refuse frames that are too far apart to be a video's."""
    intervals = np.diff(keypoints.timestamps)[np.diff(keypoints.shot) == 0]
    if len(intervals) and (usual := np.median(intervals)) > LONGEST_INTERVAL_S:
        raise InputError(f"its frames are {usual:.3g} seconds apart; give the true rate with --fps, or --stills")


def strays(points: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
    """Return (R, K) whether (R, K, 3) pixels lie too far outside the image to be meant. Refuses if nearly all do."""
    away = np.maximum(*(np.abs(points[..., axis] / np.float32(side) - 0.5) for axis, side in enumerate(image_size)))
    stray = away > FARTHEST
    if stray.sum() > (1 - LEAST_LEFT) * np.isfinite(away).sum():
        raise InputError("most of its keypoints lie far outside its image size of {}x{}".format(*image_size))
    return stray


def sane(keypoints: Keypoints) -> Keypoints:
    """Return keypoints without the joints that lie far outside the image, or refuse them."""
    check_human(keypoints.joint_names)
    _check_intervals(keypoints)
    points = keypoints.keypoints
    if np.fmax.reduce(np.abs(points[..., :2]), None, initial=np.nan) <= LARGEST_SHARE:
        raise InputError("its coordinates are shares of the image, not pixels")
    stray = strays(points, keypoints.image_size)
    return replace(keypoints, keypoints=np.where(stray[..., None], np.nan, points)) if stray.any() else keypoints
