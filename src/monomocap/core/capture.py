"""The result: everyone's 3D skeleton in one world, and its file format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from monomocap.core.archives import read_record, write_record
from monomocap.core.camera import Camera, checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming
from monomocap.core.rows import check_rows, checked, checked_names, checked_timestamps, frame_rate, groups
from monomocap.core.skeleton import Skeleton

if TYPE_CHECKING:
    import pandas as pd

_JOINT_FIELDS = ("positions", "observed", "joint_uncertainty")
_ROW_FIELDS = (*_JOINT_FIELDS, "frame", "person", "distance_uncertainty", "height")
_FRAME_FIELDS = ("timestamps", "shot", "world_to_camera", "intrinsics")
_REQUIRED = (*_ROW_FIELDS, *_FRAME_FIELDS, "joint_names", "image_size", "distortion")


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """One row per person and frame. Indexing selects rows and keeps every frame.

    The world is right-handed and in metres, with Z up and the floor at 0. Its origin is below the camera as the shot
    starts, and +Y is the camera's heading then.
    """

    positions: np.ndarray
    """(R, J, 3)"""
    frame: np.ndarray
    """(R,) indices into `timestamps`."""
    person: np.ndarray
    """(R,) numbers from 1, in order of appearance."""
    observed: np.ndarray
    """(R, J) false where the joint was inferred, not seen."""
    joint_uncertainty: np.ndarray
    """(R, J) the radius that holds the true joint, relative to the hips, 90% of the time."""
    distance_uncertainty: np.ndarray
    """(R,) the same for the distance from the camera."""
    height: np.ndarray
    """(R,) the person's stature."""
    timestamps: np.ndarray
    """(T,) seconds."""
    shot: np.ndarray
    """(T,) every shot has its own world."""
    joint_names: tuple[str, ...]
    world_to_camera: np.ndarray
    """(T, 4, 4)"""
    intrinsics: np.ndarray
    """(T, 3, 3)"""
    image_size: tuple[int, int]
    distortion: np.ndarray
    """(D,)"""
    metadata: dict[str, Any] = field(default_factory=dict)
    contact: np.ndarray | None = None
    """(R, 2) whether the left and the right foot bear weight, if that is known."""

    def __post_init__(self) -> None:
        put = partial(object.__setattr__, self)
        put("joint_names", checked_names(self.joint_names))
        put("image_size", checked_image_size(self.image_size))
        put("timestamps", checked_timestamps(self.timestamps))
        rows, joints, frames = np.size(self.frame), len(self.joint_names), len(self.timestamps)
        layout: dict[str, tuple[type, tuple[int | None, ...]]] = {
            "positions": (np.float32, (rows, joints, 3)),
            "frame": (np.int64, (rows,)),
            "person": (np.int64, (rows,)),
            "observed": (np.bool_, (rows, joints)),
            "joint_uncertainty": (np.float32, (rows, joints)),
            "distance_uncertainty": (np.float32, (rows,)),
            "height": (np.float32, (rows,)),
            "shot": (np.int64, (frames,)),
            "world_to_camera": (np.float64, (frames, 4, 4)),
            "intrinsics": (np.float64, (frames, 3, 3)),
            "distortion": (np.float64, (None,)),
        }
        if self.contact is not None:
            layout["contact"] = (np.bool_, (rows, 2))
        for name, (dtype, shape) in layout.items():
            put(name, checked(name, getattr(self, name), dtype, shape))
        check_rows(self.frame, self.person, frames)

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | np.ndarray) -> "Capture":
        contact = None if self.contact is None else self.contact[rows]
        return replace(self, contact=contact, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    def __repr__(self) -> str:
        return f"Capture(people={len(self.people)}, frames={len(self.timestamps)}, joints={len(self.joint_names)})"

    @property
    def people(self) -> list[int]:
        """Everyone's number, in ascending order."""
        return np.unique(self.person).tolist()

    @property
    def heights(self) -> dict[int, float]:
        """Everyone's stature in metres, by number."""
        return {person: float(self.height[rows[0]]) for person, rows in groups(self.person)}

    @property
    def fps(self) -> float:
        """The usual number of frames a second."""
        return frame_rate(self.timestamps)

    @property
    def lens_model(self) -> str:
        """The `Camera.model` that `distortion` belongs to."""
        lens = self.metadata.get("lens")
        return str(lens.get("model", Camera.model)) if isinstance(lens, dict) else Camera.model

    def joint(self, name: str) -> np.ndarray:
        """Return one joint's (R, 3) positions."""
        return self.positions[:, Skeleton(self.joint_names).index(name)]

    def camera(self, frame: int = 0) -> Camera:
        """Return the lens in one frame."""
        return Camera(self.intrinsics[frame], self.image_size, self.distortion, self.lens_model)

    def points_camera(self) -> np.ndarray:
        """Return the (R, J, 3) positions in the camera's axes of each row's frame."""
        transform = self.world_to_camera[self.frame]
        return self.positions @ transform[:, :3, :3].swapaxes(1, 2) + transform[:, None, :3, 3]

    def select(
        self,
        person: int | Iterable[int] | None = None,
        joints: str | Iterable[str] | None = None,
        start: float = -np.inf,
        end: float = np.inf,
    ) -> "Capture":
        """Keep some people, some joints, and the frames from `start` seconds up to, but not including, `end`."""
        first, stop = np.searchsorted(self.timestamps, [start, end])
        keep = (self.frame >= first) & (self.frame < stop)
        if person is not None:
            wanted = list(person) if isinstance(person, Iterable) else [person]
            if unknown := set(wanted) - set(self.people):
                raise InputError(f"there is no person {unknown.pop()!r}; the people are {self.people}")
            keep &= np.isin(self.person, wanted)
        part = self[keep]
        changes = {name: getattr(self, name)[first:stop] for name in _FRAME_FIELDS} | {"frame": part.frame - first}
        if joints is not None:
            names = (joints,) if isinstance(joints, str) else tuple(joints)
            columns = Skeleton(self.joint_names).indices(names)
            changes |= {name: getattr(part, name)[:, columns] for name in _JOINT_FIELDS} | {"joint_names": names}
        return replace(part, **changes)

    def dense(self, values: np.ndarray | None = None) -> np.ndarray:
        """Spread (R, ...) values, by default the positions, over (T, people, ...), with NaN where someone is absent."""
        values = self.positions if values is None else values
        people, column = np.unique(self.person, return_inverse=True)
        shape = (len(self.timestamps), len(people), *values.shape[1:])
        result = np.full(shape, np.nan, np.result_type(values, np.float32))
        result[self.frame, column] = values
        return result

    def to_dataframe(self) -> "pd.DataFrame":
        """Return a tidy table with one row per frame, person and joint."""
        import pandas as pd  # slow to import, and most runs do without it

        joints = len(self.joint_names)
        by_row = {
            "time_s": self.timestamps[self.frame],
            "frame": self.frame,
            "shot": self.shot[self.frame],
            "person": self.person,
        }
        return pd.DataFrame(
            {name: np.repeat(values, joints) for name, values in by_row.items()}
            | {"joint": pd.Categorical.from_codes(np.tile(np.arange(joints), len(self)), list(self.joint_names))}
            | {f"{axis}_m": self.positions[..., index].ravel() for index, axis in enumerate("xyz")}
            | {"observed": self.observed.ravel(), "uncertainty_m": self.joint_uncertainty.ravel()}
        )

    def save(self, path: str | Path) -> None:
        """Write a `capture.npz`."""
        write_record(path, vars(self))

    @classmethod
    def load(cls, path: str | Path) -> "Capture":
        """Read a `capture.npz`."""
        record = read_record(Path(path), _REQUIRED, ("contact",))
        with blaming(path):
            return cls(**record)
