"""What every data set is read into: one camera's view of one take, with its truth."""

from dataclasses import dataclass

import numpy as np

from monomocap.core import Camera, Keypoints


@dataclass(frozen=True, eq=False)
class Recording:
    """One row per labelled person and frame."""

    name: str
    """Also the name, without a suffix, of its detections and predictions. It may hold slashes."""
    group: str
    """The line of the table that it is scored in: a sequence, an action or an activity."""
    subject: str
    """Validation holds out whole subjects."""
    camera: Camera
    fps: float
    frames: int
    joint_names: tuple[str, ...]
    frame: np.ndarray
    """(R,) from 0."""
    person: np.ndarray
    """(R,)"""
    points: np.ndarray
    """(R, J, 3) metres in the camera's axes; NaN where unknown."""
    pixels: np.ndarray
    """(R, J, 2) the labelled 2D joints; NaN where there is none."""
    valid: np.ndarray
    """(R,) false for rows that a lifter may see, but whose truth is not used."""
    universal: np.ndarray | None = None
    """(R, J, 3) the joints scaled to a standard body, as the MPI's sets also have them."""
    hidden: np.ndarray | None = None
    """(R, J) true for joints that are labelled as occluded."""
    boxes: np.ndarray | None = None
    """(R, 4) left, top, right and bottom, in a set that labels boxes in place of joints."""
    up: np.ndarray | None = None
    """(3,) the floor's normal in the camera's axes, where the calibration tells."""
    detected: Keypoints | None = None
    """What a made-up detector reports of a composed scene. It is the lifter's input, in place of `pixels`."""

    @property
    def timestamps(self) -> np.ndarray:
        """(T,) seconds."""
        return np.arange(self.frames) / self.fps

    def labels(self) -> Keypoints:
        """Return the labelled 2D joints, with their identities, as a lifter's input."""
        if self.detected is not None:
            return self.detected
        points = np.concatenate([self.pixels, np.ones_like(self.pixels[..., :1])], -1)
        return Keypoints(points, self.frame, self.timestamps, self.joint_names, self.camera.image_size, self.person)
