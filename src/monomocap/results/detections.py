"""Tracked 2D keypoints, which are slow to find: kept at once, and reused while they are still right."""

from dataclasses import replace
from pathlib import Path

from monomocap.core import InputError, Keypoints, Progress
from monomocap.core.rows import frame_rate
from monomocap.options import Reading
from monomocap.pipeline import observe
from monomocap.read.keypoints import is_keypoint_source
from monomocap.results.record import CAPTURE, KEYPOINTS
from monomocap.results.stamps import stamp
from monomocap.results.swap import aside

WAITING = ".monomocap.keypoints.npz"
"""New detections, while the folder still shows an earlier result."""


def _origin(identity: dict[str, str], reading: Reading) -> dict[str, str]:
    weights = reading.detector_weights
    return identity | ({} if weights is None else {"weights": stamp(Path(weights).expanduser())})


def saved_keypoints(path: Path, identity: dict[str, str], reading: Reading) -> Keypoints | None:
    """Return the keypoints in this file if they come from this input, unchanged, read in the same way."""
    try:
        saved = Keypoints.load(path)
    except InputError:
        return None
    was, origin = saved.metadata.get("input", {}), _origin(identity, reading)
    before, now = saved.metadata.get("reading", {}), reading.describe()
    if "every_frame" not in before:  # version 0.1 wrote false for a `--stills` that was not given
        before = before | {"every_frame": False, "stills": before.get("stills") or None}
    # What version 0.1 did not note counts as unchanged. The path may differ: the input has then been moved.
    if "stamp" not in was or origin | was | {"path": origin["path"]} != origin or before | {"fps": now["fps"]} != now:
        return None
    if before["fps"] != now["fps"]:
        # Another rate only stretches time, unless a start or an end then falls on other frames.
        if reading.start is not None or reading.end is not None:
            return None
        saved = saved.retimed(reading.fps or frame_rate(saved.timestamps) / saved.metadata.get("time_scale", 1.0))
    source = origin["path"] if saved.metadata.get("source") == was["path"] else saved.metadata.get("source")
    return replace(saved, metadata=saved.metadata | {"source": source, "reading": now, "input": origin})


def fresh_keypoints(
    source: Path, folder: Path, identity: dict[str, str], reading: Reading, progress: Progress
) -> Keypoints:
    """Observe a source. What was detected in pixels is saved at once, so that no later fault loses it."""
    origin = _origin(identity, reading)
    tracked = observe(source, progress=progress, **vars(reading))
    tracked = replace(tracked, metadata=tracked.metadata | {"input": origin})
    if not is_keypoint_source(source):
        with aside(folder) as place:
            tracked.save(place / KEYPOINTS)
            (place / KEYPOINTS).replace(folder / (WAITING if (folder / CAPTURE).exists() else KEYPOINTS))
    return tracked
