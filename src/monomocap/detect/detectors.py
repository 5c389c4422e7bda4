"""What a detector is, and the ones that have a name."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from monomocap.core import InputError
from monomocap.detect.blazepose.people import BlazePose
from monomocap.detect.rtmpose import RTMPose
from monomocap.read.picture import Picture


class Detector(Protocol):
    """Finds everyone's joints in the frames of a shot, which it is shown in order."""

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The K joints that it reports. Those in `core.skeleton.LANDMARKS` are used."""

    def reset(self) -> None:
        """Forget earlier frames: the next one starts a shot."""

    def __call__(self, image: np.ndarray, seconds: float) -> np.ndarray:
        """Turn an (H, W, 3) RGB image into (N, K, 3) x, y in pixels and scores from 0 to 1; NaN for absent joints."""


@runtime_checkable
class Hindsight(Protocol):
    """A detector that does better when it may answer late, having seen the frames that follow."""

    def follow(self, shot: Iterable[tuple[float, Picture]], every_frame: bool) -> Iterator[np.ndarray]:
        """Yield (N, K, 3) people for each time and picture of a shot, in order."""


DETECTORS: dict[str, Callable[[Path | None], Detector]] = {
    "blazepose": partial(BlazePose.load, "blazepose-full"),
    "blazepose-heavy": partial(BlazePose.load, "blazepose-heavy"),
    "rtmpose": RTMPose,
}


def load_detector(name: str, weights: Path | None = None) -> Detector:
    """Make one of `DETECTORS`, with its files from the folder `weights` or else from the download cache."""
    if name not in DETECTORS:
        raise InputError(f"there is no detector {name!r}; the detectors are {', '.join(DETECTORS)}")
    if weights is not None and not Path(weights).expanduser().is_dir():
        raise InputError(f"{weights}: no such folder of weights")
    return DETECTORS[name](weights)
