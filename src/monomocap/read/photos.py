"""Photographs, and videos that were saved as one image a frame."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file
from monomocap.read.lens_tags import photo_fov

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm")
# Pillow would otherwise open whatever the bytes claim to be, and hands PostScript to an interpreter.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    check_file(path)
    try:
        # Our own limit on the size stands in for Pillow's warning.
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            photo = Image.open(path, formats=FORMATS)
        with photo, blaming(path):
            checked_image_size(photo.size)
            yield photo
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not an image in one of the formats {', '.join(FORMATS)}") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: the image cannot be read: {error}") from error


def describe_photo(path: Path) -> tuple[tuple[int, int], float | None]:
    """Return the upright width and height, and the field of view in degrees if the file states it."""
    with _opened(path) as photo:
        # Pillow reports a TIFF's size already turned.
        sideways = photo.format != "TIFF" and photo.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS_ORIENTATIONS
        return (photo.height, photo.width) if sideways else photo.size, photo_fov(photo)


def common_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    """Return the smallest canvas that holds every picture once their longer sides are equal."""
    pixels = np.array(sizes)
    width, height = (pixels / pixels.max(1, keepdims=True) * pixels.max()).max(0).round()
    return int(width), int(height)


def load_photo(path: Path, canvas: tuple[int, int]) -> np.ndarray:
    """Return (H, W, 3) upright RGB; a picture of another size than `canvas` is scaled and centred on it."""
    with _opened(path) as stored:
        photo = ImageOps.exif_transpose(stored)
        if photo.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
        photo = photo.convert("RGB")
        return np.array(photo if photo.size == canvas else ImageOps.pad(photo, canvas))
