"""Follows one person from frame to frame, and looks again when the landmarker's first answer is in doubt."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from monomocap.detect.blazepose.crops import Pyramid, circle_at, mismatch, tilt
from monomocap.detect.blazepose.flow import flowed
from monomocap.detect.blazepose.litert import Network
from monomocap.detect.blazepose.networks import find_pose
from monomocap.detect.blazepose.newcomers import UPRIGHT_TILT, quality_needed
from monomocap.detect.blazepose.pose import Pose

# The landmarker sees video of up to 30 frames a second whole. In faster video, optical flow serves in between...
LOOK_EVERY_S = 1 / 36
# ...unless a limb moved by more than this many radii, about 5 cm, which flow follows badly.
SMALL_STEP = 0.05
# A crop that was off by more than this many radii is cut again.
WELL_AIMED = 0.2
# Ways to show a person to the landmarker: mirrored or not, and with what share of their lean left showing in the crop.
# One that confuses it, above all about left and right, is usually the only one that does.
VIEWS = ((False, 0.0), (True, 0.6), (True, 0.0), (False, 0.6))
# Someone who leans further than this is lying or tumbling, and is shown head up in every view.
MOST_LEAN = np.radians(70)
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
# The pause between looks for a lost person is this share of the time they have been lost.
RETRY_BACKOFF = 0.3
# Doubtful poses come out smaller than their crop, which would shrink without end. So from a doubtful to a clear
# quality, the time over which the size adapts falls, and only a clear person gets the tighter, more accurate crop.
DOUBTFUL_TO_CLEAR = (0.45, 0.65)
SIZE_S = (1.0, 0.15)
ZOOM = (1.0, 0.92)

# Velocity is a mean over this time, and is trusted for this long after a person was last seen.
VELOCITY_S, COAST_S = 0.05, 0.4
# Slower turning than this, in radians a second, is mostly the landmarker's jitter.
TUMBLING = 2.0
# A tuck speeds up a somersault several times, so someone in one is also sought this much further round.
TUCK_TURNS = np.radians([0, 35, 70, 105])

Look = Callable[[int, Pose], Pose]
Value = TypeVar("Value", float, np.ndarray)


class Track:
    """A person being followed, forwards or backwards in time. Not an identity: that is the tracker's business."""

    def __init__(self, pose: Pose, seconds: float) -> None:
        self.pose = self._seen = self._coasted = pose
        self.seen_at = self.proved_at = self._looked_at = seconds
        self.lost = False
        self.health = pose.quality
        self._size = pose.radius
        self._view = 0
        self._step = 0.0
        self._velocity = np.zeros(3)  # pixels along x and y, and radians clockwise, a second

    def carry(self, before: Pyramid, after: Pyramid, seconds: float) -> None:
        """Guess the pose in the next frame in two ways: from the optical flow, and from the person's momentum."""
        last, self.pose = self.pose, flowed(self.pose, before, after)
        self._step = self.pose.gaps(last).max()
        motion = self._velocity * np.clip(seconds - self.seen_at, -COAST_S, COAST_S)
        self._coasted = self._seen.moved(motion[:2], motion[2] * (abs(self._velocity[2]) > TUMBLING))

    def locate(self, landmarker: Network, image: Pyramid, seconds: float, others: Sequence[Pose]) -> Pose | None:
        """Find the person in the frame that they were carried into. Pass the result to `settle`."""
        elapsed = abs(seconds - self._looked_at)
        if self.lost and elapsed < RETRY_BACKOFF * abs(seconds - self.seen_at):
            return None
        if not self.lost and elapsed < LOOK_EVERY_S and self._step < SMALL_STEP:
            return self.pose
        self._looked_at = seconds
        look = partial(self._look, landmarker, image, others)
        return self._recover(look, others) if self.lost else self._follow(look, elapsed)

    def settle(self, pose: Pose | None, seconds: float, others: Sequence[Pose]) -> None:
        """Take the located pose, unless it is of one of the others, or is faint and hidden by them."""
        self.lost = (
            pose is None
            or any(map(pose.is_same_person, others))
            or (pose.quality < RETURN_QUALITY and pose.is_among(others))
        )
        if pose and not self.lost:
            elapsed = seconds - self.seen_at
            turn = (tilt(pose.circle) - tilt(self._seen.circle) + np.pi) % (2 * np.pi) - np.pi
            velocity = np.append(pose.circle[0] - self._seen.circle[0], turn) / (elapsed or np.inf)
            self._velocity = fade(self._velocity, velocity, abs(elapsed) / VELOCITY_S)
            self.pose, self._seen, self.seen_at = pose, pose, seconds
            if pose.quality > quality_needed(pose):
                self.proved_at = seconds

    def _look(self, landmarker: Network, image: Pyramid, others: Sequence[Pose], view: int, aim: Pose) -> Pose:
        mirror, lean_shown = VIEWS[view]
        size = max(self._size, np.sqrt(self._size * aim.radius)) * np.interp(self.health, DOUBTFUL_TO_CLEAR, ZOOM)
        lean = float(tilt(aim.circle))
        circle = circle_at(aim.circle[0], size, lean * (1 - lean_shown * (abs(lean) < MOST_LEAN)))
        return find_pose(landmarker, image, circle, others, None if self.lost else self.pose, mirror)

    def _guesses(self) -> list[Pose]:
        """Return where the person may be, the likeliest first."""
        spin = self._velocity[2]
        if abs(spin) > TUMBLING and abs(tilt(self._seen.circle)) > UPRIGHT_TILT:
            return [self._coasted.moved(np.zeros(2), np.sign(spin) * turn) for turn in TUCK_TURNS] + [self.pose]
        differ = mismatch(self._coasted.circle, self.pose.circle) > WELL_AIMED
        return [self.pose, self._coasted] if differ else [self.pose]

    def _merit(self, pose: Pose) -> float:
        """Rate a pose by its quality and by how well it continues the last one."""
        jump = min(np.minimum(pose.gaps(guess), DEAREST_JUMP).mean() for guess in (self.pose, self._coasted))
        return pose.quality * min(1, 0.5 + pose.presence) - jump

    def _aimed(self, look: Look, view: int, guess: Pose) -> Pose:
        pose = look(view, guess)
        if mismatch(pose.circle, guess.circle) < WELL_AIMED:
            return pose
        return max(pose, look(view, pose), key=self._merit)

    def _follow(self, look: Look, elapsed: float) -> Pose | None:
        first, *guesses = self._guesses()
        best = self._aimed(look, self._view, first)
        views = [(self._view + turn) % len(VIEWS) for turn in (1, 2)]
        for view, guess in [(self._view, guess) for guess in guesses] + [(view, first) for view in views]:
            if self._merit(best) > max(self.health - DOUBT, KEEP_QUALITY):
                break
            pose = self._aimed(look, view, guess)
            if self._merit(pose) > self._merit(best):
                best, self._view = pose, view
        if best.quality < KEEP_QUALITY or best.presence < KEEP_PRESENCE:
            return None
        self.health = fade(self.health, best.quality * best.presence, elapsed / HEALTH_S)
        self._size = fade(self._size, best.radius, elapsed / np.interp(best.quality, DOUBTFUL_TO_CLEAR, SIZE_S))
        return best if self.health > KEEP_HEALTH else None

    def _recover(self, look: Look, others: Sequence[Pose]) -> Pose | None:
        self._view = (self._view + 1) % len(VIEWS)
        pose = max((look(self._view, guess) for guess in self._guesses()), key=lambda pose: pose.quality)
        if pose.quality > KEEP_QUALITY and pose.presence > KEEP_PRESENCE:
            pose = look(self._view, pose)
        alike = 1 / RETURN_GROWTH < pose.radius / self._size < RETURN_GROWTH
        if pose.quality < RETURN_QUALITY or pose.presence < RETURN_PRESENCE or not alike or pose.is_among(others):
            return None
        self.health = pose.quality
        return pose


def fade(old: Value, new: Value, time_constants: float) -> Value:
    """Take one step of a running mean."""
    return new + (old - new) * math.exp(-time_constants)
