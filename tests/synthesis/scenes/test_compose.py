from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from walks import walk, walks

from monomocap.core.body import length, stature
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS
from monomocap.synthesis.motion.clips import Motion
from monomocap.synthesis.scenes.compose import compose, compose_on_stage
from monomocap.synthesis.scenes.noise import paper_noise
from monomocap.synthesis.scenes.occlusion import BALL_RADIUS_M, BEHIND_OTHER, BEHIND_SELF, VISIBLE, occlusion
from monomocap.synthesis.scenes.options import SceneOptions
from monomocap.synthesis.scenes.staging import NEAREST_DEPTH_M

MOTION = Motion(walks())
STILL = Motion([walk(stride=0, heading_deg=0)])
PELVIS, FEET = LANDMARKS.index("pelvis"), LANDMARKS.indices(FOOT_POINTS)
SOLE_M = 0.02  # the height of the walkers' lower foot
PLAIN = {
    "fov_deg": (90, 90),
    "camera_height_m": (1.5, 1.5),
    "distance_m": (8, 8),
    "translation_m": 0,
    "rotation_deg": 0,
    "ground_shift_m": [0],
    "ground_tilt_deg": [0],
    "mirror": False,
    "occlusion": False,
    "noise": "none",
}


def spans(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high)).map(sorted)


seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 6), st.integers(1, 5), st.sampled_from([1, 2, 27, 81]))


def any_options(**fixed):
    free = {
        "fov_deg": spans(20, 120),
        "camera_height_m": spans(0.3, 8),
        "distance_m": spans(0.5, 40),
        "roll_deg": st.floats(0, 45),
        "aim": st.floats(0, 1),
        "translation_m": st.sampled_from([0, 0.5, 3, 20]),
        "rotation_deg": st.floats(0, 180),
        "ground_shift_m": st.sampled_from([[0], [-1, 0, 1.5, 3], [-10]]),
        "ground_tilt_deg": st.sampled_from([[0], [-30, 0, 30]]),
        "noise": st.sampled_from(["none", "paper", "detector"]),
        "frame_steps": st.sampled_from([[1], [1, 3]]),
    }
    free |= dict.fromkeys(("mirror", "occlusion", "vary_bodies"), st.booleans())
    shares = ("pair", "absent", "raised", "treadmill", "travel")
    free |= {f"{name}_share": st.sampled_from([0, 0.5]) for name in shares}
    return st.builds(SceneOptions, **free | {name: st.just(value) for name, value in fixed.items()})


def with_ground(seed, *arguments):
    scenes, stage = compose_on_stage(np.random.default_rng(seed), *arguments)
    return SimpleNamespace(**vars(scenes), camera_height=stage.camera_height)


def plain(seed=0, shape=(40, 2, 1), **changes):
    return with_ground(seed, STILL, SceneOptions(**PLAIN | changes), shape)


def heights(scenes, points):
    """Return the (B, ...) heights of (B, ..., 3) points above each scene's ground."""
    return (np.einsum("b...i,bi->b...", points, scenes.up).T + scenes.camera_height).T


def angle_deg(first, second):
    return np.degrees(np.arctan2(length(np.cross(first, second)), (first * second).sum(-1)))


@given(seeds, any_options(vary_bodies=False), shapes)
def test_every_pose_keeps_the_bone_lengths_of_a_recorded_person(seed, options, shape):
    points = compose(np.random.default_rng(seed), MOTION, options, shape).points
    lengths = length(LANDMARKS.bones(points[np.isfinite(points).all((3, 4))]))
    recorded = length(LANDMARKS.bones(MOTION.points[MOTION.starts]))
    assert np.abs(lengths[:, None] - recorded).max(-1).min(-1).max() < 1e-3


@given(seeds, any_options(vary_bodies=True, absent_share=0), shapes)
def test_varied_bodies_keep_their_bone_lengths_and_have_their_stated_stature(seed, options, shape):
    scenes = compose(np.random.default_rng(seed), MOTION, options, shape)
    assert np.ptp(length(LANDMARKS.bones(scenes.points)), axis=2).max() < 1e-3
    assert_allclose(stature(scenes.points[:, :, 0]), scenes.stature, atol=2e-3)


@given(seeds, any_options(raised_share=0), shapes)
def test_everyones_feet_are_on_the_shared_plane(seed, options, shape):
    scenes = with_ground(seed, MOTION, options, shape)
    lowest = heights(scenes, scenes.points[..., FEET, :]).min(-1)
    # A smaller body has a thinner sole.
    assert np.nanmax(np.abs(lowest - SOLE_M)) < (0.012 if options.vary_bodies else 1e-3)


@given(seeds, any_options(), shapes)
def test_roots_stay_in_the_image_and_everyone_in_front_of_the_camera(seed, options, shape):
    scenes, stage = compose_on_stage(np.random.default_rng(seed), MOTION, options, shape)
    root = scenes.points[..., PELVIS, :]
    assert np.nanmax(np.abs(root[..., :2] / root[..., 2:]) / stage.half_size[:, None, None]) <= 1 + 1e-4
    assert np.nanmin(root[..., 2]) > NEAREST_DEPTH_M
    assert np.nanmin(scenes.points[..., 2]) > 0


@given(seeds, any_options(), shapes)
def test_clean_rays_are_the_truths_projection_and_the_absent_show_nothing(seed, options, shape):
    scenes = compose(np.random.default_rng(seed), MOTION, options, shape)
    present = np.isfinite(scenes.points).all(-1)
    points = scenes.points[present]
    assert_allclose(scenes.clean[present][:, :2], points[:, :2] / points[:, 2:], atol=1e-5)
    assert np.isfinite(scenes.rays).all()
    assert not scenes.rays[~present].any() and not scenes.clean[~present].any()


def test_a_seed_decides_the_scenes():
    options = SceneOptions(noise="detector", vary_bodies=True)
    first, again, other = (compose(np.random.default_rng(seed), MOTION, options, (2, 2, 5)) for seed in (1, 1, 2))
    assert_array_equal(first.rays, again.rays)
    assert not np.array_equal(first.rays, other.rays)


def test_with_every_switch_off_all_scenes_are_alike():
    scenes = plain()
    assert np.ptp(scenes.points, axis=(0, 1)).max() < 1e-4
    assert_array_equal(scenes.rays, scenes.clean)


@given(seeds, st.floats(0.2, 3))
def test_person_translation_slides_each_person_along_the_ground_within_its_limit(seed, spread_m):
    base, moved = plain(seed), plain(seed, translation_m=spread_m)
    shift = moved.points - base.points
    assert np.ptp(shift, axis=3).max() < 1e-4
    assert_allclose(heights(moved, moved.points), heights(base, base.points), atol=1e-4)
    assert 0.5 * spread_m < np.abs(shift[..., 0]).max() <= 2 * spread_m + 1e-4
    assert length(shift[:, 0] - shift[:, 1]).mean() > 0.3 * spread_m


@given(seeds, st.floats(10, 180))
def test_person_rotation_turns_people_on_the_spot_up_to_its_limit(seed, largest_deg):
    base, turned = (plain(seed, (40, 2, 3), rotation_deg=limit) for limit in (0, largest_deg))
    hips = LANDMARKS.indices(["left_hip", "right_hip"])
    turn = angle_deg(*(np.diff(scenes.points[..., hips, :], axis=3)[..., 0, :] for scenes in (base, turned)))
    assert 0.8 * largest_deg < turn.max() <= largest_deg + 0.01
    assert np.ptp(turn, axis=2).max() < 0.01
    assert_allclose(turned.points[..., PELVIS, :], base.points[..., PELVIS, :], atol=1e-4)
    assert_allclose(heights(turned, turned.points), heights(base, base.points), atol=1e-4)


def test_ground_translation_moves_a_whole_scene_along_the_optical_axis():
    shift = (plain(ground_shift_m=[-1, 0, 1.5, 3]).points - plain().points).reshape(40, -1, 3)
    assert np.ptp(shift, axis=1).max() < 1e-4
    assert {tuple(row) for row in shift[:, 0].round(3)} == {(0, 0, depth) for depth in (-1, 0, 1.5, 3)}


@pytest.mark.parametrize("tilt_deg", [-30, 30])
def test_ground_rotation_tilts_the_ground_about_the_cameras_x_axis(tilt_deg):
    base, tilted = plain(), plain(ground_tilt_deg=[tilt_deg])
    assert_allclose(np.cross(base.up, tilted.up), [(np.sin(np.radians(tilt_deg)), 0, 0)] * 40, atol=1e-5)
    assert_allclose(heights(tilted, tilted.points), heights(base, base.points), atol=1e-4)


def test_mirroring_swaps_the_sides_of_about_half_of_the_people():
    clip = walk(stride=0, heading_deg=0)
    wrists = LANDMARKS.indices(["left_wrist", "right_wrist"])
    clip.points[:, wrists[0], 2] += 0.5
    for mirror, share in ((False, 1), (True, 0.5)):
        options = SceneOptions(**PLAIN | {"mirror": mirror})
        scenes = with_ground(0, Motion([clip]), options, (200, 1, 1))
        left, right = scenes.points[:, 0, 0, wrists].swapaxes(0, 1)
        assert (heights(scenes, left) > heights(scenes, right)).mean() == pytest.approx(share, abs=0.1)
        assert (left[:, 0] < right[:, 0]).all()


def facing(depth_m, right_m=0.0):
    """Return the (K, 3) joints of someone who stands square to the camera, with the pelvis at its height."""
    x, y, z = (STILL.points[0] - STILL.points[0, PELVIS]).T
    return np.stack([right_m - x, -z, depth_m - y], -1)


def states(*people, present=(True, True)):
    return occlusion(np.stack(people)[None, :, None], np.array(present)[None, :, None])[0, :, 0]


@given(st.floats(2, 20), st.floats(0.6, 10), st.booleans())
def test_occlusion_hides_the_farther_of_two_joints_on_one_ray(depth_m, gap_m, swap):
    near = facing(depth_m)
    far = near * (1 + gap_m / depth_m)
    near_state, far_state = states(far, near)[::-1] if swap else states(near, far)
    assert (near_state != BEHIND_OTHER).all()
    assert (far_state[LANDMARKS.indices(["nose", "spine", "left_wrist", "right_ankle"])] == BEHIND_OTHER).all()


@pytest.mark.parametrize(("radii", "state"), [(0.95, BEHIND_OTHER), (1.05, VISIBLE)])
def test_a_joint_is_hidden_within_the_nearer_balls_projected_radius(radii, state):
    near, far, wrist = facing(4), facing(8, right_m=3), LANDMARKS.index("left_wrist")
    far[wrist] = 2 * (near[wrist] + (radii * BALL_RADIUS_M, 0, 0))
    assert states(near, far)[1, wrist] == state


def test_an_absent_person_hides_no_one_but_a_body_hides_itself():
    near, far = facing(4), facing(8)
    wrist, spine = LANDMARKS.indices(["left_wrist", "spine"])
    far[wrist] = far[spine] * 1.04
    state = states(near, far, present=(False, True))[1]
    assert state[wrist] == BEHIND_SELF
    assert state[spine] == VISIBLE and BEHIND_OTHER not in state


def test_the_occlusion_switch_removes_hidden_joints_from_the_input_only():
    shown, hidden = (plain(shape=(40, 5, 1), translation_m=1, occlusion=switch) for switch in (False, True))
    state = occlusion(hidden.points, np.ones((40, 5, 1), bool))
    assert (state == BEHIND_OTHER).any() and shown.rays[..., 2].all()
    assert_array_equal(hidden.rays[..., 2] > 0, state == VISIBLE)
    assert_array_equal(hidden.clean, shown.clean)


@pytest.mark.parametrize(
    ("state", "radii", "chance", "drop"),
    [(VISIBLE, 0.1, 0.2, 0), (BEHIND_SELF, 0.2, 0.3, 0.05), (BEHIND_OTHER, 1, 1, 0.5)],
)
def test_the_papers_noise_has_its_stated_size_and_chances(state, radii, chance, drop):
    points = np.tile(np.float32((0, 0, 5)), (1, 1, 400, 25, 1))
    plane, score = paper_noise(np.random.default_rng(0), points, np.full(points.shape[:-1], state))
    moved = plane.any(-1)
    assert (moved.mean(), (score == 0).mean()) == pytest.approx((chance, drop), abs=0.02)
    assert plane[moved].std() * 5 == pytest.approx(radii * 0.14, rel=0.05)
