"""The lens, and how the camera turned and zoomed from frame to frame."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from monomocap.core.errors import InputError

# The lengths of the coefficient vectors of OpenCV's lens models.
DISTORTION_LENGTHS = (4, 5, 8, 12, 14)
# OpenCV's default of five iterations leaves pixels of error in the corners of a wide lens.
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-9)


@dataclass(frozen=True, eq=False)
class Camera:
    """A lens in OpenCV's model. Its axes are x right, y down and z forward; pixels count from the top left.

    >>> camera = Camera.from_fov(90, (200, 100))
    >>> camera.project(np.array([1.0, 0.0, 2.0])).round(3).tolist()
    [150.0, 50.0]
    """

    intrinsics: np.ndarray
    """(3, 3)"""
    image_size: tuple[int, int]
    """Width and height in pixels."""
    distortion: np.ndarray = field(default_factory=lambda: np.zeros(5))
    """(D,): k1, k2, p1, p2, k3 and so on."""

    def __post_init__(self) -> None:
        intrinsics, distortion = np.array(self.intrinsics, float), np.array(self.distortion, float).ravel()
        if intrinsics.shape != (3, 3) or not np.isfinite(intrinsics).all() or intrinsics.diagonal().min() <= 0:
            raise InputError("the camera matrix must be 3 by 3, finite, and have positive focal lengths")
        if len(distortion) not in DISTORTION_LENGTHS or not np.isfinite(distortion).all():
            raise InputError(f"the distortion must be finite numbers, as many as one of {DISTORTION_LENGTHS}")
        object.__setattr__(self, "intrinsics", intrinsics)
        object.__setattr__(self, "distortion", distortion)
        object.__setattr__(self, "image_size", checked_image_size(self.image_size))

    @classmethod
    def from_fov(cls, fov_deg: float, image_size: tuple[int, int]) -> "Camera":
        """Make a centred, undistorted lens that spans `fov_deg` along the image's longer side."""
        if not 0 < fov_deg < 180:
            raise InputError(f"the field of view must be between 0 and 180 degrees, not {fov_deg}")
        width, height = image_size
        focal_px = max(image_size) / 2 / np.tan(np.radians(fov_deg) / 2)
        return cls(np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]]), image_size)

    @property
    def focal_px(self) -> float:
        """The mean of the two focal lengths."""
        return float(self.intrinsics[0, 0] + self.intrinsics[1, 1]) / 2

    @property
    def fov_deg(self) -> float:
        """The angle that the image's longer side spans, distortion aside."""
        return float(np.degrees(2 * np.arctan(max(self.image_size) / 2 / self.focal_px)))

    def project(self, points_camera: np.ndarray) -> np.ndarray:
        """Turn (..., 3) points in front of the camera into (..., 2) pixels."""
        plane = points_camera[..., :2] / points_camera[..., 2:]
        if self.distortion.any() and plane.size:
            flat = np.ascontiguousarray(points_camera, float).reshape(-1, 3)
            bent, _ = cv2.projectPoints(flat, np.zeros(3), np.zeros(3), np.eye(3), self.distortion)
            plane = bent.reshape(plane.shape)
        return plane @ self.intrinsics[:2, :2].T + self.intrinsics[:2, 2]

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Turn (..., 2) pixels into (..., 3) points on the plane z = 1. NaN stays NaN."""
        plane = (pixels - self.intrinsics[:2, 2]) @ np.linalg.inv(self.intrinsics[:2, :2]).T
        known = np.isfinite(plane).all(-1)
        if self.distortion.any() and known.any():
            bent = plane[known][:, None]
            plane[known] = cv2.undistortPoints(bent, np.eye(3), self.distortion, criteria=UNDISTORT_UNTIL)[:, 0]
        return np.concatenate([plane, np.where(known, 1.0, np.nan)[..., None]], -1)


def checked_image_size(size: object) -> tuple[int, int]:
    """Return a width and height as plain integers, or refuse them."""
    values = np.asarray(size)
    if values.shape != (2,) or values.dtype.kind not in "iuf" or not (np.isfinite(values) & (values >= 1)).all():
        raise InputError(f"image_size must be a positive width and height, not {values.tolist()}")
    return int(values[0]), int(values[1])


@dataclass(frozen=True, eq=False)
class CameraPath:
    """What is known of the camera before anyone is lifted: its lens, and its turn and zoom in every frame.

    The steady frame of a shot has the camera's axes in the shot's first frame, and moves with the camera's centre.
    """

    camera: Camera
    lens_source: str
    """Where the focal length came from: "calibration", "fov", "metadata", "pan" or "guess"."""
    focal_spread: float
    """Standard deviation of the logarithm of the focal length; 0 for a known lens."""
    steady_to_camera: np.ndarray
    """(T, 3, 3) rotations, exactly the identity while the camera is still."""
    zoom: np.ndarray
    """(T,) focal length as a multiple of the camera's."""
    may_travel: np.ndarray
    """(T,) true where the background shows that the camera's centre may be moving."""

    @classmethod
    def still(cls, camera: Camera, frames: int, lens_source: str = "calibration", spread: float = 0) -> "CameraPath":
        """Make the path of a camera on a tripod."""
        rotations = np.tile(np.eye(3), (frames, 1, 1))
        return cls(camera, lens_source, spread, rotations, np.ones(frames), np.zeros(frames, bool))

    @property
    def intrinsics(self) -> np.ndarray:
        """(T, 3, 3)"""
        matrices = np.tile(self.camera.intrinsics, (len(self.zoom), 1, 1))
        matrices[:, :2, :2] *= self.zoom[:, None, None]
        return matrices

    def rays(self, pixels: np.ndarray, frame: np.ndarray) -> np.ndarray:
        """Turn (R, K, 2) pixels seen in the frames (R,) into (R, K, 3) unit directions in the steady frame."""
        centre = self.camera.intrinsics[:2, 2]
        rays = self.camera.rays(centre + (pixels - centre) / self.zoom[frame, None, None])
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ self.steady_to_camera[frame]
