"""Giving the page footage that browsers play, at the least cost: the source's own packets, or a small preview."""

import base64
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import av

from monomocap.core import Capture
from monomocap.export.h264 import MP4_OPTIONS, even_size, resized, write_h264
from monomocap.export.source import Source, find_source

# A page with footage up to this size still opens at once and fits in an email.
INLINE_BYTES = 12 * 2**20
# Copying is far quicker than encoding, but more than this would be a rude use of the disk.
COPY_BYTES = 500 * 2**20
# The pane is rarely wider than a preview of a video; photographs are few and looked at closely.
PREVIEW_SIDE_PX, PHOTO_SIDE_PX = 640, 1280
# The quickest encoding, with a key frame so often that scrubbing keeps up.
PREVIEW_X264 = {"preset": "ultrafast", "crf": "28", "g": "30"}
# What browsers decode without special hardware: two codecs, in eight bits with colour at half resolution.
PLAYABLE = (("h264", "yuv420p"), ("h264", "yuvj420p"), ("vp9", "yuv420p"))


def attach_footage(capture: Capture, video: Path | None, page: Path) -> dict[str, Any]:
    """Return what the page needs to play the footage, having written that beside `page` if it is large.

    The footage's time is the capture's, times `scale`, less `offset`.
    """
    source = find_source(capture, video)
    if source is None:
        return {}
    page.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=page.parent) as folder:
        footage, offset = Path(folder, "footage.mp4").absolute(), None
        if source.is_video:
            with suppress(av.FFmpegError):  # packets that an MP4 will not take, such as with a clock that restarts
                offset = _copy(source, footage)
        clock = {"scale": source.time_scale, "offset": _preview(source, capture, footage) if offset is None else offset}
        if footage.stat().st_size <= INLINE_BYTES:
            return {"video": clock | {"data": base64.b64encode(footage.read_bytes()).decode()}}
        beside = footage.replace(page.with_name(f"{page.stem}-footage.mp4"))
    return {"video": clock | {"url": quote(beside.name, errors="replace")}}


def _copy(source: Source, path: Path) -> float | None:
    """Copy the captured stretch of an MP4 or MOV, without sound or tags such as the place.

    Return the source's time at which the copy starts, or None if the source is not fit to be copied.
    """
    with av.open(f"file:{source.path}", metadata_errors="replace") as container:
        stream = container.streams.video[0]
        codec, tick_s, origin = stream.codec_context, float(stream.time_base or 0), stream.start_time or 0
        if "mp4" not in container.format.name or (codec.name, codec.pix_fmt) not in PLAYABLE:
            return None
        first, last = (origin + round(seconds / tick_s) for seconds in source.timestamps[[0, -1]])
        if sum(entry.size for entry in stream.index_entries if first <= entry.timestamp <= last) > COPY_BYTES:
            return None
        container.seek(first, stream=stream)
        with av.open(f"file:{path}", "w", "mp4", MP4_OPTIONS) as output:
            copy, start = output.add_stream_from_template(stream), None
            for packet in container.demux(stream):
                if packet.pts is None or packet.dts is None or packet.dts > last:
                    break
                start = packet.pts if start is None else start
                packet.pts, packet.dts, packet.stream = packet.pts - start, packet.dts - start, copy
                output.mux(packet)
    return None if start is None else (start - origin) * tick_s


def _preview(source: Source, capture: Capture, path: Path) -> float:
    """Encode the captured frames small. Return the source's time at which the preview starts."""
    size = source.footage.image_size
    size = even_size(size, min((PHOTO_SIDE_PX if source.footage.stills else PREVIEW_SIDE_PX) / max(size), 1))
    pictures = (resized(picture, size) for picture in source.pictures())
    write_h264(path, pictures, source.timestamps, capture.fps / source.time_scale, size, **PREVIEW_X264)
    return float(source.timestamps[0])
