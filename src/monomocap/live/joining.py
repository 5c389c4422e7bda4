"""Frames that came one at a time, as one capture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monomocap.core import Capture


def joined(frames: Sequence[Capture]) -> Capture:
    """Put one or more frames of a stream together, in order."""
    arrays = [name for name, value in vars(frames[0]).items() if isinstance(value, np.ndarray) and name != "distortion"]
    fields: dict[str, Any] = {name: np.concatenate([getattr(frame, name) for frame in frames]) for name in arrays}
    fields["frame"] = np.repeat(np.arange(len(frames)), list(map(len, frames)))
    return replace(frames[0], **fields)
