"""`monomocap live`."""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.live import DELAY_S

if TYPE_CHECKING:
    from monomocap.core import Capture
    from monomocap.live.recording import Recording
    from monomocap.options import Solving


def live(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A webcam's number or device, an address such as rtsp://..., or a video.")
    ] = "0",
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep what was seen, as a capture in here.")] = None,
    delay: Annotated[float, Option(metavar="SECONDS", help="How long a frame waits for later ones.")] = DELAY_S,
    preview: Annotated[bool, Option(help="Serve a page, to this machine only, that shows the poses.")] = True,
    camera: Annotated[Path | None, Option(metavar="FILE", help="A calibration.")] = None,
    camera_name: Annotated[str | None, Option(metavar="NAME", help="Which camera, if it has several.")] = None,
    fov: Annotated[float | None, Option(metavar="DEGREES", help="The view along the longer side.")] = None,
    camera_height: Annotated[float | None, Option(metavar="M", help="Above the floor.")] = None,
    height: Annotated[list[str] | None, Option(metavar="PERSON=M", help="Someone's stature.")] = None,
    model: Annotated[str, Option(metavar="NAME|FILE", help="The lifter, as for run.")] = "scene",
    detector: Annotated[str, Option(metavar="NAME", help="The 2D detector, as for run.")] = "blazepose",
    detector_weights: Annotated[Path | None, Option(metavar="DIR", help="A folder with its files.")] = None,
) -> None:
    """Follow a still camera, and write everyone's 3D skeleton as a line of JSON for each frame. Ctrl-C ends it."""
    from monomocap.live.preview import Preview
    from monomocap.live.recording import Recording
    from monomocap.live.watching import watch
    from monomocap.options import Solving

    solving = Solving(camera, fov, camera_height, parsing.heights(height or []), model, camera_name=camera_name)
    lines = sys.stdout
    # What libraries print, and our own summary, must not get between the lines.
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        recording = None if out is None else Recording(out)
        if recording is not None:
            stack.callback(_keep, recording, solving)
        page = stack.enter_context(Preview()) if preview else None
        frames = watch(
            *(source, camera, fov, camera_height, solving.heights, model, detector),
            camera_name=camera_name,
            detector_weights=detector_weights,
            delay=delay,
            on_picture=None if page is None else page.show,
            on_keypoints=None if recording is None else recording.add,
        )
        greeting = f"Delay   {delay:g} s, and the time to work out the poses; Ctrl-C ends"
        _write(stack.enter_context(closing(frames)), lines, greeting + (f"\nPreview {page.url}" if page else ""))


def _write(frames: Iterable["Capture"], lines: TextIO, greeting: str) -> None:
    """Write frames until they end, the user has had enough, or nobody reads any more."""
    from monomocap.cli.summary import LENS_SOURCES
    from monomocap.live.lines import json_line

    count, seconds = 0, 0.0
    try:
        for frame in frames:
            if not count:
                lens = frame.metadata["lens"]
                terminal.err.print(f"{greeting}\nLens    {lens['fov_deg']:.0f} degrees, {LENS_SOURCES[lens['source']]}")
            lines.write(json_line(frame))
            lines.flush()
            count, seconds = count + 1, frame.timestamps[0]
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:
        # Python flushes once more as it ends, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), lines.fileno())
    if seconds:
        terminal.err.print(f"{count:,} frames in {seconds:.1f} s, {(count - 1) / seconds:.1f} a second")


def _keep(recording: "Recording", solving: "Solving") -> None:
    from monomocap.cli.summary import summarise

    with terminal.progress_bars() as progress:
        outcomes = recording.save(solving, progress)
    for outcome in outcomes:
        summarise(outcome)
