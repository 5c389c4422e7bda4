"""Cameras among named entries, as YAML, XML, JSON and TOML files hold them.

OpenCV fixes the syntax but not the names. They are compared in lower case, without underscores, hyphens or spaces.
"""

import base64
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.core.limits import check_nesting
from monomocap.read.calibration.fitting import fit_stated, fit_unstated
from monomocap.read.calibration.lens import Lens, matrix_of, numbers_of

MATRIX_NAMES = (
    "cameramatrix",
    "intrinsics",
    "intrinsic",
    "intrinsicmatrix",
    "intrinsicsmatrix",
    "k",
    "mtx",
    "matrix",
    "m",
)
DISTORTION_NAME = re.compile(r"d|(camera)?dist(ortion)?(co?ef+(icient)?s?|matrix|s)?")
SIZE_NAMES = (
    ("imagewidth", "imageheight"),
    ("width", "height"),
    ("w", "h"),
    *((name,) for name in ("imagesize", "resolution", "cameraresolution", "size", "dim")),
)
# A stereo pair's or a rig's entries stand side by side, as M1 and M2, K_01 and K_02, or left_K and right_K.
TAGGED = re.compile(r"(left|right)(.+)|(.+?)([0-9]{1,20}|left|right|l|r)")
MODELS = {
    **dict.fromkeys(("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "pinhole", "opencv"), "opencv"),
    **dict.fromkeys(("equidistant", "equi", "fisheye", "opencvfisheye", "kannalabrandt"), "fisheye"),
}
FLAGS = {"true": "fisheye", "yes": "fisheye", "1": "fisheye", "false": "opencv", "no": "opencv", "0": "opencv"}
MODEL_ENTRIES = {"cameramodel": MODELS, "distortionmodel": MODELS, "fisheye": FLAGS, "fisheyemodel": FLAGS}
# Four coefficients are what `cv2.fisheye` gives. Unmarked, they count as ordinary only if the lens is narrower than
# any fisheye and the last two are as small as tangential terms are.
NARROW_FOV_DEG, TANGENTIAL_LIMIT = 90, 0.01
# OpenCV's base64 begins with the element type, padded to this length.
BASE64_HEADER_BYTES = 24


def find_lenses(tree: Any) -> list[Lens]:
    """Return the cameras in parsed lists and dictionaries, at whatever depth they are."""
    check_nesting(tree)
    return list(_lenses(tree, "", {}))


def _lenses(tree: Any, heading: str, outer: dict[str, Any]) -> Iterator[Lens]:
    if isinstance(tree, list):
        for item in tree:
            yield from _lenses(item, "", outer)
    elif isinstance(tree, dict):
        entries = {_simplified(name): value for name, value in tree.items()}
        # A size, a model or a distortion may be stated once, for all the cameras beside or below it.
        common = outer | {name: value for name, value in entries.items() if _is_shared(name)}
        if _matrix(entries) is not None:
            name = str(entries.get("name") or entries.get("cameraname") or heading)
            yield Lens(name, partial(_camera, entries, outer), (heading,))
        elif tagged := {tag: some for tag, some in _by_tag(entries).items() if _matrix(some) is not None}:
            yield from (Lens(tag, partial(_camera, some, common)) for tag, some in tagged.items())
        else:
            for name, value in tree.items():
                yield from _lenses(value, str(name), common)


def _is_shared(name: str) -> bool:
    return name in MODEL_ENTRIES or any(name in names for names in SIZE_NAMES) or bool(DISTORTION_NAME.fullmatch(name))


def _simplified(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


def _by_tag(entries: dict[str, Any]) -> dict[str, dict[str, Any]]:
    tagged: dict[str, dict[str, Any]] = {}
    for name, value in entries.items():
        if match := TAGGED.fullmatch(name):
            tagged.setdefault(match[1] or match[4], {})[match[2] or match[3]] = value
    return tagged


def _matrix(entries: dict[str, Any]) -> list[Any] | None:
    """Return the nine items of the camera matrix, or Kalibr's four."""
    for name in MATRIX_NAMES:
        items = _items(entries.get(name))
        if len(items) == 9 or (len(items) == 4 and name == "intrinsics"):
            return items
    return None


def _items(value: Any) -> list[Any]:
    """Flatten lists, OpenCV's and ROS's matrices, and a width with a height."""
    if isinstance(value, dict):
        entries = {_simplified(name): item for name, item in value.items()}
        if "data" not in entries:
            return [entries["width"], entries["height"]] if {"width", "height"} <= set(entries) else [value]
        return _items(entries["data"]) if (decoded := _base64(entries["data"])) is None else decoded
    if isinstance(value, list):
        return [item for part in value for item in _items(part)]
    return [] if value is None else value.split() if isinstance(value, str) else [value]


def _base64(data: Any) -> list[float] | None:
    try:
        raw = base64.b64decode("".join(data.removeprefix("$base64$").split()), validate=True)
        dtype = {b"d": "<f8", b"f": "<f4", b"i": "<i4"}[raw[:BASE64_HEADER_BYTES].strip()[-1:]]
        return np.frombuffer(raw[BASE64_HEADER_BYTES:], dtype).tolist()
    except (AttributeError, KeyError, ValueError):
        return None


def _camera(entries: dict[str, Any], outer: dict[str, Any], image_size: tuple[int, int]) -> Camera:
    numbers = numbers_of(_matrix(entries) or ())
    matrix = numbers.reshape(3, 3) if len(numbers) == 9 else matrix_of(*numbers)
    size = _size(entries) or _size(outer)
    model = _model(entries) or _model(outer)
    distortion = _distortion(entries | {name: value for name, value in outer.items() if name not in entries})
    camera = Camera(matrix, size or image_size, distortion if distortion.size else np.zeros(4), model or "opencv")
    fitted = fit_stated(camera, image_size) if size else fit_unstated(camera, "image_width and image_height")
    ordinary = fitted.fov_deg < NARROW_FOV_DEG and np.abs(distortion[2:]).max(initial=0) < TANGENTIAL_LIMIT
    if model is None and len(distortion) == 4 and distortion.any() and not ordinary:
        raise InputError(
            "has four distortion coefficients, which may be a fisheye's; "
            "add the entry distortion_model, as equidistant for a fisheye or plumb_bob for an ordinary lens"
        )
    return fitted


def _size(entries: dict[str, Any]) -> Any:
    for names in SIZE_NAMES:
        items = [item for name in names for item in _items(entries.get(name))]
        if len(items) == 2:
            return tuple(numbers_of(items).round().tolist())
        # These names are used for other things too.
        if items and names[0] not in ("w", "size", "dim"):
            raise InputError(f"the image size must be a width and a height, not {str(items)[:40]}")
    return None


def _model(entries: dict[str, Any]) -> str | None:
    """Return the lens model, if one is stated."""
    stated = set()
    for name, table in MODEL_ENTRIES.items():
        word = _simplified(entries.get(name, ""))
        if word in table:
            stated.add(table[word])
        # In Kalibr's files, camera_model is the projection; elsewhere it may be the camera's make.
        elif word not in ("", "none") and (name != "cameramodel" or word in ("omni", "ds", "eucm")):
            raise InputError(f"the lens model {word[:40]!r} is not read; OpenCV's ordinary and fisheye models are")
    if "xi" in entries:
        raise InputError("the omnidirectional lens model is not read; OpenCV's ordinary and fisheye models are")
    # Kalibr calls a fisheye a pinhole with equidistant distortion.
    return next((model for model in ("fisheye", "opencv") if model in stated), None)


def _distortion(entries: dict[str, Any]) -> np.ndarray:
    for name, value in entries.items():
        if DISTORTION_NAME.fullmatch(name):
            return numbers_of(_items(value))
    unknown = [name for name in entries if "dist" in name or "coef" in name or name in ("k1", "kc")]
    if unknown and _simplified(entries.get("distortionmodel", "")) != "none":
        raise InputError(f"has {unknown[0][:40]!r} but no list of distortion_coefficients")
    return np.zeros(0)
