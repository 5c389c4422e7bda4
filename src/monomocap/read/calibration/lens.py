"""What every format's reader is given and gives back."""

import io
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from monomocap.core import Camera, InputError


class Lens(NamedTuple):
    """One camera of a file. It is made only on request, so that a fault in another does not matter."""

    name: str
    """Empty if it has none."""
    fitted: Callable[[tuple[int, int]], Camera]
    """Makes the camera for footage of a width and height."""
    aliases: tuple[str, ...] = ()
    """What else a user may call it, such as its table's heading."""


def text_of(content: bytes) -> str:
    """Decode a file."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()


def numbers_of(words: Iterable[Any]) -> np.ndarray:
    """Convert numbers that were already split apart, so that a comma inside one is its decimal mark."""
    numbers = []
    for word in map(str, words):
        try:
            numbers.append(float(word.replace(",", ".")))
        except ValueError as error:
            raise InputError(f"has {word[:20]!r} where a finite number belongs") from error
    return np.array(numbers)


def matrix_of(fx: float, fy: float, cx: float, cy: float) -> np.ndarray:
    """Make a (3, 3) camera matrix."""
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
