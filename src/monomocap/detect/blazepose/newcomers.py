"""Decides whether a first glimpse is of a real person who is not yet followed."""

from collections.abc import Sequence

import numpy as np

from monomocap.core.skeleton import both
from monomocap.detect.blazepose.crops import JOINTS, tilt
from monomocap.detect.blazepose.networks import find_pose
from monomocap.detect.blazepose.pose import Pose
from monomocap.detect.blazepose.runtime import Network
from monomocap.read.picture import Picture

# Clutter reaches a quality of about 0.45 as an ordinary pose, and more when it may take any shape at any angle.
ORDINARY_QUALITY, ODD_QUALITY = 0.47, 0.58
# An ordinary pose is upright, and either has its ankles this many radii below its hips or shows a clear face.
UPRIGHT_TILT = np.radians(30)
STANDING_LEGS = 0.5
CLEAR_FACE = 0.85
SURE_PRESENCE = 0.8
# A badly aimed crop of a real person falls short of the quality needed by up to this much.
SHORTFALL, PROMISING_PRESENCE = 0.08, 0.3
# A real person's joints stay within this many radii when the crop is mirrored; those seen in clutter do not.
AGREEMENT = 0.12
# With fewer pixels than this from hips to head there are no limbs to see.
LEAST_RADIUS_PX = 16


_ANKLES = JOINTS.indices(both("ankle"))
_FACE = JOINTS.indices(("nose", *both("eye", "ear")))


def quality_needed(pose: Pose) -> float:
    """Return the quality above which a pose of this shape is a person."""
    standing = pose.joints[_ANKLES, 1].mean() - pose.circle[0, 1] > STANDING_LEGS * pose.radius
    ordinary = abs(tilt(pose.circle)) < UPRIGHT_TILT and (standing or pose.peaks[_FACE].mean() > CLEAR_FACE)
    return ORDINARY_QUALITY if ordinary else ODD_QUALITY


def is_promising(pose: Pose) -> bool:
    """Say whether a pose is worth another look."""
    near_enough = pose.quality > quality_needed(pose) - SHORTFALL
    return near_enough and pose.presence > PROMISING_PRESENCE and pose.radius > LEAST_RADIUS_PX


def confirm(landmarker: Network, image: Picture, pose: Pose, known: Sequence[Pose]) -> Pose | None:
    """Aim again up to three times, and return the person once a plain and a mirrored look in a row agree on one."""
    for mirror in (True, False, True):
        if not is_promising(pose) or pose.is_among(known):
            return None
        before, pose = pose, find_pose(landmarker, image, pose.circle, known, mirror=mirror)
        if (
            (pose.quality + before.quality) / 2 > quality_needed(pose)
            and min(pose.presence, before.presence) > SURE_PRESENCE
            and pose.sided_as(before).gaps(before).mean() < AGREEMENT
        ):
            best = max(pose, before, key=lambda look: look.quality)
            return None if best.is_among(known) else best
    return None
