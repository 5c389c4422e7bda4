"""The solve: each shot's people, put on one floor in metres."""

from collections.abc import Mapping

import numpy as np

from monomocap.core import BODY, CameraPath, Capture, Keypoints, Progress, silent
from monomocap.core.body import length
from monomocap.core.feet import by_foot
from monomocap.core.rows import groups
from monomocap.core.skeleton import both
from monomocap.lift import Lifted
from monomocap.solve.floor import Floor, fit_floor, fit_statures
from monomocap.solve.footwork import plant
from monomocap.solve.subject import Subject, guess_up
from monomocap.solve.travel import camera_travel

# A Gaussian error lies within this many standard deviations 90% of the time.
SIGMAS_90 = 1.645
# Real bodies and detectors differ from composed ones, and data sets disagree on where a joint is, by this much.
JOINT_DISAGREEMENT_M = 0.06
# For the same reasons, real distances err this many times more than those of composed scenes.
DISTANCE_WIDENING = 1.3
# A detector that scores a joint below this has guessed it.
OBSERVED_SCORE = 0.2
# With nobody in view there is no telling, so the camera is taken to be level and at chest height.
UNSEEN_FLOOR = Floor(np.array([0.0, -1, 0]), 1.5)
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
    assert keypoints.person is not None
    rows, frames = len(keypoints), len(keypoints.timestamps)
    positions, contact = np.zeros((rows, len(BODY), 3)), np.zeros((rows, 4))
    stature, stature_spread = np.zeros(rows), np.zeros(rows)
    unseen = Floor(UNSEEN_FLOOR.up, camera_height or UNSEEN_FLOOR.camera_height)
    steady_to_world = np.tile(unseen.steady_to_world, (frames, 1, 1))
    eye = np.tile([0, 0, unseen.camera_height], (frames, 1))
    done = 0
    for shot, members in groups(keypoints.shot[keypoints.frame]):
        span = slice(*np.searchsorted(keypoints.shot, [shot, shot + 1]))
        own = {person: members[at] for person, at in groups(keypoints.person[members], keypoints.frame[members])}
        subjects = [
            Subject(lifted[at], keypoints.frame[at], keypoints.timestamps[keypoints.frame[at]], heights.get(person))
            for person, at in own.items()
        ]
        floor, contacts, statures, spreads = _measure(subjects, camera_height)
        steady_to_world[span] = floor.steady_to_world
        views = [
            subject.shape * size @ floor.steady_to_world.T for subject, size in zip(subjects, statures, strict=True)
        ]
        pieces = [
            (subject.frame[piece] - span.start, view[piece], touch[piece])
            for subject, view, touch in zip(subjects, views, contacts, strict=True)
            for piece in subject.pieces
        ]
        eye[span] = camera_travel(pieces, keypoints.timestamps[span], path.may_travel[span])
        eye[span, 2] = floor.camera_height
        for at, subject, view, touch, size, spread in zip(
            own.values(), subjects, views, contacts, statures, spreads, strict=True
        ):
            contact[at], stature[at], stature_spread[at] = touch, size, spread
            for piece in subject.pieces:
                seen_from, bound = eye[subject.frame[piece]], subject.lifted.distance_bound[piece]
                points = view[piece] + seen_from[:, None]
                positions[at[piece]] = plant(points, touch[piece], subject.times[piece], seen_from, size, bound)
            done += len(at)
            progress("Solving", done, rows)

    distance = length(positions[:, BODY.index("pelvis")] - eye[keypoints.frame])
    scale_bound = np.hypot(
        DISTANCE_WIDENING * lifted.distance_bound, SIGMAS_90 * np.hypot(stature_spread, path.focal_spread)
    )
    joint_bound = lifted.joint_bound * stature[:, None]
    return Capture(
        positions=positions,
        frame=keypoints.frame,
        person=keypoints.person,
        observed=_observed(lifted.score),
        joint_uncertainty=np.hypot(joint_bound, JOINT_DISAGREEMENT_M) * (np.array(BODY.names) != "pelvis"),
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


def _measure(
    subjects: list[Subject], camera_height: float | None
) -> tuple[Floor, list[np.ndarray], np.ndarray, np.ndarray]:
    """Return a shot's floor, and everyone's contacts, stature and the spread of its logarithm."""
    up, up_error = guess_up(subjects)
    contacts = [subject.contact(up) for subject in subjects]
    standing = [subject.standing(contact) for subject, contact in zip(subjects, contacts, strict=True)]
    floor = fit_floor(standing, up, up_error, camera_height)
    return floor, contacts, *fit_statures(standing, floor)


def _observed(score: np.ndarray) -> np.ndarray:
    observed = score >= OBSERVED_SCORE
    for name, ends in _MIDPOINTS.items():
        observed[:, BODY.index(name)] |= observed[:, BODY.indices(ends)].all(1)
    return observed


def _transforms(rotations: np.ndarray, eye: np.ndarray) -> np.ndarray:
    transforms = np.tile(np.eye(4), (len(eye), 1, 1))
    transforms[:, :3, :3], transforms[:, :3, 3] = rotations, -np.einsum("tab,tb->ta", rotations, eye)
    return transforms
