"""Pixels to work on: a video, an image or a folder of images, streamed one upright frame at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.files import blaming
from monomocap.core.limits import FRAMES, check_limit
from monomocap.read.folders import files_in, frame_order
from monomocap.read.lens_tags import video_fov
from monomocap.read.photos import PHOTO_SUFFIXES, common_size, describe_photo, load_photo
from monomocap.read.picture import Picture
from monomocap.read.timing import check_fps, frame_times
from monomocap.read.video import SAME_TIME_S, Video

Frames = Iterator[tuple[float, Picture]]


@dataclass(frozen=True, eq=False)
class Footage:
    """Iterating yields each frame's time in seconds and its picture, as often as one likes."""

    frames: Callable[[], Frames]
    image_size: tuple[int, int]
    """Upright width and height."""
    frame_count: int | None
    """For showing progress: a video's header may lack it or be a few frames off."""
    stills: bool
    """Whether the frames are unrelated photographs."""
    metadata: dict[str, Any]
    """`time_scale`, the file's seconds in one second of capture, and `fov_deg` if the file states its lens.

    Damage that iterating has met is told in `notes`.
    """

    def __iter__(self) -> Frames:
        return self.frames()


def open_footage(
    path: str | Path,
    *,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    stills: bool = False,
) -> Footage:
    """Open a video, an image or a folder of images.

    `fps` is the true capture rate and overrides the file's. Frames from `start` up to, but not including, `end`
    are kept; both are seconds on the resulting clock, on which the file's first frame is at 0.
    """
    path = Path(path)
    start, end = start or 0.0, math.inf if end is None else end
    check_fps(fps)
    if not 0 <= start < end:
        raise InputError(f"{path}: --start ({start:g} s) must be 0 or more, and before --end ({end:g} s)")
    if path.is_dir():
        return _open_photos(path, files_in(path, PHOTO_SUFFIXES), fps, start, end, stills)
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return _open_photos(path, [path], fps, start, end, stills)
    return _open_video(path, fps, start, end, stills)


def _open_video(path: Path, fps: float | None, start: float, end: float, stills: bool) -> Footage:
    video = Video(path)
    scale = fps / video.rate if fps else 1.0
    count = video.frame_count
    if video.duration_s is not None and (count is None or start > 0 or end * scale < video.duration_s):
        if start * scale >= video.duration_s:
            raise InputError(f"{path}: --start {start:g} is after the end, at {video.duration_s / scale:.2f} s")
        count = max(round((min(end * scale, video.duration_s) - start * scale) * video.rate), 1)

    with blaming(path):
        check_limit(count or 0, FRAMES, "frames")
    metadata = _metadata(scale, video_fov(path, video.image_size))

    def frames() -> Frames:
        seconds = None
        for seconds, picture in video.frames(start * scale, end * scale):
            yield seconds / scale, picture
        if seconds is None:
            raise _no_frames(path, start, end)
        if video.cut_short_s is not None and video.cut_short_s < end * scale:
            metadata["notes"] = [f"The video is cut short or damaged: its frames stop at {seconds / scale:.2f} s."]
        elif video.damaged_s is not None:
            where = f"The video is damaged after {max(video.damaged_s, 0) / scale:.2f} s"
            metadata["notes"] = [f"{where}; the frames that could be read were used, up to {seconds / scale:.2f} s."]

    return Footage(frames, video.image_size, count, stills, metadata)


def _open_photos(path: Path, files: list[Path], fps: float | None, start: float, end: float, stills: bool) -> Footage:
    if not files:
        raise InputError(f"{path}: the folder holds no images ({' '.join(PHOTO_SUFFIXES)}) or keypoint files")
    stills = stills or len(files) == 1
    times = frame_times(path, np.arange(len(files)) if stills else _frame_numbers(files), fps, stills).tolist()
    chosen = {file: time for file, time in zip(files, times, strict=True) if start <= time + SAME_TIME_S < end}
    if not chosen:
        raise _no_frames(path, start, end)
    sizes, fovs = map(list, zip(*map(describe_photo, chosen), strict=True))
    if not stills and len(set(sizes)) > 1:
        odd = next(file for file, size in zip(chosen, sizes, strict=True) if size != sizes[0])
        raise InputError(f"{odd}: differs in size from the first image; give --stills if they are unrelated")
    canvas = common_size(sizes)

    def frames() -> Frames:
        return ((seconds, Picture(load_photo(file, canvas))) for file, seconds in chosen.items())

    return Footage(frames, canvas, len(chosen), stills, _metadata(1.0, fovs[0] if len(set(fovs)) == 1 else None))


def _frame_numbers(files: list[Path]) -> np.ndarray:
    """Leave gaps where the names skip frames. Numbers that mostly rise by more than 1 count something else."""
    numbers = frame_order([file.stem for file in files])[1]
    if numbers is None or len(numbers) < len(files) or np.percentile(np.diff(numbers), 50, method="lower") != 1:
        return np.arange(len(files))
    return np.array([number - numbers[0] for number in numbers], float)


def _metadata(time_scale: float, fov_deg: float | None) -> dict[str, Any]:
    return {"time_scale": time_scale} | ({} if fov_deg is None else {"fov_deg": fov_deg})


def _no_frames(path: Path, start: float, end: float) -> InputError:
    return InputError(f"{path}: there is no frame between --start ({start:g} s) and --end ({end:g} s)")
