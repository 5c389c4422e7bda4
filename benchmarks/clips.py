"""Makes the videos that the benchmarks use, from the sample clips."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import chain, cycle, islice
from pathlib import Path

import av
import numpy as np

from monomocap.read.footage import open_footage

WHOLE = slice(None)
# Each scene's sample, the frames and the columns of it that are kept, and its frame rate.
SCENES = {
    "one, small": ("rotated_flag_made.mp4", WHOLE, slice(0, 320), 60),
    "one, large": ("sports2d_demo.mp4", slice(0, 34), WHOLE, 30),
    "two": ("two_overlapping.mp4", WHOLE, WHOLE, 60),
    "three": ("three_people.mp4", WHOLE, WHOLE, 60),
}
TICKS_PER_SECOND = 60_000


def write_clip(path: Path, frames: Iterable[tuple[float, np.ndarray]], prepare: Callable = lambda stream: None) -> Path:
    """Write times and RGB images as H.264, unless the file is there already."""
    if not path.exists():
        with av.open(path.with_suffix(".part"), "w", "mp4") as container:
            stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "21"})
            stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_SECOND)
            prepare(stream)
            for number, (seconds, image) in enumerate(frames):
                if number == 0:
                    stream.codec_context.height, stream.codec_context.width = image.shape[:2]
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
                frame.pts = round(seconds * TICKS_PER_SECOND)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        path.with_suffix(".part").rename(path)
    return path


def looped_clip(samples: Path, scene: str, fps: int, seconds: int, folder: Path) -> Path:
    """Play a scene forwards and backwards, dropping every second frame to halve its rate."""
    name, kept, columns, rate = SCENES[scene]

    def frames():
        images = [picture.rgb()[:, columns] for _, picture in list(open_footage(samples / name))[kept][:: rate // fps]]
        for number, image in enumerate(islice(cycle(chain(images, images[-2:0:-1])), fps * seconds)):
            yield number / fps, image

    def state_rate(stream):
        stream.codec_context.framerate = fps

    return write_clip(folder / f"{scene.replace(', ', '-')}-{fps}fps-{seconds}s.mp4", frames(), state_rate)
