"""2D keypoints of everyone in a recording, and their file format."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.archives import read_record, write_record
from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming
from monomocap.core.rows import check_rows, checked, checked_names, checked_timestamps, frame_rate

_REQUIRED = ("keypoints", "frame", "timestamps", "joint_names", "image_size")
_OPTIONAL = ("person", "shot", "appearance", "background", "parallax")
_ROW_FIELDS = ("keypoints", "frame", "person", "appearance")
_FRAME_FIELDS = ("timestamps", "shot", "background", "parallax")


@dataclass(frozen=True, eq=False)
class Keypoints:
    """One row per person and frame. Indexing selects rows and keeps every frame."""

    keypoints: np.ndarray
    """(R, K, 3): x and y in pixels of the upright image, and a score. All three are NaN for an absent joint."""
    frame: np.ndarray
    """(R,) indices into `timestamps`."""
    timestamps: np.ndarray
    """(T,) seconds."""
    joint_names: tuple[str, ...]
    image_size: tuple[int, int]
    person: np.ndarray | None = None
    """(R,) identities, if they are known."""
    shot: np.ndarray = None  # type: ignore[assignment]
    """(T,) a number that changes at every cut; one shot if it is not given."""
    appearance: np.ndarray | None = None
    """(R, A) unit vectors that are close for people who look alike; NaN where the person was not seen."""
    background: np.ndarray | None = None
    """(T, 3, 3) homographies of the background from the frame before; exactly the identity for a still camera."""
    parallax: np.ndarray | None = None
    """(T,) pixels of background motion that the homography leaves unexplained."""
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        put = partial(object.__setattr__, self)
        names = (name.strip().lower().replace(" ", "_").replace("-", "_") for name in checked_names(self.joint_names))
        put("joint_names", checked_names(list(names)))
        put("image_size", checked_image_size(self.image_size))
        put("timestamps", checked_timestamps(self.timestamps))
        points = checked("keypoints", self.keypoints, np.float32, (None, len(self.joint_names), 3))
        # Many detectors write an absent joint as a score of zero.
        absent = ~np.isfinite(points).all(-1) | (points[..., 2] <= 0)
        put("keypoints", np.where(absent[..., None], np.float32(np.nan), points))
        rows, frames = len(points), len(self.timestamps)
        put("frame", checked("frame", self.frame, np.int64, (rows,)))
        put("shot", checked("shot", np.zeros(frames) if self.shot is None else self.shot, np.int64, (frames,)))
        optional: dict[str, tuple[type, tuple[int | None, ...]]] = {
            "person": (np.int64, (rows,)),
            "appearance": (np.float16, (rows, None)),
            "background": (np.float64, (frames, 3, 3)),
            "parallax": (np.float32, (frames,)),
        }
        for name, (dtype, shape) in optional.items():
            if getattr(self, name) is not None:
                put(name, checked(name, getattr(self, name), dtype, shape))
        check_rows(self.frame, self.person, frames)
        put("shot", np.cumsum(np.diff(self.shot, prepend=self.shot[:1]) != 0))

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | np.ndarray) -> "Keypoints":
        fields = {name: getattr(self, name) for name in _ROW_FIELDS}
        return replace(self, **{name: values[rows] for name, values in fields.items() if values is not None})

    def between(self, start: float | None, end: float | None) -> "Keypoints":
        """Keep the frames from `start` seconds up to, but not including, `end`."""
        if start is None and end is None:
            return self
        first, stop = np.searchsorted(self.timestamps, [start or -np.inf, np.inf if end is None else end])
        if first >= stop:
            raise InputError(f"no frame lies between the start ({start}) and the end ({end})")
        part = self[(self.frame >= first) & (self.frame < stop)]
        fields = {name: getattr(self, name) for name in _FRAME_FIELDS}
        kept = {name: values[first:stop] for name, values in fields.items() if values is not None}
        return replace(part, frame=part.frame - first, **kept)

    def retimed(self, fps: float | None, stills: bool = False) -> "Keypoints":
        """Stretch time to the true frame rate, if one is given, and for `stills` give each frame its own shot."""
        keypoints = self
        if fps is not None and not 0 < fps < np.inf:
            raise InputError(f"the frame rate must be a positive number, not {fps}")
        if fps is not None and len(self.timestamps) > 1:
            scale = fps / frame_rate(self.timestamps)
            metadata = self.metadata | {"time_scale": self.metadata.get("time_scale", 1.0) * scale}
            keypoints = replace(self, timestamps=self.timestamps / scale, metadata=metadata)
        if stills:
            keypoints = replace(keypoints, shot=np.arange(len(self.timestamps)), background=None, parallax=None)
        return keypoints

    def appearances(self) -> np.ndarray:
        """Return (R,) labels that are equal for the rows of one tracked person in one shot."""
        if self.person is None:
            raise InputError("the keypoints have no identities; track them first")
        return np.unique(self.person, return_inverse=True)[1] * len(self.shot) + self.shot[self.frame]

    def renumbered(self) -> "Keypoints":
        """Number people from 1 in order of appearance, anew after each cut, and sort rows by frame and person."""
        labels = self.appearances()
        order = np.lexsort((labels, self.frame))
        _, first, inverse = np.unique(labels[order], return_index=True, return_inverse=True)
        person = first.argsort().argsort()[inverse] + 1
        return replace(self[order], person=person)[np.lexsort((person, self.frame[order]))]

    def save(self, path: str | Path) -> None:
        """Write a `keypoints.npz`."""
        write_record(path, vars(self))

    @classmethod
    def load(cls, path: str | Path) -> "Keypoints":
        """Read a `keypoints.npz`."""
        record = read_record(Path(path), _REQUIRED, _OPTIONAL)
        with blaming(path):
            return cls(**record)
