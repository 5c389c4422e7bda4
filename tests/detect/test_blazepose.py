"""The logic around BlazePose's networks, on stand-ins that read dots; then the real networks, if they are cached."""

import cv2
import numpy as np
import pytest

from monomocap.core import InputError, MonomocapError
from monomocap.detect import detect, load_detector
from monomocap.detect.blazepose import networks, people
from monomocap.detect.blazepose.crops import JOINTS, circle_at, crop_to_image, in_crop, radius
from monomocap.detect.blazepose.search import tile_grid
from monomocap.detect.downloads import cache_folder, offline_folder
from monomocap.read.footage import Footage, open_footage
from monomocap.read.picture import Picture

# Sideways and upwards from the hips, in radii, for the left side of someone who faces the camera.
PARTS = {
    "eye": (0.03, 0.8),
    "ear": (0.07, 0.78),
    "shoulder": (0.2, 0.55),
    "elbow": (0.25, 0.25),
    "wrist": (0.27, 0),
    "hip": (0.1, 0),
    "knee": (0.1, -0.45),
    "ankle": (0.1, -0.88),
    "heel": (0.1, -0.92),
    "big_toe": (0.15, -0.95),
}
PLACES = {"nose": (0, 0.75), "circle_centre": (0, 0), "circle_top": (0, 1)}
PLACES |= {
    f"{side}_{part}": (sign * x, y) for part, (x, y) in PARTS.items() for side, sign in (("left", 1), ("right", -1))
}
CHEST, FACE = 0.45, 0.79
RED, GREEN, BLUE = range(3)
SIZE = (320, 180)
# Too dim to be read as dots, but enough to show that the frames are of one shot.
SCENERY = cv2.resize(np.random.default_rng(0).integers(0, 90, (18, 32, 3), np.uint8), SIZE)


def placed(circle, names):
    up = circle[1] - circle[0]
    return circle[0] + np.array([PLACES.get(name, (0, 0)) for name in names]) @ [[-up[1], up[0]], up]


def picture(circles, faces=True):
    """Each person is a red dot at the hips, a green one on the chest and perhaps a blue face."""
    image = SCENERY.copy()
    for hips, top in circles:
        for channel, height in ((RED, 0), (GREEN, CHEST), (BLUE, FACE))[: 2 + faces]:
            centre = np.round((hips + (top - hips) * height) * 16).astype(int).tolist()
            cv2.circle(image, centre, 56, (np.eye(3)[channel] * 255).tolist(), -1, cv2.LINE_AA, shift=4)
    return image


def dots(crop, channel):
    """The networks put the centre of the first pixel at 0.5."""
    return cv2.connectedComponentsWithStats((crop[..., channel] > 127).astype(np.uint8))[3][1:] + 0.5


def nearest(points, target):
    return points[np.linalg.norm(points - target, axis=-1).argmin()]


def read_circle(crop, near):
    if not len(dots(crop, RED)) or not len(dots(crop, GREEN)):
        return None
    hips = nearest(dots(crop, RED), near)
    return np.array([hips, hips + (nearest(dots(crop, GREEN), hips) - hips) / CHEST])


class Finder:
    calls = 0

    def __call__(self, tile):
        self.calls += 1
        boxes, logits = np.zeros((2254, 6, 2)), np.full((2254, 1), -9.0)
        for anchor, face in enumerate(dots(tile, BLUE)):
            if (circle := read_circle(tile, face)) is not None:
                boxes[anchor, [0, 2, 3]], logits[anchor] = [face, *circle] - networks._ANCHORS[anchor], 3
        return boxes.reshape(-1, 12), logits


def landmarker(crop):
    values, heatmaps = np.full((39, 5), 5.0), np.full((39, 64, 64), -9.0, np.float32)
    circle = read_circle(crop, 128)
    if circle is None or np.linalg.norm(circle[0] - 128) > 50 or not 60 < radius(circle) < 160:
        values[:, :2] = placed(np.array([[128, 128], [128, 26]]), [*networks._POINTS, *"1234"])
        return values.ravel(), [0.0], heatmaps
    values[:, :2] = placed(circle, [*networks._POINTS, *"1234"])
    across, down = np.square(np.arange(64)[:, None] - values[:, :2].T[:, None] / 4)
    return values.ravel(), [1.0], (1.5 - (across + down[:, None]) / 2).transpose(2, 0, 1)


def run(images, fps=20, finder=None, landmarker=landmarker, every_frame=False):
    footage = Footage(
        lambda: ((n / fps, Picture(image)) for n, image in enumerate(images)), SIZE, len(images), False, {}
    )
    return detect(footage, people.BlazePose(finder or Finder(), landmarker), every_frame=every_frame)


def at(x, y=90, angle=0.0):
    return circle_at(np.array([x, y], float), 50, angle)


def worst_error(keypoints, circles):
    return np.abs(keypoints[..., :2] - [placed(circle, JOINTS.names) for circle in circles]).max()


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("size", [20, 300])
def test_a_crop_shows_a_point_where_its_map_says(mirror, size):
    circle, point = circle_at(np.array([400.0, 300]), size, 0.7), np.array([400 + size // 4, 300 - size // 2])
    image = cv2.circle(np.zeros((600, 800, 3), np.uint8), point.tolist(), size // 8, (255, 0, 0), -1)
    to_image = crop_to_image(circle, 64, mirror=mirror)
    moments = cv2.moments(Picture(image).cut(to_image, (64, 64))[..., 0])
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx(
        in_crop(point, to_image), abs=0.1
    )


def test_a_mirrored_look_finds_the_same_joints_under_the_same_names():
    image = Picture(picture([at(100, angle=0.3)]))
    for mirror in (False, True):
        pose = networks.find_pose(landmarker, image, at(105), mirror=mirror)
        assert worst_error(pose.keypoints()[None], [at(100, angle=0.3)]) < 1


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (500, 500), (640, 20)])
def test_tiles_cover_the_whole_image(size):
    tiles = tile_grid(np.array(size), 1 / 4)
    points = np.mgrid[0:1:30j, 0:1:30j].reshape(2, -1).T * size
    assert (np.abs(points[:, None] - tiles[:, 0]).max(-1) <= radius(tiles) + 1e-6).any(1).all()


@pytest.mark.parametrize(("every_frame", "pixels"), [(True, 1), (False, 3)])  # limbs here have no texture for the flow
def test_two_people_are_each_reported_once_a_frame_whatever_the_number_of_threads(monkeypatch, every_frame, pixels):
    scenes = [[at(70 + 3 * n), at(250 - 3 * n)] for n in range(8)]
    results = []
    for threads in (1, 4):
        monkeypatch.setenv("MONOMOCAP_CORES", str(threads))
        results.append(run([picture(scene) for scene in scenes], every_frame=every_frame))
    found = results[0].keypoints[np.lexsort((results[0].keypoints[:, 0, 0], results[0].frame))]
    assert worst_error(found, np.concatenate(scenes)) < pixels
    np.testing.assert_array_equal(results[0].keypoints, results[1].keypoints)


def test_slow_motion_takes_fewer_looks_than_fast_and_every_frame_is_still_placed():
    def looks(speed, every_frame=False):
        calls, circles = [], [at(60 + speed * n) for n in range(30)]

        def counted(crop):
            answer = landmarker(crop)
            calls.extend(answer[1])
            return answer

        keypoints = run([picture([circle]) for circle in circles], 30, None, counted, every_frame)
        assert keypoints.frame.tolist() == list(range(30))
        assert np.abs(keypoints.keypoints[..., :2] - [placed(each, JOINTS.names) for each in circles]).mean() < 1
        return sum(calls)

    assert looks(0.3) + 5 < looks(5) < looks(0.3, every_frame=True) - 10


def test_someone_who_vanishes_between_two_looks_is_not_carried_on():
    keypoints = run([picture([at(100)] * (n < 12)) for n in range(24)], fps=30)
    assert len(keypoints) == 12


def test_someone_found_late_is_traced_back_to_where_they_came_in():
    circles = [at(100 + 3 * n) for n in range(16)]
    keypoints = run([picture([circle] if n >= 2 else [], faces=n >= 9) for n, circle in enumerate(circles)])
    assert keypoints.frame.tolist() == list(range(2, 16))
    assert worst_error(keypoints.keypoints[[0, -1]], [circles[2], circles[-1]]) < 2


def test_someone_who_stands_still_is_traced_back_across_skipped_frames():
    keypoints = run([picture([at(100)], faces=n >= 40) for n in range(80)], fps=60)
    assert keypoints.frame.tolist() == list(range(80))


def test_someone_without_a_face_is_found_beside_someone_of_their_size():
    keypoints = run([np.maximum(picture([at(120)]), picture([at(190)], faces=False))] * 8)
    assert np.bincount(keypoints.frame).tolist() == [2] * 8


def test_a_somersault_is_followed_across_frames_that_show_nothing():
    circles = [at(80 + 9 * n, angle=0.3 * n) for n in range(16)]
    keypoints = run([picture([] if n in (8, 9) else [circle], faces=n == 0) for n, circle in enumerate(circles)])
    assert keypoints.frame.tolist() == [*range(8), *range(10, 16)]
    assert worst_error(keypoints.keypoints, np.array(circles)[keypoints.frame]) < 2


def test_joints_outside_the_image_are_absent():
    (person,) = run([picture([at(100, 150)])]).keypoints
    assert np.isnan(person[JOINTS.index("left_ankle")]).all()
    assert 0.7 < person[JOINTS.index("left_knee"), 2] < 0.95


def test_a_still_picture_is_searched_less_than_a_changing_one():
    still, changing = Finder(), Finder()
    for finder, step in ((still, 0), (changing, 100)):
        detector = people.BlazePose(finder, landmarker)
        for frame in range(16):
            detector(np.full((*SIZE[::-1], 3), frame % 2 * step, np.uint8), frame / 2)
    assert still.calls < 0.6 * changing.calls


@pytest.fixture(scope="module")
def real():
    try:
        return load_detector("blazepose", offline_folder(None) or cache_folder())
    except (MonomocapError, InputError):
        pytest.skip("needs BlazePose's files in the cache: run `monomocap demo` once")


@pytest.mark.parametrize("shape", [(1, 1), (3, 400), (120, 160)])
def test_the_real_networks_see_nobody_in_noise_of_any_shape(real, shape):
    real.reset()
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert [len(real(image, seconds)) for seconds in (0.0, 0.1)] == [0, 0]


def test_the_real_networks_find_three_upright_people(real, shared):
    keypoints = detect(open_footage(shared / "samples/videos/three_people.mp4", end=0.1), real)
    assert (np.bincount(keypoints.frame) == 3).all()
    nose, ankle = (keypoints.keypoints[:, JOINTS.index(name), 1] for name in ("nose", "left_ankle"))
    assert (nose < ankle).all()
