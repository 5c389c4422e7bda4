"""Rows laid out track after track, each in order of time, so that all tracks are worked on at once."""

from itertools import pairwise

import numpy as np

from monomocap.core.parallel import CHUNK_ROWS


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
    return np.concatenate([np.ones(len(labels[:1]), bool), labels[1:] != labels[:-1]])


def whole_tracks(new: np.ndarray) -> list[slice]:
    """Cut rows into pieces of a handy size that split no track. `new` marks a track's start."""
    starts = np.flatnonzero(new)
    cuts = starts[beginnings(starts // CHUNK_ROWS)].tolist()
    return [slice(*ends) for ends in pairwise([*cuts, len(new)])]


def interpolated(values: np.ndarray, known: np.ndarray, time_s: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Fill (R, J) values from the known ones of the same track; NaN if there is none. `new` marks a track's start."""
    values, rows, track = np.where(known, values, np.nan), len(new), np.cumsum(new)
    # With the joints laid end to end, each hole lies between two known places, or the stops at either end.
    flat = known.T.ravel()
    holes, anchors = np.flatnonzero(~flat), np.concatenate([[-1], np.flatnonzero(flat), [len(flat)]])
    joint, row = np.divmod(holes, rows)
    before, after = anchors[holes - np.arange(len(holes)) + [[0], [1]]] - joint * rows
    bounds = np.append(np.flatnonzero(new), rows)
    has_before, has_after = before >= bounds[track[row] - 1], after < bounds[track[row]]
    before = np.where(has_before, before, np.where(has_after, after, row))
    after = np.where(has_after, after, before)
    share = (time_s[row] - time_s[before]) / np.maximum(time_s[after] - time_s[before], 1e-9) * (after > before)
    values[row, joint] = values[before, joint] + share * (values[after, joint] - values[before, joint])
    return values
