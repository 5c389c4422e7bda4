import cv2
import numpy as np
import pytest
from scenery import follow, texture, turn, view

from monomocap.core import Camera
from monomocap.detect.background import Background

CAMERA = Camera.from_fov(65, (320, 180))
ROOM = view(CAMERA)


def is_still(keypoints):
    return (keypoints.background == np.eye(3)).all() and not keypoints.parallax.any() and not keypoints.shot.any()


def with_patch(image, left, top, width, height, slide=0, seed=5):
    """Cover part of a frame with another texture, which may itself slide like a treadmill's belt."""
    image = image.copy()
    covered = image[top : top + height, max(left, 0) : max(left + width, 0)]
    start = slide + max(-left, 0)
    covered[:] = texture(seed)[::2, ::2][: covered.shape[0], start : start + covered.shape[1], None]
    return image


def shift_of_centre(keypoints):
    point = np.array([*keypoints.image_size, 2]) / 2
    for step in keypoints.background:
        point = step @ point
    return point[:2] / point[2] - np.array(keypoints.image_size) / 2


def test_noise_and_flicker_leave_a_still_camera_exactly_still():
    rng = np.random.default_rng(0)
    frames = [ROOM * rng.uniform(0.7, 1.15) + rng.normal(0, 6, (180, 320, 1)) for _ in range(25)]
    assert is_still(follow([frame.clip(0, 255).astype(np.uint8) for frame in frames]))


@pytest.mark.parametrize("speed", [0.4, 1, 4])
def test_a_belt_over_half_the_picture_leaves_a_still_camera_exactly_still(speed):
    assert is_still(follow([with_patch(ROOM, 0, 90, 320, 90, slide=round(speed * t)) for t in range(16)]))


def test_something_large_and_unmasked_that_passes_by_is_neither_motion_nor_a_cut():
    assert is_still(follow([with_patch(ROOM, left, 0, 160, 180) for left in range(-160, 330, 8)]))


def test_masked_people_cannot_outvote_the_background():
    frames = [with_patch(ROOM, 40 + t, 0, 240, 180) for t in range(8)]
    people = [np.array([[[x + t, y, 1] for x in (70, 250) for y in (0, 180)] + [[np.nan] * 3]]) for t in range(8)]
    assert not is_still(follow(frames))
    assert is_still(follow(frames, people))


def test_a_tripod_that_is_touched_stays_still():
    assert is_still(follow([ROOM, ROOM, view(CAMERA, turn(0.15)), ROOM]))


def test_a_pan_too_slow_to_see_between_frames_is_not_lost():
    keypoints = follow([view(CAMERA, turn(0.02 * t)) for t in range(51)])
    assert shift_of_centre(keypoints) == pytest.approx([CAMERA.focal_px * np.tan(np.radians(1)), 0], abs=0.4)


def test_a_caption_that_stays_in_place_does_not_hide_a_pan():
    keypoints = follow([with_patch(view(CAMERA, turn(0.5 * t)), 0, 145, 320, 35) for t in range(11)])
    assert shift_of_centre(keypoints) == pytest.approx([CAMERA.focal_px * np.tan(np.radians(5)), 0], abs=0.5)


def test_a_leap_of_the_camera_is_followed_and_is_no_cut():
    keypoints = follow([ROOM, view(CAMERA, turn(12, 0, 3))])
    assert not keypoints.shot.any()
    assert np.hypot(*shift_of_centre(keypoints)) == pytest.approx(CAMERA.focal_px * np.tan(np.radians(12)), abs=1)


def test_homographies_are_in_the_pixels_of_the_full_image():
    frames = [cv2.resize(view(CAMERA, turn(t)), (1280, 720)) for t in range(3)]
    assert shift_of_centre(follow(frames)) == pytest.approx([4 * CAMERA.focal_px * np.tan(np.radians(2)), 0], abs=1)


@pytest.mark.parametrize("bars", [0, 250])
def test_a_similar_room_is_a_cut_even_between_black_bars(bars):
    frames = [ROOM] * 3 + [view(CAMERA, seed=1)] * 3
    keypoints = follow([np.pad(frame, ((0, 0), (bars, bars), (0, 0))) for frame in frames])
    assert keypoints.shot.tolist() == [0, 0, 0, 1, 1, 1]
    assert (keypoints.background == np.eye(3)).all()


def test_a_dancer_before_a_bare_wall_is_no_cut():
    wall = np.full_like(ROOM, 200)
    assert is_still(follow([wall] + [with_patch(wall, 130, 40, 40, 110, seed=seed) for seed in range(3)]))


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (20, 30), (180, 320)])
def test_blank_and_tiny_frames_are_still(shape):
    assert is_still(follow([np.zeros((*shape, 3), np.uint8)] * 2))
    assert is_still(follow([np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)] * 2))


def test_no_frames_give_empty_results():
    assert [part.shape for part in Background((4, 3)).result()] == [(0, 3, 3), (0,)]
