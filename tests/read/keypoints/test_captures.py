"""Keypoint files all the way through `monomocap.run`."""

import keypoint_files as files
import numpy as np
import pytest
from keypoint_files import GIVEN, WRITERS, walking

import monomocap
from monomocap.core import InputError
from monomocap.read.keypoints import read_keypoints
from monomocap.read.keypoints.layouts import LAYOUTS

WALK = walking(24)
WALK[..., :2] += np.random.default_rng(0).integers(-6, 7, WALK[..., :2].shape) / 4
# A gap, and a wrist that leaps away for one frame.
WALK[9:11] = np.nan
WALK[15, 0, 9, 0] += 150


def assert_same(capture, clean):
    assert (capture.frame.tolist(), capture.person.tolist()) == (clean.frame.tolist(), clean.person.tolist())
    assert np.linalg.norm(capture.positions - clean.positions, axis=-1).max() < 1e-3


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return monomocap.run(files.own(tmp_path_factory.mktemp("clean") / "a", WALK))


@pytest.mark.parametrize("tool", WRITERS)
def test_one_motion_gives_the_same_capture_in_every_format(tmp_path, clean, tool):
    assert_same(monomocap.run(WRITERS[tool](tmp_path / "a", WALK), **GIVEN), clean)


def test_one_person_without_scores_gives_the_same_capture_in_the_formats_that_lack_them(tmp_path):
    points = np.delete(WALK[:, :1], [9, 10], 0)
    sources = (files.videopose3d(tmp_path / "a", points), files.ultralytics(tmp_path / "b", points, 2))
    for source in sources:
        assert_same(monomocap.run(source, **GIVEN), monomocap.run(files.npy(tmp_path / "c", points[..., :2]), **GIVEN))


def strays():
    body = np.nan_to_num(WALK[0, 0], nan=300)
    one_joint = np.where(np.arange(17)[:, None] == 5, body, 0)
    infinite, nan = (body * (each, 1, 1) for each in (np.inf, np.nan))
    return [
        infinite,
        -infinite,
        nan,
        body * 0,
        one_joint,
        np.add(body, (1e6, 0, 0)),
        body * (1e30, 1e30, 1),
        body - (2000, 0, 0),
    ]


@pytest.mark.parametrize("tool", ["openpose", "alphapose tracked", "ultralytics", "long table", "npy", "own"])
def test_what_is_not_a_person_changes_nobody_else(tmp_path, clean, tool):
    points = np.concatenate([np.tile(strays(), (len(WALK), 1, 1, 1)), WALK], 1)
    assert_same(monomocap.run(WRITERS[tool](tmp_path / "a", points), **GIVEN), clean)


@pytest.mark.parametrize("tool", ["openpose", "alphapose tracked"])
def test_someone_detected_twice_is_one_person(tmp_path, clean, tool):
    points = np.concatenate([WALK, WALK[:, :1] * (1, 1, 0.8) + (1, 1, 0)], 1)
    assert_same(monomocap.run(WRITERS[tool](tmp_path / "a", points), **GIVEN), clean)


def test_a_files_identities_join_someone_who_comes_back(tmp_path):
    points = walking(150)
    points[25:125, 0] = np.nan
    people = [
        monomocap.observe(read_keypoints(files.alphapose(tmp_path / "a", points, each), **GIVEN)) for each in (0, 1)
    ]
    assert [each.person.max() for each in people] == [3, 2]


@pytest.mark.parametrize(
    ("name", "size", "layout", "shots", "people"),
    [
        ("alphapose_images.json", (1280, 720), "coco17", 3, range(22, 26)),
        ("alphapose_video.json", (360, 640), "halpe26", 1, [1]),
        ("coco_results.json", (640, 480), "coco17", 4, range(13, 16)),
        ("openpifpaf_000000081988.jpg.predictions.json", (640, 427), "coco17", 1, [5]),
        ("openpifpaf_002282.png.pifpaf.json", (1242, 375), "coco17", 1, range(14, 17)),
        ("openpose_body25", (1280, 720), "body25", 1, [1]),
        ("openpose_body25b", (1080, 1920), "body25b", 1, [2]),
        ("openpose_coco18", (192, 256), "coco18", 1, [1]),
        ("pose2sim_rtmpose", (1080, 1920), "halpe26", 1, [1]),
        ("videopose3d_data_2d_custom_myvideos.npz", None, "coco17", 1, [1]),
        ("yolo_pose_xy.txt", (640, 480), "coco17", 1, [1]),
        ("yolo_pose_xyc.txt", (1536, 2048), "coco17", 1, [1]),
    ],
)
def test_real_files_give_their_people(shared, name, size, layout, shots, people):
    tracked = monomocap.observe(read_keypoints(shared / "samples/keypoints" / name, fps=30, image_size=size))
    assert (tracked.joint_names, tracked.shot.max() + 1) == (LAYOUTS[layout], shots)
    assert tracked.person.max() in people


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mmpose_results_3d_h36m.json", "3D"),
        ("deeplabcut_labels.csv", "human"),
        ("deeplabcut_predictions.csv", "human"),
    ],
)
def test_real_files_of_other_things_are_refused(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_keypoints(shared / "samples/keypoints" / name)


def test_real_openpose_files_equal_the_reference(shared):
    keypoints = read_keypoints(shared / "samples/keypoints/openpose_shelf", fps=25, image_size=(1032, 776))
    reference = np.load(shared / "reference/shelf/camera0.npz")
    points = np.minimum(reference["keypoints"][:120], (np.inf, np.inf, 1))
    files.assert_holds(keypoints, points, tuple(reference["joint_names"].tolist()))
