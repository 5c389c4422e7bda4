"""Rows laid out track after track, each in order of time, so that all tracks are worked on at once."""

import numpy as np


def counting(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each index by its count, and number the repeats.

    >>> [part.tolist() for part in counting(np.array([2, 0, 1]))]
    [[0, 0, 2], [0, 1, 0]]
    """
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def pairs(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair each index with every number from its `start` up to its `stop`."""
    index, step = counting(np.maximum(stop - start, 0))
    return index, start[index] + step


def beginnings(labels: np.ndarray) -> np.ndarray:
    """Return (R,) whether a row's label differs from the one before."""
    return np.diff(labels, prepend=labels[:1] - 1) != 0


def interpolated(values: np.ndarray, known: np.ndarray, time_s: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Fill (R, J) values from the known ones of the same track; NaN if there is none. `new` marks a track's start."""
    rows, track = np.arange(len(new), dtype=np.int32)[:, None], np.cumsum(new)
    before = np.maximum.accumulate(np.where(known | new[:, None], rows, 0))
    after = np.minimum.accumulate(np.where(known | np.roll(new, -1)[:, None], rows, len(track))[::-1])[::-1]
    row, joint = np.nonzero(~known)
    before, after = before[row, joint], after[row, joint]
    before = np.where(known[before, joint], before, after)
    after = np.where(known[after, joint], after, before)
    share = (time_s[row] - time_s[before]) / np.maximum(time_s[after] - time_s[before], 1e-9) * (after > before)
    values = np.where(known, values, np.nan)
    values[row, joint] = values[before, joint] + share * (values[after, joint] - values[before, joint])
    return values
