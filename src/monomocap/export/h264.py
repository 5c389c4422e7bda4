"""Writing MP4 files that browsers, phones and slide shows all play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

# The clock of MPEG, which divides evenly into the usual frame rates.
TICKS_PER_S = 90_000
# The index goes first, so that playing can start before the whole file has been read.
MP4_OPTIONS = {"movflags": "+faststart"}
# OpenCV converts colours by BT.601, and players would assume BT.709 for a large picture unless told.
COLOUR_TAGS = "colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1"


def even_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """Scale a width and height to the even numbers that H.264 needs."""
    return max(round(size[0] * scale / 2), 1) * 2, max(round(size[1] * scale / 2), 1) * 2


def write_h264(
    path: Path, pictures: Iterable[tuple[float, np.ndarray]], fps: float, size: tuple[int, int], **x264: str
) -> float:
    """Encode (H, W, 3) RGB pictures of an even `size`, each given after its time. Return the time that becomes 0."""
    first_s, tick = 0.0, -1
    durations: dict[int, int] = {}
    with av.open(f"file:{path}", "w", "mp4", MP4_OPTIONS) as container:
        options = x264 | {"x264-params": COLOUR_TAGS, "bf": "0"}  # reordered frames upset players at uneven times
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        stream.codec_context.width, stream.codec_context.height = size
        stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_S)

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts or 0)
                container.mux(packet)

        for seconds, picture in pictures:
            first_s = seconds if tick < 0 else first_s
            before, tick = tick, max(round((seconds - first_s) * TICKS_PER_S), tick + 1)
            if before in durations:
                durations[before] = tick - before
            durations[tick] = round(TICKS_PER_S / fps)
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = tick
            encode(frame)
        encode(None)
    return first_s
