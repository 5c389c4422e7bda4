"""Single-camera motion capture: one video in, everyone's 3D skeleton in metres out."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monomocap.batch import Outcome as Outcome
    from monomocap.batch import run_batch as run_batch
    from monomocap.core import BODY as BODY
    from monomocap.core import Camera as Camera
    from monomocap.core import Capture as Capture
    from monomocap.core import InputError as InputError
    from monomocap.core import Keypoints as Keypoints
    from monomocap.core import MonomocapError as MonomocapError
    from monomocap.core import Skeleton as Skeleton
    from monomocap.live.joining import joined as joined
    from monomocap.live.stream import Stream as Stream
    from monomocap.live.watching import watch as watch
    from monomocap.notebook import load as load
    from monomocap.pipeline import observe as observe
    from monomocap.pipeline import run as run

# onnxruntime otherwise stores an identifier and reports home as it is imported, before its own switch can be used.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    **dict.fromkeys(("BODY", "Camera", "InputError", "Keypoints", "MonomocapError", "Skeleton"), "core"),
    **dict.fromkeys(("Capture", "load"), "notebook"),
    **dict.fromkeys(("observe", "run"), "pipeline"),
    **dict.fromkeys(("Outcome", "run_batch"), "batch"),
    "Stream": "live.stream",
    "watch": "live.watching",
    "joined": "live.joining",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    """Import each name on first use: `monomocap --help` needs no NumPy, and opening a capture no network."""
    if name not in _HOMES:
        raise AttributeError(f"module 'monomocap' has no attribute {name!r}")
    return getattr(import_module(f"monomocap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
