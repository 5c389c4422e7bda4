"""Frames as they happen: a webcam, a stream address, or a video file played in real time."""

import errno
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.format import Flags

from monomocap.core.errors import InputError, MonomocapError
from monomocap.read.address import Address
from monomocap.read.ahead import ahead
from monomocap.read.footage import open_footage
from monomocap.read.picture import Picture
from monomocap.read.video import CONTAINERS, DECODING, open_container

# Cameras send a key frame every few seconds, so one that gives no picture for this long is gone.
TIMEOUT_S = 10.0
# Those of files, and what only cameras send. Playlists stay out, as they name other addresses.
STREAM_CONTAINERS = f"{CONTAINERS},rtsp,live_flv,mpjpeg,mjpeg,jpeg_pipe"
# FFmpeg would study a stream for five seconds before it gives the first frame.
QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0"}
# A source's clock that leaps by more than this against ours was reset, or has wrapped round.
LEAP_S = 3.0
# Frames that came in one burst are told apart by this much.
TICK_S = 1e-3
NOT_FOLLOWED = "playlists and redirections are not followed"


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a feed."""

    picture: Picture
    seconds: float
    """On the source's clock if it has one, from its first frame."""
    arrived: float
    """The Unix time at which its data came in, or were due from a file."""


Frames = Generator[Frame, None, None]
# A decoded frame, its own time if it has one, and when it came by `time.monotonic`.
_Decoded = Generator[tuple[av.VideoFrame, float | None, float], None, None]


@dataclass(frozen=True, eq=False)
class Feed:
    """A source that starts when it is iterated, and then gives the newest frame each time. The others are dropped."""

    name: str
    """Safe to show."""
    decoded: _Decoded
    image_size: tuple[int, int] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """For a file, its `source`, and `fov_deg` if it states its lens."""

    def __iter__(self) -> Frames:
        try:
            yield from ahead(self._timed(), lambda frame: True, TIMEOUT_S)
        except (TimeoutError, av.ExitError):
            raise MonomocapError(f"{self.name}: no picture came for {TIMEOUT_S:g} seconds") from None
        except av.FFmpegError as error:
            # FFmpeg's own message holds the whole address.
            raise MonomocapError(f"{self.name}: broke off ({error.strerror})") from None

    def _timed(self) -> Frames:
        """Give frames one size and increasing times, whatever the source does."""
        size, seconds, offset_s, before = self.image_size, 0.0, None, None
        with closing(self.decoded):
            for frame, own_s, came in self.decoded:
                if before is not None:
                    seconds, latest_s = seconds + max(came - before, TICK_S), seconds
                    if own_s is not None and offset_s is not None and abs(own_s + offset_s - seconds) < LEAP_S:
                        seconds = max(own_s + offset_s, latest_s + TICK_S)
                    else:
                        offset_s = None
                if offset_s is None and own_s is not None:
                    offset_s = seconds - own_s
                picture = Picture(frame, size)
                size, before = picture.size, came
                yield Frame(picture, seconds, time.time() - time.monotonic() + came)
        if before is None:
            raise InputError(f"{self.name}: ended before any picture could be decoded")


def open_feed(source: int | str | Path) -> Feed:
    """Check a webcam's number or device, a stream's address, or a video file."""
    text = str(source)
    if re.fullmatch(r"[0-9]{1,3}", text):
        return Feed(f"webcam {text}", _webcam(int(text)))
    if "://" in text:
        address = Address.parse(text)
        options = address.options | QUICK_START | {"format_whitelist": STREAM_CONTAINERS}
        return Feed(address.name, _decode(address.name, address.url, options))
    path = Path(text)
    if path.is_char_device():
        return Feed(text, _webcam(text))
    if not path.exists() and re.search(r"[@=]|^\w\w+:", text):
        raise InputError("the source is no file, and an address must start with its scheme and ://")
    footage = open_footage(path, stills=path.is_dir())
    if footage.stills:
        raise InputError(f"{path}: images cannot be played live; give a video, a webcam or an address")
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    metadata = footage.metadata | {"source": str(path.resolve())}
    return Feed(text, _decode(text, f"file:{path}", options), footage.image_size, metadata)


def _webcam(device: int | str) -> _Decoded:
    """OpenCV numbers the cameras of Linux, macOS and Windows alike, which FFmpeg does not."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Here and not on the reading thread: macOS asks for the user's permission only on the main one.
    camera = cv2.VideoCapture(device)
    if not camera.isOpened():
        raise InputError(f"webcam {device}: there is none, or it is in use, or this program may not use it")

    def frames() -> _Decoded:
        try:
            while (taken := camera.read())[0]:
                yield av.VideoFrame.from_ndarray(np.asarray(taken[1], np.uint8), "bgr24"), None, time.monotonic()
        finally:
            camera.release()
        raise MonomocapError(f"webcam {device}: stopped giving pictures")

    return frames()


def _connect(name: str, url: str, options: dict[str, str]) -> InputContainer:
    try:
        return open_container(url, container_options=options, options=DECODING, timeout=TIMEOUT_S)
    except av.ExitError:
        raise TimeoutError from None
    except (av.InvalidDataError, av.ArgumentError):
        raise InputError(f"{name}: sends no video in a known format; {NOT_FOLLOWED}") from None
    except av.FFmpegError as error:
        kind = InputError if isinstance(error, av.HTTPClientError) else MonomocapError
        # FFmpeg has this one code for many causes.
        causes = f"the host or its certificate is unknown, or it sends no video; {NOT_FOLLOWED}"
        raise kind(f"{name}: {causes if error.errno == errno.EIO else error.strerror}") from None


def _decode(name: str, url: str, options: dict[str, str]) -> _Decoded:
    container = _connect(name, url, options)
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        container.close()
        raise InputError(f"{name}: carries no video that can be decoded")
    decoder, has_clock = stream.codec_context, Flags.no_timestamps not in Flags(container.format.flags)
    # Decoding several frames at once would hold each of them back.
    decoder.thread_type, decoder.options = "SLICE", dict(DECODING)
    recorded = url.startswith("file:") or (url.startswith("http") and bool(container.size))
    # If even decoding cannot keep up, it starts again at each key frame.
    with closing(ahead(_packets(container, stream, recorded), lambda pair: pair[0].is_keyframe)) as packets:
        for packet, came in packets:
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                continue  # networks lose data, and the next key frame mends the picture
            for frame in frames:
                yield frame, frame.time if has_clock else None, came


def _packets(
    container: InputContainer, stream: av.VideoStream, recorded: bool
) -> Generator[tuple[av.Packet, float], None, None]:
    """Yield packets and when they came. Those of a recording are held until they are due."""
    with container:
        packets = container.demux(stream)
        try:
            yield from _paced(packets) if recorded else ((packet, time.monotonic()) for packet in packets)
        except av.FFmpegError as error:
            # This is how FFmpeg reports the end of an HTTP response that stated no length.
            if recorded or error.errno != errno.EIO:
                raise


def _paced(packets: Iterator[av.Packet]) -> Iterator[tuple[av.Packet, float]]:
    due, latest = time.monotonic(), None
    for packet in packets:
        if latest is not None and packet.size:
            ticks = latest.duration if packet.dts is None or latest.dts is None else packet.dts - latest.dts
            due += min(max(float((ticks or 0) * packet.time_base), 0), LEAP_S)
        time.sleep(max(due - time.monotonic(), 0))
        latest = packet
        yield packet, due
