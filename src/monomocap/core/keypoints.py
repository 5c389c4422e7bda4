"""2D keypoints of everyone in a recording, and their file format."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.camera import checked_image_size
from monomocap.core.files import blaming, read_record, write_record
from monomocap.core.rows import check_rows, checked, checked_names, checked_timestamps

_REQUIRED = ("keypoints", "frame", "timestamps", "joint_names", "image_size")
_OPTIONAL = ("person", "shot", "appearance", "background", "parallax")
_ROW_FIELDS = ("keypoints", "frame", "person", "appearance")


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

    def save(self, path: str | Path) -> None:
        """Write a `keypoints.npz`."""
        write_record(path, vars(self))

    @classmethod
    def load(cls, path: str | Path) -> "Keypoints":
        """Read a `keypoints.npz`."""
        record = read_record(Path(path), _REQUIRED, _OPTIONAL)
        with blaming(path):
            return cls(**record)
