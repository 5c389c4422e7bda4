"""`monomocap run` and `monomocap demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.export import FORMATS

Out = Annotated[Path, Option(metavar="DIR", help="Each input gets a folder in here.")]
Exports = Annotated[str, Option("--export", metavar="FORMATS", help=f"Any of {', '.join(FORMATS)}, with commas.")]


def _option(panel: str, metavar: str | None, text: str, *names: str) -> object:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


_KNOWN, _INPUT, _PEOPLE, _MODELS = "What you know", "Reading the input", "Choosing people", "Models"
_BATCH = "Many inputs"


def run(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT", help="Videos, images, keypoint files, or folders of them.")
    ],
    out: Out = Path("out"),
    export: Exports = "",
    camera: Annotated[
        Path | None,
        _option(_KNOWN, "FILE", "A calibration: OpenCV, ROS, Pose2Sim, Anipose, KITTI, COLMAP or Panoptic."),
    ] = None,
    camera_name: Annotated[str | None, _option(_KNOWN, "NAME", "Which camera, if the calibration has several.")] = None,
    fov: Annotated[float | None, _option(_KNOWN, "DEGREES", "Field of view along the image's longer side.")] = None,
    camera_height: Annotated[float | None, _option(_KNOWN, "M", "The camera's height above the floor.")] = None,
    height: Annotated[list[str] | None, _option(_KNOWN, "PERSON=M", "Someone's stature; may be repeated.")] = None,
    fps: Annotated[float | None, _option(_INPUT, "N", "The true capture rate, as slow motion needs.")] = None,
    start: Annotated[float | None, _option(_INPUT, "SECONDS", "Begin here.")] = None,
    end: Annotated[float | None, _option(_INPUT, "SECONDS", "Stop here.")] = None,
    stills: Annotated[
        bool | None, _option(_INPUT, None, "Whether frames are unrelated photographs; by default the input decides.")
    ] = None,
    image_size: Annotated[str | None, _option(_INPUT, "WxH", "For keypoint files that do not say.")] = None,
    skeleton: Annotated[
        str | None,
        _option(
            _INPUT, "NAME", "A keypoint file's joint order, if not recognised: coco17, body25, halpe26, h36m17, ..."
        ),
    ] = None,
    people: Annotated[str | None, _option(_PEOPLE, "1,3", "Keep only these people.")] = None,
    top: Annotated[int | None, _option(_PEOPLE, "N", "Keep only the N most prominent people.")] = None,
    model: Annotated[str, _option(_MODELS, "NAME|FILE", "scene (default), potr3d, radial, or your own.")] = "scene",
    detector: Annotated[
        str, _option(_MODELS, "NAME", "blazepose (default), blazepose-heavy or rtmpose.")
    ] = "blazepose",
    detector_weights: Annotated[Path | None, _option(_MODELS, "DIR", "A folder with the detector's files.")] = None,
    every_frame: Annotated[
        bool, _option(_MODELS, None, "Detect on every frame, not only as often as the motion needs.", "--every-frame")
    ] = False,
    workers: Annotated[
        int | None, _option(_BATCH, "N", "Local processes; by default, what the machine has room for.")
    ] = None,
    scheduler: Annotated[str | None, _option(_BATCH, "ADDRESS", "Run on this Dask cluster.")] = None,
) -> None:
    """Find everyone in each input and write their 3D skeletons, in metres on one floor."""
    options: dict[str, Any] = {
        "camera": camera,
        "camera_name": camera_name,
        "fov": fov,
        "camera_height": camera_height,
        "heights": parsing.heights(height or []),
        "fps": fps,
        "start": start,
        "end": end,
        "stills": stills,
        "image_size": None if image_size is None else parsing.image_size(image_size),
        "skeleton": skeleton,
        "people": None if people is None else parsing.people("--people", people),
        "top": top,
        "model": model,
        "detector": detector,
        "detector_weights": detector_weights,
        "every_frame": every_frame,
        "workers": workers,
        "scheduler": scheduler,
    }
    from monomocap.batch import run_batch
    from monomocap.cli import summary

    with terminal.progress_bars() as progress:
        outcomes = run_batch(
            inputs, out, export=parsing.listed(export), progress=progress, report=summary.announce, **options
        )
    if len(outcomes) > 1:
        summary.tabulate(outcomes)
    elif outcomes[0].error is None:
        summary.summarise(outcomes[0])
    raise typer.Exit(max(terminal.exit_status(outcome.error) for outcome in outcomes))


def demo(out: Out = Path("out")) -> None:
    """Fetch a short real clip and run on it."""
    from monomocap.detect.downloads import fetch

    run([fetch("demo")], out)
