"""Follows one person from frame to frame, and looks again when the landmarker's first answer is in doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from monomocap.core.parallel import in_parallel
from monomocap.detect.blazepose.crops import circle_at, mismatch, tilt
from monomocap.detect.blazepose.flow import Flow
from monomocap.detect.blazepose.networks import find_pose
from monomocap.detect.blazepose.newcomers import UPRIGHT_TILT, quality_needed
from monomocap.detect.blazepose.pose import LIMBS, Pose
from monomocap.detect.blazepose.runtime import Network
from monomocap.read.picture import Picture

# Optical flow carries a person between two looks of the landmarker. The next look comes once a limb may have travelled
# this many radii, about 10 cm, but no sooner and no later than these times.
LONGEST_TRAVEL = 0.1
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.045, 0.13
# A crop that was off by more than this many radii is cut again.
WELL_AIMED = 0.2
# Ways to show a person to the landmarker: mirrored or not, and with what share of their lean left showing in the crop.
# One that confuses it, above all about left and right, is usually the only one that does.
VIEWS = ((False, 0.0), (True, 0.6), (True, 0.0), (False, 0.6))
MOST_VIEWS = 3
# Someone who tumbles, or has less quality than this, is easily lost and differs much from view to view. They get up to
# 30 looks a second, each the blend of a plain and a mirrored view.
SHAKY_QUALITY, SHAKY_TRAVEL, SHAKY_PAUSE_S, SHAKY_VIEWS = 0.65, 0.05, 1 / 36, (0, 2)
# In a blend, a view with this much less merit counts about a third.
MERIT_SCALE = 0.1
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


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture, and the people found in it so far."""

    picture: Picture
    seconds: float
    poses: list[Pose] = field(default_factory=list)


class Track:
    """A person being followed, forwards or backwards in time. Not an identity: that is the tracker's business.

    Each frame takes `carry`, then `look` if `needs_look` says so, and then `settle`.
    """

    def __init__(self, pose: Pose, seconds: float, every_frame: bool = False) -> None:
        self.pose = self._seen = self._coasted = pose
        self.seen_at = self.proved_at = self._looked_at = seconds
        self.lost = False
        self.health = pose.quality
        self._every_frame = every_frame
        self._flow = Flow()
        self._found: Pose | None = None
        self._frames: list[Frame] = []  # from the last look to the latest frame
        self._skipped: list[Pose] = []  # the carried poses of those in between
        self._size = pose.radius
        self._view = 0
        self._pace = np.inf  # of the quickest limb between the last two looks, in radii a second
        self._travel = np.zeros(len(LIMBS))
        self._velocity = np.zeros(3)  # pixels along x and y, and radians clockwise, a second

    def carry(self, before: Frame, after: Frame) -> None:
        """Guess the pose in another frame from the optical flow."""
        last, self.pose = self.pose, self._flow.carried(self.pose, before.picture, after.picture)
        self._travel += self.pose.gaps(last)
        self._frames = [*(self._frames if self._skipped else [before]), after]

    def needs_look(self, seconds: float, last: bool) -> bool:
        """Say whether the flow is no longer enough, or it is time to look for someone who was lost.

        After the `last` frame comes no look that could amend the flow.
        """
        elapsed = abs(seconds - self._looked_at)
        if self.lost:
            return elapsed >= RETRY_BACKOFF * abs(seconds - self.seen_at)
        if self._every_frame or last or elapsed > LONGEST_PAUSE_S:
            return True
        pause, travel = (SHAKY_PAUSE_S, SHAKY_TRAVEL) if self._is_shaky() else (SHORTEST_PAUSE_S, LONGEST_TRAVEL)
        # The flow misses a limb that it has lost, and the pace one that has only just started.
        return elapsed > pause and max(self._travel.max(), self._pace * elapsed) > travel

    def look(self, landmarker: Network, frame: Frame, others: Sequence[Pose]) -> None:
        """Look for the person where the flow and their momentum say. Tracks may do this side by side."""
        motion = self._velocity * np.clip(frame.seconds - self.seen_at, -COAST_S, COAST_S)
        self._coasted = self._seen.moved(motion[:2], motion[2] * self._is_tumbling())
        elapsed, self._looked_at = abs(frame.seconds - self._looked_at), frame.seconds
        look = partial(self._look, landmarker, frame.picture, others)
        self._found = self._recover(look, others) if self.lost else self._follow(look, elapsed)

    def settle(self, frame: Frame) -> None:
        """Add the person to the frame, unless what was found is one of its people, or is faint and hidden by them."""
        if self._looked_at != frame.seconds:
            if not self.lost:
                frame.poses.append(self.pose)
                self._skipped.append(self.pose)
            return
        pose = self._found
        if pose and (
            any(map(pose.is_same_person, frame.poses)) or (pose.quality < RETURN_QUALITY and pose.is_among(frame.poses))
        ):
            pose = None
        self.lost = pose is None
        if pose:
            self._amend(pose, frame.seconds)
            elapsed = frame.seconds - self.seen_at
            turn = (tilt(pose.circle) - tilt(self._seen.circle) + np.pi) % (2 * np.pi) - np.pi
            velocity = np.append(pose.circle[0] - self._seen.circle[0], turn) / (elapsed or np.inf)
            self._velocity = fade(self._velocity, velocity, abs(elapsed) / VELOCITY_S)
            self._pace = pose.gaps(self._seen).max() / (abs(elapsed) or np.inf)
            self.pose, self._seen, self.seen_at = pose, pose, frame.seconds
            if pose.quality > quality_needed(pose):
                self.proved_at = frame.seconds
            frame.poses.append(pose)

    def rewind(self) -> list[Frame]:
        """If the person was lost while frames were skipped, go back to the last look. Return the frames from there."""
        if not (self.lost and self._skipped):
            return []
        for frame, carried in zip(self._frames[1:], self._skipped, strict=False):
            frame.poses.remove(carried)
        self.pose, self.lost, self._looked_at, self._skipped = self._seen, False, self.seen_at, []
        return self._frames

    def _amend(self, found: Pose, seconds: float) -> None:
        """Spread the flow's drift, which a look has now shown, over the skipped frames."""
        found = found.sided_as(self.pose)
        for frame, carried in zip(self._frames[1:], self._skipped, strict=False):
            share = (frame.seconds - self.seen_at) / (seconds - self.seen_at)
            changes = {
                name: getattr(carried, name) + share * (getattr(found, name) - getattr(self.pose, name))
                for name in ("joints", "peaks", "visible")
            }
            frame.poses[frame.poses.index(carried)] = replace(carried, **changes)
        self._skipped, self._travel = [], np.zeros(len(LIMBS))

    def _is_tumbling(self) -> bool:
        return bool(abs(self._velocity[2]) > TUMBLING)

    def _is_shaky(self) -> bool:
        return min(self.health, self._seen.quality) < SHAKY_QUALITY or self._is_tumbling()

    def _look(self, landmarker: Network, image: Picture, others: Sequence[Pose], view: int, aim: Pose) -> Pose:
        mirror, lean_shown = VIEWS[view]
        size = max(self._size, np.sqrt(self._size * aim.radius)) * np.interp(self.health, DOUBTFUL_TO_CLEAR, ZOOM)
        lean = float(tilt(aim.circle))
        circle = circle_at(aim.circle[0], size, lean * (1 - lean_shown * (abs(lean) < MOST_LEAN)))
        return find_pose(landmarker, image, circle, others, None if self.lost else self.pose, mirror)

    def _guesses(self) -> list[Pose]:
        """Return where the person may be, the likeliest first."""
        spin = self._velocity[2]
        if self._is_tumbling() and abs(tilt(self._seen.circle)) > UPRIGHT_TILT:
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
        views = SHAKY_VIEWS if self._is_shaky() else (self._view,)
        tried = list(in_parallel(lambda view: (view, self._aimed(look, view, first)), views))
        spare = [view for view in np.roll(range(len(VIEWS)), -views[0])[:MOST_VIEWS] if view not in views]
        for view, guess in [(views[0], guess) for guess in guesses] + [(view, first) for view in spare]:
            if max(self._merit(pose) for _, pose in tried) > max(self.health - DOUBT, KEEP_QUALITY):
                break
            tried.append((view, self._aimed(look, view, guess)))
        self._view, best = max(tried, key=lambda pair: self._merit(pair[1]))
        if len(tried) > 1:
            poses = [pose.sided_as(best) for _, pose in tried]
            best = best.blended(poses, np.exp(np.array(list(map(self._merit, poses))) / MERIT_SCALE))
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
