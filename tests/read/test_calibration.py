import cv2
import numpy as np
import pytest

from monomocap.core import Camera, InputError
from monomocap.read.calibration import fit_camera, read_camera

CAMERA = Camera(np.array([[900.0, 0, 650], [0, 905, 350], [0, 0, 1]]), (1280, 720), np.array([-0.2, 0.1, 0, 1e-5, 0]))
ROS = """image_width: 1280
image_height: 720
camera_name: 0814a0
camera_matrix:
  rows: 3
  cols: 3
  data: [900, 0, 650, 0, 905, 350, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.1, 0, 1e-05, 0]
"""


def read(tmp_path, text, size=(1280, 720)):
    (tmp_path / "lens.yaml").write_bytes(text.encode())
    return read_camera(tmp_path / "lens.yaml", size)


def is_ours(camera):
    return np.allclose(camera.intrinsics, CAMERA.intrinsics) and np.allclose(camera.distortion, CAMERA.distortion)


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("names", [("camera_matrix", "distortion_coefficients"), ("K", "D"), ("mtx", "distCoeffs")])
def test_what_opencv_writes_is_read(tmp_path, suffix, names):
    storage = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write(names[0], CAMERA.intrinsics)
    storage.write(names[1], CAMERA.distortion[None])
    storage.release()
    assert is_ours(read_camera(tmp_path / f"lens.{suffix}", (1280, 720)))


@pytest.mark.parametrize("text", [ROS, "\ufeff" + ROS.replace("\n", "\r\n"), "# Left camera\n\n" + ROS.rstrip()])
def test_ros_camera_info_is_read(tmp_path, text):
    assert is_ours(read(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROS.replace("plumb_bob", "equidistant"), "fisheye"),
        (ROS.replace("camera_matrix", "lens"), "camera_matrix"),
        (ROS.replace("distortion_coefficients", "radial_distortion"), "distortion_coefficients"),
        (ROS.replace("900, 0, 650, 0, 905, 350, 0, 0, 1", "900, 0, 0, 0, 905, 0, 650, 350, 1"), "transposed"),
        (ROS.replace("900", "abc"), "finite"),
        (ROS[:-12], "cut short"),
        ("[cam_0]\nsize = [1280, 720]\n", "OpenCV"),
        ("\n", "OpenCV"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"lens\.yaml: .*{cause}"):
        read(tmp_path, text)


def test_a_calibration_without_a_size_must_be_centred_on_the_footage(tmp_path):
    with pytest.raises(InputError, match="image_width"):
        read(tmp_path, ROS[ROS.index("camera_matrix") :], (1920, 1080))


@pytest.mark.parametrize(
    ("size", "scale"), [((1280, 720), 1), ((1280, 728), 1), ((1272, 720), 1), ((1920, 1088), 1.5), ((426, 240), 0.333)]
)
def test_padding_keeps_the_lens_and_resizing_scales_it(size, scale):
    camera = fit_camera(CAMERA, size)
    assert camera.image_size == size
    assert camera.intrinsics[:2] == pytest.approx(CAMERA.intrinsics[:2] * scale, rel=1e-3)
    assert np.array_equal(camera.distortion, CAMERA.distortion)


@pytest.mark.parametrize(("size", "cause"), [((960, 720), "crop"), ((720, 1280), "upright")])
def test_another_shape_is_refused(size, cause):
    with pytest.raises(InputError, match=f"1280x720.*{cause}"):
        fit_camera(CAMERA, size)


def test_real_calibrations_are_read(shared):
    folder = shared / "samples/calibration"
    assert read_camera(folder / "opencv_left_intrinsics.yml", (640, 480)).focal_px == pytest.approx(535.9, abs=0.1)
    assert read_camera(folder / "ros_camera_info.yaml", (640, 480)).distortion[0] == -1.04482
    assert len(read_camera(folder / "opencv_openpose_17012332.xml", (1280, 1024)).distortion) == 8
