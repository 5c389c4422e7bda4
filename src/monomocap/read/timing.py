"""Times for frames whose files hold none."""

import math
from pathlib import Path

import numpy as np

from monomocap.core.errors import InputError


def check_fps(fps: float | None) -> None:
    """Refuse a frame rate that is given but is not a positive number."""
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"--fps must be a positive number, not {fps}")


def frame_times(source: Path, numbers: np.ndarray, fps: float | None, stills: bool) -> np.ndarray:
    """Turn (T,) frame numbers into seconds from the first. Unrelated photographs need no rate and get 1 a second."""
    if fps is None and not stills and len(numbers) > 1:
        raise InputError(f"{source}: holds no frame rate; give --fps, or --stills for unrelated photographs")
    return (numbers - numbers[0]) / (fps or 1.0)
