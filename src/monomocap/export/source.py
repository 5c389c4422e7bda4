"""Finding the pixels that a capture was made from, frame for frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monomocap.core import Capture, InputError
from monomocap.read.footage import Footage, open_footage
from monomocap.read.keypoints import is_keypoint_source
from monomocap.read.photos import PHOTO_SUFFIXES

# A scaled or padded copy of the footage keeps its proportions this closely; other footage rarely does.
ASPECT_TOLERANCE = 0.02


@dataclass(frozen=True)
class Source:
    """The footage behind a capture."""

    path: Path
    footage: Footage
    timestamps: np.ndarray
    """(T,) the capture's frames on the footage's clock."""
    time_scale: float
    """The footage's seconds in one second of capture."""
    is_video: bool
    damaged: bool
    """Whether some frames could not be read when the capture was made."""

    def pictures(self, size: tuple[int, int]) -> Iterator[np.ndarray]:
        """Yield the nearest (H, W, 3) RGB picture of an even size for each frame, until the footage ends."""
        done, before = 0, None
        for seconds, picture in self.footage:
            while done < len(self.timestamps) and self.timestamps[done] <= seconds:
                earlier = before is not None and self.timestamps[done] < (before[0] + seconds) / 2
                yield (before[1] if before is not None and earlier else picture).scaled(size)
                done += 1
            before = seconds, picture
        # Rounding may put the last frame a hair after the last picture.
        if before is not None and done < len(self.timestamps):
            yield before[1].scaled(size)


def source_path(capture: Capture, video: Path | None) -> Path | None:
    """Return `video`, or else the file or folder that the capture names as its source."""
    named = capture.metadata.get("source")
    return Path(video) if video is not None else Path(named) if named and isinstance(named, str) else None


def find_source(capture: Capture, video: Path | None) -> Source | None:
    """Open `video`, which must fit the capture, or else the capture's own source if that still has its pixels."""
    path = source_path(capture, video)
    if path is None or not len(capture.timestamps):
        return None
    if video is not None:
        return _open(capture, path)
    try:
        return None if is_keypoint_source(path) else _open(capture, path)
    except (InputError, OSError):
        return None


def _open(capture: Capture, path: Path) -> Source:
    is_video = not path.is_dir() and path.suffix.lower() not in PHOTO_SUFFIXES
    scale = float(capture.metadata.get("time_scale") or 1) if is_video else 1.0
    times, period = capture.timestamps * scale, scale / capture.fps
    # Images have no clock of their own, so they are counted at the rate that the run gave them.
    rate = capture.metadata.get("options", {}).get("fps") or (capture.fps if len(times) > 1 else 1.0)
    unrelated = len(np.unique(capture.shot)) == len(times)
    start, end = max(times[0] - period / 2, 0), times[-1] + period / 2
    footage = open_footage(path, fps=None if is_video else rate, start=start, end=end, stills=unrelated)
    (width, height), (own_width, own_height) = footage.image_size, capture.image_size
    if not math.isclose(width / height, own_width / own_height, rel_tol=ASPECT_TOLERANCE):
        raise InputError(f"{path}: is {width}x{height}, but the capture was made from {own_width}x{own_height}")
    damaged = any("damaged" in note for note in capture.metadata.get("notes", ()))
    return Source(path, footage, times, scale, is_video, damaged)
