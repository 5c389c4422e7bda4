"""The solve alone, fed with a lifter's output whose faults are known."""

import numpy as np
import pytest
from figures import CAMERA, film, make_capture, two_walkers, walker, world_to_camera
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, CameraPath
from monomocap.core.body import ADULT_STATURE_M, length, unit
from monomocap.core.feet import resting_points
from monomocap.core.skeleton import both
from monomocap.lift import Lifted
from monomocap.solve.smoothing import smooth
from monomocap.solve.world import solve

TIMES = np.arange(120) / 30
ANKLES = BODY.indices(both("ankle"))


def solved(people, statures, *, shifts=0, noise=0.0, tilt_deg=0, travels=False, camera_height=None, heights=None):
    """Solve walkers who are lifted exactly but for `noise`, mostly in depth. `shifts` move them without a step."""
    shifts = np.broadcast_to(shifts, (len(people), len(TIMES), 3))
    truth = make_capture([person + shift[:, None] for person, shift in zip(people, shifts, strict=True)], TIMES)
    contact = np.stack([resting_points(person, TIMES) for person in people], 1).reshape(-1, 4)
    rng, rows = np.random.default_rng(0), len(truth)
    shape = truth.points_camera() / np.array(statures)[truth.person - 1, None, None]
    rays = unit(shape + rng.normal(0, noise / 3, shape.shape))
    shape = shape * (1 + rng.normal(0, noise, (rows, 1, 1))) + rng.normal(0, noise / 2, shape.shape)
    up = Rotation.from_euler("x", tilt_deg, degrees=True).apply(world_to_camera()[:3, 2])
    bounds = np.full((rows, len(BODY)), 0.05), np.full(rows, 0.03)
    score, stature = np.full((rows, len(BODY)), 0.9), np.full(rows, ADULT_STATURE_M)
    lifted = Lifted(rays, score, shape, stature, *bounds, np.tile(up, (rows, 1)), contact * 1.0)
    path = CameraPath.still(CAMERA, len(TIMES))
    path.may_travel[:] = travels
    return solve(film(truth, identities=True), path, lifted, camera_height, heights or {}), truth


def test_the_world_has_its_origin_below_the_camera_and_its_floor_under_the_feet():
    capture, truth = solved(two_walkers(TIMES), (1.7, 1.8), heights={1: 1.7, 2: 1.8})
    assert length(capture.positions - truth.positions).mean() < 0.03
    np.testing.assert_allclose(capture.world_to_camera, truth.world_to_camera, atol=0.025)
    assert (capture.world_to_camera == capture.world_to_camera[0]).all()


def test_one_known_height_gives_everyone_on_the_floor_theirs():
    people = [walker(TIMES, (1.5, 5), 60, height=1.9), walker(TIMES, (-2, 7), -100, height=1.85)]
    guessed, known = (solved(people, (1.9, 1.85), heights=heights)[0] for heights in (None, {1: 1.9}))
    assert known.heights == pytest.approx({1: 1.9, 2: 1.85}, abs=0.03)
    assert guessed.heights[2] < 1.8 and known.distance_uncertainty.mean() < guessed.distance_uncertainty.mean()


def test_the_height_of_a_high_camera_gives_the_scale():
    people = [walker(TIMES, (1.5, 4), 20, height=1.88), walker(TIMES, (-2, 8), -150, height=1.88)]
    capture, _ = solved(people, (1.88, 1.88), shifts=(0, 0, -12), camera_height=13.5)
    assert capture.heights[1] == pytest.approx(1.88, abs=0.06)
    assert np.linalg.inv(capture.world_to_camera[0])[2, 3] == pytest.approx(13.5)


def test_feet_correct_a_wrong_up():
    people = [walker(TIMES, (1, 3), 0), walker(TIMES, (-2, 8), 180)]
    up = solved(people, (1.7, 1.7), tilt_deg=3)[0].world_to_camera[0, :3, 2]
    assert np.degrees(np.arccos(up @ world_to_camera()[:3, 2])) < 0.7


def test_a_far_wrong_up_does_not_turn_a_crowd_into_children():
    people = [walker(TIMES, (n % 3 * 2 - 2, 14 + 2 * n), stride=0) for n in range(8)]
    capture, _ = solved(people, (1.7,) * 8, shifts=(0, 0, -7), tilt_deg=15)
    assert min(capture.heights.values()) > 1.6


def test_bones_are_fixed_and_planted_feet_stay_put():
    capture, truth = solved(two_walkers(TIMES), (1.7, 1.8), noise=0.005)
    bones = length(BODY.bones(capture.dense()))
    assert np.abs(bones / bones[0] - 1).max() < 1e-3
    moved, truly = (length(part.dense()[6:, :, ANKLES] - part.dense()[:-6, :, ANKLES]) * 5 for part in (capture, truth))
    assert moved[truly < 0.05].mean() < 0.04


def test_a_body_that_is_lifted_the_wrong_way_round_for_a_while_does_not_flip():
    person = walker(TIMES, (0, 5), 0, stride=0)
    person[40:60] = walker(TIMES, (0, 5), 175, stride=0)[40:60]
    bones = unit(BODY.bones(solved([person], (1.7,))[0].positions))
    assert np.degrees(np.arccos((bones[1:] * bones[:-1]).sum(-1).min())) < 50


def test_someone_on_a_roof_stays_there_with_an_adults_height():
    capture, _ = solved(two_walkers(TIMES), (1.7, 1.8), shifts=[[(0, 0, 0)], [(0, 0, 2.5)]])
    assert capture.heights[2] == pytest.approx(ADULT_STATURE_M, abs=0.08)
    lowest = capture.dense()[..., 2].min(2).mean(0)
    assert lowest.tolist() == pytest.approx([0, 2.5], abs=0.2)


def test_a_platform_far_from_everyone_else_is_not_read_as_stature():
    people = [walker(TIMES, (0, 3.5), stride=0), walker(TIMES, (-2, 8), stride=0)]
    capture, _ = solved(people, (1.7, 1.7), shifts=[[(0, 0, 0.3)], [(0, 0, 0)]])
    assert capture.heights[1] / capture.heights[2] < 1.04


def test_a_jump_leaves_the_floor():
    person = walker(TIMES, (0, 5), stride=0)
    person[..., 2] += np.maximum(0.4 - 4.9 * (TIMES - 2) ** 2, 0)[:, None]
    capture, _ = solved([person], (1.7,), noise=0.005)
    assert np.ptp(capture.joint("pelvis")[:, 2]) == pytest.approx(0.4, rel=0.1)


def test_a_foot_on_a_treadmill_is_not_planted():
    person = walker(TIMES, (0, 5), 70)
    on_the_spot = (person[0, 0] - person[-1, 0]) * (1, 1, 0) * TIMES[:, None] / TIMES[-1]
    capture, truth = solved([person], (1.7,), shifts=on_the_spot, heights={1: 1.7})
    assert length(capture.positions - truth.positions)[:, ANKLES].mean() < 0.06


def test_a_travelling_camera_leaves_standing_people_where_they_are():
    people = [walker(TIMES, (1, 7), stride=0), walker(TIMES, (-1, 8), stride=0), walker(TIMES, (2, 9))]
    travel = np.outer(TIMES, (0.3, 0.8, 0))
    capture, _ = solved(people, (1.7,) * 3, shifts=-travel, noise=0.003, travels=True)
    assert length(np.ptp(capture.dense()[:, :2, 0], axis=0)).max() < 0.15
    assert length(np.linalg.inv(capture.world_to_camera[-1])[:2, 3] - travel[-1, :2]) < 0.2


@pytest.mark.parametrize("fps", [25, 60, 240])
def test_smoothing_halves_motion_at_its_cutoff_whatever_the_rate(fps):
    times = np.arange(8 * fps) / fps
    assert smooth(np.sin(4 * np.pi * times), times, 2)[2 * fps : -2 * fps].max() == pytest.approx(0.5, abs=0.03)
