"""The field of view that a photograph or a phone's video states about itself."""

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image

FILM_DIAGONAL_MM = math.hypot(36, 24)
# Wider pictures are cut from the middle of the sensor and keep its width, not its diagonal.
WIDEST_SENSOR_ASPECT = 1.5
# Outside this range a tag is a placeholder, or the lens is a fisheye that no pinhole describes.
BELIEVABLE_FOV_DEG = (0.5, 140.0)
# EXIF's codes for the unit of the focal plane's resolution; inches when none is given.
INCH_CODE = 2
UNIT_MM = {INCH_CODE: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
QUICKTIME_FOCAL_KEY = b"com.apple.quicktime.camera.focal_length.35mm_equivalent"
# QuickTime's codes for a value written as text and as a float; the others that occur are whole numbers.
QUICKTIME_TEXT, QUICKTIME_FLOAT = 1, 23


def photo_fov(photo: Image.Image) -> float | None:
    """Return the degrees across the longer side, from EXIF's 35 mm equivalent or else its focal plane."""
    tags, tag = photo.getexif().get_ifd(ExifTags.IFD.Exif), ExifTags.Base
    if fov := _equivalent_fov(_number(tags.get(tag.FocalLengthIn35mmFilm)), photo.size):
        return fov
    # The resolution counts the pixels that the camera wrote, however the picture was resized since.
    long_side_px = max(_number(tags.get(tag.ExifImageWidth)), _number(tags.get(tag.ExifImageHeight)))
    unit_mm = UNIT_MM.get(tags.get(tag.FocalPlaneResolutionUnit, INCH_CODE), math.nan)
    focal_px = _number(tags.get(tag.FocalLength)) * _number(tags.get(tag.FocalPlaneXResolution)) / unit_mm
    return _fov(long_side_px, focal_px)


def video_fov(path: Path, image_size: tuple[int, int]) -> float | None:
    """Return the degrees across the longer side, from the 35 mm equivalent in a QuickTime or MP4 file.

    iPhones write it in the video track's own tags, which FFmpeg does not report.
    """
    with path.open("rb") as file, suppress(struct.error):
        for tags in _tag_boxes(file, 0, path.stat().st_size):
            if focal_mm := _tagged_focal_mm(file, tags):
                return _equivalent_fov(focal_mm, image_size)
    return None


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return 0.0


def _fov(long_side: float, focal: float) -> float | None:
    fov_deg = math.degrees(2 * math.atan2(long_side / 2, focal))
    return fov_deg if BELIEVABLE_FOV_DEG[0] < fov_deg < BELIEVABLE_FOV_DEG[1] else None


def _equivalent_fov(focal_mm: float, image_size: tuple[int, int]) -> float | None:
    aspect = min(max(image_size) / min(image_size), WIDEST_SENSOR_ASPECT)
    return _fov(FILM_DIAGONAL_MM * aspect / math.hypot(aspect, 1), focal_mm)


def _boxes(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type of each box between two offsets, and the offsets between which its content lies."""
    while start + 8 <= stop:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if not 8 <= size <= stop - start:
            return
        yield kind, file.tell(), start + size
        start += size


def _tag_boxes(file: BinaryIO, start: int, stop: int, within: bytes = b"") -> Iterator[dict[bytes, tuple[int, int]]]:
    """Yield the parts of every `meta` box of the movie and of its tracks."""
    children = {b"": (b"moov",), b"moov": (b"trak", b"udta"), b"trak": (b"udta",), b"udta": ()}
    for kind, first, last in _boxes(file, start, stop):
        if kind == b"meta":
            # MP4 puts four bytes of version, all zero, where QuickTime starts with the first part's size.
            first += 0 if any(file.read(4)) else 4
            yield {part: (begin, end) for part, begin, end in _boxes(file, first, last)}
        elif kind in children[within]:
            yield from _tag_boxes(file, first, last, kind)


def _tagged_focal_mm(file: BinaryIO, tags: dict[bytes, tuple[int, int]]) -> float:
    start, stop = tags.get(b"keys", (0, 0))
    keys = [file.read(last - first) for _, first, last in _boxes(file, start + 8, stop)]
    if QUICKTIME_FOCAL_KEY not in keys:
        return 0.0
    for number, first, last in _boxes(file, *tags.get(b"ilst", (0, 0))):
        if int.from_bytes(number) == keys.index(QUICKTIME_FOCAL_KEY) + 1:
            size, _, code, _ = struct.unpack(">I4sII", file.read(16))
            value = file.read(max(min(size, last - first) - 16, 0))
            if code == QUICKTIME_FLOAT:
                return struct.unpack(">f", value)[0]
            return _number(value) if code == QUICKTIME_TEXT else int.from_bytes(value[:8])
    return 0.0
