"""Follows one person from frame to frame, and looks again when the landmarker's first answer is in doubt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from monomocap.core.skeleton import both
from monomocap.detect.blazepose.crops import JOINTS, Pyramid, circle_at, crop_to_image, in_crop, mismatch, radius, tilt
from monomocap.detect.blazepose.networks import Network, find_pose
from monomocap.detect.blazepose.pose import Pose

# The landmarker sees video of up to 30 frames a second whole. In faster video, optical flow serves in between...
LOOK_EVERY_S = 1 / 36
# ...unless a limb moved by more than this many radii, about 5 cm, which flow follows badly.
SMALL_STEP = 0.05
# A crop that was off by more than this many radii is cut again.
WELL_AIMED = 0.2
# Ways to show a person to the landmarker: mirrored or not, and with what share of their lean left in the crop.
# One that confuses it, above all about left and right, is usually the only one that does.
VIEWS = ((False, 0.0), (True, 0.6), (True, 0.0), (False, 0.6))
# Someone who leans further than this is lying or tumbling, and is shown nearly head up in every view.
MOST_LEAN = np.radians(50)
# Other views are tried when the merit of a pose falls this far below the person's usual quality.
DOUBT = 0.15
# A limb joint's jump costs merit up to this many radii, so that one wild joint does not decide.
DEAREST_JUMP = 0.4
# Quality and presence below which a person is lost, and above which a lost one is back.
KEEP_QUALITY, KEEP_PRESENCE = 0.32, 0.2
RETURN_QUALITY, RETURN_PRESENCE = 0.42, 0.7
# Someone who comes back is within this factor of their old size.
RETURN_GROWTH = 1.35
# A crop left on clutter stays just above `KEEP_QUALITY`, so the mean over this time must be higher.
HEALTH_S, KEEP_HEALTH = 0.4, 0.36
# Pause between looks for a lost person at first; it grows by this share of the time they have been lost.
RETRY_S, RETRY_BACKOFF = 0.06, 0.2
# Doubtful poses come out smaller than their crop, which would shrink without end. So from a doubtful to a clear
# quality, the time over which the size adapts falls, and only a clear person gets the tighter, more accurate crop.
DOUBTFUL_TO_CLEAR = (0.45, 0.65)
SIZE_S = (1.0, 0.15)
ZOOM = (1.0, 0.92)

# Flow is measured in a crop of the person, so that its window is the same part of any body.
FLOW_SIZE, FLOW_MARGIN, FLOW_WINDOW = 192, 1.3, (13, 13)
# A joint whose flow differs from the trunk's by more than this many radii has caught on something else.
WILD_FLOW = 0.3
_TRUNK = JOINTS.indices(("nose", *both("ear", "shoulder", "hip")))

Look = Callable[[int, np.ndarray], Pose]


class Track:
    """A person being followed, forwards or backwards in time. Not an identity: that is the tracker's business."""

    def __init__(self, pose: Pose, seconds: float) -> None:
        self.pose = pose
        self.lost = False
        self.seen_at = seconds
        self.health = pose.quality
        self._looked_at = seconds
        self._size = pose.radius
        self._view = 0
        self._step = 0.0

    def carry(self, before: Pyramid, after: Pyramid) -> None:
        """Move the pose into the next frame with the optical flow."""
        pose = self.pose
        to_image = crop_to_image(pose.circle, FLOW_SIZE, FLOW_MARGIN)
        first, second = (cv2.cvtColor(image.cut(to_image, FLOW_SIZE), cv2.COLOR_RGB2GRAY) for image in (before, after))
        start = in_crop(pose.joints, to_image).astype(np.float32)
        end, status, _ = cv2.calcOpticalFlowPyrLK(first, second, start, start.copy(), winSize=FLOW_WINDOW)
        steps = (end - start) @ to_image[:, :2].T
        found = (status.ravel() > 0) & pose.inside
        trunk = steps[_TRUNK][found[_TRUNK]]
        shift = np.median(trunk, 0) if len(trunk) else np.zeros(2)
        found &= np.linalg.norm(steps - shift, axis=-1) < WILD_FLOW * pose.radius
        self.pose = replace(
            pose, joints=pose.joints + np.where(found[:, None], steps, shift), circle=pose.circle + shift
        )
        self._step = self.pose.gaps(pose).max()

    def locate(self, landmarker: Network, image: Pyramid, seconds: float, others: Sequence[Pose]) -> Pose | None:
        """Find the person in the frame that they were carried into. Pass the result to `settle`."""
        elapsed = abs(seconds - self._looked_at)
        if self.lost and elapsed < RETRY_S + RETRY_BACKOFF * abs(seconds - self.seen_at):
            return None
        if not self.lost and elapsed < LOOK_EVERY_S and self._step < SMALL_STEP:
            return self.pose
        self._looked_at = seconds
        look = partial(self._look, landmarker, image, others)
        return self._recover(look, others) if self.lost else self._follow(look, elapsed)

    def settle(self, pose: Pose | None, seconds: float, others: Sequence[Pose]) -> None:
        """Take the located pose, unless it is of one of the others."""
        self.lost = pose is None or any(map(pose.is_same_person, others))
        if pose and not self.lost:
            self.pose, self.seen_at = pose, seconds

    def _look(self, landmarker: Network, image: Pyramid, others: Sequence[Pose], view: int, aim: np.ndarray) -> Pose:
        mirror, lean_left = VIEWS[view]
        size = max(self._size, np.sqrt(self._size * radius(aim))) * np.interp(self.health, DOUBTFUL_TO_CLEAR, ZOOM)
        circle = circle_at(aim[0], size, tilt(aim) - lean_left * tilt(aim).clip(-MOST_LEAN, MOST_LEAN))
        return find_pose(landmarker, image, circle, others, None if self.lost else self.pose, mirror)

    def _merit(self, pose: Pose) -> float:
        """Rate a pose by its quality and by how well it continues the last one."""
        return pose.quality * min(1, 0.5 + pose.presence) - np.minimum(pose.gaps(self.pose), DEAREST_JUMP).mean()

    def _follow(self, look: Look, elapsed: float) -> Pose | None:
        best = look(self._view, self.pose.circle)
        if mismatch(best.circle, self.pose.circle) > WELL_AIMED:
            best = max(best, look(self._view, best.circle), key=self._merit)
        for view in [(self._view + turn) % len(VIEWS) for turn in (1, 2)]:
            if self._merit(best) > max(self.health - DOUBT, KEEP_QUALITY):
                break
            pose = look(view, self.pose.circle)
            if self._merit(pose) > self._merit(best):
                best, self._view = pose, view
        if best.quality < KEEP_QUALITY or best.presence < KEEP_PRESENCE:
            return None
        self.health = fade(self.health, best.quality * best.presence, elapsed / HEALTH_S)
        self._size = fade(self._size, best.radius, elapsed / np.interp(best.quality, DOUBTFUL_TO_CLEAR, SIZE_S))
        return best if self.health > KEEP_HEALTH else None

    def _recover(self, look: Look, others: Sequence[Pose]) -> Pose | None:
        self._view = (self._view + 1) % len(VIEWS)
        pose = look(self._view, self.pose.circle)
        if pose.quality > KEEP_QUALITY and pose.presence > KEEP_PRESENCE:
            pose = look(self._view, pose.circle)
        alike = 1 / RETURN_GROWTH < pose.radius / self._size < RETURN_GROWTH
        if pose.quality < RETURN_QUALITY or pose.presence < RETURN_PRESENCE or not alike or pose.is_among(others):
            return None
        self.health = pose.quality
        return pose


def fade(old: float, new: float, time_constants: float) -> float:
    """Take one step of a running mean."""
    return float(new + (old - new) * np.exp(-time_constants))
