"""From a webcam, a stream or a playing file to poses."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from monomocap.core import Camera, Capture, Keypoints
from monomocap.detect import Detector, load_detector
from monomocap.detect.appearance import describe
from monomocap.lift import open_lifter
from monomocap.live import DELAY_S
from monomocap.live.stream import Stream
from monomocap.options import Solving
from monomocap.read.picture import Picture
from monomocap.read.stream import Frame, open_feed


def watch(
    source: int | str | Path,
    camera: str | Path | Camera | None = None,
    fov: float | None = None,
    camera_height: float | None = None,
    heights: Mapping[int, float] | None = None,
    model: str | Path = "scene",
    detector: str | Detector = "blazepose",
    *,
    camera_name: str | None = None,
    detector_weights: Path | None = None,
    delay: float = DELAY_S,
    on_picture: Callable[[Picture, Capture], None] | None = None,
    on_keypoints: Callable[[Keypoints], None] | None = None,
) -> Generator[Capture, None, None]:
    """Yield a `Capture` of one frame for each frame of a webcam, a stream's address, or a video played in real time.

    Frames that come while the last is still being worked on, here or by the caller, are dropped. `on_picture` gets
    each capture with its picture. The other options are those of `Stream` and `monomocap.run`.
    """
    feed = open_feed(source)
    # Whatever is slow to load, or may be refused, comes before the source starts.
    open_lifter(Solving(camera, fov, camera_height, heights or {}, model).model)
    finder = load_detector(detector, detector_weights) if isinstance(detector, str) else detector
    finder.reset()
    waiting: deque[Frame] = deque()

    def delivered(captures: list[Capture]) -> Iterator[Capture]:
        for capture in captures:
            frame = waiting.popleft()
            capture = replace(capture, metadata={"arrived": frame.arrived})
            if on_picture is not None:
                on_picture(frame.picture, capture)
            yield capture

    stream = None
    with closing(iter(feed)) as frames:
        for frame in frames:
            stream = stream or Stream(
                *(finder.joint_names, frame.picture.size, camera, fov, camera_height, heights, model),
                camera_name=camera_name,
                delay=delay,
                metadata=feed.metadata,
                on_keypoints=on_keypoints,
            )
            image = frame.picture.rgb()
            found = finder(image, frame.seconds)
            waiting.append(frame)
            yield from delivered(stream.push(found, frame.seconds, describe(image, found, finder.joint_names)))
    yield from delivered(stream.flush() if stream else [])
