"""Video files, decoded by FFmpeg into pictures on the file's own clock."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from monomocap.core import limits
from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file
from monomocap.core.inference import usable_cores
from monomocap.read.picture import Picture, orientation

# Only containers that hold their own frames. Playlists and scripts (HLS, DASH, concat) name other files and hosts.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,ivf,cine,yuv4mpegpipe,h264,hevc,m4v,mpegvideo"
DECODING: dict[str, Any] = {"max_pixels": str(limits.IMAGE_PIXELS)}
# FFmpeg opens these photographs as MP4 and would return one tile of them.
HEIF_BRANDS = ("heic", "heix", "mif1")
# A whole file ends within a few frames of the length in its header, which muxers round in several ways.
SHORTFALL_FRAMES = 4
# Stated rates further apart than this mean a variable rate, for which only the average is meaningful.
NOMINAL_RATE_TOLERANCE = 0.2
# A clock that steps back further than this was restarted, as in recordings joined byte by byte.
CLOCK_RESET_S = 0.5
# Containers without an index land after the time asked for, so seeking starts again from ever earlier.
SEEK_MARGINS_S = (0, 1, 4, 16)
# More than 1440p has.
LARGE_PIXELS = 4e6
# Far below any frame's duration, and above the rounding of a time that a user types or a container stores.
SAME_TIME_S = 1e-6


def open_container(url: str, **options: Any) -> InputContainer:
    """Open something for FFmpeg to read, even if its tags are not UTF-8."""
    # From version 19, PyAV does so unasked and no longer has the option.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The .* did not use these options")  # those of other protocols and codecs
        return av.open(url, "r", **options, **lenient)


class Video:
    """A video file that has been checked and measured. Times are the file's seconds from its first frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short_s: float | None = None
        """Where the data stop, if the header promises more."""
        self.damaged_s: float | None = None
        """The time of the last good frame before damage, once reading has met any."""
        self._origin_s = 0.0
        with self._opened() as (container, stream):
            first = next(self._decoded(container, stream), None)
            if first is None:
                raise InputError(f"{path}: no frame of the video can be decoded; the file is damaged or cut short")
            self.rate = _frame_rate(stream)
            self._origin_s = first.time or 0.0
            self._seekable = first.time is not None and container.duration is not None
            # Stretching the shorter side of non-square pixels loses no detail.
            stretch = float(stream.sample_aspect_ratio or 1)
            size = round(first.width * max(stretch, 1)), round(first.height / min(stretch, 1))
            self.image_size = size[::-1] if orientation(first)[0] else size
            _check_size(path, self.image_size)
            self.frame_count: int | None = stream.frames or None
            self.duration_s = _stated_duration_s(container, stream)
            if (stop_s := self._data_stop_s(container, stream)) is not None:
                self.cut_short_s = max(stop_s - self._origin_s, 0)

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[tuple[float, Picture]]:
        """Yield the time and picture of each frame from `start_s` up to, but not including, `end_s`."""
        for seconds, frame in self._from_key_frame_before(start_s):
            if seconds >= end_s - SAME_TIME_S:
                return
            if seconds >= start_s - SAME_TIME_S:
                yield seconds, Picture(frame, self.image_size)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        check_file(self.path)
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
        try:
            container = open_container(f"file:{self.path}", container_options=options, options=DECODING)
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: {_why_unreadable(self.path, error)}") from error
        with container:
            if container.metadata.get("major_brand") in HEIF_BRANDS:
                raise InputError(f"{self.path}: HEIC photographs are not read; export it as JPEG")
            streams = [each for each in container.streams.video if Disposition.attached_pic not in each.disposition]
            if not streams:
                raise InputError(f"{self.path}: holds no video track")
            if (decoder := streams[0].codec_context) is None:
                raise InputError(f"{self.path}: the video's codec is unknown, or its header is damaged")
            _check_size(self.path, (decoder.width or 1, decoder.height or 1))
            decoder.thread_type, decoder.options = "AUTO", dict(DECODING)
            # Half of the cores are left to whatever the frames are for, unless they are so large that it would wait.
            decoder.thread_count = max(usable_cores() // (2 if decoder.width * decoder.height < LARGE_PIXELS else 1), 1)
            yield container, streams[0]

    def _decoded(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """Yield every frame that can be decoded, and note where the first that cannot be lies."""
        latest = None

        def note_damage() -> None:
            # A recording may begin between key frames, with packets that refer to pictures it never had.
            if latest is not None and self.damaged_s is None:
                self.damaged_s = (latest.time or 0.0) - self._origin_s

        for packet in _packets(container, stream, note_damage):
            if packet is not None and packet.is_corrupt and self.cut_short_s is not None:
                continue
            try:
                for frame in stream.decode(packet):
                    if frame.is_corrupt:
                        note_damage()
                    else:
                        yield (latest := frame)
            except av.FFmpegError:
                note_damage()

    def _from_key_frame_before(self, start_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        for target_s in [start_s - margin for margin in SEEK_MARGINS_S if self._seekable and start_s > margin] + [0]:
            with self._opened() as (container, stream):
                if target_s:
                    with suppress(av.FFmpegError):
                        container.seek(round((target_s + self._origin_s) * av.time_base))
                timed = self._timed(self._decoded(container, stream))
                first = next(timed, None)
                if first is not None and (first[0] <= start_s + SAME_TIME_S or not target_s):
                    yield first
                    yield from timed
                    return

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Give frames strictly increasing times, also where the file's are missing, repeated or restarted."""
        period_s, offset_s = 1 / self.rate, -self._origin_s
        latest_s = -period_s
        for frame in frames:
            seconds = latest_s + period_s if frame.time is None else frame.time + offset_s
            if seconds < latest_s - CLOCK_RESET_S:
                offset_s += latest_s + period_s - seconds
                seconds = latest_s + period_s
            latest_s = seconds if seconds > latest_s + SAME_TIME_S else latest_s + period_s / 2
            yield latest_s, frame

    def _data_stop_s(self, container: InputContainer, stream: av.VideoStream) -> float | None:
        """Return the time at which the data stop, if the header promises more."""
        if "mp4" in container.format.name:
            size = self.path.stat().st_size
            lost = next((entry for entry in stream.index_entries if entry.pos + entry.size > size), None)
            return None if lost is None else float(lost.timestamp * (stream.time_base or 0))
        if self.duration_s is None:
            return None
        whole_s = self.duration_s - SHORTFALL_FRAMES / self.rate
        # The file is read from its beginning only when a look at its end finds too little.
        for target_s in (self._origin_s + whole_s, 0):
            with self._opened() as (container, _):
                if (reached_s := _last_packet_s(container, target_s)) >= whole_s:
                    return None
        return reached_s


def _packets(
    container: InputContainer, stream: av.VideoStream, note_damage: Callable[[], None]
) -> Iterator[av.Packet | None]:
    """Yield the packets, and then None, which makes the decoder give up the frames that it holds."""
    try:
        for packet in container.demux(stream):
            if packet.size:
                yield packet
    except av.FFmpegError:
        note_damage()
    yield None


def _check_size(path: Path, size: tuple[int, int]) -> None:
    with blaming(path):
        checked_image_size(size)


def _why_unreadable(path: Path, error: av.FFmpegError) -> str:
    if isinstance(error, PermissionError):
        return "may not be read (permission denied)"
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:8] == b"ftyp" or head[8:] == b"AVI " or head[:4] == b"\x1aE\xdf\xa3":
        return "the video is cut short or damaged: its header or index is incomplete"
    return "not a video in a known format, nor named as an image"


def _frame_rate(stream: av.VideoStream) -> float:
    """The rate at which frames were taken; the average falls below it when some were dropped."""
    nominal = float(stream.guessed_rate or stream.average_rate or 25)
    average = float(stream.average_rate or nominal)
    return nominal if abs(nominal / average - 1) < NOMINAL_RATE_TOLERANCE else average


def _stated_duration_s(container: InputContainer, stream: av.VideoStream) -> float | None:
    # FFmpeg shortens an AVI's duration in proportion to the bytes that are missing, but not its count of frames.
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def _last_packet_s(container: InputContainer, from_s: float) -> float:
    """Return the time at which the last packet of any stream ends, reading from `from_s` without decoding."""
    reached_s = 0.0
    with suppress(av.FFmpegError):
        if from_s > 0:
            container.seek(round(from_s * av.time_base))
        for packet in container.demux():
            if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                reached_s = max(reached_s, float((ticks + (packet.duration or 0)) * packet.time_base))
    return reached_s
