"""Lens calibrations as other tools write them. A format is recognised by its content."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from monomocap.core import Camera, InputError
from monomocap.core.files import blaming, check_file
from monomocap.core.limits import DESCRIPTION_BYTES, NESTING, check_limit
from monomocap.read.calibration import colmap, json_file, kitti, toml_file, xml_file, yaml_file
from monomocap.read.calibration.choice import choose
from monomocap.read.calibration.fitting import fit_camera
from monomocap.read.calibration.lens import Lens, text_of

__all__ = ["fit_camera", "read_camera"]


class Format(NamedTuple):
    """A pattern that gives a file's text away, and the reader of its bytes."""

    sign: str
    read: Callable[[bytes], list[Lens]]


FORMATS = {
    "COLMAP cameras.bin": Format(r"(?s)\A.{2,4}\x00{4}", colmap.read_binary),
    "OpenCV XML": Format(r"\A\s*<", xml_file.read),
    "OpenCV or Panoptic JSON": Format(r"\A\s*(\{|\[\s*\{)", json_file.read),
    "Pose2Sim or Anipose TOML": Format(r"(?m)^[ \t]*\w+[ \t]*=[ \t]*\[", toml_file.read),
    "KITTI": Format(kitti.SIGN, kitti.read),
    "COLMAP cameras.txt": Format(colmap.SIGN, colmap.read_text),
    "OpenCV or ROS YAML": Format(r"(?m)^[\w \t\"'.-]+:", yaml_file.read),
}
"""The first whose sign is found is read."""


def read_camera(
    path: str | Path, image_size: tuple[int, int], name: str | int | None = None, source_name: str | None = None
) -> Camera:
    """Read the lens of footage with the given width and height.

    Among several cameras, `name` is one's name or number. Without it, the footage's file or folder name, `source_name`,
    must leave no doubt.
    """
    path = Path(path)
    check_file(path)
    with blaming(path):
        check_limit(path.stat().st_size, DESCRIPTION_BYTES, "bytes")
        content = path.read_bytes()
        text = text_of(content)
        title = next((title for title, entry in FORMATS.items() if re.search(entry.sign, text)), None)
        if title is None:
            raise InputError(f"not a calibration; these are read: {', '.join(FORMATS)}")
        try:
            lenses = FORMATS[title].read(content)
        except RecursionError as error:
            raise InputError(f"is nested deeper than the limit of {NESTING} levels") from error
        if not lenses:
            raise InputError(f"was read as {title}, and holds no camera with a 3 by 3 camera_matrix")
        return choose(lenses, image_size, None if name is None else str(name), source_name)
