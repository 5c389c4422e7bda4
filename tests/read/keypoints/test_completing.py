import keypoint_files as files
import numpy as np
import pytest
from figures import CAMERA, walker
from keypoint_files import GIVEN, SIZE, assert_holds, walking
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, InputError, Skeleton
from monomocap.read.keypoints import read_keypoints
from monomocap.read.keypoints.layouts import LAYOUTS, named_layout
from monomocap.read.keypoints.shapes import possible_layouts

WALK = walking()
SCATTER = np.random.default_rng(0).uniform(0.1, 1, (1, 2, 25, 3)) * (700, 700, 1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_order_is_told_without_an_option(layout):
    points = walking(4, layout)
    keypoints = read_keypoints(points, **GIVEN)
    assert keypoints.joint_names == LAYOUTS[layout]
    assert_holds(keypoints, points, LAYOUTS[layout])


@pytest.mark.parametrize("layout", ["coco17", "h36m17", "3dhp17", "body25", "body25b", "mpi15", "panoptic15"])
def test_one_pose_from_any_side_and_partly_hidden_is_never_taken_for_another_order(layout):
    rng = np.random.default_rng(0)
    bodies = Rotation.from_euler("zx", rng.uniform((0, 70), (360, 120), (60, 2)), degrees=True).as_matrix() @ (
        walker(np.arange(60) / 50, stride=2) - (0, 5, 1)
    ).swapaxes(1, 2)
    pixels = CAMERA.project(bodies.swapaxes(1, 2) + np.array([0, 0, 9]))
    points = Skeleton(LAYOUTS[layout]).gather(np.insert(pixels, 2, 1, -1), BODY.names)
    points[rng.random(points.shape[:2]) < 0.15] = np.nan
    answers = [possible_layouts(person[None], None) for person in points]
    assert all(layout in answer for answer in answers)
    assert sum(len(answer) == 1 for answer in answers) > 30


def test_an_unclear_order_is_asked_for_along_with_all_else_that_is_missing():
    with pytest.raises(InputError, match=r"--image-size WxH and --fps N .*--stills.* and --skeleton body25 or body25b"):
        read_keypoints(np.repeat(SCATTER, 3, 0))
    assert read_keypoints(SCATTER, skeleton="BODY_25B", **GIVEN).joint_names == LAYOUTS["body25b"]


def test_the_only_order_of_its_count_must_still_make_bodies():
    with pytest.raises(InputError, match="usual order of 16 joints"):
        read_keypoints(np.delete(walking(3, "h36m17"), LAYOUTS["h36m17"].index("nose"), 2), **GIVEN)


def test_layouts_are_known_by_their_published_names():
    names = "COCO-17 COCO-18 BODY_25 BODY_25B Halpe-26 COCO-WholeBody BlazePose-33 MPII Human3.6M MPI-INF-3DHP Panoptic"
    assert [len(named_layout(name)) for name in names.split()] == [17, 18, 25, 25, 26, 133, 33, 16, 17, 17, 19]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fps": None}, "--fps"),
        ({"fps": 0.1}, "seconds apart"),
        ({"image_size": None}, "--image-size"),
        ({"image_size": (320, 240)}, "outside --image-size"),
        ({"image_size": (32, 24)}, "far outside"),
        ({"skeleton": "halpe26"}, "17 joints.*halpe26 has 26"),
        ({"skeleton": "horse"}, "one of coco17"),
    ],
)
def test_a_missing_or_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        read_keypoints(WALK, **GIVEN | options)


@pytest.mark.parametrize("scale", [10, 100, 255])
def test_scores_on_another_scale_come_out_the_same(scale):
    assert_holds(read_keypoints(WALK * (1, 1, scale), **GIVEN), WALK)


def test_coco_visibility_becomes_a_score():
    labels = WALK.copy()
    labels[..., 2] = np.ceil(WALK[..., 2] * 2 - 0.8) // 1
    labels[:, :, 5, 2] = 0
    expected = np.where(labels[..., 2:] > 0, labels / (1, 1, 2), np.nan)
    assert set(labels[..., 2][np.isfinite(labels[..., 2])]) == {0, 1, 2}
    assert_holds(read_keypoints(labels, **GIVEN), expected)


@pytest.mark.parametrize(
    "mark", [(0, 0, 0.4), (-1, -1, -1), (-1, -1, 1), (0, -3, 0), (np.inf, 5, 1), (-9999, -9999, 1)]
)
def test_marks_for_an_unseen_joint_are_understood(mark):
    assert_holds(read_keypoints(np.where(np.isnan(WALK), mark, WALK), **GIVEN), WALK)


@pytest.mark.parametrize("low", [0, -1])
def test_openpose_shares_of_the_image_become_pixels(tmp_path, low):
    shares = WALK / (*SIZE, 1) * (1 - low, 1 - low, 1) + (low, low, 0)
    assert_holds(read_keypoints(files.openpose(tmp_path, shares), **GIVEN), WALK)


@pytest.mark.parametrize(("origin", "unit"), [((0, 0, 1), 1), ((0, 0, 1), 1000), ((0, 5, 0), 1), ((0, 0, -4), 1000)])
def test_3d_joints_are_not_taken_for_keypoints_with_scores(origin, unit):
    joints = Skeleton(LAYOUTS["h36m17"]).gather(walker(np.arange(9) / 30) - origin, BODY.names) * unit
    with pytest.raises(InputError, match="3D joints"):
        read_keypoints(joints)


def test_photographs_are_told_from_a_video_and_the_user_has_the_last_word():
    photographs = walking(40)[::10, :1] + np.array([[0, 0, 0], [-400, 0, 0], [100, 50, 0], [-300, 0, 0]])[:, None, None]
    keypoints = read_keypoints(photographs, image_size=SIZE)
    assert keypoints.shot.tolist() == [0, 1, 2, 3]
    assert "photographs" in keypoints.metadata["notes"][0]
    assert not read_keypoints(photographs, stills=False, **GIVEN).shot.any()
    assert not read_keypoints(walking(40)[::4], **GIVEN).shot.any()
    assert read_keypoints(WALK, stills=True, image_size=SIZE).shot.tolist() == list(range(12))


def test_small_trembling_people_are_still_a_video():
    far = WALK * (0.1, 0.1, 1) + np.random.default_rng(0).normal(0, 2, WALK.shape) * (1, 1, 0)
    assert not read_keypoints(far, skeleton="coco17", **GIVEN).shot.any()


def test_numbers_that_pass_from_one_person_to_another_are_not_identities(tmp_path):
    assert read_keypoints(files.long_table(tmp_path / "a", WALK), **GIVEN).appearance is not None
    swapped = np.concatenate([WALK[:6], WALK[6:, ::-1]])
    assert read_keypoints(files.long_table(tmp_path / "a", swapped), **GIVEN).appearance is None
