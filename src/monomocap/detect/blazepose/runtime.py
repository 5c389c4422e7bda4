"""Runs one of BlazePose's networks from any number of threads."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from monomocap.core.files import replacing
from monomocap.core.inference import open_session

# A saved conversion starts with its SHA-256, so that a damaged one is made again.
DIGEST_BYTES = 32


class Network:
    """Each call stays on its own thread, so that crops run side by side and results do not depend on the cores."""

    def __init__(self, path: Path, outputs: Sequence[str], levels: tuple[float, float], cache: Path | None) -> None:
        """Load a TensorFlow Lite file, as `conversion.to_onnx` describes, and keep the conversion in `cache`."""
        self._session = open_session(_converted(path, outputs, levels, cache), threads=1)

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """Turn (H, W, 3) RGB bytes into the outputs."""
        return [output[0] for output in self._session.run(None, {"image": image[None]})]


def _converted(path: Path, outputs: Sequence[str], levels: tuple[float, float], cache: Path | None) -> bytes:
    content = path.read_bytes()
    recipe = Path(__file__).with_name("conversion.py").read_bytes() + repr((outputs, levels)).encode()
    saved = cache and cache / f"{path.stem}-{_digest(content + recipe)[:8].hex()}.converted"
    if saved and saved.is_file():
        stored = saved.read_bytes()
        if stored.startswith(_digest(model := stored[DIGEST_BYTES:])):
            return model
    from monomocap.detect.blazepose.conversion import to_onnx  # half a second to import

    model = to_onnx(content, outputs, levels)
    if saved:
        with suppress(OSError), replacing(saved) as scratch:
            scratch.write_bytes(_digest(model) + model)
    return model


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
