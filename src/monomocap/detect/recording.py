"""Runs a detector over a whole recording, with decoding and the background on threads of their own."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from monomocap.core import InputError, Keypoints, Progress, silent
from monomocap.detect.appearance import describe
from monomocap.detect.background import Background
from monomocap.detect.cuts import Cuts, small_grey
from monomocap.detect.detectors import Detector, Hindsight, load_detector
from monomocap.read.footage import Footage
from monomocap.read.picture import Picture

# Frames that may wait between two threads: enough to ride out a search or a key frame, unless they are huge.
BACKLOG_FRAMES, BACKLOG_PIXELS = 12, 40e6

Item = TypeVar("Item")


class _Frame(NamedTuple):
    seconds: float
    picture: Picture
    shot: int
    grey: np.ndarray | None


def detect(
    footage: Footage,
    detector: str | Detector = "blazepose",
    *,
    weights: Path | None = None,
    every_frame: bool = False,
    progress: Progress = silent,
) -> Keypoints:
    """Find everyone's joints and looks, the cuts and the background's motion, as the frames stream by.

    Identities are left to the tracker. `weights` is a folder with the files of a named detector. With `every_frame`,
    a detector that could skip slow motion looks at all of it.
    """
    if isinstance(detector, str):
        detector = load_detector(detector, weights)
    names, background = tuple(detector.joint_names), Background(footage.image_size)
    timestamps, shots, people, looks = [], [], [], []

    def finish(frame: _Frame, found: np.ndarray) -> None:
        if frame.grey is not None:
            background.update(frame.grey, found, frame.shot)
        looks.append(describe(frame.picture, found, names))

    backlog = int(np.clip(BACKLOG_PIXELS / np.prod(footage.image_size), 1, BACKLOG_FRAMES))
    unfinished: deque[Future[None]] = deque()
    with _plain_opencv(), closing(_ahead(_frames(footage), backlog)) as frames, ThreadPoolExecutor(1) as finisher:
        for _, shot in groupby(frames, lambda frame: frame.shot):
            for frame, answer in _answers(detector, shot, every_frame):
                timestamps.append(frame.seconds)
                shots.append(frame.shot)
                people.append(_checked(answer, len(names)))
                unfinished.append(finisher.submit(finish, frame, people[-1]))
                if len(unfinished) > backlog:
                    unfinished.popleft().result()
                progress("Finding people", len(people), footage.frame_count)
        for work in unfinished:
            work.result()
    homographies, parallax = (None, None) if footage.stills else background.result()
    return Keypoints(
        keypoints=np.concatenate(people),
        frame=np.repeat(np.arange(len(people)), list(map(len, people))),
        timestamps=np.array(timestamps),
        joint_names=names,
        image_size=footage.image_size,
        shot=np.array(shots),
        appearance=np.concatenate(looks),
        background=homographies,
        parallax=parallax,
        metadata=dict(footage.metadata),
    )


@contextmanager
def _plain_opencv() -> Iterator[None]:
    """On such small images OpenCV's own threads gain nothing, and they spin while ours wait for a core."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def _frames(footage: Footage) -> Iterator[_Frame]:
    cuts, shot = Cuts(), 0
    for seconds, picture in footage:
        grey = None if footage.stills else small_grey(picture)
        shot += grey is None or cuts.is_cut(grey)
        yield _Frame(seconds, picture, shot, grey)


def _answers(detector: Detector, shot: Iterator[_Frame], every_frame: bool) -> Iterator[tuple[_Frame, np.ndarray]]:
    """Pair each frame of a shot with the people in it."""
    if not isinstance(detector, Hindsight):
        detector.reset()
        yield from ((frame, detector(frame.picture.rgb(), frame.seconds)) for frame in shot)
        return
    waiting: deque[_Frame] = deque()

    def pictures() -> Iterator[tuple[float, Picture]]:
        for frame in shot:
            waiting.append(frame)
            yield frame.seconds, frame.picture

    for answer in detector.follow(pictures(), every_frame):
        yield waiting.popleft(), answer


def _ahead(items: Iterator[Item], count: int) -> Generator[Item, None, None]:
    """Yield the items, while another thread makes the next ones."""
    with ThreadPoolExecutor(1) as maker:
        coming = deque(maker.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(maker.submit(next, items, None))
            yield item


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
