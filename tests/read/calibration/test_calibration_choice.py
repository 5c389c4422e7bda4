from dataclasses import replace

import calibration_files as files
import numpy as np
import pytest
from calibration_files import FISHEYE, ORDINARY, is_same

from monomocap.core import InputError


def rig(*names, write=files.toml):
    """A file whose cameras have the focal lengths 900, 901 and so on."""
    lenses = [replace(ORDINARY, intrinsics=ORDINARY.intrinsics + np.diag([more, 0, 0])) for more in range(len(names))]
    return write(dict(zip(names, lenses, strict=True)))


def place(camera):
    return camera.intrinsics[0, 0] - 900


@pytest.mark.parametrize(
    ("names", "name", "expected"),
    [
        (("cam_01", "cam_02"), "cam_02", 1),
        (("cam_01", "cam_02"), "CAM1", 0),
        (("cam_01", "cam_02"), 1, 0),
        (("1", "2"), "1", 0),
        (("back", "top"), "Top", 1),
        (("back", "top"), "cam_0", 0),
        (("back", "top"), "1", 1),
        (("левая", "правая"), "правая", 1),
    ],
)
def test_a_camera_is_chosen_by_name_or_number(read, names, name, expected):
    assert place(read(rig(*names), name=name)) == expected


@pytest.mark.parametrize(
    ("names", "source_name", "expected"),
    [
        (("cam_01", "cam_10"), "cam01.mp4", 0),
        (("cam_01", "cam_10"), "trial 1 Camera-10_json", 1),
        (("int_cam01_img", "int_cam02_img"), "cam02.mp4", 1),
        (("A", "B"), "2019-08-02-vid01-camB.MOV", 1),
        (("back", "side"), "back.mp4", 0),
        (("00_03", "03_00"), "hd_00_03.mp4", 0),
        (("cam_01", "cam_02"), "walk.mp4", None),
        (("cam_01", "cam_02"), "cam01_and_cam02.mp4", None),
        (("cam_01", "cam_02"), "cam011.mp4", None),
        (("back", "side"), "back_squat.mp4", None),
        (("1", "2"), "trial_2.mp4", None),
        (("A", "B"), "cam_1.mp4", None),
    ],
)
def test_the_footage_name_chooses_only_beyond_doubt(read, names, source_name, expected):
    if expected is None:
        with pytest.raises(InputError, match=f"2 cameras; choose with --camera-name among '{names[0]}', '{names[1]}'"):
            read(rig(*names), source_name=source_name)
    else:
        assert place(read(rig(*names), source_name=source_name)) == expected


def test_a_given_name_goes_before_the_footage_name_and_must_exist(read):
    assert place(read(rig("cam_01", "cam_02"), name="2", source_name="cam01.mp4")) == 1
    for name in ("0", "cam_03", ""):
        with pytest.raises(InputError, match=r"has no camera.*'cam_01', 'cam_02'"):
            read(rig("cam_01", "cam_02"), name=name)


def test_a_long_list_of_cameras_is_cut_short(read):
    dome = rig(*(f"00_{node:02}" for node in range(31)), write=files.panoptic)
    assert place(read(dome, name="00_16")) == 16
    with pytest.raises(InputError, match="'00_11' and 19 more"):
        read(dome)


def test_a_fault_in_another_camera_does_not_matter(read):
    text = "1 EQUIRECTANGULAR 1280 720 1280 720\n" + files.colmap_text(FISHEYE)
    assert is_same(read(text, name="7"), FISHEYE)
    with pytest.raises(InputError, match=r"2 cameras.*'1', '7'"):
        read(text, source_name="7.png")


def test_cameras_with_one_lens_need_no_name(read):
    def kitti(*focals):
        rows = ([focal, 0, 610, -380 * n, 0, focal, 180, 0, 0, 0, 1, 0] for n, focal in enumerate(focals))
        return "".join(files.kitti_line(f"P{n}", row) for n, row in enumerate(rows))

    assert read(kitti(700, 700, 700, 700), (1242, 375)).focal_px == 700
    assert [read(kitti(700, 701, 702), (1242, 375), name=name).focal_px for name in ("P2", "1")] == [702, 701]
    with pytest.raises(InputError, match="--camera-name"):
        read(kitti(700, 701), (1242, 375))
    with pytest.raises(InputError, match="does not suit footage of 1280x720"):
        read(kitti(700, 700))


@pytest.mark.parametrize(("first", "second"), [("M1 D1", "M2 D2"), ("K_left dist_left", "K_right dist_right")])
def test_a_stereo_pair_is_two_cameras(read, first, second):
    values = (np.eye(3), np.zeros(5), ORDINARY.intrinsics, ORDINARY.distortion)
    text = files.opencv("yml", dict(zip(f"{first} {second}".split(), values, strict=True)))
    assert is_same(read(text, name="2"), ORDINARY)
