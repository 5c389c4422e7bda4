from dataclasses import replace

import cv2
import numpy as np
import pytest
from calibration_files import FISHEYE
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from monomocap.core import Camera, CameraPath, InputError

PLAIN = Camera.from_fov(70, (1920, 1080))


@given(st.integers(0, 2**32 - 1), st.floats(-0.25, 0.1), st.floats(-0.003, 0.003))
def test_projecting_and_lifting_round_trip_through_a_distorted_lens(seed, radial, tangential):
    camera = Camera(PLAIN.intrinsics, PLAIN.image_size, [radial, 0.05, tangential, -tangential, 0])
    points = np.random.default_rng(seed).uniform((-1.2, -0.7, 2), (1.2, 0.7, 9), (4, 5, 3))
    np.testing.assert_allclose(camera.rays(camera.project(points)) * points[..., 2:], points, atol=1e-5)


def test_barrel_distortion_pulls_points_towards_the_centre():
    camera = Camera(PLAIN.intrinsics, PLAIN.image_size, [-0.2, 0, 0, 0])
    assert camera.project(np.array([0.5, 0, 1]))[0] == pytest.approx(960 + PLAIN.focal_px * 0.5 * (1 - 0.2 * 0.25))


def test_a_fisheye_agrees_with_opencv_and_round_trips_far_off_the_axis():
    points = np.random.default_rng(0).uniform((-4, -3, 1), (4, 3, 5), (50, 1, 3))
    points[0] = 0, 0, 1
    expected = cv2.fisheye.projectPoints(points, np.zeros(3), np.zeros(3), FISHEYE.intrinsics, FISHEYE.distortion)[0]
    np.testing.assert_allclose(FISHEYE.project(points), expected, atol=1e-6)
    np.testing.assert_allclose(FISHEYE.rays(expected) * points[..., 2:], points, atol=1e-5)


def test_a_fisheye_without_coefficients_is_no_pinhole():
    camera = replace(FISHEYE, distortion=np.zeros(4))
    assert camera.rays(np.array([650 + 480 * np.pi / 4, 350])) == pytest.approx([1, 0, 1])
    assert camera.fov_deg == pytest.approx(np.degrees(1280 / 481))


@pytest.mark.parametrize("model", ["opencv", "fisheye"])
def test_pixels_that_no_ray_reaches_still_get_rays_in_order(model):
    camera = Camera(PLAIN.intrinsics, PLAIN.image_size, [-0.4, 0, 0, 0], model)
    slopes = camera.rays(np.linspace((960, 540), (2300, 540), 100))[:, 0]
    assert (np.diff(slopes) > 0).all() and slopes[-1] > camera.widest_slope
    fold = np.sqrt(1 / 1.2)
    assert camera.widest_slope == pytest.approx(np.tan(fold) if model == "fisheye" else fold, rel=0.03)


def test_an_absent_pixel_gives_an_absent_ray():
    rays = Camera(PLAIN.intrinsics, PLAIN.image_size, [-0.2, 0, 0, 0]).rays(np.array([[np.nan, 3], [960, 540]]))
    assert np.isnan(rays[0]).all() and rays[1].tolist() == [0, 0, 1]


def test_the_field_of_view_spans_the_longer_side_of_a_portrait_image():
    assert Camera.from_fov(90, (100, 200)).focal_px == pytest.approx(100)


def test_steady_rays_do_not_move_when_the_camera_turns_and_zooms():
    turns = Rotation.from_euler("y", [[0], [10]], degrees=True).as_matrix()
    path = CameraPath(PLAIN, "fov", 0, turns, np.array([1, 1.5]), np.zeros(2, bool))
    point = np.array([0.6, 0, 0.8])
    pixels = [Camera(k, PLAIN.image_size).project(turn @ point) for k, turn in zip(path.intrinsics, turns, strict=True)]
    np.testing.assert_allclose(path.rays(np.array(pixels)[:, None], np.arange(2))[:, 0], [point, point], atol=1e-9)


@pytest.mark.parametrize("intrinsics, distortion", [(np.eye(2), [0] * 5), (-np.eye(3), [0] * 5), (np.eye(3), [0] * 3)])
def test_an_impossible_lens_is_refused(intrinsics, distortion):
    with pytest.raises(InputError):
        Camera(intrinsics, (10, 10), distortion)
