"""Which windows a recording is lifted in.

Networks do best on even steps of about a thirtieth of a second. Faster frames are averaged into such steps, and slower
or uneven ones interpolated, by their timestamps. Even frames at a usual rate are the steps themselves.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from monomocap.core import Keypoints
from monomocap.core.rows import frame_rate, groups

TRAINED_FPS = 30
# Frames farther apart than this tell nothing of each other: nothing is interpolated between them, and if most are,
# each is lifted alone.
SLOWEST_FPS = 5
# An interval within this share of a whole number of usual ones is that number: timestamps are rounded.
TIMING_SLACK = 0.1
# Slow footage gets as many steps in each interval as keep below this rate.
FASTEST_FPS = 35
# The mean of more frames than this is no steadier.
MOST_SAMPLES = 8
# Longer gaps are shortened to this, which no window spans.
LONGEST_GAP_STEPS = 600
# A crowd is lifted in groups of neighbours, which keeps the cost of attention linear.
LARGEST_GROUP = 5
# Enough person-steps at once to keep a core busy, and few enough to share a short clip among cores.
BATCH_PERSON_STEPS = 800


@dataclass(frozen=True)
class Window:
    """N people over T even steps, and the F frames around those steps."""

    rows: np.ndarray
    """(N, F) the row of each person in each frame, or -1."""
    frame_steps: np.ndarray
    """(F,) where each frame lies among the steps."""
    sources: np.ndarray
    """(S,) those of the F frames that show anyone."""
    samples: np.ndarray
    """(M, T) the places among the sources whose mean is each step; -1 in a gap."""
    step_s: float
    middle_frame: int


def blend(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Interpolate (N, T, ...) values at (F,) fractional places along T."""
    before = at.astype(int)
    result, share = values[:, before], (at - before).astype(np.float32)
    if share.any():
        result += (values[:, before + (share > 0)] - result) * share.reshape(-1, *[1] * (values.ndim - 2))
    return result


def plan(
    keypoints: Keypoints, rows: np.ndarray, scene: np.ndarray, heading: np.ndarray, shown: np.ndarray, length: int
) -> list[list[Window]]:
    """Cover some rows with batches of like windows.

    Of every row, (R,) arrays give a label shared by those that are lifted together, its sideways place, and whether it
    shows a joint.
    """
    by_shape = defaultdict(list)
    for _, at in groups(scene[rows], keypoints.frame[rows]):
        if shown[rows[at]].any():
            for window in _windows(keypoints, rows[at], heading, shown, length):
                by_shape[len(window.rows), window.samples.shape[1]].append(window)
    batches = []
    for (people, steps), alike in by_shape.items():
        count = -(-len(alike) // max(1, BATCH_PERSON_STEPS // (people * steps)))
        batches += [alike[start::count] for start in range(count)]
    return batches


def _windows(
    keypoints: Keypoints, rows: np.ndarray, heading: np.ndarray, shown: np.ndarray, length: int
) -> Iterator[Window]:
    """Cover one shot's rows, sorted by frame, with windows that overlap by half."""
    assert keypoints.person is not None
    frames, slot = np.unique(keypoints.frame[rows], return_inverse=True)
    times, sources = keypoints.timestamps[frames], np.unique(slot[shown[rows]])
    if length > 1 and len(sources) > 1 and frame_rate(times[sources]) > SLOWEST_FPS - TIMING_SLACK:
        source_steps, samples, step_s = _even_steps(times[sources])
    else:
        source_steps = np.arange(len(sources), dtype=float)
        samples, step_s, length = source_steps[None], 0, 1
    frame_steps, steps = np.interp(times, times[sources], source_steps), samples.shape[1]
    size = min(length, steps)
    count = int(np.ceil((steps - size) / max(size // 2, 1))) + 1
    for start in np.linspace(0, steps - size, count).round().astype(int):
        part = samples[:, start : start + size]
        if (part < 0).all():
            continue
        first, last = int(part[part >= 0].min()), int(np.ceil(part.max()))
        low = min(sources[first], np.searchsorted(frame_steps, start))
        high = max(sources[last] + 1, np.searchsorted(frame_steps, start + size - 1, "right"))
        span = slice(*np.searchsorted(slot, [low, high]))
        people, column = np.unique(keypoints.person[rows[span]], return_inverse=True)
        table = np.full((len(people), high - low), -1)
        table[column, slot[span] - low] = rows[span]
        timing = frame_steps[low:high] - start, sources[first : last + 1] - low, np.maximum(part - first, -1), step_s
        # By place, not by number, so that the order of people changes nothing.
        order = np.argsort(np.bincount(column, heading[rows[span]]) / np.bincount(column))
        for group in np.array_split(order, -(-len(people) // LARGEST_GROUP)):
            yield Window(table[group], *timing, frames[(low + high) // 2])


def _even_steps(times: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Lay steps over frames at (S,) times. Return the frames' places among them, their samples, and their seconds."""
    intervals_s = np.diff(times, prepend=times[0])
    # Where frames were dropped, the shorter intervals are the camera's own.
    rate = 1 / np.sort(intervals_s)[1 + len(times) // 4]
    rate *= max(1, FASTEST_FPS // rate)
    stride = max(1, round(rate / TRAINED_FPS))
    # Time is counted in ticks of that rate.
    apart = np.minimum(intervals_s * rate, LONGEST_GAP_STEPS * stride)
    whole = np.maximum(apart.round(), 1)
    ticks = np.cumsum(np.where(np.abs(apart - whole) < TIMING_SLACK, whole, apart))
    centres = np.linspace(0, ticks[-1], max(round(ticks[-1] / stride), 1) + 1)
    reach = np.minimum(centres, ticks[-1] - centres)
    spread = np.linspace(1 - stride, stride - 1, min(stride, MOST_SAMPLES)) / 2
    wanted = centres + np.clip(spread[:, None], -reach, reach)
    at = np.interp(wanted, ticks, np.arange(len(times)))
    nearest = at.round().astype(int)
    in_gap = intervals_s[np.ceil(at).astype(int)] * SLOWEST_FPS > 1 + TIMING_SLACK
    samples = np.where(in_gap, np.where(np.abs(ticks[nearest] - wanted) <= 0.5, nearest, -1), at)
    return np.interp(ticks, centres, np.arange(len(centres))), samples, centres[1] / rate
