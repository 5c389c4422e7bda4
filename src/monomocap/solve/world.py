"""The solve: every shot's world, gathered into a capture with its uncertainties."""

from collections.abc import Mapping

import numpy as np

from monomocap.core import BODY, CameraPath, Capture, Keypoints, Progress, silent
from monomocap.core.body import length
from monomocap.core.feet import by_foot
from monomocap.core.rows import frame_rate, groups
from monomocap.core.skeleton import both
from monomocap.lift import Lifted
from monomocap.solve.floor import Floor
from monomocap.solve.shot import solve_shot
from monomocap.solve.subject import Subject

# A Gaussian error lies within this many standard deviations 90% of the time.
SIGMAS_90 = 1.645
# Real bodies and detectors differ from composed ones, and data sets disagree on where a joint is, by this much.
JOINT_DISAGREEMENT_M = 0.07
# Detectors misjudge the size of people whom they barely see by this share, beyond what the lifter expects.
FAINT_SPREAD = 0.07
# A detector that scores a joint below this has guessed it.
OBSERVED_SCORE = 0.2
# With nobody in view there is no telling, so the camera is taken to be level and at chest height.
UNSEEN_FLOOR = Floor(np.array([0.0, -1, 0]), 1.5)
# At shorter intervals, smoothing's equations would exhaust double precision.
SHORTEST_INTERVAL_S = 1e-3
# Frames this far apart are left where they are, however slow the rest of the recording.
TRUSTED_INTERVAL_S = 1 / 120
_MIDPOINTS = {"pelvis": both("hip"), "neck": both("shoulder")}


def solve(
    keypoints: Keypoints,
    path: CameraPath,
    lifted: Lifted,
    camera_height: float | None,
    heights: Mapping[int, float],
    progress: Progress = silent,
) -> Capture:
    """Turn the lifted rows of tracked keypoints into a capture."""
    rows, frames = len(keypoints), len(keypoints.timestamps)
    positions, contact = np.zeros((rows, len(BODY), 3), np.float32), np.zeros((rows, 4), np.float32)
    stature, stature_spread = np.zeros(rows), np.zeros(rows)
    unseen = Floor(UNSEEN_FLOOR.up, camera_height or UNSEEN_FLOOR.camera_height)
    steady_to_world = np.tile(unseen.steady_to_world, (frames, 1, 1))
    eye = np.tile([0, 0, unseen.camera_height], (frames, 1))

    def place(shot: int, members: np.ndarray) -> None:
        """What this holds of a shot is as large as the result, and is let go on return."""
        assert keypoints.person is not None
        span = slice(*np.searchsorted(keypoints.shot, [shot, shot + 1]))
        times, frame = spaced(keypoints.timestamps[span]), keypoints.frame[members] - span.start
        own = dict(groups(keypoints.person[members], frame))
        subjects = [
            Subject(lifted[members[at]], frame[at], times[frame[at]], heights.get(who)).lightened()
            for who, at in own.items()
        ]
        floor, eye[span], placed = solve_shot(subjects, times, path.may_travel[span], camera_height)
        steady_to_world[span] = floor.steady_to_world
        for at, subject, one in zip((members[at] for at in own.values()), subjects, placed, strict=True):
            positions[at], contact[at], stature[at] = one.positions, one.contact, one.stature
            stature_spread[at] = np.hypot(one.scale_spread, FAINT_SPREAD * (1 - subject.clarity))

    done = 0
    for shot, members in groups(keypoints.shot[keypoints.frame]):
        place(shot, members)
        done += len(members)
        progress("Solving", done, rows)
    return assemble(keypoints, path, lifted, positions, contact, stature, stature_spread, steady_to_world, eye)


def assemble(
    keypoints: Keypoints,
    path: CameraPath,
    lifted: Lifted,
    positions: np.ndarray,
    contact: np.ndarray,
    stature: np.ndarray,
    stature_spread: np.ndarray,
    steady_to_world: np.ndarray,
    eye: np.ndarray,
) -> Capture:
    """Add the uncertainties to (R, ...) placed rows, seen by a camera with (T, 3, 3) turns and (T, 3) centres."""
    assert keypoints.person is not None
    distance = length(positions[:, BODY.index("pelvis")] - eye[keypoints.frame])
    scale_bound = np.hypot(lifted.distance_bound, SIGMAS_90 * np.hypot(stature_spread, path.focal_spread))
    joint_bound = np.hypot(lifted.joint_bound * stature[:, None].astype(np.float32), JOINT_DISAGREEMENT_M)
    joint_bound[:, BODY.index("pelvis")] = 0
    return Capture(
        positions=positions,
        frame=keypoints.frame,
        person=keypoints.person,
        observed=_observed(lifted.score),
        joint_uncertainty=joint_bound,
        distance_uncertainty=distance * scale_bound,
        height=stature,
        timestamps=keypoints.timestamps,
        shot=keypoints.shot,
        joint_names=BODY.names,
        world_to_camera=_transforms(path.steady_to_camera @ steady_to_world.swapaxes(1, 2), eye),
        intrinsics=path.intrinsics,
        image_size=keypoints.image_size,
        distortion=path.camera.distortion,
        contact=by_foot(contact > 0.5),
    )


def spaced(times: np.ndarray) -> np.ndarray:
    """Push apart frames that all but coincide, as variable rates have them: speeds between them would be absurd."""
    shortest = np.clip(1 / frame_rate(times) / 2, SHORTEST_INTERVAL_S, TRUSTED_INTERVAL_S)
    return np.cumsum(np.maximum(np.diff(times, prepend=times[0]), shortest))


def _observed(score: np.ndarray) -> np.ndarray:
    observed = score >= OBSERVED_SCORE
    for name, ends in _MIDPOINTS.items():
        observed[:, BODY.index(name)] |= observed[:, BODY.indices(ends)].all(1)
    return observed


def _transforms(rotations: np.ndarray, eye: np.ndarray) -> np.ndarray:
    transforms = np.tile(np.eye(4), (len(eye), 1, 1))
    transforms[:, :3, :3], transforms[:, :3, 3] = rotations, -np.einsum("tab,tb->ta", rotations, eye)
    return transforms
