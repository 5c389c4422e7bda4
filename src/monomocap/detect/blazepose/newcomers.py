"""Decides whether a first glimpse is of a real person who is not yet followed."""

from collections.abc import Sequence

import numpy as np

from monomocap.detect.blazepose.crops import Pyramid, tilt
from monomocap.detect.blazepose.litert import Network
from monomocap.detect.blazepose.networks import find_pose
from monomocap.detect.blazepose.pose import Pose

# Clutter reaches a quality of about 0.45, and more when the pose may lie at any angle.
UPRIGHT_QUALITY, TILTED_QUALITY = 0.47, 0.58
UPRIGHT_TILT = np.radians(30)
SURE_PRESENCE = 0.8
# A badly aimed crop of a real person falls short of the quality needed by up to this much.
SHORTFALL, PROMISING_PRESENCE = 0.08, 0.3
# A real person's joints stay within this many radii when the crop is mirrored; those seen in clutter do not.
AGREEMENT = 0.12
# With fewer pixels than this from hips to head there are no limbs to see.
LEAST_RADIUS_PX = 16


def _quality_needed(pose: Pose) -> float:
    return UPRIGHT_QUALITY if abs(tilt(pose.circle)) < UPRIGHT_TILT else TILTED_QUALITY


def is_promising(pose: Pose) -> bool:
    """Say whether a pose is worth another look."""
    near_enough = pose.quality > _quality_needed(pose) - SHORTFALL
    return near_enough and pose.presence > PROMISING_PRESENCE and pose.radius > LEAST_RADIUS_PX


def confirm(landmarker: Network, image: Pyramid, pose: Pose, known: Sequence[Pose]) -> Pose | None:
    """Aim again up to three times, and return the person once a plain and a mirrored look in a row agree on one."""
    for mirror in (True, False, True):
        if not is_promising(pose) or pose.is_among(known):
            return None
        before, pose = pose, find_pose(landmarker, image, pose.circle, known, mirror=mirror)
        if (
            (pose.quality + before.quality) / 2 > _quality_needed(pose)
            and min(pose.presence, before.presence) > SURE_PRESENCE
            and pose.unsided_gaps(before).mean() < AGREEMENT
        ):
            best = max(pose, before, key=lambda look: look.quality)
            return None if best.is_among(known) else best
    return None
