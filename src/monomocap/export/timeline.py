"""Splitting a capture into people's tracks, and laying those on one evenly spaced clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from monomocap.core import Capture, InputError
from monomocap.core.rows import frame_rate, groups
from monomocap.export.vectors import dot

# Timestamps are often rounded to milliseconds, so a tick this many frames outside a stretch still belongs to it.
SLACK_FRAMES = 0.25
# A tick within a millionth of a frame is on that frame, and needs no interpolation.
PLACE_DECIMALS = 6


def track_rows(capture: Capture) -> Iterator[np.ndarray]:
    """Yield each person's rows in each shot, in order of time."""
    for _, rows in groups(capture.person, capture.frame):
        yield from np.split(rows, np.flatnonzero(np.diff(capture.shot[capture.frame[rows]])) + 1)


def to_y_up(points: np.ndarray) -> np.ndarray:
    """Turn (..., 3) world points so that Y is up, X stays, and the camera's heading is -Z."""
    return points[..., [0, 2, 1]] * (1, 1, -1)


@dataclass(frozen=True)
class Clock:
    """Evenly spaced ticks, counted from 0 at the capture's first frame."""

    start_s: float
    fps: float

    @classmethod
    def of(cls, capture: Capture, fps: float | None) -> "Clock":
        """Tick at `fps`, or else at the rate near the usual one that also hits the last frame."""
        times = capture.timestamps
        if fps is None:
            fps = frame_rate(times)
            if len(times) > 1:
                fps = float(np.round(np.diff(times) * fps).sum() / (times[-1] - times[0]))
        return cls(float(times[0]) if len(times) else 0.0, fps)

    def seconds(self, ticks: np.ndarray) -> np.ndarray:
        """Return the capture's time at each tick."""
        return self.start_s + ticks / self.fps

    def cover(self, times: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (M,) ticks that span (N,) times of rising frames, and (M,) flags that are false in the gaps."""
        place, breaks = (times - self.start_s) * self.fps, np.diff(frame) != 1
        starts, ends = place[np.r_[True, breaks]], place[np.r_[breaks, True]]
        first, last = np.ceil(starts - SLACK_FRAMES).astype(int), np.floor(ends + SLACK_FRAMES).astype(int)
        between_ticks = first > last
        first[between_ticks] = last[between_ticks] = np.round(starts[between_ticks])
        ticks = np.arange(first.min(), last.max() + 1)
        return ticks, np.searchsorted(np.sort(first), ticks, "right") > np.searchsorted(np.sort(last), ticks)


@dataclass(frozen=True, eq=False)
class Track:
    """One person in one shot."""

    name: str
    """Such as `person_2`, which names their files."""
    person: int
    rows: np.ndarray
    """(N,) indices into the capture."""
    frame: np.ndarray
    """(N,)"""
    times: np.ndarray
    """(N,)"""
    positions: np.ndarray
    """(N, J, 3)"""


def tracks(capture: Capture, in_place: bool) -> Iterator[Track]:
    """Yield everyone's tracks. With `in_place` the pelvis stays above the origin."""
    pelvis = capture.joint("pelvis") if in_place else None
    seen: Counter[int] = Counter()
    for rows in track_rows(capture):
        person, frame = int(capture.person[rows[0]]), capture.frame[rows]
        positions = capture.positions[rows].astype(float)
        if not np.isfinite(positions).all():
            raise InputError(f"person {person} has positions that are not finite; an absent person has no row")
        if pelvis is not None:
            positions[..., :2] -= pelvis[rows, None, :2]
        seen[person] += 1
        name = f"person_{person}" + (f"_take_{seen[person]}" if seen[person] > 1 else "")
        yield Track(name, person, rows, frame, capture.timestamps[frame], positions)


def _neighbours(times: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the index before and after each of `at`, and the share of the latter. The ends are held."""
    place = np.interp(at, times, np.arange(len(times))).round(PLACE_DECIMALS)
    before = place.astype(int)
    return before, np.minimum(before + 1, len(times) - 1), place - before


def interpolate(values: np.ndarray, times: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Take (N, ...) values at (N,) times to (M, ...) along straight lines."""
    before, after, share = _neighbours(times, at)
    return values[before] + (values[after] - values[before]) * share.reshape(-1, *[1] * (values.ndim - 1))


def interpolate_turns(turns: np.ndarray, times: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Take (N, B, 4) unit quaternions to (M, B, 4) along the shortest arcs."""
    before, after, share = _neighbours(times, at)
    result, between = turns[before], share > 0
    start, end, share = result[between], turns[after[between]], share[between, None, None]
    cosine = dot(start, end)[..., None]
    arc = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    of_start, of_end = (part * np.sinc(part * arc) / np.sinc(arc) for part in (1 - share, share))
    result[between] = of_start * start + np.copysign(of_end, cosine) * end
    return result
