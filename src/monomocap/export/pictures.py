"""The viewer and the overlay as entries of the table of formats."""

from pathlib import Path

from monomocap.core import Capture
from monomocap.export.options import Options


def write_page(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `viewer.html`."""
    from monomocap.export.viewer import write_viewer

    path = folder / "viewer.html"
    write_viewer(capture, path, options.video)
    return [path]


def write_video(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `overlay.mp4`."""
    from monomocap.export.overlay import write_overlay  # brings the video codecs, which the viewer does without

    path = folder / "overlay.mp4"
    write_overlay(capture, path, options.video, options.progress)
    return [path]
