import json
import pickle
import subprocess
import sys
from types import SimpleNamespace

import keypoint_files as files
import numpy as np
import pytest
from keypoint_files import COCO, GIVEN, SIZE, WRITERS, assert_holds, walking

from monomocap.core import InputError, Keypoints
from monomocap.read.keypoints import is_keypoint_source, read_keypoints
from monomocap.read.keypoints.layouts import LAYOUTS

WALK = walking()
SURE = WALK * (1, 1, 0) + (0, 0, 1)


@pytest.mark.parametrize("tool", WRITERS)
def test_each_format_gives_its_keypoints_and_keeps_empty_frames(tmp_path, tool):
    points = WALK.copy()
    points[4:6] = points[8, 0] = np.nan
    path = WRITERS[tool](tmp_path / "клип 一", points)
    assert is_keypoint_source(path)
    keypoints = read_keypoints(path, **GIVEN)
    assert_holds(keypoints, points)
    assert keypoints.timestamps == pytest.approx(np.arange(12) / 30)
    assert not keypoints.shot.any()


@pytest.mark.parametrize("tool", ["alphapose", "alphapose open", "ultralytics"])
def test_empty_frames_before_the_first_person_are_put_back(tmp_path, tool):
    points = WALK.copy()
    points[:3] = np.nan
    assert_holds(read_keypoints(WRITERS[tool](tmp_path / "a", points), **GIVEN), points)


def test_a_lost_file_is_a_gap_and_every_third_frame_keeps_its_time(tmp_path):
    folder = files.openpose(tmp_path, WALK)
    paths = sorted(folder.iterdir())
    paths[1].unlink()
    keypoints = read_keypoints(folder, **GIVEN)
    assert np.unique(keypoints.timestamps[keypoints.frame]) == pytest.approx(np.delete(np.arange(12), 1) / 30)
    for path in set(paths) - set(paths[::3]):
        path.unlink(missing_ok=True)
    assert read_keypoints(folder, **GIVEN).timestamps == pytest.approx([0, 0.1, 0.2, 0.3])


def test_two_videos_in_one_folder_are_refused_unless_they_are_stills(tmp_path):
    (files.openpose(tmp_path, WALK) / "cam1_1_keypoints.json").write_text('{"people": []}')
    with pytest.raises(InputError, match="one video"):
        read_keypoints(tmp_path, **GIVEN)
    assert read_keypoints(tmp_path, stills=True, **GIVEN).shot.tolist() == list(range(13))


def test_a_folder_of_whole_recordings_is_not_merged(tmp_path):
    files.alphapose(tmp_path / "a", WALK), files.alphapose(tmp_path / "b", WALK)
    with pytest.raises(InputError, match=r"b\.json.*an input of its own"):
        read_keypoints(tmp_path, **GIVEN)


@pytest.mark.parametrize(
    "text",
    [
        '{"people": [{"pose_keypoints_2d": [1, 2',
        '{"people": [{"pose_keypoints_2d": [1, 2]}]}',
        '{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}',
        '{"people": [{"limbs": [1, 2, 3]}]}',
        '{"people": 3}',
        '{"people": []} {"people": []}',
        '[{"frame": 1, "keypoints": []}]',
        '{"lens": 3}',
        "",
    ],
)
def test_one_bad_file_in_a_folder_is_named(tmp_path, text):
    (files.openpose(tmp_path, WALK) / "cam2_000000000005_keypoints.json").write_text(text)
    with pytest.raises(InputError, match="5_keypoints"):
        read_keypoints(tmp_path, **GIVEN)


def test_json_longer_than_the_window_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("monomocap.read.keypoints.json_stream.ENTRY_CHARACTERS", 3000)
    monkeypatch.setattr("monomocap.read.keypoints.json_stream._BLOCK", 70)
    path = files.mmpose_demo(tmp_path / "a", WALK)
    path.write_bytes(json.dumps(json.loads(path.read_text()), indent=0).replace("\n", "\r\n").encode("utf-8-sig"))
    assert_holds(read_keypoints(path, **GIVEN), WALK)


@pytest.mark.parametrize("people", [0, 2])
def test_openpifpaf_gives_one_photograph(tmp_path, people):
    path = files.dumped(
        tmp_path / "a", [{"keypoints": files.flat(each)} for _, each in files.people_of(WALK[0, :people])]
    )
    keypoints = read_keypoints(path, image_size=SIZE)
    assert keypoints.timestamps.tolist() == [0]
    assert_holds(keypoints, WALK[:1, :people])


def test_coco_results_that_keep_every_box_get_a_threshold_but_faint_people_stay(tmp_path):
    def read(scale, score):
        people = [person * (1, 1, each) for (_, person), each in zip(files.people_of(WALK[0]), (1, scale), strict=True)]
        results = [
            {"image_id": 1, "keypoints": files.flat(p), "score": s} for p, s in zip(people, (0.8, score), strict=True)
        ]
        return read_keypoints(files.dumped(tmp_path / "a", results), **GIVEN)

    assert (len(read(1, 0.02)), len(read(0.1, 0.08))) == (1, 2)


def test_coco_annotations_of_several_sizes_share_one_canvas(tmp_path):
    points = WALK[:2] * np.array([[1, 1, 1], [0.5, 0.5, 1]])[:, None, None]
    keypoints = read_keypoints(files.coco_annotations(tmp_path / "a", points, [SIZE, (640, 400)]), stills=True)
    assert keypoints.image_size == (1280, 800)
    assert_holds(keypoints, WALK[:2] + np.array([[0, 40, 0], [0, 0, 0]])[:, None, None])


def test_mmpose_3d_joints_are_refused(tmp_path):
    path = files.dumped(tmp_path / "a", [{"keypoints": [[0.1, 0.2, 0.3]] * 17, "keypoint_scores": [1] * 17}])
    with pytest.raises(InputError, match="3D joints"):
        read_keypoints(path)


@pytest.mark.parametrize("layout", ["coco17", "coco18", "body25", "halpe26"])
@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize(("confidence", "tracked"), [(False, False), (True, False), (False, True), (True, True)])
def test_ultralytics_lines_are_understood_whatever_they_end_in(tmp_path, layout, width, confidence, tracked):
    points = walking(3, layout)
    files.ultralytics(tmp_path, points, width, confidence, tracked)
    (tmp_path / "classes.txt").write_text("person\n")
    keypoints = read_keypoints(tmp_path, **GIVEN)
    assert_holds(keypoints, points if width == 3 else points * (1, 1, 0) + (0, 0, 1), LAYOUTS[layout])
    assert (keypoints.appearance is not None) == tracked


def test_ultralytics_boxes_and_appended_frames_are_refused(tmp_path):
    with pytest.raises(InputError, match="no keypoints"):
        read_keypoints(files.written(tmp_path / "boxes.txt", "0 0.5 0.5 0.1 0.4 0.9\n"))
    text = "".join(path.read_text() for path in files.ultralytics(tmp_path / "a", WALK, tracked=True).iterdir())
    with pytest.raises(InputError, match="several frames"):
        read_keypoints(files.written(tmp_path / "all.txt", text), **GIVEN)


def test_videopose3d_brings_its_size_and_gives_a_shot_for_each_video(tmp_path):
    keypoints = read_keypoints(files.videopose3d(tmp_path / "a", WALK), fps=30)
    assert keypoints.image_size == SIZE
    assert keypoints.shot.tolist() == [0] * 12 + [1] * 12
    assert_holds(keypoints, SURE.swapaxes(0, 1).reshape(24, 1, 17, 3))


def test_a_pickle_is_never_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    np.savez(tmp_path / "a.npz", positions_2d={"a": Maker()}, metadata={})
    np.savez(tmp_path / "b.npz", keypoints=np.array([Maker()]))
    np.save(tmp_path / "c.npy", np.array([Maker()]))
    (tmp_path / "d.npy").write_bytes(pickle.dumps(Maker()))
    for name in ("a.npz", "b.npz", "c.npy", "d.npy"):
        with pytest.raises(InputError, match=name):
            read_keypoints(tmp_path / name, **GIVEN)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (WALK, WALK),
        (WALK[:, 0], WALK[:, :1]),
        (WALK[0, 0], WALK[:1, :1]),
        (np.nan_to_num(WALK[..., :2]), SURE),
        (WALK.swapaxes(0, 1), WALK),
        (np.ma.masked_array(np.nan_to_num(WALK, nan=7), np.isnan(WALK)), WALK),
        (list(WALK), WALK),
    ],
)
def test_arrays_of_each_shape_are_read_and_left_as_they_were(array, expected):
    before = np.array(array)
    assert_holds(read_keypoints(array, **GIVEN), expected)
    np.testing.assert_array_equal(np.array(array), before)


def test_an_archive_may_say_the_rest(tmp_path):
    said = {"fps": 30, "image_size": SIZE, "joint_names": COCO[::-1], "scores": WALK[:, :, ::-1, 2], "truth": WALK}
    assert_holds(read_keypoints(files.npz(tmp_path / "a", WALK, keypoints=WALK[:, :, ::-1, :2], **said)), WALK)
    with pytest.raises(InputError, match="one array"):
        read_keypoints(files.npz(tmp_path / "a", WALK, truth=WALK), **GIVEN)


@pytest.mark.parametrize("name", ["confidence", "keypoint_confidence"])
def test_supervision_is_known_by_its_attributes(name):
    frames = [SimpleNamespace(xy=frame[..., :2], **{name: frame[..., 2]}) for frame in WALK]
    assert is_keypoint_source(frames)
    assert_holds(read_keypoints(iter(frames), **GIVEN), WALK)
    assert_holds(read_keypoints(frames[0], image_size=SIZE), WALK[:1])


def test_real_supervision_objects_are_read():
    sv = pytest.importorskip("supervision", "0.32")
    points = np.nan_to_num(WALK).astype(np.float32)
    visible = np.tile(np.arange(17) != 9, (2, 1))
    frames = [sv.KeyPoints(each[..., :2], keypoint_confidence=each[..., 2], visible=visible) for each in points]
    frames[3] = sv.KeyPoints.empty()
    expected = WALK.copy()
    expected[3] = expected[:, :, 9] = np.nan
    assert_holds(read_keypoints(frames, **GIVEN), expected)


def test_our_own_file_takes_another_rate_or_becomes_stills(tmp_path):
    path = files.own(tmp_path / "a", WALK)
    for source in (path, Keypoints.load(path)):
        slow = read_keypoints(source, fps=120)
        assert slow.timestamps == pytest.approx(np.arange(12) / 120)
        assert slow.metadata["time_scale"] == pytest.approx(4)
        assert read_keypoints(source, stills=True).shot.tolist() == list(range(12))


def test_our_own_file_is_read_without_pandas(tmp_path):
    code = "import sys, monomocap.read.keypoints as k; k.read_keypoints(sys.argv[1]); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, files.own(tmp_path / "a", WALK)]).returncode == 0


def test_keypoints_are_told_from_footage(tmp_path):
    assert [is_keypoint_source(name) for name in ("a.NPZ", "a.csv", "a.mp4", tmp_path)] == [True, True, False, False]
    (tmp_path / "labels.json").touch()
    assert is_keypoint_source(tmp_path)
    for name in ("1.jpg", "2.jpg", "1.txt", "2.txt"):
        (tmp_path / name).touch()
    assert not is_keypoint_source(tmp_path)
