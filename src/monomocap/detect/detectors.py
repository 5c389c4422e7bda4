"""What a detector is, and the ones that have a name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from monomocap.core import InputError
from monomocap.detect.blazepose.people import BlazePose


class Detector(Protocol):
    """Finds everyone's joints in the frames of a shot, which it is shown in order."""

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The K joints that it reports. Those in `core.skeleton.LANDMARKS` are used."""

    def reset(self) -> None:
        """Forget earlier frames: the next one starts a shot."""

    def __call__(self, image: np.ndarray, seconds: float) -> np.ndarray:
        """Turn an (H, W, 3) RGB image into (N, K, 3) x, y in pixels and scores from 0 to 1; NaN for absent joints."""


DETECTORS: dict[str, Callable[[Path | None], Detector]] = {
    "blazepose": partial(BlazePose.load, "blazepose-full"),
    "blazepose-heavy": partial(BlazePose.load, "blazepose-heavy"),
}


def load_detector(name: str, weights: Path | None = None) -> Detector:
    """Make one of `DETECTORS`, with its files from the folder `weights` or else from the download cache."""
    if name not in DETECTORS:
        raise InputError(f"there is no detector {name!r}; the detectors are {', '.join(DETECTORS)}")
    if weights is not None and not Path(weights).is_dir():
        raise InputError(f"{weights}: no such folder of weights")
    return DETECTORS[name](weights and Path(weights))
