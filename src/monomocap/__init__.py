"""Single-camera motion capture: one video in, everyone's 3D skeleton in metres out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from monomocap.core import BODY, Camera, Capture, InputError, Keypoints, MonomocapError, Skeleton

if TYPE_CHECKING:
    from monomocap.pipeline import observe, run

__all__ = [
    "BODY",
    "Camera",
    "Capture",
    "InputError",
    "Keypoints",
    "MonomocapError",
    "Skeleton",
    "load",
    "observe",
    "run",
]

load = Capture.load


def __getattr__(name: str) -> Any:
    """The stages are slow to import, and opening a saved capture does without them."""
    if name in ("observe", "run"):
        return getattr(import_module("monomocap.pipeline"), name)
    raise AttributeError(f"module 'monomocap' has no attribute {name!r}")


def _show_in_notebook(capture: Capture) -> str:
    return import_module("monomocap.export.viewer").notebook_html(capture)


# Attached here so that the core stays free of the viewer.
Capture._repr_html_ = _show_in_notebook  # type: ignore[attr-defined]
