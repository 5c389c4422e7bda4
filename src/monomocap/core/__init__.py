"""Plain data and geometry. Nothing here imports another part of the package."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from monomocap.core.errors import InputError, MonomocapError
from monomocap.core.progress import Progress, silent

if TYPE_CHECKING:
    from monomocap.core.camera import Camera, CameraPath
    from monomocap.core.capture import Capture
    from monomocap.core.keypoints import Keypoints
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

_MODULES = {
    "BODY": "skeleton",
    "Camera": "camera",
    "CameraPath": "camera",
    "Capture": "capture",
    "Keypoints": "keypoints",
    "Skeleton": "skeleton",
}


def __getattr__(name: str) -> Any:
    """These need NumPy, which the command's help has no time to import."""
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
