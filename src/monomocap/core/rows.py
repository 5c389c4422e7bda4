"""Checks and grouping shared by the tables that hold one row per person and frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from monomocap.core import limits
from monomocap.core.errors import InputError
from monomocap.core.limits import check_limit
from monomocap.core.skeleton import Skeleton


def checked(name: str, values: Any, dtype: type, shape: tuple[int | None, ...]) -> np.ndarray:
    """Convert an array, refusing one of the wrong shape (None is any length) or kind."""
    array = np.asarray(values)
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise InputError(f"{name} has the shape {array.shape}, not ({wanted})")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers")
    with np.errstate(over="ignore", invalid="ignore"):
        converted: np.ndarray = array.astype(dtype, copy=False)
    if np.issubdtype(dtype, np.integer) and converted is not array and (converted != array).any():
        raise InputError(f"{name} must hold whole numbers")
    return converted


def checked_names(names: Any) -> tuple[str, ...]:
    """Return joint names as a tuple of distinct strings."""
    check_limit(np.size(names), limits.JOINTS, "joints")
    items = np.ravel(names).tolist()
    return Skeleton(
        tuple(item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items)
    ).names


def checked_timestamps(timestamps: Any) -> np.ndarray:
    """Return (T,) seconds that are finite and increase."""
    seconds = checked("timestamps", timestamps, np.float64, (None,))
    check_limit(len(seconds), limits.FRAMES, "frames")
    if not np.isfinite(seconds).all() or (np.diff(seconds) <= 0).any():
        raise InputError("timestamps must be finite and increase from each frame to the next")
    return seconds


def check_rows(frame: np.ndarray, person: np.ndarray | None, frames: int) -> None:
    """Refuse rows outside the recording, too many in a frame, and a person who is in one frame twice."""
    if (outside := (frame < 0) | (frame >= frames)).any():
        raise InputError(f"frame {frame[outside][0]} is outside the {frames} timestamps, which count from 0")
    if len(frame) > limits.PEOPLE_PER_FRAME:
        check_limit(int(np.bincount(frame - frame.min()).max()), limits.PEOPLE_PER_FRAME, "people in one frame")
    if person is not None:
        order = np.lexsort((frame, person))
        if (twice := order[1:][(np.diff(frame[order]) == 0) & (np.diff(person[order]) == 0)]).size:
            raise InputError(f"person {person[twice[0]]} is in frame {frame[twice[0]]} twice")


def groups(labels: np.ndarray, order_by: np.ndarray | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each label, from the smallest, with the indices of its rows, sorted by `order_by`.

    >>> [(label, rows.tolist()) for label, rows in groups(np.array([2, 1, 2]), np.array([9, 5, 3]))]
    [(1, [1]), (2, [2, 0])]
    """
    order = np.argsort(labels, kind="stable") if order_by is None else np.lexsort((order_by, labels))
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(rows):
            yield int(labels[rows[0]]), rows


def runs(flags: np.ndarray) -> list[slice]:
    """Return the stretches in which (T,) flags are true.

    >>> runs(np.array([True, True, False, True]))
    [slice(0, 2, None), slice(3, 4, None)]
    """
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def stretches(rows: np.ndarray, frame: np.ndarray) -> list[np.ndarray]:
    """Split one person's rows, sorted by frame, wherever a frame is skipped."""
    return np.split(rows, np.flatnonzero(np.diff(frame[rows]) != 1) + 1)


def frame_rate(timestamps: np.ndarray) -> float:
    """Return the usual number of frames a second; 30 for a single frame."""
    return 1 / float(np.median(np.diff(timestamps))) if len(timestamps) > 1 else 30.0
