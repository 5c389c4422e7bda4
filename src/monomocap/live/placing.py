"""The people of each window, put on the floor so that they carry on from what was already handed out."""

from collections.abc import Mapping

import numpy as np

from monomocap.core import BODY, CameraPath, Capture, Keypoints
from monomocap.core.body import length, unit
from monomocap.core.rows import groups
from monomocap.lift import Lifted
from monomocap.live.survey import Build, Survey, between
from monomocap.solve.floor import Floor
from monomocap.solve.footwork import plant
from monomocap.solve.subject import Subject
from monomocap.solve.world import FAINT_SPREAD, assemble, spaced

PELVIS = BODY.index("pelvis")
# A new window disagrees a little with the last. The difference fades over this long: what the picture shows must be
# followed quickly, while a body's distance errs more, and more slowly.
POSE_FADE_S, DEPTH_FADE_S = 0.06, 0.3


class Placer:
    """The solve, for one window after another."""

    def __init__(self, camera_height: float | None, heights: Mapping[int, float]) -> None:
        self._survey, self._heights = Survey(camera_height, heights), heights
        self._latest: dict[int, np.ndarray] = {}

    def place(self, window: Keypoints, path: CameraPath, lifted: Lifted, new: range) -> Capture:
        """Solve a window in which everyone's rows are unbroken. Its `new` frames follow those of the last call."""
        assert window.person is not None
        survey, rows, frames = self._survey, len(window), len(window.timestamps)
        times = window.timestamps[0] + spaced(window.timestamps)
        own = dict(groups(window.person, window.frame))
        subjects = {
            person: Subject(lifted[at], window.frame[at], times[window.frame[at]], self._heights.get(person))
            for person, at in own.items()
        }
        before = survey.floor if self._latest else None
        if subjects:
            survey.update(subjects, times[-1])
        joints, contact, (stature, spread) = np.zeros((rows, len(BODY), 3)), np.zeros((rows, 4)), np.zeros((2, rows))
        for person, at in own.items():
            subject, build = subjects[person], survey.builds[person]
            contact[at], stature[at] = subject.contact(survey.floor.up), build.stature
            spread[at] = np.hypot(build.spread, FAINT_SPREAD * (1 - subject.clarity))
            points = _planted(subject, build, survey.floor, contact[at])
            if person in self._latest and (row := new.start - 1 - subject.frame[0]) >= 0:
                points = _carried_on(points, subject.times, row, self._latest[person])
            joints[at] = _with_bones(points, build.bones * build.stature)
        last = window.frame == new[-1]
        self._latest = dict(zip(window.person[last].tolist(), joints[last], strict=True))

        # The floor's step is spread over the new frames, if anyone has to follow it.
        floors = [between(before or survey.floor, survey.floor, (step + 1) / len(new)) for step in range(len(new))]
        slot = np.clip(np.arange(frames) - new.start, 0, len(new) - 1)
        turns = np.array([floor.steady_to_world for floor in floors])[slot]
        eye = np.array([(0, 0, floor.camera_height) for floor in floors])[slot]
        positions = joints @ turns[window.frame].swapaxes(1, 2) + eye[window.frame, None]
        return assemble(window, path, lifted, positions, contact, stature, spread, turns, eye)


def _planted(subject: Subject, build: Build, floor: Floor, contact: np.ndarray) -> np.ndarray:
    """Return (R, J, 3) joints in metres from the camera, with feet that stay put where (R, 4) `contact` says so."""
    to_world, eye = floor.steady_to_world, np.tile([0, 0, floor.camera_height], (len(contact), 1))
    points = _with_bones(subject.shape, build.bones) @ to_world.T * build.stature + eye[:, None]
    points = plant(points, contact, subject.times, eye, build.stature, subject.lifted.distance_bound)
    return (points - eye[:, None]) @ to_world


def _carried_on(points: np.ndarray, times: np.ndarray, row: int, latest: np.ndarray) -> np.ndarray:
    """Shift (R, J, 3) joints at (R,) seconds so that one row is the (J, 3) `latest`, and less and less from there."""
    farther = length(latest[PELVIS]) / length(points[row, PELVIS]) - 1
    miss, since_s = latest - points[row] - farther * points[row, PELVIS], np.abs(times - times[row])[:, None, None]
    depth = farther * points[:, [PELVIS]]
    return points + depth * np.exp(-since_s / DEPTH_FADE_S) + miss * np.exp(-since_s / POSE_FADE_S)


def _with_bones(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Give the bones of (R, J, 3) joints their (B,) lengths, keeping their directions and the pelvis."""
    return points[:, [PELVIS]] + BODY.assemble(unit(BODY.bones(points)) * lengths[:, None])
