"""The stages in order."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core import Camera, Keypoints, Progress, silent
from monomocap.detect import Detector, detect
from monomocap.lift import lift, liftable, open_lifter
from monomocap.notebook import Capture
from monomocap.options import Reading, Solving
from monomocap.read.footage import open_footage
from monomocap.read.keypoints import KeypointSource, is_keypoint_source, read_keypoints
from monomocap.solve.lens import find_camera_path
from monomocap.solve.world import solve
from monomocap.track import track
from monomocap.track.edit import keep_people, most_prominent


def run(
    source: KeypointSource,
    camera: str | Path | Camera | None = None,
    fov: float | None = None,
    camera_height: float | None = None,
    heights: Mapping[int, float] | None = None,
    model: str | Path = "scene",
    detector: str | Detector = "blazepose",
    *,
    camera_name: str | None = None,
    detector_weights: Path | None = None,
    every_frame: bool = False,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    stills: bool | None = None,
    image_size: tuple[int, int] | None = None,
    skeleton: str | None = None,
    people: Iterable[int] | None = None,
    top: int | None = None,
    progress: Progress = silent,
) -> Capture:
    """Turn a video, an image, a folder of images or 2D keypoints into everyone's 3D skeleton.

    The options are those of `monomocap run`. `heights` maps a person's number to metres. Nothing is written but the
    cache of downloaded detectors. What the command would note, such as damage to a video, is a warning.
    """
    reading = Reading(detector, detector_weights, fps, start, end, stills, image_size, skeleton, every_frame)
    chosen = None if people is None else tuple(people)
    solving = Solving(camera, fov, camera_height, heights or {}, model, chosen, top, camera_name)
    check_ahead(source, solving)
    capture = reconstruct(observe(source, progress=progress, **vars(reading)), solving, progress)
    for note in capture.metadata["notes"]:
        warnings.warn(note, stacklevel=2)
    return capture


def observe(source: KeypointSource, *, progress: Progress = silent, **options: Any) -> Keypoints:
    """Find and track everyone's 2D keypoints. The options are those of `run` for the input and the detector."""
    reading = Reading(**options)
    path = _path(source)
    if path is None or is_keypoint_source(path):
        hints = {name: getattr(reading, name) for name in ("fps", "image_size", "skeleton", "stills")}
        keypoints = read_keypoints(source, **hints).between(reading.start, reading.end)
    else:
        footage = open_footage(path, fps=reading.fps, start=reading.start, end=reading.end, stills=bool(reading.stills))
        weights, every_frame = reading.detector_weights, reading.every_frame
        keypoints = detect(footage, reading.detector, weights=weights, every_frame=every_frame, progress=progress)
    tracked = liftable(track(keypoints, progress)).renumbered()
    # Keypoints that we saved earlier still know their video.
    origin = {"source": path and str(path.resolve())} | keypoints.metadata | {"reading": reading.describe()}
    return replace(tracked, metadata=origin)


def reconstruct(tracked: Keypoints, solving: Solving | None = None, progress: Progress = silent) -> Capture:
    """Lift tracked keypoints and put everyone on one floor. People keep their numbers."""
    solving = solving or Solving()
    tracked = liftable(tracked)
    chosen = _chosen(tracked, solving)
    path = find_camera_path(tracked, solving.lens(tracked.image_size, tracked.metadata.get("source")), solving.fov)
    lifted = lift(tracked, path, open_lifter(solving.model), progress)
    capture = solve(tracked, path, lifted, solving.camera_height, solving.heights, progress)
    del lifted  # larger than the capture, which is about to be copied
    metadata = {
        "source": tracked.metadata.get("source"),
        "notes": tracked.metadata.get("notes", []),
        "time_scale": tracked.metadata.get("time_scale", 1.0),
        "options": tracked.metadata.get("reading", {}) | solving.describe(),
        "lens": {"model": path.camera.model, "source": path.lens_source, "fov_deg": round(path.camera.fov_deg, 2)},
        "version": version("monomocap"),
    }
    # Those who are left out have still helped to find the floor.
    return replace(capture[np.isin(capture.person, chosen)], metadata=metadata)


def check_ahead(source: KeypointSource, solving: Solving) -> None:
    """Refuse a wrong model or calibration now, not after a long video has been searched."""
    open_lifter(solving.model)
    if solving.camera is not None and (path := _path(source)) and not is_keypoint_source(path):
        solving.lens(open_footage(path, stills=True, end=1e-3).image_size, path.resolve())


def _path(source: KeypointSource) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _chosen(tracked: Keypoints, solving: Solving) -> np.ndarray:
    """Return the numbers of the people to keep, refusing options that name someone who is not there."""
    if solving.heights:
        keep_people(tracked, solving.heights)
    if solving.people is not None:
        tracked = keep_people(tracked, solving.people)
    if solving.top is not None:
        tracked = most_prominent(tracked, solving.top)
    return np.unique(np.asarray(tracked.person))
