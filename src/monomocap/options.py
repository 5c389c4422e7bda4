"""What a user may say about a run, checked before any work starts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from monomocap.core import Camera, InputError
from monomocap.detect import DETECTORS, Detector
from monomocap.read.calibration import fit_camera, read_camera

# From a toddler to the tallest people; a figure outside is in other units.
STATURE_RANGE_M = (0.5, 2.6)
HIGHEST_CAMERA_M = 100


@dataclass(frozen=True)
class Reading:
    """How a source becomes 2D keypoints."""

    detector: str | Detector = "blazepose"
    detector_weights: Path | None = None
    fps: float | None = None
    start: float | None = None
    end: float | None = None
    stills: bool | None = None
    """Whether the frames are unrelated photographs; None leaves it to the input."""
    image_size: tuple[int, int] | None = None
    skeleton: str | None = None
    every_frame: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.detector, str) and self.detector not in DETECTORS:
            raise InputError(f"there is no detector {self.detector!r}; the detectors are {', '.join(DETECTORS)}")

    def describe(self) -> dict[str, Any]:
        """Return the options as plain JSON values."""
        return {name: _plain(value) for name, value in vars(self).items()}


@dataclass(frozen=True)
class Solving:
    """How tracked keypoints become a capture."""

    camera: str | Path | Camera | None = None
    fov: float | None = None
    camera_height: float | None = None
    heights: Mapping[int, float] = field(default_factory=dict)
    model: str | Path = "scene"
    people: tuple[int, ...] | None = None
    top: int | None = None
    camera_name: str | None = None

    def __post_init__(self) -> None:
        if self.camera is not None and self.fov is not None:
            raise InputError("give a calibration or a field of view, not both")
        if self.camera_name is not None and not isinstance(self.camera, str | Path):
            raise InputError("a camera's name chooses within a calibration file; give that too")
        if self.fov is not None:
            Camera.from_fov(self.fov, (1, 1))
        if self.camera_height is not None and not 0 < self.camera_height <= HIGHEST_CAMERA_M:
            raise InputError(f"the camera's height must be metres up to {HIGHEST_CAMERA_M}, not {self.camera_height}")
        low, high = STATURE_RANGE_M
        for person, metres in self.heights.items():
            if not (isinstance(person, Integral) and isinstance(metres, Real) and low <= float(metres) <= high):
                raise InputError(f"a height is a person's number and {low} to {high} metres, not {person!r}={metres!r}")
        if self.top is not None and self.top < 1:
            raise InputError(f"the number of people to keep must be 1 or more, not {self.top}")

    def lens(self, image_size: tuple[int, int], source: str | Path | None = None) -> Camera | None:
        """Return the calibration, if there is one, for images of this size. The source's name may say which camera."""
        if self.camera is None:
            return None
        return (
            fit_camera(self.camera, image_size)
            if isinstance(self.camera, Camera)
            else read_camera(self.camera, image_size, self.camera_name, Path(source).name if source else None)
        )

    def describe(self) -> dict[str, Any]:
        """Return the options as plain JSON values."""
        return {name: _plain(value) for name, value in vars(self).items()}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Path):
        return str(value.resolve())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return type(value).__name__
