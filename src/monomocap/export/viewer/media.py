"""Giving the page footage that browsers play, at the least cost: the source's own packets, or a small preview."""

import base64
import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import av

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.h264 import MP4_OPTIONS, even_size, write_h264
from monomocap.export.source import Source, find_source
from monomocap.read.video import open_container

# A page with footage up to this size still opens at once and fits in an email.
INLINE_BYTES = 12 * 2**20
# Copying is far quicker than encoding, but more than this would be a rude use of the disk.
COPY_BYTES = 500 * 2**20
# The pane is rarely wider than a preview of a video; photographs are few and looked at closely.
PREVIEW_SIDE_PX, PHOTO_SIDE_PX = 640, 1280
# The quickest encoding, without rate control, and with a key frame so often that scrubbing keeps up.
PREVIEW_X264 = {"preset": "ultrafast", "qp": "30", "g": "30"}
# What browsers decode without special hardware: two codecs, in eight bits with colour at half resolution.
PLAYABLE = (("h264", "yuv420p"), ("h264", "yuvj420p"), ("vp9", "yuv420p"))
# FFmpeg's names for the containers that give every frame its time.
TIMED = {"mp4", "matroska"}


@contextmanager
def attached_footage(capture: Capture, video: Path | None, page: Path, earlier: Path) -> Iterator[dict[str, Any]]:
    """Yield what the page needs to play the footage. If that is large, it appears beside `page` as the block ends.

    The footage's time is the capture's, times `scale`, less `offset`.
    """
    source, beside = find_source(capture, video), page.with_name(f"{page.stem}-footage.mp4")
    if source is None:
        yield {}
        return
    facts: dict[str, Any] = {"key": _key(source), "scale": source.time_scale}
    link = {"url": quote(beside.name, errors="replace")}
    if entry := _earlier(earlier / page.name, earlier / beside.name, facts["key"]):
        if "data" not in entry and earlier != page.parent:
            with replacing(beside) as footage:
                shutil.copyfile(earlier / beside.name, footage)
        yield {"video": entry if "data" in entry else entry | link}
        return
    with replacing(beside, only_if=_is_large) as footage:
        offset = None
        if source.is_video and not source.damaged:  # a browser gives up at the first packet that it cannot decode
            with suppress(av.FFmpegError):  # packets that an MP4 will not take, such as with a clock that restarts
                offset = _copy(source, footage.absolute())
        facts["offset"] = _preview(source, capture, footage.absolute()) if offset is None else offset
        facts["bytes"] = footage.stat().st_size
        yield {
            "video": facts | (link if _is_large(footage) else {"data": base64.b64encode(footage.read_bytes()).decode()})
        }


def _is_large(footage: Path) -> bool:
    return footage.stat().st_size > INLINE_BYTES


def _key(source: Source) -> str:
    """Return a digest that changes with the source's files and with the stretch that is shown."""
    files = sorted(source.path.iterdir()) if source.path.is_dir() else [source.path]
    stamps = [
        (file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        for file in files
        if file.is_file()
    ]
    return hashlib.sha256(ascii((stamps, source.time_scale)).encode() + source.timestamps.tobytes()).hexdigest()


def _earlier(page: Path, beside: Path, key: str) -> dict[str, Any] | None:
    """Return the entry of the page that is about to be replaced, if it has the same footage still."""
    with suppress(OSError, ValueError, KeyError):
        if found := re.search(rb'"video":(\{"key":"' + key.encode() + rb'"[^}]*\})', page.read_bytes()):
            entry = json.loads(found[1])
            return entry if "data" in entry or entry["bytes"] == beside.stat().st_size else None
    return None


def _copy(source: Source, path: Path) -> float | None:
    """Copy the captured stretch of an MP4, MOV, MKV or WebM, without sound or tags such as the place.

    Return the source's time at which the copy starts, or None if the source is not fit to be copied.
    """
    with open_container(f"file:{source.path}") as container:
        stream = container.streams.video[0]
        codec, tick_s, origin = stream.codec_context, float(stream.time_base or 0), stream.start_time or 0
        if TIMED.isdisjoint(container.format.name.split(",")) or (codec.name, codec.pix_fmt) not in PLAYABLE:
            return None
        first, last = (origin + round(seconds / tick_s) for seconds in source.timestamps[[0, -1]])
        length_s = (container.duration or 0) / av.time_base
        if source.path.stat().st_size * (min((last - first) * tick_s / length_s, 1) if length_s else 1) > COPY_BYTES:
            return None
        container.seek(first, stream=stream)
        with av.open(f"file:{path}", "w", "mp4", MP4_OPTIONS) as output:
            copy, start = output.add_stream_from_template(stream), None
            for index, packet in enumerate(container.demux(stream)):
                if packet.pts is None or (packet.dts is not None and packet.dts > last):
                    break
                start = packet.pts if start is None else start
                # Matroska stores no decoding times, and FFmpeg cannot work out the first few.
                ahead = round((index - codec.reorder_depth) / float(stream.guessed_rate or 1) / tick_s)
                packet.dts = ahead if packet.dts is None else packet.dts - start
                packet.pts, packet.stream = packet.pts - start, copy
                output.mux(packet)
    return None if start is None else (start - origin) * tick_s


def _preview(source: Source, capture: Capture, path: Path) -> float:
    """Encode the captured frames small. Return the source's time at which the preview starts."""
    whole = source.footage.image_size
    size = even_size(whole, min((PHOTO_SIDE_PX if source.footage.stills else PREVIEW_SIDE_PX) / max(whole), 1))
    pictures = ((seconds, picture.scaled(size)) for seconds, picture in source.footage)
    return write_h264(path, pictures, capture.fps / source.time_scale, size, **PREVIEW_X264)
