"""The overlay video: the footage with everyone's skeleton, beside a 3D view. docs/viewer.md describes it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monomocap.core import Capture, InputError, Progress, silent
from monomocap.core.files import replacing
from monomocap.export.h264 import even_size, write_h264
from monomocap.export.options import Options
from monomocap.export.overlay.pen import BACKGROUND
from monomocap.export.overlay.scene import Scene
from monomocap.export.overlay.skeletons import draw_skeletons
from monomocap.export.source import find_source
from monomocap.export.staging import camera_positions, roots

# The footage is scaled to fit this, which with the 3D view makes 16:9 footage 1920 pixels wide.
FOOTAGE_BOX_PX = (1152, 864)
# The 3D view's width, and its least height beside a panorama.
SCENE_WIDTH_PX, LEAST_HEIGHT_PX = 768, 432
# Slower presets take several times as long for a file that is a little smaller.
X264 = {"preset": "superfast", "crf": "24"}


def export_overlay(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `overlay.mp4`."""
    path = folder / "overlay.mp4"
    write_overlay(capture, path, options.video, options.progress)
    return [path]


def write_overlay(capture: Capture, path: str | Path, video: Path | None = None, progress: Progress = silent) -> None:
    """Write an H.264 video over `video` or else the capture's source; without pixels the background is plain.

    Frames keep their times in the source, counted from the capture's first, so slow motion stays slow.
    """
    if not len(capture.timestamps):
        raise InputError(f"{path}: the capture has no frames to make a video of")
    source = find_source(capture, video)
    if source is not None and Path(path).resolve() == source.path.resolve():
        raise InputError(f"{path}: is the source, which the overlay would replace")
    footage_size = even_size(capture.image_size, min(np.divide(FOOTAGE_BOX_PX, capture.image_size)))
    size = footage_size[0] + SCENE_WIDTH_PX, max(footage_size[1], LEAST_HEIGHT_PX)
    frames = _frames(capture, source.pictures(footage_size) if source else iter(()), footage_size, size, progress)
    scale = source.time_scale if source else 1
    with replacing(path) as scratch:
        write_h264(scratch, zip(capture.timestamps * scale, frames, strict=True), capture.fps / scale, size, **X264)
    progress("overlay", len(capture.timestamps), len(capture.timestamps))


def _frames(
    capture: Capture,
    pictures: Iterator[np.ndarray],
    footage_size: tuple[int, int],
    size: tuple[int, int],
    progress: Progress,
) -> Iterator[np.ndarray]:
    """Yield an (H, W, 3) RGB picture for each frame."""
    capture = capture[np.isfinite(capture.positions).all((1, 2))]
    distance = np.linalg.norm(roots(capture) - camera_positions(capture)[capture.frame], axis=1)
    far_to_near = np.lexsort((-distance, capture.frame))
    starts = np.searchsorted(capture.frame[far_to_near], np.arange(len(capture.timestamps) + 1))
    scene = Scene(capture, (SCENE_WIDTH_PX, size[1]))
    canvas = np.full((size[1], size[0], 3), BACKGROUND, np.uint8)
    (width, height), top = footage_size, (size[1] - footage_size[1]) // 2
    plain = canvas[:height, :width].copy()
    for frame in range(len(capture.timestamps)):
        progress("overlay", frame, len(capture.timestamps))
        rows, picture = far_to_near[starts[frame] : starts[frame + 1]], next(pictures, None)
        picture = plain.copy() if picture is None else picture
        draw_skeletons(picture, capture, frame, rows, distance[rows])
        canvas[top : top + height, :width], canvas[:, width:] = picture, scene.draw(frame, rows)
        yield canvas
