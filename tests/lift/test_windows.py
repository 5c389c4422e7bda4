from dataclasses import replace

import numpy as np
import pytest
from figures import CAMERA, film, make_capture, two_walkers, walker

from monomocap.core import BODY, Camera, CameraPath, InputError
from monomocap.core.body import length
from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS
from monomocap.lift import MODELS, lift, liftable, open_lifter
from monomocap.lift.filling import fill_missing

LIMBS = BODY.indices(LIMB_JOINTS)


def lifted(keypoints, model="scene", camera=CAMERA):
    return lift(keypoints, CameraPath.still(camera, len(keypoints.timestamps)), open_lifter(model)).points


def pose_error(points, truth):
    error = points - truth.points_camera()
    return length(error - error[:, :1])[:, LIMBS].mean()


def crowd(count, frames=20):
    times = np.arange(frames) / 30
    return make_capture([walker(times, (i * 0.7 - 2.5, 6 + i % 3), 40 * i, phase=i / 7) for i in range(count)], times)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("count", [3, 8])
def test_reordering_people_reorders_the_result(model, count):
    keypoints = film(crowd(count), identities=True)
    rng = np.random.default_rng(0)
    rows, numbers = rng.permutation(len(keypoints)), rng.permutation(count + 1)
    shuffled = replace(keypoints[rows], person=numbers[keypoints.person[rows]])
    np.testing.assert_allclose(lifted(shuffled, model), lifted(keypoints, model)[rows], atol=1e-3)


def test_there_is_no_velocity_spike_where_windows_meet():
    # Five windows' length exactly, so that one starts or ends every half window.
    window = open_lifter("scene").window
    times = np.arange(5 * window) / 30
    truth = make_capture([walker(times, (-3, 5), -30, stride=0.5)], times)
    keypoints = film(truth, identities=True)

    def spike(points, every):
        jolts = length(np.diff(points - truth.points_camera(), axis=0)).mean(1)
        return jolts[every - 1 :: every].mean() / jolts.mean()

    assert spike(lifted(keypoints), window // 2) < 1.5
    # The measure does see seams: the same network over windows that merely abut.
    assert spike(lifted(replace(keypoints, shot=np.arange(len(times)) // window)), window) > 2


def test_windows_that_disagree_fade_into_each_other():
    class Fickle:
        window, needs_every_joint, rng = 96, False, np.random.default_rng(0)

        def __call__(self, rays, times, focal):
            return {"stature": self.rng.choice([1, 2], (len(rays), 1, 1)) * np.ones(rays.shape[:3])}

    stature = lift(film(crowd(1, 777), identities=True), CameraPath.still(CAMERA, 777), Fickle()).stature
    assert np.ptp(stature) > 0.9 and np.abs(np.diff(stature)).max() < 0.05


@pytest.mark.parametrize("fps, frames", [(30, 1), (30, 2), (30, 97), (2, 5), (10, 20), (25, 40), (60, 101), (240, 200)])
def test_any_length_and_frame_rate_is_lifted(fps, frames):
    truth = make_capture(times=np.arange(frames) / fps if fps > 2 else np.arange(frames) * 0.5)
    assert pose_error(lifted(film(truth, identities=True)), truth) < 0.09


def at_frames(keypoints, kept):
    """The same recording without the other frames' timestamps."""
    part = keypoints[kept[keypoints.frame]]
    return replace(part, frame=(np.cumsum(kept) - 1)[part.frame], timestamps=part.timestamps[kept], shot=None)


@pytest.mark.parametrize("thinning", ["at random", "later on", "a long hole"])
@pytest.mark.parametrize("timestamps_stay", [False, True])
def test_missing_frames_leave_the_others_poses_as_they_were(thinning, timestamps_stay):
    keypoints, frame = film(crowd(2, 150), identities=True), np.arange(150)
    kept = {
        "at random": np.random.default_rng(0).random(150) > 0.4,
        "later on": (frame < 90) | (frame % 3 == 0),
        "a long hole": (frame < 60) | (frame > 85),
    }[thinning]
    thinned = keypoints[kept[keypoints.frame]] if timestamps_stay else at_frames(keypoints, kept)
    change = lifted(thinned) - lifted(keypoints)[kept[keypoints.frame]]
    assert length(change - change[:, :1]).mean() < 0.008


def test_a_glimpse_between_steps_and_a_leap_of_the_clock_are_lifted():
    truth = make_capture(times=np.arange(200) / 2000)
    truth = truth[(truth.person == 1) | (truth.frame == 99)]
    keypoints = film(truth, identities=True)
    keypoints = replace(keypoints, timestamps=keypoints.timestamps + 1e7 * (np.arange(200) > 150))
    points = lifted(keypoints)
    assert all(pose_error(points[truth.person == n], truth[truth.person == n]) < 0.1 for n in (1, 2))


def test_the_number_of_cores_changes_nothing(monkeypatch):
    keypoints, results = film(crowd(6, 200), identities=True), []
    for cores in (1, 3):
        monkeypatch.setattr("monomocap.core.parallel.usable_cores", lambda cores=cores: cores)
        results.append(lifted(keypoints))
    np.testing.assert_array_equal(*results)


def test_mirroring_the_input_mirrors_the_result():
    keypoints = film(crowd(2), identities=True)
    mirror = keypoints.keypoints[:, BODY.mirror] * (-1, 1, 1) + (CAMERA.image_size[0], 0, 0)
    expected = lifted(keypoints)[:, BODY.mirror] * (-1, 1, 1)
    np.testing.assert_allclose(lifted(replace(keypoints, keypoints=mirror)), expected, atol=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_doubling_the_resolution_changes_nothing(model):
    keypoints = film(crowd(2), identities=True)
    doubled = replace(keypoints, keypoints=keypoints.keypoints * (2, 2, 1), image_size=(2560, 1440))
    points = lifted(doubled, model, Camera.from_fov(CAMERA.fov_deg, (2560, 1440)))
    np.testing.assert_allclose(points, lifted(keypoints, model), atol=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_frames_in_which_someone_is_hidden_are_inferred(model):
    times = np.arange(60) / 30
    truth = make_capture(two_walkers(times)[:1], times)
    keypoints = film(truth, identities=True)
    keypoints.keypoints[25:31] = np.nan
    pelvis = lifted(keypoints, model)[:, 0]
    assert length(pelvis[28] - (pelvis[24] + pelvis[32]) / 2) < 0.2


def test_someone_who_shows_only_one_joint_is_dropped():
    keypoints = film(crowd(2), identities=True)
    keypoints.keypoints[keypoints.person == 2, 1:] = np.nan
    assert set(liftable(keypoints).person) == {1}


def test_a_missing_joint_is_interpolated_over_time():
    rays = np.ones((5, len(LANDMARKS), 3), np.float32)
    rays[..., :2] = np.random.default_rng(0).random((len(LANDMARKS), 2)) + np.arange(5)[:, None, None] * 0.1
    holed = rays.copy()
    holed[1:4, LANDMARKS.index("left_wrist")] = 0
    np.testing.assert_allclose(fill_missing(holed)[..., :2], rays[..., :2], atol=0.04)


@pytest.mark.parametrize("content", [b"", b"not a network"])
def test_a_file_that_is_no_lifter_is_refused(tmp_path, content):
    (tmp_path / "mine.onnx").write_bytes(content)
    with pytest.raises(InputError, match=r"mine\.onnx"):
        open_lifter(tmp_path / "mine.onnx")


def test_the_shipped_weights_stay_within_their_budget():
    assert sum(path.stat().st_size for path in MODELS.values()) < 25e6
