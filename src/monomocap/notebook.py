"""Makes a capture show itself in a notebook. It is attached here so that the core stays free of the viewer."""

from importlib import import_module

from monomocap.core import Capture

load = Capture.load


def _viewer(capture: Capture) -> str:
    return import_module("monomocap.export.viewer").notebook_html(capture)


Capture._repr_html_ = _viewer  # type: ignore[attr-defined]
