"""Plain data and geometry. Nothing here imports another part of the package."""

from monomocap.core.camera import Camera, CameraPath
from monomocap.core.capture import Capture
from monomocap.core.errors import InputError, MonomocapError
from monomocap.core.keypoints import Keypoints
from monomocap.core.progress import Progress, silent
from monomocap.core.skeleton import BODY, Skeleton

__all__ = [
    "BODY",
    "Camera",
    "CameraPath",
    "Capture",
    "InputError",
    "Keypoints",
    "MonomocapError",
    "Progress",
    "Skeleton",
    "silent",
]
