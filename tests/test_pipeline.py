from dataclasses import replace

import numpy as np
import pytest
from figures import CAMERA, film, make_capture, two_walkers, walker

import monomocap
from monomocap import BODY, InputError
from monomocap.core.body import length
from monomocap.core.skeleton import both
from monomocap.lift import MODELS

TIMES = np.arange(60) / 30


@pytest.fixture(scope="module")
def truth():
    return make_capture([walker(TIMES, (-2, 7), -80, height=1.8), walker(TIMES, (2.5, 5), 90, phase=0.3)], TIMES)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_stands_two_walkers_upright_on_the_floor(truth, model):
    capture = monomocap.run(film(truth), CAMERA, model=model)
    assert (capture.people, capture.joint_names) == ([1, 2], BODY.names)
    assert length(capture.points_camera() - truth.points_camera())[:, 0].mean() < 0.5
    assert np.abs(capture.positions[..., 2].min(1)).mean() < 0.08
    assert (capture.joint("head_top")[:, 2] > 1.45).all()
    assert (capture.joint_uncertainty[:, 1:] > 0).all() and capture.observed.all()


def test_the_order_of_detections_changes_nothing(truth):
    keypoints = film(truth)
    shuffled = keypoints[np.random.default_rng(0).permutation(len(keypoints))]
    np.testing.assert_allclose(monomocap.run(shuffled).positions, monomocap.run(keypoints).positions, atol=1e-3)


def test_exchanging_given_identities_exchanges_the_people(truth):
    keypoints = film(truth, identities=True)
    exchanged = monomocap.run(replace(keypoints, person=3 - keypoints.person))
    np.testing.assert_allclose(exchanged.dense()[:, ::-1], monomocap.run(keypoints).dense(), atol=2e-3)


def test_a_guessed_lens_is_said_so_and_widens_the_distance_bound(truth):
    known, guessed = monomocap.run(film(truth), CAMERA), monomocap.run(film(truth))
    assert (known.metadata["lens"]["source"], guessed.metadata["lens"]["source"]) == ("calibration", "guess")
    assert (guessed.distance_uncertainty > 1.5 * known.distance_uncertainty).all()


def test_legs_out_of_view_are_marked_as_not_observed(truth):
    keypoints, legs = film(truth), BODY.indices(both("knee", "ankle", "heel", "big_toe"))
    keypoints.keypoints[:, legs] = np.nan
    capture = monomocap.run(keypoints, CAMERA)
    assert not capture.observed[:, legs].any() and capture.observed[:, BODY.index("left_shoulder")].all()
    assert capture.joint_uncertainty[:, legs].mean() > monomocap.run(film(truth)).joint_uncertainty[:, legs].mean()


def test_each_shot_is_solved_as_if_it_were_alone(truth):
    keypoints = replace(film(truth), shot=TIMES >= 1)
    capture = monomocap.run(keypoints, CAMERA)
    alone = monomocap.run(film(truth), CAMERA, start=1)
    assert capture.people == [1, 2, 3, 4]
    np.testing.assert_allclose(capture.select(start=1).positions, alone.positions, atol=2e-3)


def test_a_piece_of_a_recording_gives_nearly_what_the_whole_does():
    times = np.arange(180) / 30
    keypoints = film(make_capture([walker(times, (3, 7), 80, stride=0.7)], times))
    whole, piece = monomocap.run(keypoints, CAMERA), monomocap.run(keypoints, CAMERA, start=2, end=5)
    poses = [part.points_camera() - part.points_camera()[:, :1] for part in (whole.select(start=2, end=5), piece)]
    assert length(poses[0] - poses[1]).mean() < 0.025


def test_chosen_people_keep_their_numbers_and_places(truth):
    everyone = monomocap.run(film(truth), CAMERA)
    for chosen in (monomocap.run(film(truth), CAMERA, people=[2]), monomocap.run(film(truth), CAMERA, top=1)):
        assert chosen.people == [2]
        np.testing.assert_array_equal(chosen.positions, everyone.select(2).positions)


@pytest.mark.parametrize("frames", [0, 1, 30])
def test_nobody_in_view_gives_a_valid_empty_capture(tmp_path, frames):
    monomocap.run(film(make_capture([], np.arange(frames) / 30))).save(tmp_path / "capture.npz")
    capture = monomocap.load(tmp_path / "capture.npz")
    assert (capture.positions.shape, capture.world_to_camera.shape) == ((0, len(BODY), 3), (frames, 4, 4))


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_keypoints_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    keypoints = film(make_capture(two_walkers(TIMES[:8]), TIMES[:8]), identities=True)
    points = rng.uniform((0, 0, -1), (1280, 720, 1), keypoints.keypoints.shape) * rng.choice([1, 1e-3], (16, 1, 1))
    capture = monomocap.run(replace(keypoints, keypoints=points))
    assert len(capture) and np.isfinite(capture.positions).all() and np.isfinite(capture.world_to_camera).all()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"heights": {1: 178}}, "metres"),
        ({"heights": {5: 1.8}}, "no person 5"),
        ({"fov": 200}, "field of view"),
        ({"fov": 60, "camera": CAMERA}, "not both"),
        ({"camera_height": -1}, "camera's height"),
        ({"model": "best"}, "no model 'best'"),
        ({"detector": "eyes"}, "no detector 'eyes'"),
        ({"start": 9}, "no frame"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(truth, options, cause):
    with pytest.raises(InputError, match=cause):
        monomocap.run(film(truth), **options)


@pytest.mark.parametrize(
    "field, change, cause",
    [
        ("joint_names", lambda names: [f"tail_{name}" for name in names], "not a person's"),
        ("timestamps", lambda seconds: seconds * 1000, "33.3 seconds apart"),
        ("keypoints", lambda points: points / (1280, 720, 1), "shares of the image"),
        ("image_size", lambda size: (64, 36), "far outside"),
    ],
)
def test_keypoints_that_cannot_be_meant_are_refused(truth, field, change, cause):
    keypoints = film(truth)
    with pytest.raises(InputError, match=cause):
        monomocap.run(replace(keypoints, **{field: change(getattr(keypoints, field))}))


def test_two_frames_at_almost_the_same_time_and_a_wild_joint_disturb_nothing(truth):
    keypoints = film(truth)
    clean = monomocap.run(keypoints, CAMERA)
    keypoints.keypoints[50, BODY.index("left_wrist"), :2] = -9999
    odd = monomocap.run(replace(keypoints, timestamps=np.where(TIMES == 1, TIMES[29] + 1e-9, TIMES)), CAMERA)
    assert length(odd.positions - clean.positions).max() < 0.2
