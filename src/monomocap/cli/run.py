"""`monomocap run` and `monomocap demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.cli.summary import summarise
from monomocap.core import MonomocapError
from monomocap.export import FORMATS, check_formats

if TYPE_CHECKING:
    from monomocap.options import Reading, Solving

Out = Annotated[Path, Option(metavar="DIR", help="Each input gets a folder in here.")]
Exports = Annotated[str, Option("--export", metavar="FORMATS", help=f"Any of {', '.join(FORMATS)}, with commas.")]


def _option(panel: str, metavar: str | None, text: str, *names: str) -> object:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


_KNOWN, _INPUT, _PEOPLE, _MODELS = "What you know", "Reading the input", "Choosing people", "Models"


def run(
    inputs: Annotated[list[Path], Argument(metavar="INPUT", help="Videos, images, folders or keypoint files.")],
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
        _option(_INPUT, "NAME", "A keypoint file's joint order, if it is not recognised: coco17, body25, ..."),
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
) -> None:
    """Find everyone in each input and write their 3D skeletons, in metres on one floor."""
    from monomocap.options import Reading, Solving

    size = None if image_size is None else parsing.image_size(image_size)
    chosen = None if people is None else parsing.people("--people", people)
    reading = Reading(detector, detector_weights, fps, start, end, stills, size, skeleton, every_frame)
    solving = Solving(camera, fov, camera_height, parsing.heights(height or []), model, chosen, top, camera_name)
    formats = check_formats(parsing.listed(export))
    status = 0
    for source in inputs:
        # One bad file does not cost the others their results.
        try:
            _run_one(source, out, reading, solving, formats)
        except (MonomocapError, OSError) as error:
            status = max(status, terminal.complain(error))
    raise typer.Exit(status)


def demo(out: Out = Path("out")) -> None:
    """Fetch a short real clip and run on it."""
    from monomocap.detect.downloads import fetch

    run([fetch("demo")], out)


def _run_one(source: Path, out: Path, reading: "Reading", solving: "Solving", formats: list[str]) -> None:
    from monomocap import results
    from monomocap.pipeline import check_ahead, reconstruct

    folder = results.folder_for(source, out)
    check_ahead(source, solving)
    tracked = results.saved_keypoints(source, folder, reading)
    if tracked is not None:
        terminal.out.print(f"Reusing the detections in {folder / results.KEYPOINTS}", style="dim")
    with terminal.progress_bars() as progress:
        tracked = results.fresh_keypoints(source, folder, reading, progress) if tracked is None else tracked
        capture = reconstruct(tracked, solving, progress)
        files = results.write_results(folder, tracked, capture, formats, progress)
    summarise(source.name, capture, files)
