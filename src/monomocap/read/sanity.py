"""Keypoints that are well formed but cannot be meant: other units, another image, or no person at all."""

from dataclasses import replace

import numpy as np

from monomocap.core import InputError, Keypoints
from monomocap.core.skeleton import LIMB_JOINTS

# Fewer of the twelve limb joints than this is not a human skeleton.
FEWEST_LIMB_JOINTS = 4
# Coordinates that all lie within this were written as shares of the image, not as pixels.
LARGEST_SHARE = 1.5
# A joint more than this many image sizes from the centre stands for "absent", as -9999 does in some files.
FARTHEST = 2.0
# Nobody can be followed between frames this far apart; the timestamps are likelier milliseconds.
LONGEST_INTERVAL_S = 4.0


def sane(keypoints: Keypoints) -> Keypoints:
    """Return keypoints without the joints that lie far outside the image, or refuse them."""
    if len(set(keypoints.joint_names) & set(LIMB_JOINTS)) < FEWEST_LIMB_JOINTS:
        raise InputError(f"its joints are not a person's: they should have names such as {', '.join(LIMB_JOINTS)}")
    intervals = np.diff(keypoints.timestamps)[np.diff(keypoints.shot) == 0]
    if len(intervals) and (usual := np.median(intervals)) > LONGEST_INTERVAL_S:
        raise InputError(f"its frames are {usual:.3g} seconds apart; give the true rate with --fps, or --stills")
    pixels = keypoints.keypoints[..., :2]
    known = np.isfinite(pixels[..., 0])
    if known.any() and np.abs(pixels[known]).max() <= LARGEST_SHARE:
        raise InputError("its coordinates are shares of the image, not pixels; in OpenPose, use --keypoint_scale 0")
    wild = (np.abs(pixels / keypoints.image_size - 0.5) > FARTHEST).any(-1)
    if wild.sum() > known.sum() / 2:
        raise InputError("most of its keypoints lie far outside its image size of {}x{}".format(*keypoints.image_size))
    return (
        replace(keypoints, keypoints=np.where(wild[..., None], np.nan, keypoints.keypoints))
        if wild.any()
        else keypoints
    )
