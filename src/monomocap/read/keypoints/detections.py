"""What a file of keypoints says, before anything is made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monomocap.core import limits
from monomocap.core.errors import InputError
from monomocap.core.limits import check_limit

NOBODY = -1
"""The identity of someone whom the file gives none."""
THREE_D = "holds 3D joints, but 2D keypoints in an image are needed"


@dataclass
class Facts:
    """What some formats say about their keypoints, and others leave to the user."""

    joint_names: Sequence[str] | None = None
    usual_layout: str | None = None
    """The only layout of that many joints that the tool comes with."""
    fps: float | None = None
    sizes: dict[str | int | None, tuple[int, int]] = field(default_factory=dict)
    """Width and height by frame label; under None, those of all frames."""
    video: bool = False
    """Whether the tool writes this for videos only."""
    first_number: int | None = None
    """The number of a video's first frame, for a tool that leaves out frames with nobody in them."""
    centred_shares: bool = False
    """Whether the tool can write coordinates from -1 to 1."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Detections:
    """One row per person and frame, in the file's own order, units and frames."""

    points: np.ndarray
    """(R, K, 3) float32 x, y and score, of which the reader keeps no other reference."""
    frame: np.ndarray
    """(R,) indices into `labels`."""
    labels: Sequence[str | int]
    """The number or name of each frame that the file lists."""
    facts: Facts
    identity: np.ndarray | None = None
    """(R,) the file's own numbers for its people, or `NOBODY`."""
    confidence: np.ndarray | None = None
    """(R,) how sure the tool is of the whole person, or NaN."""
    times: np.ndarray | None = None
    """Seconds, for each label."""
    shot: np.ndarray | None = None
    """The video that each label is of, where a file holds several."""


def as_numbers(values: Any) -> np.ndarray:
    """Copy numbers into a float32 array. None becomes NaN, and whatever is too large infinite."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array(values, np.float32)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError("a person's keypoints are not a list of numbers") from error


def with_scores(points: np.ndarray, scores: Any = None) -> np.ndarray:
    """Turn (..., K, 2 or 3) points into (..., K, 3). Without scores, every joint is sure."""
    if scores is None and points.shape[-1] == 3:
        return points
    if points.shape[-1] != 2:
        raise InputError(THREE_D if points.shape[-1] == 3 else "a joint is not x and y, with or without a score")
    score = np.ones(points.shape[:-1], np.float32) if scores is None else as_numbers(scores)
    if score.size * 2 != points.size:
        raise InputError(f"has {score.size} scores for {points.size // 2} joints")
    return np.concatenate([points, score.reshape(*points.shape[:-1], 1)], -1)


def check_counts(frames: int = 0, people: int = 0, joints: int = 0, rows: int = 0) -> None:
    """Refuse keypoints past a limit, before room is made for them."""
    check_limit(joints, limits.JOINTS, "joints")
    check_limit(people, limits.PEOPLE_PER_FRAME, "people in one frame")
    check_limit(frames, limits.FRAMES, "frames")
    check_limit(rows * joints * 12, limits.UNPACKED_BYTES, "bytes of keypoints")


class Collector:
    """Gathers `Detections` a person at a time, keeping four bytes a number."""

    def __init__(self) -> None:
        self.facts = Facts()
        self.labels: dict[str, int] = {}
        self._crowds: list[int] = []
        self._frame: list[int] = []
        self._identity: list[int] = []
        self._confidence: list[float] = []
        self._points = bytearray()
        self._joints = 0
        self.start_file("0")

    def start_file(self, name: str) -> None:
        """Begin a file, which is one frame of this name unless it names its frames itself."""
        self._name, self._earlier, self._now = name, len(self.labels), -1

    def start_frame(self, label: str | int | None = None) -> None:
        """Say which frame the next people are in; by default the file's only one."""
        if not isinstance(label, str | int | float | None):
            raise InputError("a frame has neither a number nor a name")
        self._now = self.labels.setdefault(self._name if label is None else str(label), len(self.labels))
        if self._now < self._earlier:
            raise InputError(
                f"has the frame {label}, as an earlier file has; give each recording as an input of its own"
            )
        if self._now == len(self._crowds):
            self._crowds.append(0)

    def in_frame(self) -> None:
        """Begin the file's only frame, unless one has been begun."""
        if self._now < 0:
            self.start_frame()

    def add(self, values: Any, scores: Any = None, identity: Any = None, confidence: Any = None) -> None:
        """Add a person: a flat list of x, y and score, or (K, 2 or 3) points. Only an integer is an identity."""
        self.in_frame()
        self._crowds[self._now] += 1
        points = as_numbers(values)
        if points.ndim == 1 and points.size % 3 == 0:
            points = points.reshape(-1, 3)
        if points.ndim != 2:
            raise InputError("a person's keypoints are not a list of numbers in threes: x, y and score")
        check_counts(len(self.labels), self._crowds[self._now], len(points), len(self._frame))
        if not len(points):
            return
        self._joints = self._joints or len(points)
        if len(points) != self._joints:
            raise InputError(f"has a person of {len(points)} joints, but the first person has {self._joints}")
        self._points += with_scores(points, scores).tobytes()
        self._frame.append(self._now)
        self._confidence.append(confidence if isinstance(confidence, float) or confidence == 0 else np.nan)
        self._identity.append(identity if isinstance(identity, int) and 0 <= identity < 2**63 else NOBODY)

    def result(self) -> Detections:
        """Return all that was gathered."""
        points = np.frombuffer(self._points, np.float32).reshape(len(self._frame), self._joints, 3)
        frame, identity = np.array(self._frame, int), np.array(self._identity, int)
        return Detections(points, frame, list(self.labels), self.facts, identity, np.array(self._confidence))
