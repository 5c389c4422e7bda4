"""From a webcam, a stream or a playing file to poses."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from monomocap.core import Camera, Capture, Keypoints, MonomocapError
from monomocap.detect import Detector, load_detector
from monomocap.detect.blazepose.people import BlazePose
from monomocap.lift import open_lifter
from monomocap.live import DELAY_S
from monomocap.live.stream import Stream
from monomocap.options import Solving
from monomocap.read.picture import Picture
from monomocap.read.stream import Frame, open_feed

# BlazePose searches for newcomers in proportion to the time that has passed. Told of all the time that dropped frames
# took, it would work longer still and drop yet more, so its clock moves on by at most this much a frame.
LONGEST_STEP_S = 0.1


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
    find = _finding(finder)
    waiting: deque[Frame] = deque()

    def delivered(captures: list[Capture]) -> Iterator[Capture]:
        for capture in captures:
            frame = waiting.popleft()
            capture = replace(capture, metadata=capture.metadata | {"arrived": frame.arrived})
            if on_picture is not None:
                on_picture(frame.picture, capture)
            yield capture

    stream, failure = None, None
    try:
        with closing(iter(feed)) as frames:
            for frame in frames:
                stream = stream or Stream(
                    *(finder.joint_names, frame.picture.size, camera, fov, camera_height, heights, model),
                    camera_name=camera_name,
                    delay=delay,
                    metadata=feed.metadata,
                    on_keypoints=on_keypoints,
                )
                waiting.append(frame)
                yield from delivered(stream.push(find(frame), frame.seconds, frame.picture))
    except MonomocapError as error:
        failure = error  # the frames from before the source broke off are still good
    yield from delivered(stream.flush() if stream else [])
    if failure is not None:
        raise failure


def _finding(detector: Detector) -> Callable[[Frame], np.ndarray]:
    """Return what finds the (N, K, 3) people of one frame after another."""
    if not isinstance(detector, BlazePose):
        return lambda frame: detector(frame.picture.rgb(), frame.seconds)
    latest_s = own_s = 0.0

    def find(frame: Frame) -> np.ndarray:
        nonlocal latest_s, own_s
        latest_s, own_s = frame.seconds, own_s + min(frame.seconds - latest_s, LONGEST_STEP_S)
        return detector(frame.picture, own_s)

    return find
