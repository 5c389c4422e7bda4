"""Carries a pose from one frame to its neighbour with the optical flow."""

from dataclasses import replace

import cv2
import numpy as np

from monomocap.core.skeleton import both
from monomocap.detect.blazepose.crops import JOINTS, crop_to_image, in_crop, mismatch
from monomocap.detect.blazepose.pose import Pose
from monomocap.read.picture import Picture

# Flow is measured in a crop of the person, so that its window is the same part of any body.
SIZE, MARGIN, WINDOW = 192, 1.3, (13, 13)
UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
# The crop stays put until the person has moved this many radii in it, so that each frame is cut only once.
STRAYED = 0.15
# Subtracting the mean over this many pixels makes the flow blind to glare and to changes of exposure.
LIGHT_BLUR = (31, 31)
# A joint whose flow differs from the trunk's by more than this many radii has caught on something else.
WILD_FLOW = 0.2
_TRUNK = JOINTS.indices(("nose", *both("ear", "shoulder", "hip")))


class Flow:
    """The flow about one person."""

    def __init__(self) -> None:
        self._picture: Picture | None = None

    def carried(self, pose: Pose, before: Picture, after: Picture) -> Pose:
        """Move each joint with the pixels about it, or with the trunk where they cannot be followed."""
        if before is not self._picture or mismatch(pose.circle, self._circle) > STRAYED:
            self._circle: np.ndarray = pose.circle
            self._to_image = crop_to_image(pose.circle, SIZE, MARGIN)
            self._crop = self._detail(before)
        first, self._crop, self._picture = self._crop, self._detail(after), after
        start = in_crop(pose.joints, self._to_image).astype(np.float32)
        end, status, _ = cv2.calcOpticalFlowPyrLK(
            first, self._crop, start, start.copy(), winSize=WINDOW, criteria=UNTIL
        )
        steps = (end - start) @ self._to_image[:, :2].T
        found = (status.ravel() > 0) & pose.inside
        trunk = steps[_TRUNK][found[_TRUNK]]
        shift = np.median(trunk, 0) if len(trunk) else np.zeros(2)
        found &= np.hypot(*(steps - shift).T) < WILD_FLOW * pose.radius
        return replace(pose, joints=pose.joints + np.where(found[:, None], steps, shift), circle=pose.circle + shift)

    def _detail(self, picture: Picture) -> np.ndarray:
        grey = picture.cut_grey(self._to_image, (SIZE, SIZE))
        return cv2.addWeighted(grey, 1, cv2.blur(grey, LIGHT_BLUR), -1, 128)
