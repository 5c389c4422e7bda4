import json

import numpy as np
import pytest
from figures import film, make_capture

from monomocap.core import InputError, Skeleton
from monomocap.read.keypoints import is_keypoint_source, read_keypoints
from monomocap.read.keypoints.layouts import LAYOUTS

FILMED = film(make_capture(times=np.arange(12) / 30))
GIVEN = {"fps": 30, "image_size": FILMED.image_size}


def laid_out(layout):
    return np.nan_to_num(Skeleton(LAYOUTS[layout]).gather(FILMED.keypoints, FILMED.joint_names))


def write_openpose(folder, points, key="pose_keypoints_2d"):
    for frame in range(12):
        people = [{key: person.ravel().tolist()} for person in points[FILMED.frame == frame]]
        (folder / f"cam2_{frame + 1}_keypoints.json").write_text(json.dumps({"people": people}))
    return folder


def wrists(keypoints):
    return keypoints.keypoints[:, keypoints.joint_names.index("left_wrist")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_openpose_joints_get_their_names_without_an_option(tmp_path, layout):
    keypoints = read_keypoints(write_openpose(tmp_path, laid_out(layout)), **GIVEN)
    assert keypoints.joint_names == LAYOUTS[layout]
    assert np.array_equal(wrists(keypoints), wrists(FILMED))
    assert np.array_equal(keypoints.frame, FILMED.frame)
    assert keypoints.timestamps == pytest.approx(FILMED.timestamps)
    assert np.isnan(keypoints.keypoints[:, keypoints.joint_names.index("left_eye")]).all()


def test_an_order_that_the_joints_do_not_show_is_asked_for(tmp_path):
    write_openpose(tmp_path, np.random.default_rng(0).uniform(1, 700, (len(FILMED), 25, 3)), "pose_keypoints")
    with pytest.raises(InputError, match="--skeleton body25 or body25b"):
        read_keypoints(tmp_path, **GIVEN)
    assert read_keypoints(tmp_path, skeleton="BODY_25B", **GIVEN).joint_names == LAYOUTS["body25b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fps": None}, "--fps"),
        ({"image_size": None}, "--image-size"),
        ({"image_size": (320, 240)}, "outside --image-size"),
        ({"skeleton": "halpe26"}, "17 joints.*halpe26 has 26"),
        ({"skeleton": "horse"}, "one of coco17"),
    ],
)
def test_a_missing_or_wrong_option_is_named(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read_keypoints(write_openpose(tmp_path, laid_out("coco17")), **GIVEN | options)


def test_coordinates_that_are_not_pixels_are_refused(tmp_path):
    with pytest.raises(InputError, match="not pixels"):
        read_keypoints(write_openpose(tmp_path, laid_out("coco17") / (1280, 720, 1)), **GIVEN)


def test_a_lost_file_keeps_the_times_of_the_others(tmp_path):
    (write_openpose(tmp_path, laid_out("coco17")) / "cam2_3_keypoints.json").unlink()
    assert read_keypoints(tmp_path, **GIVEN).timestamps == pytest.approx(np.delete(FILMED.timestamps, 2))


def test_two_videos_in_one_folder_are_refused_unless_they_are_stills(tmp_path):
    (write_openpose(tmp_path, laid_out("coco17")) / "cam1_1_keypoints.json").write_text('{"people": []}')
    with pytest.raises(InputError, match="one video"):
        read_keypoints(tmp_path, **GIVEN)
    assert read_keypoints(tmp_path, stills=True, **GIVEN).shot.tolist() == list(range(13))


@pytest.mark.parametrize(
    "text",
    [
        '{"people": [{"pose_keypoints_2d": [1, 2',
        '{"people": [{"pose_keypoints_2d": [1, 2]}]}',
        '{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}',
        '{"people": [{"joints": [1, 2, 3]}]}',
        '{"people": 3}',
        '[{"image_id": 1, "keypoints": []}]',
        "",
    ],
)
def test_one_bad_file_in_a_folder_is_named(tmp_path, text):
    (write_openpose(tmp_path, laid_out("coco17")) / "cam2_5_keypoints.json").write_text(text)
    with pytest.raises(InputError, match="cam2_5_keypoints"):
        read_keypoints(tmp_path, **GIVEN)


@pytest.mark.parametrize("people", [0, 2])
def test_openpifpaf_gives_one_photograph(tmp_path, people):
    path = tmp_path / "photo.jpg.predictions.json"
    path.write_text(json.dumps([{"keypoints": each.ravel().tolist()} for each in laid_out("coco17")[:people]]))
    keypoints = read_keypoints(path, image_size=FILMED.image_size)
    assert keypoints.timestamps.tolist() == [0]
    assert np.array_equal(wrists(keypoints), wrists(FILMED)[:people])


def test_our_own_file_takes_another_rate_or_becomes_stills(tmp_path):
    FILMED.save(tmp_path / "keypoints.npz")
    slow = read_keypoints(tmp_path / "keypoints.npz", fps=120)
    assert slow.timestamps == pytest.approx(FILMED.timestamps / 4)
    assert slow.metadata["time_scale"] == pytest.approx(4)
    assert read_keypoints(tmp_path / "keypoints.npz", stills=True).shot.tolist() == list(range(12))


def test_keypoints_are_told_from_footage(tmp_path):
    assert [is_keypoint_source(name) for name in ("a.NPZ", "a.json", "a.mp4", tmp_path)] == [True, True, False, False]
    (tmp_path / "labels.json").touch()
    assert is_keypoint_source(tmp_path)
    (tmp_path / "1.jpg").touch()
    (tmp_path / "2.jpg").touch()
    assert not is_keypoint_source(tmp_path)


def test_real_openpose_files_equal_the_reference(shared):
    keypoints = read_keypoints(shared / "samples/keypoints/openpose_shelf", fps=25, image_size=(1032, 776))
    reference = np.load(shared / "reference/shelf/camera0.npz")
    assert keypoints.joint_names.index("left_heel") == reference["joint_names"].tolist().index("left_heel")
    assert np.nansum(keypoints.keypoints) == pytest.approx(np.nansum(reference["keypoints"][:120]), rel=1e-4)
