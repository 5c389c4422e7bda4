from dataclasses import replace

import numpy as np
import pytest
from acrobats import acrobat, standing, turned
from figures import make_capture
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, InputError
from monomocap.core.skeleton import both
from monomocap.export.mannequin import mannequin
from monomocap.export.rig import BONES, MAX_TWIST_DEG_S, solve_rigs
from monomocap.export.timeline import tracks

TIMES = np.arange(90) / 30


def rig_of(pose):
    """Solve one person's rig, and name its turns."""
    ((_, rig),) = solve_rigs(tracks(make_capture([pose], TIMES[: len(pose)]), in_place=False), BODY.names)
    return replace(rig, turns={bone.name: Rotation.from_quat(rig.turns[:, index]) for index, bone in enumerate(BONES)})


def steps_deg(turns):
    return np.degrees((turns[:-1].inv() * turns[1:]).magnitude())


def test_a_t_pose_that_faces_the_camera_is_the_rest_pose():
    pose = turned(turned(standing(), "left_shoulder", "y", 90), "right_shoulder", "y", -90)
    rig = rig_of(turned(pose, "pelvis", "z", 180))
    # The made-up spine and head lean by a few degrees.
    assert max(np.degrees(turns.magnitude()[0]) for turns in rig.turns.values()) < 7
    assert rig.rest()["LeftHand"][0] == pytest.approx(0.175 + 0.28 + 0.25, abs=0.01)
    assert rig.rest()["LeftToeBase"][1] == pytest.approx(0, abs=1e-6)


def test_the_head_turns_with_the_ears():
    looking = turned(standing(), "neck", "z", 60, ["head_top", "nose", *both("ear")])
    turns = rig_of(looking).turns
    forward = (turns["Neck"] * turns["Head"]).apply((0, 0, 1))[0]
    assert np.degrees(np.arctan2(forward[0], forward[2])) == pytest.approx(60, abs=1)


def test_a_bent_elbow_is_a_hinge_and_the_upper_arm_takes_the_twist():
    pose = turned(turned(standing(), "left_elbow", "x", 80), "left_shoulder", "z", 50)
    np.testing.assert_allclose(rig_of(pose).turns["LeftForeArm"].as_rotvec(degrees=True), [[0, -80, 0]], atol=0.01)


def test_a_knee_that_jitters_around_straight_does_not_spin_the_thigh():
    pose = turned(standing(90), "left_knee", "xy", np.random.default_rng(0).normal(0, 3, (90, 2)))
    assert steps_deg(rig_of(pose).turns["LeftUpLeg"]).max() < 3


def test_an_elbow_that_snaps_backwards_twists_the_arm_no_faster_than_the_limit():
    turns = rig_of(turned(standing(90), "left_elbow", "x", np.where(TIMES < 1, 60, -60))).turns["LeftArm"]
    assert steps_deg(turns).max() == pytest.approx(MAX_TWIST_DEG_S / 30, abs=0.1)
    assert steps_deg(turns).sum() == pytest.approx(180, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_no_bone_flips_in_wild_motion(seed):
    assert max(steps_deg(turns).max() for turns in rig_of(acrobat(TIMES, seed)).turns.values()) < 35


def test_people_who_are_solved_together_get_the_rigs_that_they_get_alone():
    jitter = np.random.default_rng(0).normal(0, 0.04, (3, len(TIMES), len(BODY), 3))
    people = [(0.8 + seed / 5) * acrobat(TIMES, seed) + jitter[seed] for seed in range(3)]
    people[1][7:] = np.nan
    everyone = list(tracks(make_capture(people, TIMES), in_place=False))
    for track, together in solve_rigs(everyone, BODY.names):
        ((_, alone),) = solve_rigs([track], BODY.names)
        np.testing.assert_allclose(together.turns, alone.turns, atol=1e-9)
        np.testing.assert_allclose(list(together.rest().values()), list(alone.rest().values()))


def test_one_collapsed_frame_is_survived_but_a_collapsed_body_is_refused():
    pose = standing(3)
    pose[1] = 1
    assert all(np.isfinite(turns.as_quat()).all() for turns in rig_of(pose).turns.values())
    with pytest.raises(InputError, match="person 1 has a bone of no length"):
        rig_of(pose[1:2])


def test_the_mannequin_is_as_tall_as_the_person_and_faces_outwards():
    mesh = mannequin(rig_of(standing()))
    assert np.ptp(mesh.points[:, 1]) == pytest.approx(np.ptp(standing()[..., 2]), abs=0.02)
    a, b, c = mesh.points[mesh.triangles.T]
    assert ((np.cross(b - a, c - a) * mesh.normals[mesh.triangles].sum(1)).sum(1) > -1e-9).all()
