"""COLMAP's camera models in terms of OpenCV's two."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.core.distortion import WIDEST_DEG, distort
from monomocap.read.calibration.lens import matrix_of

# A fitted lens may miss by this many focal lengths, which is 1.5 cm at five metres.
FIT_WITHIN = 0.003
# The order of the coefficients in OpenCV's models.
ORDERS = {"opencv": "k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4", "fisheye": "k1 k2 k3 k4"}

Parameters = dict[str, float]


def _fov(angle: np.ndarray, around: np.ndarray, given: Parameters) -> np.ndarray:
    omega = given["omega"] or np.finfo(float).eps
    return around * np.arctan(2 * np.tan(angle) * np.tan(omega / 2)) / omega


def _division(angle: np.ndarray, around: np.ndarray, given: Parameters) -> np.ndarray:
    return around * 2 * np.tan(angle) / (1 + np.sqrt(1 - 4 * given["k1"] * np.tan(angle) ** 2))


def _unified(angle: np.ndarray, around: np.ndarray, given: Parameters) -> np.ndarray:
    distance = np.sqrt(given["beta"] * np.sin(angle) ** 2 + np.cos(angle) ** 2)
    return around * np.sin(angle) / (given["alpha"] * distance + (1 - given["alpha"]) * np.cos(angle))


def _thin_prism(angle: np.ndarray, around: np.ndarray, given: Parameters) -> np.ndarray:
    return around * _radius(angle, given) + _lopsided(around * angle, given)


def _rad_tan_thin_prism(angle: np.ndarray, around: np.ndarray, given: Parameters) -> np.ndarray:
    radial = around * _radius(angle, given)
    return radial + _lopsided(radial, given)


def _radius(angle: np.ndarray, given: Parameters) -> np.ndarray:
    return angle + sum(given.get(f"k{order}", 0) * angle ** (2 * order + 1) for order in range(1, 7))


def _lopsided(plane: np.ndarray, given: Parameters) -> np.ndarray:
    """Return the (N, 2) shifts that the tangential and thin prism terms make."""
    coefficients = _coefficients({name: value for name, value in given.items() if name[0] != "k"}, "opencv")
    return distort(np.pad(plane, [(0, 0), (0, 1)], constant_values=1), "opencv", coefficients) - plane


class Model(NamedTuple):
    """The parameters in COLMAP's order, under OpenCV's names, and what they describe."""

    parameters: str
    lens: str | Callable[[np.ndarray, np.ndarray, Parameters], np.ndarray] | None
    """Our model, or what turns (N, 1) angles off the axis and (N, 2) directions around it into image points."""


MODELS = {
    "SIMPLE_PINHOLE": Model("f cx cy", "opencv"),
    "PINHOLE": Model("fx fy cx cy", "opencv"),
    "SIMPLE_RADIAL": Model("f cx cy k1", "opencv"),
    "RADIAL": Model("f cx cy k1 k2", "opencv"),
    "OPENCV": Model("fx fy cx cy k1 k2 p1 p2", "opencv"),
    "OPENCV_FISHEYE": Model("fx fy cx cy k1 k2 k3 k4", "fisheye"),
    "FULL_OPENCV": Model("fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6", "opencv"),
    "FOV": Model("fx fy cx cy omega", _fov),
    "SIMPLE_RADIAL_FISHEYE": Model("f cx cy k1", "fisheye"),
    "RADIAL_FISHEYE": Model("f cx cy k1 k2", "fisheye"),
    "THIN_PRISM_FISHEYE": Model("fx fy cx cy k1 k2 p1 p2 k3 k4 s1 s3", _thin_prism),
    "RAD_TAN_THIN_PRISM_FISHEYE": Model("fx fy cx cy k1 k2 k3 k4 k5 k6 p2 p1 s1 s2 s3 s4", _rad_tan_thin_prism),
    "SIMPLE_DIVISION": Model("f cx cy k1", _division),
    "DIVISION": Model("fx fy cx cy k1", _division),
    "SIMPLE_FISHEYE": Model("f cx cy", "fisheye"),
    "FISHEYE": Model("fx fy cx cy", "fisheye"),
    "EUCM": Model("fx fy cx cy alpha beta", _unified),
    "EQUIRECTANGULAR": Model("w h", None),
}
"""In the order of their numbers in cameras.bin."""


def camera_of(model: str, given: Parameters, size: tuple[int, int]) -> Camera:
    """Make the camera that a model's named parameters describe."""
    lens = MODELS[model].lens
    if lens is None:
        raise InputError(f"COLMAP's camera model {model!r} is not read")
    fx, fy = (given["f"], given["f"]) if "f" in given else (given["fx"], given["fy"])
    # The centre of the first pixel is at 0.5 in COLMAP and at 0 in OpenCV.
    pinhole = Camera(matrix_of(fx, fy, given["cx"] - 0.5, given["cy"] - 0.5), size)
    if isinstance(lens, str):
        return replace(pinhole, distortion=_coefficients(given, lens)[: 8 if "k6" in given else 5], model=lens)
    angle, turn = np.radians(np.mgrid[0.25:WIDEST_DEG:0.25, 0:360:15]).reshape(2, -1, 1)
    around = np.hstack([np.cos(turn), np.sin(turn)])
    with np.errstate(all="ignore"):
        return _nearest_fisheye(model, pinhole, angle, around, lens(angle, around, given))


def _coefficients(given: Parameters, lens: str) -> np.ndarray:
    return np.array([given.get(name, 0.0) for name in ORDERS[lens].split()])


def _nearest_fisheye(model: str, pinhole: Camera, angle: np.ndarray, around: np.ndarray, bent: np.ndarray) -> Camera:
    """Fit OpenCV's fisheye to those of the (N, 2) image points that are in the picture."""
    focal, centre = pinhole.intrinsics.diagonal()[:2], pinhole.intrinsics[:2, 2]
    pixels = bent * focal + centre
    inside = ((pixels >= 0) & (pixels <= pinhole.image_size)).all(-1)
    # Rays further out than the first that leave the picture can only be folded back into it.
    inside = np.logical_and.accumulate(inside.reshape(len(np.unique(angle)), -1)).ravel()
    powers = around[inside, :, None] * angle[inside, :, None] ** np.arange(1, 10, 2)
    terms = np.concatenate([powers, np.broadcast_to(np.eye(2), (len(powers), 2, 2))], -1)
    solution, _, rank, _ = np.linalg.lstsq(terms.reshape(-1, 7), bent[inside].ravel())
    scale, coefficients, shift = solution[0], solution[1:5], solution[5:]
    if rank < len(solution) or not np.abs(terms @ solution - bent[inside]).max() < FIT_WITHIN:
        raise InputError(f"no lens of OpenCV's is close to this {model}; calibrate as OPENCV or OPENCV_FISHEYE")
    matrix = matrix_of(*(focal * scale), *(centre + focal * shift))
    return Camera(matrix, pinhole.image_size, coefficients / scale, "fisheye")
