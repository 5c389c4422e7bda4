import re
from dataclasses import replace

import calibration_files as files
import cv2
import numpy as np
import pytest
import yaml
from byte_damage import damaged
from calibration_files import FISHEYE, ORDINARY, is_same

from monomocap.core import InputError
from monomocap.read.calibration import read_camera

ROS = files.ros(ORDINARY)
FILES = files.every_format(ORDINARY)
TEXTS = [name for name in FILES if name != "cameras.bin"]


@pytest.mark.parametrize(
    ("camera", "name"), [(camera, name) for camera in (ORDINARY, FISHEYE) for name in files.every_format(camera)]
)
def test_every_format_gives_the_same_lens(read, camera, name):
    assert is_same(read(files.every_format(camera)[name]), camera)


@pytest.mark.parametrize("name", TEXTS)
def test_a_byte_order_mark_windows_line_ends_and_blank_lines_change_nothing(read, name):
    assert is_same(read("\ufeff\r\n" + FILES[name].decode().replace("\n", "\r\n\r\n")), ORDINARY)


@pytest.mark.parametrize("name", ["kitti.txt", "cameras.txt"])
def test_lines_of_numbers_may_have_a_title_semicolons_decimal_commas_and_another_case(read, name):
    text = FILES[name].decode().replace(" ", ";").replace(".", ",").swapcase()
    assert is_same(read("Our lens\n" + "\n".join(reversed(text.splitlines()))), ORDINARY)


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("names", [("cameraMatrix", "dist_coeffs"), ("K", "D"), ("mtx", "dist")])
@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64])
def test_what_opencv_writes_is_read_under_the_usual_names(read, suffix, names, flags):
    entries = {names[0]: ORDINARY.intrinsics, names[1]: ORDINARY.distortion, "error": np.array([np.nan])}
    assert is_same(read(files.opencv(suffix, entries, flags)), ORDINARY)


def test_yaml_that_only_opencv_takes_is_read(read):
    assert is_same(read(FILES["opencv4.yml"].decode().replace("data: [", "data:[").replace("---\n", "")), ORDINARY)


def test_nested_lists_as_python_dumps_them_are_read(read):
    dumped = yaml.dump({"camera_matrix": ORDINARY.intrinsics.tolist(), "dist_coeff": [ORDINARY.distortion.tolist()]})
    assert is_same(read(dumped), ORDINARY)


def test_a_distortion_that_stands_above_the_matrix_is_not_dropped(read):
    tree = {"lens": {"K": ORDINARY.intrinsics.tolist()}, "distortion": ORDINARY.distortion.tolist()}
    assert is_same(read(yaml.dump(tree)), ORDINARY)


def test_four_unmarked_coefficients_are_ordinary_only_beyond_doubt(read):
    def unmarked(camera):
        return files.opencv("yml", {"K": camera.intrinsics, "D": camera.distortion[:4, None]})

    assert is_same(read(unmarked(ORDINARY)), ORDINARY)
    for camera in (
        FISHEYE,
        replace(FISHEYE, distortion=[0.01, 0, 0, 0]),
        replace(FISHEYE, intrinsics=ORDINARY.intrinsics),
    ):
        with pytest.raises(InputError, match=r"fisheye.*distortion_model"):
            read(unmarked(camera))
    assert is_same(read(unmarked(FISHEYE) + "distortion_model: equidistant\n"), FISHEYE)


def test_kitti_footage_of_the_rectified_shape_gets_the_rectified_lens(read):
    camera = read(FILES["kitti.txt"], (621, 188))
    assert (camera.focal_px, camera.distortion.any()) == (350, False)


# The pixel at which pycolmap 4.2.1 puts the point (0.5, -0.3, 1).
COLMAP = {
    "SIMPLE_PINHOLE 700 650 350": (1000.0, 140.0),
    "PINHOLE 700 705 650 350": (1000.0, 138.5),
    "SIMPLE_RADIAL 700 650 350 -0.05": (994.05, 143.57),
    "RADIAL 700 650 350 -0.1 0.02": (988.9092, 146.6545),
    "OPENCV 700 705 650 350 -0.1 0.02 0.003 -0.002": (987.1032, 146.7248),
    "OPENCV_FISHEYE 500 505 650 350 -0.1 0.02 0.003 -0.002": (870.39, 216.4437),
    "FULL_OPENCV 700 705 650 350 -0.1 0.02 0.003 -0.002 0.01 0.1 0.05 0.02": (974.0232, 154.6289),
    "FOV 500 505 650 350 0.9": (894.3964, 201.8958),
    "SIMPLE_RADIAL_FISHEYE 500 650 350 -0.05": (873.1802, 216.0919),
    "RADIAL_FISHEYE 500 650 350 -0.05 0.01": (873.356, 215.9864),
    "THIN_PRISM_FISHEYE 700 705 650 350 0.2 0.2 5e-4 -2e-4 -0.15 0.4 3e-4 -6e-4": (989.0614, 145.1022),
    "RAD_TAN_THIN_PRISM_FISHEYE 700 705 650 350 0.4 -0.4 0.1 0.1 -0.05 0.01 5e-4 -2e-4 -3e-4 1e-4 2e-4 -1e-4": (
        993.4591,
        142.4772,
    ),
    "SIMPLE_DIVISION 700 650 350 -0.2": (978.9737, 152.6158),
    "DIVISION 700 705 650 350 -0.1": (988.8464, 145.24),
    "SIMPLE_FISHEYE 500 650 350": (876.3339, 214.1997),
    "FISHEYE 500 505 650 350": (876.3339, 212.8417),
    "EUCM 500 505 650 350 0.6 1.1": (876.5916, 212.6855),
}


@pytest.mark.parametrize(("line", "pixel"), COLMAP.items())
def test_colmap_models_project_as_colmap_does_less_half_a_pixel(read, line, pixel):
    model, parameters = line.split(" ", 1)
    fitted = re.search("FOV|PRISM|DIVISION|EUCM", model)
    projected = read(f"1 {model} 1280 720 {parameters}").project(np.array([0.5, -0.3, 1]))
    assert projected + 0.5 == pytest.approx(pixel, abs=0.3 if fitted else 1e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ROS.replace("plumb_bob", "double_sphere"), "lens model 'doublesphere' is not read"),
        (ROS.replace("plumb_bob", "equidistant"), "fisheye model must be 4"),
        (ROS + "xi: 1.2\n", "omnidirectional"),
        (files.kalibr(ORDINARY).replace("pinhole", "eucm"), "eucm"),
        (ROS.replace("camera_matrix", "lens"), "camera_matrix"),
        (ROS.replace("distortion_coefficients", "radial_distortion"), "distortion_coefficients"),
        (ROS[: ROS.index("distortion_coefficients")], "distortion_coefficients"),
        (files.ros(replace(ORDINARY, intrinsics=ORDINARY.intrinsics.T)), "transposed"),
        (ROS.replace("900.0", "abc"), "'abc' where a finite number"),
        (ROS.replace("900.0", "nan"), "finite"),
        (ROS.replace("900.0", "4.5"), "cannot be in pixels"),
        (ROS.replace("-0.2", "-200"), "fold"),
        (ROS.replace("650.0", "1650.0"), "outside"),
        (ROS.replace("image_height: 720\n", ""), "a width and a height"),
        (ROS[:-12], "cut short"),
        (FILES["opencv.xml"][:-30], "cut short"),
        (FILES["panoptic.json"][:-30], "cut short"),
        (FILES["anipose.toml"][:70], "cut short"),
        (FILES["cameras.bin"][:-1], "whole COLMAP"),
        (FILES["kitti.txt"][:-27], "P_rect_02 has 10 numbers"),
        ("1 PINHOLE 1280 720 900 900 640", "fx fy cx cy"),
        ("1 EQUIRECTANGULAR 1280 720 1280 720", "not read"),
        ("1 THIN_PRISM_FISHEYE 1280 720 500 500 640 360 0 0 0.05 0 0 0 0 0", "OPENCV_FISHEYE"),
        ("\n", "not a calibration"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_other_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"1\.dat: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "a: " + "[" * 100_000,
        "a:\n" + "- " * 100_000,
        '{"a":' * 100_000,
        '{"a":' * 40 + "1" + "}" * 40,
        "<a>" * 10_000 + "</a>" * 10_000,
        "a = " + "[" * 100_000,
        "a = []\n" + "b." * 100_000 + "b = 1",
        "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
        ROS + "#" * 2**23,
    ],
    ids=range(9),
)
def test_files_past_a_limit_are_refused(read, content):
    with pytest.raises(InputError, match="limit"):
        read(content)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.filterwarnings("error")
def test_damage_gives_a_usable_lens_or_our_own_error(read, name):
    for content in damaged(FILES[name], 100):
        try:
            camera = read(content)
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert np.isfinite(camera.rays(np.array([[0.0, 0], [640, 360]]))).all()


@pytest.mark.parametrize(
    ("file", "size", "name", "fx", "cx", "k1"),
    [
        ("opencv_left_intrinsics.yml", (640, 480), None, 535.916, 342.283, -0.266),
        ("ros_camera_info.yaml", (640, 480), None, 1168.68, 295.015, -1.045),
        ("opencv_openpose_17012332.xml", (1280, 1024), None, 817.935, 600.707, -1.810),
        ("pose2sim_Calib_qualisys.toml", (1080, 1920), "cam_03", 1681.598, 513.208, -0.001),
        ("anipose_calibration.toml", (1280, 1024), "top", 964.720, 639.5, -0.294),
        ("kitti_000000.txt", (1224, 370), None, 707.049, 604.081, 0),
        ("colmap_cameras.txt", (1688, 1688), None, 2180.95, 843.5, -0.062),
    ],
)
def test_real_calibrations_are_read(shared, file, size, name, fx, cx, k1):
    camera = read_camera(shared / "samples/calibration" / file, size, name)
    assert (*camera.intrinsics[0, ::2], camera.distortion[0]) == pytest.approx((fx, cx, k1), abs=1e-3)
