"""The folder that holds one input's results, and reusing the detections in it."""

import hashlib
from dataclasses import replace
from itertools import count
from pathlib import Path

from monomocap.core import Camera, Capture, InputError, Keypoints, Progress
from monomocap.core.archives import read_record
from monomocap.core.rows import frame_rate
from monomocap.export import export
from monomocap.options import Reading, Solving
from monomocap.pipeline import observe

CAPTURE, KEYPOINTS = "capture.npz", "keypoints.npz"


def folder_for(source: Path, out: Path) -> Path:
    """Return `out/<its name>`, numbered on if that holds the source itself or the results of another file."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot be made a folder for the results ({error.strerror})") from error
    source = source.resolve()
    name = source.name if source.is_dir() else source.stem
    folders = (out / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not _taken(folder, source))


def _taken(folder: Path, source: Path) -> bool:
    if folder.is_file() or source in (folder.resolve() / KEYPOINTS, folder.resolve() / CAPTURE):
        return True
    try:
        owner = read_record(folder / KEYPOINTS, (), ())["metadata"].get("input", {}).get("path")
    except InputError:
        return False
    return owner is None or (owner != str(source) and Path(owner).exists())


def _identify(source: Path) -> dict[str, str]:
    """Describe an input so that a change to it shows, without reading it."""
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return {"path": str(source.resolve()), "stamp": hashlib.sha256(repr(stamps).encode()).hexdigest()}


def saved_keypoints(source: Path, folder: Path, reading: Reading) -> Keypoints | None:
    """Return the folder's keypoints if they come from this source, unchanged, read in the same way."""
    try:
        saved = Keypoints.load(folder / KEYPOINTS)
    except InputError:
        return None
    before, now = saved.metadata.get("reading", {}), reading.describe()
    if "every_frame" not in before:  # version 0.1 wrote false for a `--stills` that was not given
        before = before | {"every_frame": False, "stills": before.get("stills") or None}
    if saved.metadata.get("input") != _identify(source) or before | {"fps": now["fps"]} != now:
        return None
    if before["fps"] == now["fps"]:
        return saved
    # Another rate only stretches time, unless a start or an end then falls on other frames.
    if reading.start is not None or reading.end is not None:
        return None
    saved = saved.retimed(reading.fps or frame_rate(saved.timestamps) / saved.metadata.get("time_scale", 1.0))
    return replace(saved, metadata=saved.metadata | {"reading": now})


def fresh_keypoints(source: Path, folder: Path, reading: Reading, progress: Progress) -> Keypoints:
    """Observe a source, and note which it was. A first result is saved at once, so that no later fault loses it."""
    tracked = observe(source, reading, progress)
    tracked = replace(tracked, metadata=tracked.metadata | {"input": _identify(source)})
    if not (folder / CAPTURE).exists():
        tracked.save(folder / KEYPOINTS)
    return tracked


def solving_of(capture: Capture) -> Solving:
    """Return the options that a capture was solved with. The calibration's file need not exist any more."""
    options = capture.metadata.get("options", {})
    camera: Camera | None = capture.camera() if options.get("camera") else None
    heights = {int(person): metres for person, metres in options.get("heights", {}).items()}
    people = tuple(options["people"]) if options.get("people") else None
    same = {name: options[name] for name in ("fov", "camera_height", "model", "top") if name in options}
    return Solving(camera=camera, heights=heights, people=people, **same)


def write_results(
    folder: Path, tracked: Keypoints, capture: Capture, formats: list[str], progress: Progress
) -> list[Path]:
    """Write both npz files, the viewer and the exports, and return their paths."""
    tracked.save(folder / KEYPOINTS)
    capture.save(folder / CAPTURE)
    return [folder / CAPTURE, folder / KEYPOINTS, *export(capture, ["viewer", *formats], folder, progress=progress)]
