from dataclasses import replace

import numpy as np
import pytest
from acrobats import acrobat, comings_and_goings, standing, turned
from figures import make_capture, walker

from monomocap.core import BODY, InputError
from monomocap.core.skeleton import both
from monomocap.export.measure import distance_covered, distances, foot_contacts, joint_angles, measurements, speed

UPPER_BODY = ["spine", "neck", *both("shoulder", "elbow", "wrist")]


def bent(pose):
    """The angles of a single pose that are not zero."""
    angles = joint_angles(make_capture([pose], [0.0]))
    return {
        name.removesuffix("_deg"): round(float(values[0])) for name, values in angles.items() if abs(values[0]) > 0.1
    }


def gliding(times, velocity):
    return standing(len(times)) + np.outer(times - times[0], (*velocity, 0))[:, None]


def test_every_angle_is_zero_when_standing_straight():
    assert bent(standing()) == {}


@pytest.mark.parametrize(
    ("pivot", "axis", "degrees", "expected"),
    [
        ("left_knee", "x", -70, {"left_knee_flexion": 70}),
        ("right_knee", "x", -140, {"right_knee_flexion": 140}),
        ("left_ankle", "x", 15, {"left_ankle_dorsiflexion": 15}),
        ("right_ankle", "x", -40, {"right_ankle_dorsiflexion": -40}),
        ("left_hip", "x", 110, {"left_hip_flexion": 110}),
        ("right_hip", "x", -20, {"right_hip_flexion": -20}),
        ("left_hip", "y", 30, {"left_hip_abduction": 30}),
        ("right_hip", "y", 10, {"right_hip_abduction": -10}),
        ("right_elbow", "x", 90, {"right_elbow_flexion": 90}),
        ("left_shoulder", "x", 150, {"left_shoulder_flexion": 150, "left_shoulder_elevation": 150}),
        ("right_shoulder", "x", -45, {"right_shoulder_flexion": -45, "right_shoulder_elevation": 45}),
        ("left_shoulder", "y", 90, {"left_shoulder_abduction": 90, "left_shoulder_elevation": 90}),
        ("right_shoulder", "y", -160, {"right_shoulder_abduction": 160, "right_shoulder_elevation": 160}),
        ("pelvis", "x", -120, {"trunk_flexion": 120}),
        ("pelvis", "y", 20, {"trunk_side_lean": 20}),
    ],
)
def test_turning_one_joint_changes_only_its_angle(pivot, axis, degrees, expected):
    assert bent(turned(standing(), pivot, axis, degrees)) == expected


def test_turning_the_shoulders_left_is_trunk_rotation():
    assert bent(turned(standing(), "pelvis", "z", 35, UPPER_BODY)) == {"trunk_rotation": 35}


def test_bowing_flexes_the_trunk_and_both_hips():
    expected = {"trunk_flexion": 40, "left_hip_flexion": 40, "right_hip_flexion": 40}
    assert bent(turned(standing(), "pelvis", "x", -40, UPPER_BODY)) == expected


def test_angles_ignore_heading_place_and_size():
    times = np.arange(30) / 10
    pose = acrobat(times)
    moved = turned(pose, "pelvis", "z", 130) * 0.6 + (3, -2, 1)
    before, after = (joint_angles(make_capture([joints], times)) for joints in (pose, moved))
    for name in before:
        np.testing.assert_allclose(after[name], before[name], atol=0.05)


def test_a_missing_joint_is_named():
    with pytest.raises(InputError, match="no joint 'right_hip'"):
        joint_angles(make_capture().select(joints=["pelvis", "left_hip"]))


@pytest.mark.parametrize("step_s", [1 / 60, 1.0])
def test_speed_and_distance_are_exact_for_steady_motion_with_uneven_times_and_a_gap(step_s):
    times = 5000 + np.cumsum(np.random.default_rng(0).uniform(0.5, 1.5, 200)) * step_s
    pose = gliding(times, (1.2, -0.9))
    pose[80:120] = np.nan
    capture = make_capture([pose], times)
    np.testing.assert_allclose(speed(capture), 1.5, atol=0.001)
    assert distance_covered(capture)[-1] == pytest.approx(1.5 * np.ptp(times), abs=0.001)


def test_jitter_adds_no_distance():
    times = np.arange(1800) / 30
    jitter = np.random.default_rng(0).normal(0, 0.04, (len(times), 1, 3))
    capture = make_capture([gliding(times, (0, 0)) + jitter, gliding(times, (1, 0)) + jitter], times)
    covered = distance_covered(capture)
    assert covered[capture.person == 1].max() < 0.15
    assert covered[capture.person == 2].max() == pytest.approx(60, rel=0.01)


def test_a_round_trip_counts_in_full():
    times = np.arange(300) / 30
    circle = 2 * np.stack([np.cos(times / times[-1] * 2 * np.pi), np.sin(times / times[-1] * 2 * np.pi), 0 * times], 1)
    capture = make_capture([standing(len(times)) + circle[:, None]], times)
    assert distance_covered(capture)[-1] == pytest.approx(4 * np.pi, rel=0.01)


def test_a_cut_is_not_travel():
    pose = standing(60)
    pose[30:] += (5, 0, 0)
    capture = replace(make_capture([pose]), shot=np.arange(60) // 30)
    assert max(speed(capture).max(), distance_covered(capture).max()) < 1e-6


def test_someone_seen_once_has_no_speed():
    assert np.isnan(speed(make_capture(times=[3.0]))).all()


def test_contacts_follow_the_planted_foot_unless_the_capture_has_its_own():
    capture = make_capture([walker(np.arange(60) / 30)])
    heels = capture.positions[:, BODY.indices(both("heel"))]
    travel, contact = np.linalg.norm(np.gradient(heels, axis=0), axis=-1), foot_contacts(capture)
    assert (contact.mean(0) > 0.3).all()
    assert travel[contact].max() < 0.02 < np.median(travel[~contact])
    assert (foot_contacts(replace(capture, contact=~contact)) == ~contact).all()


def test_distances_list_each_pair_that_is_present():
    people = [standing(2) + np.array(place) for place in ((0, 0, 0), (3, 4, 1), (0, 1, 0))]
    people[1][1] = np.nan
    table = distances(make_capture(people, [0, 1]))[["frame", "person", "other_person", "distance_m"]]
    np.testing.assert_allclose(table, [[0, 1, 2, 5], [0, 1, 3, 1], [0, 2, 3, 18**0.5], [1, 1, 3, 1]], atol=1e-5)


def test_reordering_rows_reorders_the_measurements():
    capture = comings_and_goings()
    order = np.random.default_rng(0).permutation(len(capture))
    expected = measurements(capture).iloc[order].to_numpy(float)
    np.testing.assert_allclose(measurements(capture[order]).to_numpy(float), expected, atol=1e-3)


def test_each_row_says_how_uncertain_its_pose_is():
    capture = make_capture()
    spread = np.linspace(0.1, 0.4, len(capture))
    table = measurements(replace(capture, joint_uncertainty=spread[:, None] * np.ones(len(BODY))))
    np.testing.assert_allclose(table["uncertainty_m"], spread, rtol=1e-5)
