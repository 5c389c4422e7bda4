"""A 2D detector's output for each recording of a data set."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from monomocap.core import InputError, Keypoints
from monomocap.core.files import blaming
from monomocap.evaluation.datasets import Dataset
from monomocap.evaluation.recording import Recording
from monomocap.read.calibration import fit_camera
from monomocap.read.keypoints import FORMATS, read_keypoints

# Some videos end a frame or two before their labels do.
MISSING_FRAMES = 2
# After the recording's name: what `monomocap run` writes, a file, what OpenPifPaf writes and once wrote, a folder.
ENDINGS = ("/keypoints.npz", *FORMATS, ".png.predictions.json", ".png.pifpaf.json", "")


def open_detections(dataset: Dataset, path: Path, skeleton: str | None = None) -> Callable[[Recording], Keypoints]:
    """Open a folder of detections named after the recordings, or the one file that a data set may keep them in."""
    if dataset.open_detections is not None and path.is_file():
        whole = dataset.open_detections(path)
        return lambda recording: _on_frames_of(recording, whole(recording), path)
    if not path.is_dir():
        raise InputError(f"{path}: not a folder of detections, one for each recording of {dataset.title}")
    return lambda recording: _read(path, recording, skeleton)


def _read(folder: Path, recording: Recording, skeleton: str | None) -> Keypoints:
    path = next((path for ending in ENDINGS if (path := folder / f"{recording.name}{ending}").exists()), None)
    if path is None:
        raise InputError(f"{folder}: holds no detections for {recording.name}, such as {recording.name}.npz")
    if path.suffix == ".npz":
        return _on_frames_of(recording, read_keypoints(path), path)
    size = recording.camera.image_size
    keypoints = read_keypoints(path, fps=recording.fps, image_size=size, skeleton=skeleton, stills=False)
    # The readers keep only every nth frame of a file that has only those.
    number = np.round(keypoints.timestamps * recording.fps).astype(int)
    timestamps = np.arange(number[-1] + 1) / recording.fps
    whole = Keypoints(keypoints.keypoints, number[keypoints.frame], timestamps, keypoints.joint_names, size)
    return _on_frames_of(recording, whole, path)


def _on_frames_of(recording: Recording, keypoints: Keypoints, path: Path) -> Keypoints:
    """Give detections the recording's frames, rate and image size. Its camera stands still, and there are no cuts."""
    with blaming(path):
        if len(keypoints.timestamps) < max(recording.frames - MISSING_FRAMES, 1):
            raise InputError(f"has {len(keypoints.timestamps)} frames, but {recording.name} has {recording.frames}")
        scale = recording.camera.focal_px / fit_camera(recording.camera, keypoints.image_size).focal_px
    kept = keypoints[keypoints.frame < recording.frames]
    return replace(
        kept,
        keypoints=kept.keypoints * (scale, scale, 1),
        timestamps=recording.timestamps,
        image_size=recording.camera.image_size,
        shot=np.zeros(recording.frames),
        background=None,
        parallax=None,
    )
