"""Runs a detector over a whole recording."""

from pathlib import Path

import numpy as np

from monomocap.core import InputError, Keypoints, Progress, silent
from monomocap.detect.appearance import describe
from monomocap.detect.background import Background
from monomocap.detect.detectors import Detector, load_detector
from monomocap.read.footage import Footage


def detect(
    footage: Footage,
    detector: str | Detector = "blazepose",
    *,
    weights: Path | None = None,
    progress: Progress = silent,
) -> Keypoints:
    """Find everyone's joints and looks, the cuts and the background's motion, holding one frame at a time.

    Identities are left to the tracker. `weights` is a folder with the files of a named detector.
    """
    if isinstance(detector, str):
        detector = load_detector(detector, weights)
    names = tuple(detector.joint_names)
    background = None if footage.stills else Background()
    timestamps, starts_shot, people, looks = [], [], [], []
    for index, (seconds, image) in enumerate(footage):
        starts_shot.append(background is None or background.is_cut(image) or index == 0)
        if starts_shot[-1]:
            detector.reset()
        found = _checked(detector(image, seconds), len(names))
        if background is not None:
            background.update(image, found)
        timestamps.append(seconds)
        people.append(found)
        looks.append(describe(image, found, names))
        progress("Finding people", index + 1, footage.frame_count)
    homographies, parallax = (None, None) if background is None else background.result()
    return Keypoints(
        keypoints=np.concatenate(people),
        frame=np.repeat(np.arange(len(people)), [len(found) for found in people]),
        timestamps=np.array(timestamps),
        joint_names=names,
        image_size=footage.image_size,
        shot=np.cumsum(starts_shot),
        appearance=np.concatenate(looks),
        background=homographies,
        parallax=parallax,
        metadata=dict(footage.metadata),
    )


def _checked(found: np.ndarray, joints: int) -> np.ndarray:
    """Return a detector's answer as a new (N, K, 3) array with NaN for absent joints, and without empty people."""
    found = np.array(found, np.float32)
    if found.size == 0:
        return np.empty((0, joints, 3), np.float32)
    if found.shape[1:] != (joints, 3):
        raise InputError(f"the detector must return an array of shape (people, {joints}, 3), not {found.shape}")
    present = np.isfinite(found).all(-1) & (found[..., 2] > 0)
    found[~present] = np.nan
    return found[present.any(-1)]
