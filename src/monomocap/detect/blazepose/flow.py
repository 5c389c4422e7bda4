"""Carries a pose from one frame to its neighbour with the optical flow."""

from dataclasses import replace

import cv2
import numpy as np

from monomocap.core.skeleton import both
from monomocap.detect.blazepose.crops import JOINTS, Pyramid, crop_to_image, in_crop
from monomocap.detect.blazepose.pose import Pose

# Flow is measured in a crop of the person, so that its window is the same part of any body.
SIZE, MARGIN, WINDOW = 192, 1.3, (13, 13)
# Subtracting the mean over this many pixels makes the flow blind to glare and to changes of exposure.
LIGHT_BLUR = (31, 31)
# A joint whose flow differs from the trunk's by more than this many radii has caught on something else.
WILD_FLOW = 0.3
_TRUNK = JOINTS.indices(("nose", *both("ear", "shoulder", "hip")))


def flowed(pose: Pose, before: Pyramid, after: Pyramid) -> Pose:
    """Move each joint with the pixels about it, or with the trunk where they cannot be followed."""
    to_image = crop_to_image(pose.circle, SIZE, MARGIN)
    first, second = (_detail(image.cut(to_image, SIZE)) for image in (before, after))
    start = in_crop(pose.joints, to_image).astype(np.float32)
    end, status, _ = cv2.calcOpticalFlowPyrLK(first, second, start, start.copy(), winSize=WINDOW)
    steps = (end - start) @ to_image[:, :2].T
    found = (status.ravel() > 0) & pose.inside
    trunk = steps[_TRUNK][found[_TRUNK]]
    shift = np.median(trunk, 0) if len(trunk) else np.zeros(2)
    found &= np.linalg.norm(steps - shift, axis=-1) < WILD_FLOW * pose.radius
    return replace(pose, joints=pose.joints + np.where(found[:, None], steps, shift), circle=pose.circle + shift)


def _detail(crop: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    return cv2.addWeighted(grey, 1, cv2.blur(grey, LIGHT_BLUR), -1, 128)
