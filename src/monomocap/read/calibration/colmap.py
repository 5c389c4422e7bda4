"""COLMAP's cameras.txt and cameras.bin."""

import re
import struct
from functools import partial

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.read.calibration.colmap_models import MODELS, camera_of
from monomocap.read.calibration.fitting import fit_stated
from monomocap.read.calibration.lens import Lens, numbers_of, text_of

SIGN = r"(?mi)^[ \t]*[0-9]+[ \t;]+[A-Z_]{3,}[ \t;]+[0-9]+[ \t;]+[0-9]+"
# The number of cameras, and then for each its number, model, width and height before its parameters.
COUNT, HEAD = struct.Struct("<Q"), struct.Struct("<IiQQ")


def read_text(content: bytes) -> list[Lens]:
    """Return the cameras of a cameras.txt."""
    lenses = []
    for line in re.findall(r"(?m)^[ \t]*[0-9].*", text_of(content)):
        words: list[str] = line.replace(";", " ").split()
        lenses.append(_lens(words[0], "".join(words[1:2]).upper(), words[2:]))
    return lenses


def read_binary(content: bytes) -> list[Lens]:
    """Return the cameras of a cameras.bin."""
    lenses, models, offset = [], dict(enumerate(MODELS)), COUNT.size
    try:
        for _ in range(COUNT.unpack_from(content)[0]):
            number, model, *size = HEAD.unpack_from(content, offset)
            parameters = struct.Struct(f"<{len(MODELS[models[model]].parameters.split())}d")
            values = parameters.unpack_from(content, offset + HEAD.size)
            lenses.append(_lens(str(number), models[model], [*size, *values]))
            offset += HEAD.size + parameters.size
    except (struct.error, KeyError):
        offset = 0
    if offset != len(content):
        raise InputError("not text, nor a whole COLMAP cameras.bin of known camera models")
    return lenses


def _lens(number: str, model: str, values: list[str]) -> Lens:
    # COLMAP numbers cameras as it meets them, so a number in the footage's name says nothing.
    return Lens("", partial(_camera, model, values), (number,))


def _camera(model: str, values: list[str], image_size: tuple[int, int]) -> Camera:
    if model not in MODELS:
        raise InputError(f"COLMAP's camera model {model[:40]!r} is not read")
    names, numbers = MODELS[model].parameters.split(), numbers_of(values)
    if len(numbers) != 2 + len(names) or not np.isfinite(numbers).all():
        raise InputError(f"{model} needs a width, a height and the finite numbers {' '.join(names)}")
    parameters = dict(zip(names, numbers[2:].tolist(), strict=True))
    return fit_stated(camera_of(model, parameters, tuple(numbers[:2])), image_size)
