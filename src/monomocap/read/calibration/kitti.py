"""KITTI's calibrations: P0 to P3 of the object, tracking and odometry sets, and the raw set's calib_cam_to_cam.txt."""

import re
from functools import partial

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.read.calibration.fitting import fit_stated, fit_unstated
from monomocap.read.calibration.lens import Lens, numbers_of, text_of

SIGN = r"(?mi)^[ \t]*(P[0-9]|P_rect_0[0-9]|K_0[0-9])[ \t]*:[ \t;]*([-+0-9.,e]+[ \t;]+){3}[-+0-9]"
LINE = re.compile(r"(?mi)^[ \t]*(P|P_rect_0|S_rect_0|[SKD]_0)([0-9])[ \t]*:(.*)")
LENGTHS = {"p": 12, "p_rect_0": 12, "s_rect_0": 2, "s_0": 2, "k_0": 9, "d_0": 5}


def read(content: bytes) -> list[Lens]:
    """Return the file's cameras. Number 2 is the left colour camera."""
    cameras: dict[str, dict[str, np.ndarray]] = {}
    for key, number, rest in LINE.findall(text_of(content)):
        values, wanted = numbers_of(rest.replace(";", " ").split()), LENGTHS[key.lower()]
        if len(values) != wanted:
            raise InputError(f"{key}{number} has {len(values)} numbers, not {wanted}")
        cameras.setdefault(number, {})[key.lower()] = values
    return [
        Lens(f"image_0{number}", partial(_camera, number, lines), (f"P{number}", f"P_rect_{number}", f"cam{number}"))
        for number, lines in cameras.items()
        if lines.keys() & {"p", "p_rect_0", "k_0"}
    ]


def _camera(number: str, lines: dict[str, np.ndarray], image_size: tuple[int, int]) -> Camera:
    """The raw set describes each camera as recorded and as rectified; the footage's shape shows which it is."""
    projection = lines.get("p_rect_0", lines.get("p"))
    try:
        if projection is None:
            raise InputError(f"lacks P_rect_0{number}, or one of S_0{number}, K_0{number} and D_0{number}")
        matrix = projection.reshape(3, 4)[:, :3]
        if "s_rect_0" in lines:
            return fit_stated(Camera(matrix, tuple(lines["s_rect_0"])), image_size)
        return fit_unstated(Camera(matrix, image_size), "the line 'S_rect_0N: WIDTH HEIGHT' for camera N")
    except InputError:
        if not lines.keys() >= {"s_0", "k_0", "d_0"}:
            raise
    return fit_stated(Camera(lines["k_0"].reshape(3, 3), tuple(lines["s_0"]), lines["d_0"]), image_size)
