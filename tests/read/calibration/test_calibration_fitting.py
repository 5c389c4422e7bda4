from dataclasses import replace

import calibration_files as files
import numpy as np
import pytest
from calibration_files import FISHEYE, ORDINARY

from monomocap.core import Camera, InputError
from monomocap.read.calibration import fit_camera

POINT = np.array([0.4, -0.2, 1])


@pytest.mark.parametrize("camera", [ORDINARY, FISHEYE])
@pytest.mark.parametrize(
    ("size", "scale"),
    [((1280, 720), 1), ((1280, 728), 1), ((1272, 720), 1), ((1920, 1088), 1.5), ((426, 240), 426 / 1280)],
)
def test_padding_keeps_the_lens_and_resizing_scales_it_about_the_corner(camera, size, scale):
    fitted = fit_camera(camera, size)
    assert fitted.image_size == size
    assert fitted.project(POINT) + 0.5 == pytest.approx((camera.project(POINT) + 0.5) * scale)


def test_a_lens_of_oblong_pixels_is_stretched_with_the_footage():
    stored = replace(ORDINARY, intrinsics=[[675, 0, 479.5], [0, 900, 359.5], [0, 0, 1]], image_size=(960, 720))
    assert fit_camera(stored, (1280, 720)).intrinsics[:2].ravel() == pytest.approx([900, 0, 639.5, 0, 900, 359.5])


@pytest.mark.parametrize(("size", "cause"), [((960, 720), "crop"), ((1280, 740), "crop"), ((720, 1280), "upright")])
def test_another_shape_is_refused(size, cause):
    with pytest.raises(InputError, match=f"1280x720.*{cause}"):
        fit_camera(Camera.from_fov(60, (1280, 720)), size)


def test_a_calibration_without_a_size_must_be_centred_on_the_footage(read):
    text = files.ros(ORDINARY)
    with pytest.raises(InputError, match="image_width"):
        read(text[text.index("camera_matrix") :], (1920, 1080))
