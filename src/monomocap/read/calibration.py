"""Lens calibrations as OpenCV and ROS write them."""

import re
from pathlib import Path

import cv2
import numpy as np

from monomocap.core.camera import Camera
from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file

# OpenCV fixes the syntax but not the names. These are compared in lower case, without underscores or spaces.
MATRIX_NAMES = ("cameramatrix", "intrinsics", "intrinsic", "intrinsicmatrix", "intrinsicsmatrix", "k", "mtx", "m")
DISTORTION_NAME = re.compile(r"d|(camera)?dist(ortion)?(co?ef+(icient)?s?|matrix|s)?")
SIZE_NAMES = (("imagewidth", "imageheight"), ("width", "height"), ("imagesize",), ("resolution",), ("size",))
# ROS's names for OpenCV's ordinary lens model. Fisheye coefficients look the same but mean something else.
PINHOLE_MODELS = ("", "plumb_bob", "rational_polynomial")
# Codecs pad a picture to a multiple of 16 pixels, on the right and at the bottom.
PADDING_PX = 15
# Lenses are centred to well within this share of the image; further off, the calibration is for another size.
OFF_CENTRE_LIMIT = 0.12


def read_camera(path: str | Path, image_size: tuple[int, int]) -> Camera:
    """Read an OpenCV YAML or XML calibration, or a ROS `camera_info`, for footage of the given width and height."""
    path = Path(path)
    check_file(path)
    with blaming(path):
        fields = _read_fields(path.read_text("utf-8-sig", errors="replace"))
        matrix = next((fields[name] for name in MATRIX_NAMES if np.size(fields.get(name, ())) == 9), None)
        if matrix is None:
            raise InputError("holds no 3 by 3 camera_matrix; OpenCV YAML or XML and ROS camera_info are read")
        if str(fields.get("distortionmodel", "")).lower() not in PINHOLE_MODELS or np.any(fields.get("fisheyemodel")):
            raise InputError("the lens model is a fisheye's, or unknown; only OpenCV's ordinary model is read")
        sizes = (np.hstack([fields[name] for name in names]) for names in SIZE_NAMES if set(names) <= set(fields))
        size = next(sizes, None)
        stated_size = image_size if size is None else tuple(size.tolist())
        camera = Camera(np.reshape(matrix, (3, 3)), stated_size, _distortion(fields))
        _check_matrix(camera, size is not None)
        return fit_camera(camera, image_size)


def fit_camera(camera: Camera, image_size: tuple[int, int]) -> Camera:
    """Adapt a lens to footage that was padded by a few pixels or scaled since it was calibrated."""
    old, new = np.array(camera.image_size), np.array(image_size)
    scale = new.max() / old.max()
    misfit_px = np.abs(old * scale - new).max()
    if misfit_px >= 1 and np.abs(old - new).max() <= PADDING_PX:
        scale = 1
    elif misfit_px > max(PADDING_PX * scale, 1):
        sideways = np.abs(old[::-1] * scale - new).max() <= PADDING_PX
        cause = "calibrate on upright frames" if sideways else "a crop cannot be told from another lens"
        raise InputError(f"the calibration is for {old[0]}x{old[1]} but the footage is {new[0]}x{new[1]}; {cause}")
    return Camera(np.diag([scale, scale, 1]) @ camera.intrinsics, image_size, camera.distortion)


def _read_fields(text: str) -> dict[str, np.ndarray | str]:
    """Return the top-level entries by simplified name: text as it is, numbers and matrices as flat arrays."""
    text = text.lstrip()
    if not text.startswith(("<", "{", "%YAML")):
        # ROS leaves out the header, and names cameras by serial numbers that OpenCV takes for broken numbers.
        text = "%YAML:1.0\n" + re.sub(r"(?m)^camera_name:.*", "", text)
    storage = cv2.FileStorage()
    try:
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        root = storage.root()
        names = root.keys()
    except cv2.error as error:
        cause = "".join(f" ({each})" for each in re.findall(r"\(\d+\): (.+)'", str(error))[:1])
        raise InputError(f"not OpenCV's YAML or XML or ROS's camera_info, or cut short{cause}") from error
    nodes = {re.sub(r"[\s_-]", "", name.lower()): root.getNode(name) for name in names}
    return {name: node.string() if node.isString() else np.array(_numbers(node)) for name, node in nodes.items()}


def _numbers(node: cv2.FileNode) -> list[float]:
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return [number for index in range(node.size()) for number in _numbers(node.at(index))]
    return [node.real() if node.isReal() or node.isInt() else np.nan]


def _distortion(fields: dict[str, np.ndarray | str]) -> np.ndarray:
    for name, values in fields.items():
        if DISTORTION_NAME.fullmatch(name):
            if isinstance(values, str):
                raise InputError(f"the distortion is the text {values!r}, not a list of numbers")
            return values if values.size else np.zeros(5)
    if unknown := [name for name in fields if "dist" in name or name == "k1"]:
        raise InputError(f"has {unknown[0]!r} but no list of distortion_coefficients")
    return np.zeros(5)


def _check_matrix(camera: Camera, size_stated: bool) -> None:
    if camera.intrinsics[2].tolist() != [0, 0, 1]:
        raise InputError("the camera matrix must end in the row 0, 0, 1; is it transposed?")
    centre = camera.intrinsics[:2, 2]
    if not size_stated and (np.abs(centre / camera.image_size - 0.5) > OFF_CENTRE_LIMIT).any():
        width, height = camera.image_size
        raise InputError(
            f"states no image size, and its centre ({centre[0]:.0f}, {centre[1]:.0f}) does not suit footage of "
            f"{width}x{height}; add image_width and image_height"
        )
