"""One person as the landmarker saw them, and comparisons between two such sightings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from monomocap.core.skeleton import LIMB_JOINTS, both
from monomocap.detect.blazepose.crops import JOINTS, crop_to_image, in_crop, radius, silhouette, transformed

LIMBS = JOINTS.indices(LIMB_JOINTS)
MIRROR = JOINTS.mirror
_LEGS = np.isin(JOINTS.names, both("knee", "ankle", "heel", "big_toe"))
_TRUNK = [JOINTS.indices(both(part)) for part in ("ear", "shoulder", "hip")]
# Fewer limb joints in the image than this are too little evidence of a person, and count for less.
ENOUGH_JOINTS = 6
# Two poses whose joints typically lie closer than this many radii, about 12 cm, are of one person.
SAME_PERSON = 0.12
# A pose with more than this share of its joints, or of its limbs, inside others is likelier theirs than someone behind.
MOST_COVERED = 0.55
# Below this peak the heatmap shows nothing, and the joint is a pure guess.
LEAST_PEAK = 0.1
# Peaks err as OpenPose's scores do, but a hidden joint errs as one with this share of its peak.
HIDDEN_SHARE = 0.55


@dataclass(frozen=True, eq=False)
class Pose:
    """Everything is in pixels of the image."""

    joints: np.ndarray
    """(K, 2)."""
    circle: np.ndarray
    """(2, 2): where to crop next."""
    peaks: np.ndarray
    """(K,) the heatmap's height at each joint, from 0 to 1."""
    visible: np.ndarray
    """(K,) the chance that nothing hides the joint."""
    presence: float
    """The chance that the crop holds a person, which is high for chairs too."""
    image_size: np.ndarray

    @cached_property
    def radius(self) -> float:
        return max(float(radius(self.circle)), 1.0)

    @cached_property
    def inside(self) -> np.ndarray:
        """(K,) whether each joint lies in the image."""
        return ((self.joints >= 0) & (self.joints <= self.image_size - 1)).all(-1)

    @cached_property
    def quality(self) -> float:
        """The mean peak of the limb joints in the image: about 0.8 for a clear person, and 0.3 to 0.4 for clutter."""
        return float((self.peaks * self.inside)[LIMBS].sum() / max(self.inside[LIMBS].sum(), ENOUGH_JOINTS))

    @property
    def body(self) -> tuple[np.ndarray, float]:
        """What `crops.silhouette` draws."""
        return self.joints, self.radius

    def keypoints(self) -> np.ndarray:
        """Return (K, 3) x, y and score, with NaN for joints outside the image and for guesses."""
        scores = self.peaks * (HIDDEN_SHARE + (1 - HIDDEN_SHARE) * self.visible)
        seen = self.inside & (self.peaks >= LEAST_PEAK)
        return np.where(seen[:, None], np.column_stack([self.joints, scores]), np.nan)

    def swapped(self, part: np.ndarray | bool = True) -> "Pose":
        """Exchange the names left and right, of all joints or of those in a (K,) mask."""
        order = np.where(part, MIRROR, np.arange(len(JOINTS)))
        return replace(self, joints=self.joints[order], peaks=self.peaks[order], visible=self.visible[order])

    def moved(self, shift: np.ndarray, angle: float) -> "Pose":
        """Turn the pose clockwise about its hips, and shift it."""
        motion = cv2.getRotationMatrix2D(self.circle[0].tolist(), -np.degrees(angle), 1)
        joints, circle = (transformed(points, motion) + shift for points in (self.joints, self.circle))
        return replace(self, joints=joints, circle=circle)

    def gaps(self, other: "Pose") -> np.ndarray:
        """Return the (12,) distances between the limb joints of two poses, in radii."""
        return np.linalg.norm(self.joints[LIMBS] - other.joints[LIMBS], axis=-1) / max(self.radius, other.radius)

    def sided_as(self, other: "Pose") -> "Pose":
        """Exchange left and right, in the legs and in the rest, where that brings the pose closer to another.

        The landmarker may swap either alone, and a mean across a swap would look like someone turning round.
        """
        gains = np.zeros(len(JOINTS))
        gains[LIMBS] = self.gaps(other) - self.swapped().gaps(other)
        return self.swapped(np.where(_LEGS, gains[_LEGS].sum(), gains[~_LEGS].sum()) > 0)

    def blended(self, poses: Sequence["Pose"], weights: np.ndarray) -> "Pose":
        """Move the joints and the circle to the mean of (N,) weighted poses, each joint weighted by its peak too."""
        shares = weights[:, None] * (np.array([pose.peaks for pose in poses]) + 1e-2)
        joints = (shares[..., None] * [pose.joints for pose in poses]).sum(0) / shares.sum(0)[:, None]
        return replace(self, joints=joints, circle=np.average([pose.circle for pose in poses], 0, shares.sum(1)))

    def is_among(self, others: Sequence["Pose"]) -> bool:
        """Say whether this is one of the others again, or lies mostly within their outlines."""
        return any(map(self.is_same_person, others)) or self._covered(others) > MOST_COVERED

    def _covered(self, others: Sequence["Pose"]) -> float:
        size = 64
        to_image = crop_to_image(self.circle, size, margin=1.3)
        mask = silhouette([other.body for other in others], to_image, size)
        x, y = np.round(in_crop(self.joints, to_image)).clip(0, size - 1).astype(int).T
        covered = mask[y, x] * self.inside
        return max(covered[part].sum() / max(self.inside[part].sum(), 1) for part in (LIMBS, slice(None)))

    def is_same_person(self, other: "Pose") -> bool:
        """Say whether the limbs or the trunks coincide, whichever side they are named for."""
        if np.linalg.norm(self.circle[0] - other.circle[0]) > max(self.radius, other.radius):
            return False
        limbs = np.median(self.sided_as(other).gaps(other))
        trunk = np.linalg.norm((self.joints - other.joints)[_TRUNK].mean(1), axis=-1).mean()
        return bool(min(limbs, trunk / max(self.radius, other.radius)) < SAME_PERSON)
