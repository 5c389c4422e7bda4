"""One person in one shot, on the way through the solve."""

from dataclasses import dataclass, replace

import numpy as np

from monomocap.core.body import ADULT_STATURE_M, length, unit
from monomocap.core.feet import resting_points
from monomocap.core.rows import stretches
from monomocap.core.skeleton import BODY, FOOT_POINTS, both
from monomocap.lift import Lifted
from monomocap.solve.floor import Floor, Standing
from monomocap.solve.pose import fit_body
from monomocap.solve.smoothing import smooth

FEET, ANKLES = BODY.indices(FOOT_POINTS), BODY.indices(both("ankle"))
# The lifter's errors last about this long, so the frames within it count as one measurement.
FOOTING_S = 0.5
# A foot whose error bound is this many statures counts half, and one that was not detected only by this share.
DOUBTFUL_FOOT, UNSEEN_FOOT = 0.12, 0.1
# The lifter's up is off by this much for one person at one moment, and by this much however many there are.
UP_ERROR_RAD, UP_BIAS_RAD = np.radians(4.0), np.radians(2.5)
# People lean, so their own axis is this many times worse a guess of up.
LEAN_FACTOR = 2.5
# Detectors draw small, blurred people with a child's large head. Between these mean scores, proportions go from
# meaning nothing to being believed.
CLEAR_SCORES = (0.45, 0.7)
# Without the lifter's word on contacts they are read from the motion, smoothed to this.
CONTACT_CUTOFF_HZ = 1.5


@dataclass(eq=False)
class Subject:
    """A person's rows in time order, with a body of fixed proportions fitted to them."""

    lifted: Lifted
    frame: np.ndarray
    """(R,)"""
    times: np.ndarray
    """(R,) seconds."""
    known_stature: float | None

    def __post_init__(self) -> None:
        self.pieces = [slice(rows[0], rows[-1] + 1) for rows in stretches(np.arange(len(self.frame)), self.frame)]
        self.shape = fit_body(self.lifted, self.times, self.pieces)
        self.moment = np.unique((self.times - self.times[0]) // FOOTING_S, return_inverse=True)[1]
        scores = self.lifted.score
        self.clarity = float(np.interp(scores.sum() / max(np.count_nonzero(scores), 1), CLEAR_SCORES, (0, 1)))
        self.share = 1 / np.bincount(self.moment)[self.moment]

    def lightened(self) -> "Subject":
        """Let go of the rays and the lifter's joints, which are most of the memory and no longer needed."""
        self.lifted = replace(self.lifted, rays=np.empty((len(self.frame), 0, 3)), shape=self.shape)
        return self

    def contact(self, up: np.ndarray) -> np.ndarray:
        """Return the (R, 4) chances that `FOOT_POINTS` bear weight."""
        if self.lifted.contact is not None:
            return self.lifted.contact
        metres = self.shape @ Floor(up, 0).steady_to_world.T * np.median(self.lifted.stature)
        flags = [
            resting_points(smooth(metres[rows], self.times[rows], CONTACT_CUTOFF_HZ), self.times[rows])
            for rows in self.pieces
        ]
        # Jitter hides many contacts, so the lowest point is always suspected.
        lowest = metres[:, FEET, 2] == metres[:, FEET, 2].min(1, keepdims=True)
        return np.maximum(np.concatenate(flags) * 0.9, lowest * 0.6)

    def standing(self, contact: np.ndarray) -> Standing:
        """Sum up where the feet bore weight."""
        weight = contact**2 / (1 + (self.lifted.joint_bound[:, FEET] / DOUBTFUL_FOOT) ** 4)
        weight = weight * np.where(self.lifted.score[:, ANKLES * 2] > 0, 1, UNSEEN_FOOT) + 1e-9
        firsts = np.searchsorted(self.moment, np.arange(self.moment[-1] + 1))
        sums = np.add.reduceat(np.einsum("rf,rfc->rc", weight, self.shape[:, FEET]), firsts, dtype=float)
        footings = sums / np.bincount(self.moment, weight.sum(1))[:, None]
        worth = np.bincount(self.moment, weight.max(1) * self.share)
        sure = self.lifted.distance_bound**-2
        stature = ADULT_STATURE_M + self.clarity * (sure @ self.lifted.stature / sure.sum() - ADULT_STATURE_M)
        return Standing(footings, worth, float(stature), self.known_stature)


def guess_up(subjects: list[Subject]) -> tuple[np.ndarray, float]:
    """Return up as the bodies show it, before any floor is fitted, and its error in radians."""
    total, worth, factor = np.zeros(3), 0.0, 1.0
    for subject in subjects:
        up = subject.lifted.up
        if up is None:
            ankles = subject.shape[:, ANKLES].mean(1)
            up, factor = subject.shape[:, BODY.index("neck")] - ankles, LEAN_FACTOR
            up = up * length(up)[:, None] ** 4  # favours those who stand tall
        weight = subject.share / subject.lifted.joint_bound.mean(1) ** 2
        # One person's posture errs the same way throughout, so a long stay counts less than many people.
        count = np.sqrt(subject.share.sum())
        total += weight @ up / count
        worth += count
    return unit(total), factor * float(np.hypot(UP_BIAS_RAD, UP_ERROR_RAD / np.sqrt(worth)))
