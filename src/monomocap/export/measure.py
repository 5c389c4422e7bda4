"""Joint angles, foot contacts, speed and distances. docs/measurements.md defines each."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from monomocap.core import BODY, Capture, Skeleton
from monomocap.core.body import length, unit
from monomocap.core.feet import by_foot, resting_points
from monomocap.core.rows import stretches
from monomocap.core.skeleton import FOOT_POINTS, SIDES
from monomocap.export.timeline import track_rows
from monomocap.export.vectors import across, angle_about, angle_between, dot

if TYPE_CHECKING:
    import pandas as pd

UP = np.array([0.0, 0.0, 1.0])
# Half a walking step on either side of a frame averages out jitter, yet follows a start or a stop.
SMOOTHING_S = 0.25
# Swaying and the drift of estimated depth mostly stay within this; a step does not.
MILESTONE_M = 0.3


def joint_angles(capture: Capture) -> dict[str, np.ndarray]:
    """Return (R,) degrees by name, such as `left_knee_flexion_deg`. All are 0 for someone who stands straight."""
    return body_angles(capture.joint)


def body_angles(joint: Callable[[str], np.ndarray]) -> dict[str, np.ndarray]:
    """Return (...) degrees by name, given a function from a joint's name to its (..., 3) positions with Z up."""
    hips, shoulders = (joint(f"right_{part}") - joint(f"left_{part}") for part in ("hip", "shoulder"))
    trunk = unit(joint("left_shoulder") + shoulders / 2 - joint("left_hip") - hips / 2)
    radians = {}
    for side, outward in zip(SIDES, (-1, 1), strict=True):
        hip, knee, ankle, heel, toe, shoulder, elbow, wrist = (
            joint(f"{side}_{part}")
            for part in ("hip", "knee", "ankle", "heel", "big_toe", "shoulder", "elbow", "wrist")
        )
        radians[f"{side}_ankle_dorsiflexion"] = np.pi / 2 - angle_between(knee - ankle, toe - heel)
        radians[f"{side}_knee_flexion"] = angle_between(knee - hip, ankle - knee)
        forward, right, down = _against_trunk(knee - hip, trunk, hips)
        radians[f"{side}_hip_flexion"] = np.arctan2(forward, down)
        radians[f"{side}_hip_abduction"] = np.arctan2(outward * right, np.hypot(forward, down))
        radians[f"{side}_elbow_flexion"] = angle_between(elbow - shoulder, wrist - elbow)
        # Angles in sequence, as for the hip, would spin whenever the arm is held out sideways.
        forward, right, down = _against_trunk(elbow - shoulder, trunk, shoulders)
        elevation, plane = np.arctan2(np.hypot(forward, right), down), np.arctan2(forward, outward * right)
        radians[f"{side}_shoulder_elevation"] = elevation
        radians[f"{side}_shoulder_flexion"] = elevation * np.sin(plane)
        radians[f"{side}_shoulder_abduction"] = elevation * np.cos(plane)
    level_right = unit(across(hips, UP))
    radians["trunk_flexion"] = angle_about(level_right, trunk, UP)
    radians["trunk_side_lean"] = np.pi / 2 - angle_between(trunk, level_right)
    radians["trunk_rotation"] = angle_about(trunk, hips, shoulders)
    return {f"{name}_deg": np.degrees(values) for name, values in radians.items()}


def _against_trunk(limb: np.ndarray, trunk: np.ndarray, left_to_right: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return how far a limb reaches forward, to the right, and down along the trunk."""
    right = unit(across(left_to_right, trunk))
    return dot(limb, np.cross(trunk, right)), dot(limb, right), -dot(limb, trunk)


def _ground_paths(capture: Capture) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each track's rows with (N, 3) values: seconds since its start, and the pelvis's x and y."""
    pelvis = capture.joint("pelvis")
    for rows in track_rows(capture):
        times = capture.timestamps[capture.frame[rows]]
        yield rows, np.column_stack([times - times[0], pelvis[rows, :2]])


def _window(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last index within `SMOOTHING_S` of each of (N,) times."""
    return np.searchsorted(times, times - SMOOTHING_S), np.searchsorted(times, times + SMOOTHING_S, "right") - 1


def _means(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Average (N, C) values from each index in `first` to the one in `last`, inclusive."""
    sums = np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0)
    return (sums[last + 1] - sums[first]) / (last + 1 - first)[:, None]


def speed(capture: Capture) -> np.ndarray:
    """Return the pelvis's (R,) speed over the floor in metres a second; NaN for someone seen in one frame alone."""
    result = np.full(len(capture), np.nan)
    for rows, path in _ground_paths(capture):
        here, joined = np.arange(len(rows)), np.diff(capture.frame[rows]) == 1
        first, last = _window(path[:, 0])
        # At a low frame rate the window must still reach the neighbouring frames.
        first, last = np.minimum(first, here - np.r_[False, joined]), np.maximum(last, here + np.r_[joined, False])
        change = (_means(path, here, last) - _means(path, first, here))[last > first]
        result[rows[last > first]] = np.hypot(change[:, 1], change[:, 2]) / change[:, 0]
    return result


def distance_covered(capture: Capture) -> np.ndarray:
    """Return the (R,) metres that each person has gone over the floor so far in the shot.

    The smoothed path is measured from milestone to milestone, so that jitter adds nothing however long it lasts.
    """
    result = np.zeros(len(capture))
    for rows, path in _ground_paths(capture):
        here = np.arange(len(rows))
        first, last = _window(path[:, 0])
        reach = np.minimum(here - first, last - here)  # a lopsided window would pull the path's ends inwards
        places = (_means(path[:, 1:], here - reach, here + reach) @ (1, 1j)).tolist()
        milestone, behind, covered = places[0], 0.0, []
        for place in places:
            step = abs(place - milestone)
            covered.append(behind + step)
            if step >= MILESTONE_M:
                milestone, behind = place, behind + step
        result[rows] = np.maximum.accumulate(covered)
    return result


def foot_contacts(capture: Capture) -> np.ndarray:
    """Return (R, 2) flags for whether the left and the right foot are on the ground."""
    if capture.contact is not None:
        return capture.contact
    feet = capture.positions[:, Skeleton(capture.joint_names).indices(FOOT_POINTS)]
    result = np.zeros((len(capture), 2), bool)
    for track in track_rows(capture):
        for rows in stretches(track, capture.frame):
            body = BODY.gather(feet[rows], FOOT_POINTS)
            result[rows] = by_foot(resting_points(body, capture.timestamps[capture.frame[rows]]))
    return result


def _when(capture: Capture, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
    frame = capture.frame[rows]
    return {"time_s": capture.timestamps[frame], "frame": frame, "shot": capture.shot[frame]}


def measurements(capture: Capture) -> "pd.DataFrame":
    """Return every measure of single people, with one row for each of the capture's."""
    import pandas as pd  # slow to import, and the viewer does without it

    contact = foot_contacts(capture)
    return pd.DataFrame(
        _when(capture, slice(None))
        | {"person": capture.person, "speed_m_s": speed(capture), "distance_covered_m": distance_covered(capture)}
        | {f"{side}_foot_contact": contact[:, column] for column, side in enumerate(SIDES)}
        | joint_angles(capture)
        | {"uncertainty_m": capture.joint_uncertainty.mean(1)}
    )


def distances(capture: Capture) -> "pd.DataFrame":
    """Return the distance over the floor, from pelvis to pelvis, with one row per frame and pair of people in it."""
    import pandas as pd

    order = np.lexsort((capture.person, capture.frame))
    frame, here = capture.frame[order], np.arange(len(order))
    partners = np.searchsorted(frame, frame, "right") - here - 1
    first = np.repeat(here, partners)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
    one, other, ground = order[first], order[second], capture.joint("pelvis")[:, :2]
    return pd.DataFrame(
        _when(capture, one)
        | {"person": capture.person[one], "other_person": capture.person[other]}
        | {"distance_m": length(ground[one] - ground[other])}
    )
