from dataclasses import replace

import numpy as np
import pytest
from scenery import follow, turn, view
from scipy.spatial.transform import Rotation

from monomocap.core import Camera, InputError, Keypoints
from monomocap.solve.lens import find_camera_path

FOV = 75
CAMERA = Camera.from_fov(FOV, (320, 180))
TIMES = np.arange(24) / 15
SHAKE = 0.4 * np.sin(TIMES[:, None] * [13, 17, 7]).T
PAN = turn(15 * np.sin(4 * TIMES) + SHAKE[0], *SHAKE[1:])


def exact(rotations, zoom=1.0, camera=CAMERA, **fields):
    """Keypoints whose background is exactly that of a camera turning and zooming on one spot."""
    frames = len(rotations)
    lenses = np.tile(camera.intrinsics, (frames, 1, 1))
    lenses[:, :2, :2] *= np.reshape(zoom, (-1, 1, 1))
    views, steps = lenses @ rotations, np.tile(np.eye(3), (frames, 1, 1))
    steps[1:] = views[1:] @ np.linalg.inv(views[:-1])
    steps[np.isclose(steps, np.eye(3), atol=1e-12).all((1, 2))] = np.eye(3)
    times = np.arange(frames) / 15
    return Keypoints(np.zeros((0, 1, 3)), [], times, ["nose"], camera.image_size, background=steps, **fields)


def worst_error_deg(path, rotations):
    errors = path.steady_to_camera @ rotations[0] @ rotations.swapaxes(1, 2)
    return np.degrees(Rotation.from_matrix(errors).magnitude().max())


def test_the_lens_is_taken_in_order_of_trust():
    tagged, other = exact(PAN, metadata={"fov_deg": 50}), Camera.from_fov(30, CAMERA.image_size)
    paths = [find_camera_path(tagged, other, 40), find_camera_path(tagged, fov=40), find_camera_path(tagged)]
    paths += [find_camera_path(exact(PAN)), find_camera_path(replace(exact(PAN), background=None))]
    assert [path.lens_source for path in paths] == ["calibration", "fov", "metadata", "pan", "guess"]
    assert [path.camera.fov_deg for path in paths[:4]] == pytest.approx([30, 40, 50, FOV], abs=1)
    spreads = [path.focal_spread for path in paths]
    assert spreads[0] == spreads[1] == 0 < spreads[2] < spreads[3] < spreads[4]


@pytest.mark.parametrize("frames", [0, 1, 30])
def test_a_still_camera_is_exactly_still(frames):
    path = find_camera_path(exact(np.tile(np.eye(3), (frames, 1, 1))))
    assert np.array_equal(path.steady_to_camera, np.tile(np.eye(3), (frames, 1, 1)))
    assert path.zoom.tolist() == [1] * frames
    assert not path.may_travel.any()


def test_a_filmed_pan_with_shake_gives_rotation_and_focal_length():
    path = find_camera_path(follow([view(CAMERA, rotation) for rotation in PAN]))
    assert path.lens_source == "pan"
    assert path.camera.focal_px == pytest.approx(CAMERA.focal_px, rel=0.03)
    assert worst_error_deg(path, PAN) < 0.4
    assert (path.zoom == 1).all()
    assert not path.may_travel.any()


def test_shake_alone_says_nothing_of_the_lens():
    assert find_camera_path(exact(turn(*SHAKE))).lens_source == "guess"


def test_a_pan_made_by_sliding_a_crop_says_nothing_of_the_lens():
    slide = np.tile([[1.0, 0, 8], [0, 1, 0], [0, 0, 1]], (len(PAN), 1, 1))
    assert find_camera_path(replace(exact(PAN), background=slide)).lens_source == "guess"


def test_a_full_circle_comes_back_to_its_start():
    circle = turn(np.linspace(0, 360, 200), 10)
    path = find_camera_path(exact(circle), CAMERA)
    assert worst_error_deg(path, circle) < 1e-3
    assert (path.zoom == 1).all()


def test_a_zoom_during_a_pan_changes_the_focal_length_by_frame():
    zoom = np.interp(TIMES, [0.4, 1.2], [1, 1.5])
    path = find_camera_path(follow([view(CAMERA, r, zoom=z) for r, z in zip(PAN, zoom, strict=True)]), fov=FOV)
    assert path.zoom == pytest.approx(zoom, rel=0.01)
    assert worst_error_deg(path, PAN) < 0.3
    assert not path.may_travel.any()


def test_a_lens_that_breathes_while_focusing_is_not_zooming():
    assert (find_camera_path(exact(PAN, 1 + 0.015 * np.sin(5 * TIMES)), CAMERA).zoom == 1).all()


def test_every_shot_starts_from_its_own_first_frame():
    shot = np.array([0] * 10 + [1] + [2] * 13)
    path = find_camera_path(exact(PAN, shot=shot), CAMERA)
    assert (path.steady_to_camera[[0, 10, 11]] == np.eye(3)).all()
    assert path.steady_to_camera[11:] == pytest.approx(PAN[11:] @ PAN[11].T, abs=1e-6)


def test_a_pan_in_one_short_shot_does_not_set_the_lens_of_all():
    rotations = np.concatenate([PAN, np.tile(PAN[-1], (60, 1, 1))])
    assert find_camera_path(exact(rotations, shot=np.arange(84) >= 24)).lens_source == "guess"


@pytest.mark.parametrize(("velocity", "tilt_deg"), [((0, 0, 1), 5), ((0, 0, 1), 25), ((1, 0, 0), 25), ((1, 0, 0), 8)])
def test_walking_is_travel_and_neither_a_turn_nor_a_zoom(velocity, tilt_deg):
    rotations = turn(SHAKE[0], tilt_deg + SHAKE[1], SHAKE[2])
    frames = [view(CAMERA, r, t * np.array(velocity), reach=12) for r, t in zip(rotations, TIMES, strict=True)]
    path = find_camera_path(follow(frames), fov=FOV)
    assert path.may_travel.all()
    assert (path.zoom == 1).all()
    assert worst_error_deg(path, rotations) < 2


def test_a_damaged_background_is_refused():
    with pytest.raises(InputError, match="background"):
        find_camera_path(replace(exact(PAN), background=np.zeros((len(PAN), 3, 3))))
