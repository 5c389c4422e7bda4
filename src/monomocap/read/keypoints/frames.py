"""From the numbers or names of a file's frames to times."""

import math
import re
from collections.abc import Sequence

import numpy as np

from monomocap.core.errors import InputError
from monomocap.read.folders import text_parts
from monomocap.read.keypoints.detections import check_counts

# Times are often written to the millisecond.
ROUNDING_S = 1e-3
# 29.97 frames a second are 30 divided by this.
NTSC = 1.001
_NUMBER = re.compile(r"-?[0-9]{1,200}(\.0*)?")
# No file system has longer names.
_LONGEST_NAME = 1000


def frame_order(labels: Sequence[str | int]) -> tuple[np.ndarray, Sequence[int] | None]:
    """Return each label's place in the recording, and the number of each place if they count as a video's frames do."""
    if isinstance(labels, range):
        return np.arange(len(labels)), labels
    texts = [str(label)[:_LONGEST_NAME] for label in labels]
    if all(_NUMBER.fullmatch(text) for text in texts):
        keys: list[tuple] = [(int(text.partition(".")[0]),) for text in texts]
    else:
        keys = [tuple(text_parts(text)) for text in texts]
    names = sorted(set(keys))
    if len(names) < len(keys) and len(names[0]) > 1:
        # `01.json` and `1.json` are two frames, but not of one video.
        return np.argsort(sorted(range(len(keys)), key=lambda index: (keys[index], texts[index]))), None
    place = {name: index for index, name in enumerate(names)}
    order = np.array([place[key] for key in keys], int)
    if len(names) <= 1:
        return order, range(len(names))
    # Pose2Sim adds its own count to the names of numbered images, so several numbers may rise together.
    changing = [column for column in zip(*names, strict=False) if len(set(column)) > 1]
    rising = all(isinstance(column[0], int) and list(column) == sorted(set(column)) for column in changing)
    return order, changing[-1] if changing and rising else None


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
