"""Adapting a lens to the footage's size, and refusing one that cannot belong to it."""

from dataclasses import replace

import numpy as np

from monomocap.core import Camera, InputError

# Codecs pad a picture to a multiple of 16 pixels, on the right and at the bottom.
PADDING_PX = 15
# Lenses are centred to well within this share of the image; further off, the calibration is for another size.
OFF_CENTRE_LIMIT = 0.12
# A calibration finds the two focal lengths of square pixels equal to within the first share. Standard definition
# has pixels that are off square by more than the second.
SQUARE_WITHIN, OBLONG_BEYOND = 0.01, 0.05
# As a share of the longer side. A fisheye that sees all round has 0.16; less is millimetres or shares of the image.
SHORTEST_FOCAL = 0.05
# A field of view of a twentieth of a degree.
LONGEST_FOCAL = 1000
# Any real lens can be undone this share of the shorter side away from its centre.
MIDDLE = 0.15


def fit_camera(camera: Camera, image_size: tuple[int, int]) -> Camera:
    """Adapt a lens to footage that was padded by a few pixels or scaled since it was calibrated."""
    scale = _scale(camera, np.array(image_size))
    intrinsics = np.diag([*scale, 1]) @ camera.intrinsics
    # Whole numbers are the centres of pixels, and it is the picture's corner that stays in place.
    intrinsics[:2, 2] += (scale - 1) / 2
    return replace(camera, intrinsics=intrinsics, image_size=image_size)


def fit_stated(camera: Camera, image_size: tuple[int, int]) -> Camera:
    """Check and adapt a lens from a file that states the size it was calibrated at."""
    _check_lens(camera)
    (x, y), (width, height) = camera.intrinsics[:2, 2], camera.image_size
    if not (0 < x < width and 0 < y < height):
        raise InputError(f"the optical centre ({x:.6g}, {y:.6g}) lies outside the calibration's own {width}x{height}")
    return fit_camera(camera, image_size)


def fit_unstated(camera: Camera, size_entries: str) -> Camera:
    """Check that a lens from a file without `size_entries` is for the footage's size, which it has been given."""
    _check_lens(camera)
    centre, (width, height) = camera.intrinsics[:2, 2], camera.image_size
    if (np.abs(centre / camera.image_size - 0.5) > OFF_CENTRE_LIMIT).any():
        raise InputError(
            f"states no image size, and its centre ({centre[0]:.0f}, {centre[1]:.0f}) does not suit footage of "
            f"{width}x{height}; if it is that camera's, add the size it was calibrated at as {size_entries}"
        )
    return camera


def _scale(camera: Camera, new: np.ndarray) -> np.ndarray:
    """Return the (2,) factors by which the picture was enlarged."""
    old = np.array(camera.image_size)
    scale = new.max() / old.max()
    misfit_px = np.abs(old * scale - new).max()
    if misfit_px >= 1 and np.abs(old - new).max() <= PADDING_PX:
        return np.ones(2)
    if misfit_px <= max(PADDING_PX * scale, 1):
        return np.full(2, scale)
    focal = camera.intrinsics.diagonal()[:2]
    before, after = (abs(fx / fy - 1) for fx, fy in (focal, focal * new / old))
    # Footage is stretched until its pixels are square, but may have been calibrated as it is stored.
    if before > OBLONG_BEYOND and after < SQUARE_WITHIN:
        return new / old
    sideways = np.abs(old[::-1] * scale - new).max() <= PADDING_PX
    cause = "calibrate on upright frames" if sideways else "a crop cannot be told from another lens"
    raise InputError(f"the calibration is for {old[0]}x{old[1]} but the footage is {new[0]}x{new[1]}; {cause}")


def _check_lens(camera: Camera) -> None:
    if camera.intrinsics[2].tolist() != [0, 0, 1] or camera.intrinsics[1, 0]:
        raise InputError("the camera matrix must have zeros below its diagonal and end in 1; is it transposed?")
    for focal_px in camera.intrinsics.diagonal()[:2]:
        if not SHORTEST_FOCAL < focal_px / max(camera.image_size) < LONGEST_FOCAL:
            raise InputError(f"the focal length, {focal_px:.6g}, cannot be in pixels of this image")
    middle = camera.intrinsics[:2, 2] + MIDDLE * min(camera.image_size) * np.array([[1, 1], [1, -1], [-1, 0]])
    with np.errstate(all="ignore"):
        miss_px = np.abs(camera.project(camera.rays(middle)) - middle).max()
    if not miss_px < 1:
        raise InputError("the distortion coefficients fold the middle of the picture over itself")
