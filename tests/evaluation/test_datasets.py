import os
import pickle
import zipfile

import dataset_files as files
import numpy as np
import pytest
from numpy.testing import assert_allclose

from monomocap.core import BODY, InputError
from monomocap.evaluation.datasets import DATASETS, find_dataset
from monomocap.evaluation.detections import open_detections
from monomocap.read.pickled import read_pickled


def read(name, folder, training=False, cameras=()):
    return list(DATASETS[name].recordings(folder, training, cameras))


def assert_holds(recording, truth, camera, first=0):
    """Every joint that `BODY` also has must be the walker's joint of that name, in 3D and in the image."""
    expected = truth[recording.frame - first, recording.person]
    points, pixels = (BODY.gather(values, recording.joint_names) for values in (recording.points, recording.pixels))
    known = np.isfinite(points[..., 0])
    assert known.sum(1).min() >= 14
    assert_allclose(points[known], expected[known], atol=1e-4)
    assert_allclose(pixels[known], camera.project(expected)[known], atol=0.02)
    assert_allclose(recording.camera.intrinsics, camera.intrinsics, atol=0.05)


def test_mupots_gives_valid_people_their_occlusion_and_a_fitted_lens(tmp_path):
    truth = files.write_mupots(tmp_path / "MultiPersonTestSet", "TS2")
    files.write_mupots(tmp_path / "MultiPersonTestSet", "TS10", files.OUTDOOR)
    indoors, outdoors = read("mupots", tmp_path)
    assert_holds(indoors, truth, files.STUDIO)
    assert_holds(outdoors, truth, files.OUTDOOR)
    assert (indoors.name, indoors.fps, outdoors.fps, outdoors.camera.image_size) == ("TS2", 30, 60, (1920, 1080))
    assert len(indoors.frame) == 2 * files.FRAMES - 3
    assert_allclose(indoors.universal, indoors.points * 1.1, atol=1e-5)
    assert (indoors.hidden[:, indoors.joint_names.index("right_wrist")] == (indoors.person == 0)).all()


def test_3dhp_keeps_invalid_test_frames_as_input(tmp_path):
    truth = files.write_3dhp_test(tmp_path, valid=np.arange(files.FRAMES) % 2)
    (recording,) = read("mpi-inf-3dhp", tmp_path)
    assert_holds(recording, truth, files.STUDIO)
    assert (recording.valid.sum(), len(recording.labels())) == (files.FRAMES / 2, files.FRAMES)


def test_3dhp_training_takes_give_one_recording_a_camera(tmp_path):
    truth = files.write_3dhp_training(tmp_path, "S1/Seq1")
    files.write_3dhp_training(tmp_path, "S1/Seq2")
    recordings = read("mpi-inf-3dhp", tmp_path, True)
    assert_holds(recordings[0], truth, files.STUDIO)
    assert (len(recordings), recordings[0].fps, recordings[-1].fps) == (28, 25, 50)
    assert [each.name for each in read("mpi-inf-3dhp", tmp_path, True, (8,))] == ["S1/Seq1/video_8", "S1/Seq2/video_8"]


def test_the_real_3dhp_file_fits_its_lens_to_a_pixel(shared):
    (recording,) = read("mpi-inf-3dhp", shared / "samples/datasets/mpi_inf_3dhp")
    assert (recording.frames, recording.valid.sum(), recording.camera.image_size) == (320, 276, (1920, 1080))
    assert np.abs(recording.camera.project(recording.points) - recording.pixels).mean() < 1


def test_panoptic_keeps_frame_numbers_and_drops_what_is_unknown_or_out_of_view(tmp_path):
    truth = files.write_panoptic(tmp_path)
    files.write_panoptic(tmp_path, "160224_mafia1", old=True)
    first, second = read("panoptic", tmp_path)
    assert_holds(first, truth, files.DOME, first=100)
    assert (first.group, second.name, set(first.person)) == ("pizza", "160906_pizza1/hd_00_30", {0, 1})
    assert np.isnan(first.points[first.person == 0, first.joint_names.index("left_wrist")]).all()
    assert_allclose(first.up, files.TO_CAMERA[:3, 2], atol=1e-9)
    (older,) = read("panoptic", tmp_path, True, (6,))
    assert_holds(older, truth, files.DOME, first=100)
    assert "head_top" in older.joint_names


def test_human36m_is_split_by_subject_and_grouped_by_action(tmp_path):
    truth = files.write_human36m(tmp_path)
    recordings = read("human36m", tmp_path)
    assert_holds(recordings[0], truth, files.HUMAN36M)
    assert [(each.subject, each.group) for each in recordings] == [("S9", "Photo")] * 4 + [("S9", "Walking")] * 8
    assert {each.subject for each in read("human36m", tmp_path, True)} == {"S1", "S5"}
    detections = open_detections(DATASETS["human36m"], tmp_path / "data_2d.npz")(recordings[-2])
    wrists = detections.keypoints[:, detections.joint_names.index("left_wrist"), :2]
    assert_allclose(wrists, files.HUMAN36M.project(truth)[:, 0, BODY.index("left_wrist")] + 2, atol=0.01)


def test_kitti_gives_box_centres_in_the_colour_camera_and_follows_its_lists(tmp_path):
    truth = files.write_kitti(tmp_path)
    recordings = read("kitti", tmp_path)
    assert_allclose([each.points[:, 0] for each in recordings], truth[:, :, BODY.index("pelvis")], atol=1e-4)
    files.made(tmp_path / "ImageSets/val.txt").write_text("000001\r\n")
    assert [each.name for each in read("kitti", tmp_path)] == ["000001"]
    with pytest.raises(InputError, match="would be trained on"):
        list(DATASETS["kitti"].recordings(tmp_path, training=True))


def test_the_real_kitti_calibration_is_read(tmp_path, shared):
    files.write_kitti(tmp_path, 1)
    (tmp_path / "training/calib/000000.txt").write_bytes((shared / "samples/calibration/kitti_000000.txt").read_bytes())
    assert read("kitti", tmp_path)[0].camera.focal_px == pytest.approx(707.0493)


@pytest.mark.parametrize(
    ("name", "write", "victim"),
    [
        ("mupots", files.write_mupots, "TS1/annot.mat"),
        ("mupots", files.write_mupots, "TS1/occlusion.mat"),
        ("mpi-inf-3dhp", files.write_3dhp_test, "TS1/annot_data.mat"),
        ("panoptic", files.write_panoptic, "160906_pizza1/hdPose3d_stage1_coco19/body3DScene_00000105.json"),
        ("human36m", files.write_human36m, "data_3d_h36m.npz"),
        ("human36m", files.write_human36m, "camera-parameters.json"),
        ("kitti", files.write_kitti, "training/label_2/000001.txt"),
    ],
)
def test_a_file_cut_short_is_named(tmp_path, name, write, victim):
    write(tmp_path)
    (tmp_path / victim).write_bytes((tmp_path / victim).read_bytes()[:150])
    with pytest.raises(InputError, match=victim.split("/")[-1]):
        read(name, tmp_path)


def test_wrong_choices_get_a_clear_error(tmp_path):
    for name in DATASETS:
        with pytest.raises(InputError, match="holds no"):
            read(name, tmp_path)
    with pytest.raises(InputError, match="cameras are 0 to 3"):
        read("human36m", tmp_path, cameras=(4,))
    with pytest.raises(InputError, match="testing only"):
        read("mupots", tmp_path, True)
    with pytest.raises(InputError, match="one of motion, mupots"):
        find_dataset("coco")


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def test_a_hostile_pickle_is_refused_and_does_not_run(tmp_path):
    files.write_human36m(tmp_path)
    np.savez(tmp_path / "data_3d_h36m.npz", positions_3d={"S9": Calls(os.mkdir, str(tmp_path / "ran"))})
    with pytest.raises(InputError, match=r"data_3d_h36m\.npz: its pickle would call .*mkdir"):
        read("human36m", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_pickle_cannot_make_numpy_take_bytes_for_objects(tmp_path):
    files.write_human36m(tmp_path)
    np.savez(tmp_path / "data_3d_h36m.npz", positions_3d={"S9": {"Photo": Calls(np.ndarray, (1,), "O", b"A" * 8)}})
    with pytest.raises(InputError, match="data_3d_h36m"):
        read("human36m", tmp_path)


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_pickled_arrays_come_back_in_any_order_and_protocol(tmp_path, protocol):
    values = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("poses.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
        pickle.dump(np.array({"S1": [values]}), file, protocol)
    assert (np.asarray(read_pickled(tmp_path / "a.npz", "poses")["S1"][0]) == values).all()


def test_a_real_videopose3d_pickle_is_read(shared):
    path = shared / "samples/keypoints/videopose3d_data_2d_custom_myvideos.npz"
    video = next(iter(read_pickled(path, "positions_2d").values()))
    assert np.asarray(video["custom"][0]).shape[1:] == (17, 2)
    assert read_pickled(path, "metadata")["layout_name"] == "coco"
