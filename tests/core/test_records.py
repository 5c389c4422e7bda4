import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from calibration_files import FISHEYE
from figures import film, make_capture, two_walkers

import monomocap
from monomocap.core import Capture, InputError, Keypoints


def assert_same(first, second):
    for name, value in vars(first).items():
        np.testing.assert_array_equal(value, getattr(second, name), err_msg=name)


def resaved(path, **changes):
    arrays = {name: value for name, value in (dict(np.load(path)) | changes).items() if value is not None}
    np.savez(path, **arrays)
    return path


@pytest.fixture
def keypoint_file(tmp_path):
    film(make_capture(), identities=True).save(tmp_path / "keypoints.npz")
    return tmp_path / "keypoints.npz"


@pytest.mark.parametrize("people", [None, []])
def test_both_files_round_trip_without_pickles(tmp_path, people):
    capture = replace(make_capture(people), metadata={"source": "é.mp4"})
    for record, load in ((capture, monomocap.load), (film(capture), Keypoints.load)):
        record.save(tmp_path / "file")
        assert_same(record, load(tmp_path / "file"))
        assert dict(np.load(tmp_path / "file", allow_pickle=False))["format_version"] == 1


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"frame": None}, "lacks the arrays frame"),
        ({"format_version": 2}, "version 2 is newer"),
        ({"timestamps": np.zeros(60)}, "increase"),
        ({"timestamps": np.arange(5.0)}, "shape|outside"),
        ({"person": np.ones(120)}, "twice"),
        ({"frame": np.full(120, 0.5)}, "whole numbers"),
        ({"keypoints": np.zeros((120, 23, 2))}, "shape"),
        ({"image_size": [0, 5]}, "image_size"),
        ({"joint_names": np.array([{}], object)}, "pickled"),
    ],
)
def test_a_faulty_file_is_refused_by_name_and_cause(keypoint_file, changes, cause):
    with pytest.raises(InputError, match=rf"keypoints\.npz: .*({cause})"):
        Keypoints.load(resaved(keypoint_file, **changes))


def test_a_file_that_is_cut_short_is_refused(keypoint_file):
    keypoint_file.write_bytes(keypoint_file.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        Keypoints.load(keypoint_file)


def test_joint_names_may_be_spelled_as_people_type_them(keypoint_file):
    clean = Keypoints.load(keypoint_file)
    names = [name.replace("_", " ").title().encode() for name in clean.joint_names]
    assert_same(clean, Keypoints.load(resaved(keypoint_file, joint_names=names)))


def test_a_score_of_zero_means_absent():
    keypoints = Keypoints(np.array([[[0, 0, 0], [5, 5, 1]]]), [0], [0], ("nose", "neck"), (9, 9))
    assert np.isnan(keypoints.keypoints[0]).all(-1).tolist() == [True, False]


def test_people_are_renumbered_in_order_of_appearance_and_anew_after_a_cut():
    keypoints = Keypoints(np.ones((4, 1, 3)), [1, 0, 1, 2], [0, 1, 2], ("nose",), (9, 9), [0, 7, 7, 7], [0, 0, 1])
    renumbered = keypoints.renumbered()
    assert (renumbered.frame.tolist(), renumbered.person.tolist()) == ([0, 1, 1, 2], [1, 1, 2, 3])


def test_a_capture_keeps_its_fisheye(tmp_path):
    replace(make_capture(), distortion=FISHEYE.distortion, metadata={"lens": {"model": "fisheye"}}).save(tmp_path / "a")
    assert Capture.load(tmp_path / "a").camera().model == "fisheye"


@pytest.mark.parametrize(("name", "load"), [("capture.npz", Capture.load), ("keypoints.npz", Keypoints.load)])
def test_files_of_the_first_release_open_whole(name, load):
    path = Path(__file__).with_name("version_1") / name
    record = load(path)
    with np.load(path) as stored:
        assert set(stored) - {"format_version"} <= set(vars(record))
        for field in set(stored) - {"format_version", "metadata"}:
            np.testing.assert_array_equal(getattr(record, field), stored[field], err_msg=field)
        assert record.metadata == json.loads(str(stored["metadata"])) != {}
    assert len(record) == 24


def test_opening_a_capture_imports_neither_opencv_nor_scipy():
    path = Path(__file__).with_name("version_1") / "capture.npz"
    code = (
        f"import sys, monomocap; monomocap.load({str(path)!r}).camera(); print({{'cv2', 'scipy'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def late_arrival() -> Capture:
    first, second = two_walkers(np.arange(60) / 30)
    second[:20] = np.nan
    return make_capture([first, second])


def test_a_capture_selects_by_person_joint_and_time(late_arrival):
    part = late_arrival.select(2, ["nose", "pelvis"], start=0.5, end=1.0)
    assert (part.people, part.joint_names, len(part.timestamps), len(part)) == ([2], ("nose", "pelvis"), 15, 10)
    np.testing.assert_array_equal(part.dense()[:, 0, 1], late_arrival.dense()[15:30, 1, 0])
    with pytest.raises(InputError, match="no person 3"):
        late_arrival.select(3)


def test_the_dense_array_has_nan_where_someone_is_absent(late_arrival):
    assert np.isnan(late_arrival.dense()).all((2, 3)).sum(0).tolist() == [0, 20]


def test_the_table_has_a_row_for_each_frame_person_and_joint(late_arrival):
    table = late_arrival.to_dataframe().query("person == 2 and joint == 'nose'")
    np.testing.assert_array_equal(table[["x_m", "y_m", "z_m"]], late_arrival.select(2).joint("nose"))
    assert table.time_s.iloc[0] == pytest.approx(20 / 30)


def test_a_capture_shows_itself_in_a_notebook(late_arrival):
    assert "<iframe" in late_arrival._repr_html_()
