"""POTR-3D's ground plane regression, and with it the motion of a data set that is given in a camera's axes."""

from collections.abc import Iterator

import numpy as np

from monomocap.core.body import axes, complete, unit
from monomocap.core.rows import groups, stretches
from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS, both
from monomocap.evaluation.recording import Recording
from monomocap.synthesis.motion.clips import Clip
from monomocap.synthesis.motion.placing import on_floor, resampled

CAMERA_UP = np.array([0.0, -1, 0])
# Feet that spread less than this along some direction say little of the slope there, and the posture decides it.
TELLING_SPREAD_M = 0.1
# A foot this far off the plane is jumping or on a chair, and counts half.
OFF_GROUND_M = 0.03
# The weights have settled long before this many refits.
REFITS = 10
# A shorter stretch between two gaps in the labels is not worth playing back and forth.
SHORTEST_CLIP_S = 0.5
_LIMBS = LANDMARKS.indices(LIMB_JOINTS)


def regress_ground(points: np.ndarray) -> np.ndarray:
    """Return the (3,) normal of the plane that best fits the lower ankle of (R, K, 3) `LANDMARKS`."""
    shoulders, ankles = (points[:, LANDMARKS.indices(both(part))].astype(float) for part in ("shoulder", "ankle"))
    posture = ground_axes(np.median(unit((shoulders - ankles).mean(1)), 0))
    ankles = (ankles - ankles.mean((0, 1))) @ posture.T
    plane, weight = np.zeros(3), np.ones(len(ankles))
    for _ in range(REFITS):
        feet = ankles[np.arange(len(ankles)), (ankles[..., 2] - ankles[..., :2] @ plane[:2]).argmin(1)]
        design = np.column_stack([feet[:, :2], np.ones(len(feet))])
        weighted = design.T * weight / weight.sum()
        plane = np.linalg.solve(weighted @ design + np.diag([1, 1, 0]) * TELLING_SPREAD_M**2, weighted @ feet[:, 2])
        weight = 1 / (1 + ((feet[:, 2] - design @ plane) / OFF_GROUND_M) ** 2)
    return unit(np.append(-plane[:2], 1) @ posture)


def whole_bodies(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return the valid rows that have all twelve limb joints, and their completed (R, K, 3) `LANDMARKS`."""
    points = LANDMARKS.gather(recording.points, recording.joint_names)
    rows = np.flatnonzero(recording.valid & np.isfinite(points[:, _LIMBS]).all((1, 2)))
    return rows, complete(points[rows])


def find_up(recording: Recording, bodies: np.ndarray, regression: bool) -> np.ndarray | None:
    """Return the floor's normal from the calibration, or else from the feet of `whole_bodies`; None without either."""
    return regress_ground(bodies) if recording.up is None and regression and len(bodies) else recording.up


def clips_of(recording: Recording, regression: bool) -> Iterator[Clip]:
    """Cut each person's unbroken motion out of a recording, and stand it on the ground as the camera saw it."""
    rows, bodies = whole_bodies(recording)
    if not len(rows):
        return
    up = find_up(recording, bodies, regression)
    bodies = on_floor(bodies @ ground_axes(CAMERA_UP if up is None else up).T, LIMB_JOINTS)
    frame = recording.frame[rows]
    for person, own in groups(recording.person[rows], frame):
        for stretch in stretches(own, frame):
            if len(stretch) >= SHORTEST_CLIP_S * recording.fps:
                name = f"{recording.name}/{person}@{frame[stretch[0]]}"
                yield Clip(name, recording.subject, resampled(bodies[stretch], recording.fps))


def ground_axes(up: np.ndarray) -> np.ndarray:
    """Return (3, 3) whose rows are the paper's b1 and b2, which point right and away from the camera, and up."""
    return axes(np.array([1.0, 0, 0]), up)
