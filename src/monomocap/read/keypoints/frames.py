"""From the numbers of a file's frames to times."""

import math
from collections.abc import Sequence

import numpy as np

from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import check_counts

# Times are often written to the millisecond.
ROUNDING_S = 1e-3
# 29.97 frames a second are 30 divided by this.
NTSC = 1.001


def every_frame(
    numbers: Sequence[int], times: np.ndarray | None, fps: float | None, first_number: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Put back the frames that a video's file leaves out. Returns the index of each listed one, and all timestamps.

    A file with only every fifth frame keeps only every fifth. `fps` comes before the file's own `times`.
    """
    if len(numbers) <= 1:
        return np.zeros(len(numbers), int), np.zeros(len(numbers))
    step = math.gcd(*(number - numbers[0] for number in numbers))
    # Whoever converts such a file may count from 0 or from 1.
    before = (numbers[0] - first_number) // step if first_number is not None and numbers[0] > 1 else 0
    check_counts(before + (numbers[-1] - numbers[0]) // step + 1)
    index = np.array([before + (number - numbers[0]) // step for number in numbers])
    if fps is not None:
        return index, np.arange(index[-1] + 1) * float(min(step, 2**53)) / fps
    assert times is not None
    if (np.diff(times) <= 0).any():
        raise InputError("its times do not rise with its frames; give the rate with --fps")
    times = times - times[0]
    # Times that are those of a usual rate, rounded, get their digits back.
    whole = np.round(index[-1] / max(times[-1], ROUNDING_S))
    for rate in (whole, whole / NTSC):
        if rate and np.abs(index / rate - times).max() <= ROUNDING_S:
            return index, np.arange(index[-1] + 1) / rate
    return index, np.interp(np.arange(index[-1] + 1), index, times)


def numbers_from_times(times: np.ndarray) -> list[int]:
    """Number frames of which only the (T,) rising times are known, skipping numbers where frames are missing."""
    with np.errstate(over="ignore", invalid="ignore"):
        intervals = np.diff(times)
        usual = np.percentile(intervals, 50, method="lower")
        # Times are often rounded, which a long gap would multiply; the mean of the usual intervals is not.
        steps = np.maximum(np.round(intervals / intervals[np.abs(intervals - usual) <= usual / 2].mean()), 1)
    return [0, *map(int, np.nan_to_num(steps.cumsum(), nan=1e18, posinf=1e18))]
