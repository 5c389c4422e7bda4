"""Footage in which every frame shows its own number as a shade of grey, and captures that claim to come from it."""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from figures import make_capture

SIZE = (160, 90)
# More than an encoder takes for no change at all, and 30 frames still stay below white.
GREY_STEP = 8


def numbered(frame, size=SIZE):
    return np.full((size[1], size[0], 3), 20 + GREY_STEP * frame, np.uint8)


def number_of(grey):
    return round((float(grey) - 20) / GREY_STEP)


def write_clip(path, times, codec="libx264", size=SIZE, rotation=0):
    """Write frames at (T,) seconds, with reordered frames and several key frames as cameras do."""
    with av.open(str(path), "w") as container:
        container.metadata["location"] = "+48.8577+002.2950/"
        stream = container.add_stream(codec, 25, {"g": "8", "bf": "2", "sc_threshold": "1000000000", "b": "2M"})
        stream.codec_context.width, stream.codec_context.height = size
        if path.suffix != ".avi":
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, seconds in enumerate(times):
            frame = av.VideoFrame.from_ndarray(numbered(number, size), "rgb24")
            frame.pts = number if path.suffix == ".avi" else round(seconds * 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def capture_of(source, times, **metadata):
    return replace(make_capture(times=times), metadata={"source": str(source), **metadata})
