"""The lens, and how the camera turned and zoomed from frame to frame."""

from dataclasses import dataclass, field

import numpy as np

from monomocap.core import limits
from monomocap.core.distortion import COEFFICIENTS, distort, reach, undistort
from monomocap.core.errors import InputError
from monomocap.core.limits import check_limit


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
    """(D,): k1, k2, p1, p2, k3 and so on; k1 to k4 for a fisheye."""
    model: str = "opencv"
    """The ordinary model, "opencv", or that of `cv2.fisheye`, "fisheye"."""

    def __post_init__(self) -> None:
        intrinsics, distortion = np.array(self.intrinsics, float), np.array(self.distortion, float).ravel()
        if intrinsics.shape != (3, 3) or not np.isfinite(intrinsics).all() or intrinsics.diagonal().min() <= 0:
            raise InputError("the camera matrix must be 3 by 3, finite, and have positive focal lengths")
        if self.model not in COEFFICIENTS:
            raise InputError(f"there is no lens model {self.model!r}; the models are {', '.join(COEFFICIENTS)}")
        if len(distortion) not in COEFFICIENTS[self.model] or not np.isfinite(distortion).all():
            counts = " or ".join(map(str, COEFFICIENTS[self.model]))
            raise InputError(f"the distortion of the {self.model} model must be {counts} finite numbers")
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
        """The angle that the image's longer side spans, the distortion coefficients aside."""
        half_side = max(self.image_size) / 2 / self.focal_px
        return float(np.degrees(2 * (half_side if self.model == "fisheye" else np.arctan(half_side))))

    @property
    def widest_slope(self) -> float:
        """How far off the axis, for each metre ahead, `project` holds. Beyond, it folds points into the picture."""
        return float(np.tan(reach(self.model, tuple(self.distortion))[0]))

    def project(self, points_camera: np.ndarray) -> np.ndarray:
        """Turn (..., 3) points in front of the camera into (..., 2) pixels."""
        return distort(points_camera, self.model, self.distortion) @ self.intrinsics[:2, :2].T + self.intrinsics[:2, 2]

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Turn (..., 2) pixels into (..., 3) points on the plane z = 1. NaN stays NaN."""
        plane = (pixels - self.intrinsics[:2, 2]) @ np.linalg.inv(self.intrinsics[:2, :2]).T
        known = np.isfinite(plane).all(-1)
        if (self.model == "fisheye" or self.distortion.any()) and known.any():
            plane[known] = undistort(plane[known], self.model, self.distortion)
        return np.concatenate([plane, np.where(known, 1.0, np.nan)[..., None]], -1)


def checked_image_size(size: object) -> tuple[int, int]:
    """Return a width and height as plain integers, or refuse them."""
    values = np.asarray(size)
    if values.shape != (2,) or values.dtype.kind not in "iuf" or not (np.isfinite(values) & (values >= 1)).all():
        raise InputError(f"image_size must be a positive width and height, not {values.ravel()[:4].tolist()}")
    width, height = int(values[0]), int(values[1])
    check_limit(max(width, height), limits.IMAGE_SIDE_PX, "pixels along a side of the image")
    check_limit(width * height, limits.IMAGE_PIXELS, "pixels in the image")
    return width, height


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
