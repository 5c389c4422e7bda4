"""The people of each window, put on the floor so that they carry on from what was already handed out."""

from collections.abc import Mapping

import numpy as np

from monomocap.core import BODY, CameraPath, Capture, Keypoints
from monomocap.core.body import unit
from monomocap.core.rows import groups
from monomocap.lift import Lifted
from monomocap.live.survey import Survey
from monomocap.solve.footwork import plant
from monomocap.solve.subject import Subject
from monomocap.solve.world import FAINT_SPREAD, assemble, spaced

PELVIS = BODY.index("pelvis")
# A new window disagrees a little with the last. The difference fades over this long: limbs must follow quickly,
# while the body's place mostly errs in depth, and slowly.
POSE_FADE_S, PLACE_FADE_S = 0.06, 0.3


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
        if subjects:
            survey.update(subjects, times[-1])
        eye = np.tile([0, 0, survey.floor.camera_height], (frames, 1))
        to_world = survey.floor.steady_to_world
        positions, contact, (stature, spread) = np.zeros((rows, len(BODY), 3)), np.zeros((rows, 4)), np.zeros((2, rows))
        for person, at in own.items():
            subject, build, centre = subjects[person], survey.builds[person], eye[window.frame[at]]
            contact[at], stature[at] = subject.contact(survey.floor.up), build.stature
            spread[at] = np.hypot(build.spread, FAINT_SPREAD * (1 - subject.clarity))
            points = _with_bones(subject.shape, build.bones) @ to_world.T * build.stature + centre[:, None]
            points = plant(points, contact[at], subject.times, centre, build.stature, subject.lifted.distance_bound)
            if person in self._latest and (row := new.start - 1 - subject.frame[0]) >= 0:
                points = _carried_on(points, subject.times, row, self._latest[person])
            positions[at] = _with_bones(points, build.bones * build.stature)
        last = window.frame == new[-1]
        self._latest = dict(zip(window.person[last].tolist(), positions[last], strict=True))
        turns = np.tile(to_world, (frames, 1, 1))
        return assemble(window, path, lifted, positions, contact, stature, spread, turns, eye)


def _carried_on(points: np.ndarray, times: np.ndarray, row: int, latest: np.ndarray) -> np.ndarray:
    """Shift (R, J, 3) joints at (R,) seconds so that one row is the (J, 3) `latest`, and less and less from there."""
    miss, since_s = latest - points[row], np.abs(times - times[row])[:, None, None]
    place, pose = miss[PELVIS], miss - miss[PELVIS]
    return points + place * np.exp(-since_s / PLACE_FADE_S) + pose * np.exp(-since_s / POSE_FADE_S)


def _with_bones(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Give the bones of (R, J, 3) joints their (B,) lengths, keeping their directions and the pelvis."""
    return points[:, [PELVIS]] + BODY.assemble(unit(BODY.bones(points)) * lengths[:, None])
