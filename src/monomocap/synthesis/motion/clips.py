"""Clips of motion in one common form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monomocap.core.body import stature
from monomocap.core.feet import resting_points
from monomocap.core.skeleton import LANDMARKS

FPS = 30
# Below this share of stature the pelvis belongs to someone who sits, crouches or lies.
LOW_PELVIS = 0.39


@dataclass(frozen=True, eq=False)
class Clip:
    """One person's unbroken motion."""

    name: str
    subject: str
    """Validation holds out whole subjects."""
    points: np.ndarray
    """(T, K, 3) finite `LANDMARKS` in metres at `FPS`, with Z up and the floor at 0."""
    partner: str | None = None
    """The name of a clip of the same length that was recorded together with this one."""


class Motion:
    """Clips laid end to end, so that many windows can be cut at once."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.points = np.concatenate([clip.points for clip in clips], dtype=np.float32)
        self.lengths = np.array([len(clip.points) for clip in clips])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.clip = np.repeat(np.arange(len(clips)), self.lengths)
        self.statures = np.array([np.median(stature(clip.points[::FPS])) for clip in clips], np.float32)
        numbers = {clip.name: number for number, clip in enumerate(clips)}
        self.partners = np.array([numbers.get(clip.partner or "", -1) for clip in clips])
        self.contact = np.concatenate([resting_points(c.points, np.arange(len(c.points)) / FPS) for c in clips])

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        # Long clips are mostly standing and talking, and low poses are rare, so frames are not equally likely.
        low = self.points[:, LANDMARKS.index("pelvis"), 2] < LOW_PELVIS * self.statures[self.clip]
        return np.cumsum(self.lengths[self.clip] ** -0.25 * np.where(low, 4, 1))

    def draw_frames(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        """Choose frames at random."""
        return np.searchsorted(self._cumulative_weights, rng.uniform(0, self._cumulative_weights[-1], shape))

    def draw_pairs(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Choose (count, 2) simultaneous frames of people recorded together; none if there are no such clips."""
        paired = np.flatnonzero(self.partners >= 0)
        first = rng.choice(paired, count if len(paired) else 0)
        offset = rng.integers(self.lengths[first])
        return np.stack([self.starts[first], self.starts[self.partners[first]]], 1) + offset[:, None]

    def windows(self, middle: np.ndarray, step: np.ndarray, frames: int) -> np.ndarray:
        """Return (..., frames) indices around each middle frame. A clip that is too short plays back and forth."""
        start, last = self.starts[self.clip[middle]], self.lengths[self.clip[middle]] - 1
        span = step * (frames - 1)
        first = np.minimum(np.maximum(middle - start - span // 2, 0), np.maximum(last - span, 0))
        offset = (first[..., None] + step[..., None] * np.arange(frames)) % np.maximum(2 * last, 1)[..., None]
        return start[..., None] + np.minimum(offset, 2 * last[..., None] - offset)
