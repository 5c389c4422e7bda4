"""Runs a detector over a whole recording."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from monomocap.core import InputError, Keypoints, Progress, silent
from monomocap.detect.appearance import describe
from monomocap.detect.background import Background
from monomocap.detect.detectors import Detector, Hindsight, load_detector
from monomocap.read.footage import Footage


def detect(
    footage: Footage,
    detector: str | Detector = "blazepose",
    *,
    weights: Path | None = None,
    progress: Progress = silent,
) -> Keypoints:
    """Find everyone's joints and looks, the cuts and the background's motion, as the frames stream by.

    Identities are left to the tracker. `weights` is a folder with the files of a named detector.
    """
    if isinstance(detector, str):
        detector = load_detector(detector, weights)
    names = tuple(detector.joint_names)
    background = None if footage.stills else Background()
    timestamps, starts_shot, frames, people, looks = [], [], [], [], []
    for index, (seconds, image) in enumerate(_read_ahead(footage)):
        timestamps.append(seconds)
        starts_shot.append(background is None or background.is_cut(image) or index == 0)
        if starts_shot[-1]:
            detector.reset()
        latest = _checked(detector(image, seconds), len(names))
        if background is not None:
            background.update(image, latest)
        earlier = detector.look_back() if isinstance(detector, Hindsight) else ()
        for frames_ago, picture, found in chain([(0, image, latest)], earlier):
            frames += [index - frames_ago] * len(found)
            people.append(found)
            looks.append(describe(picture, found, names))
        progress("Finding people", index + 1, footage.frame_count)
    order = np.argsort(frames, kind="stable")
    homographies, parallax = (None, None) if background is None else background.result()
    return Keypoints(
        keypoints=np.concatenate(people)[order],
        frame=np.array(frames, int)[order],
        timestamps=np.array(timestamps),
        joint_names=names,
        image_size=footage.image_size,
        shot=np.cumsum(starts_shot),
        appearance=np.concatenate(looks)[order],
        background=homographies,
        parallax=parallax,
        metadata=dict(footage.metadata),
    )


def _read_ahead(footage: Footage) -> Iterator[tuple[float, np.ndarray]]:
    """Decode each frame on another core while the one before it is searched."""
    frames = ((seconds, picture.rgb()) for seconds, picture in footage)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, frames, None)
            yield frame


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
