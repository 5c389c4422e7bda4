"""What the viewer's files hold. test_viewer_browser.py drives the page."""

import base64
import html
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from counting_clips import capture_of, write_clip
from figures import make_capture, walker

from monomocap.export import export
from monomocap.export.viewer import media, notebook_html, write_viewer
from monomocap.export.viewer.page import WEB
from monomocap.read.footage import open_footage
from monomocap.read.picture import Picture

TIMES = np.arange(30) / 25


def data_in(page):
    return json.loads(re.search(r'id="capture">(.*?)</script>', page.read_text("utf-8"))[1])


def footage_in(page):
    return av.open(io.BytesIO(base64.b64decode(data_in(page)["video"]["data"])))


def test_the_page_names_the_source_but_neither_its_folders_nor_its_place(tmp_path):
    (tmp_path / "private").mkdir()
    clip = write_clip(tmp_path / "private" / "walk.mp4", TIMES)
    page = tmp_path / "out" / "viewer.html"
    write_viewer(capture_of(clip, TIMES, options={"camera": str(clip.parent / "lens.toml")}), page)
    assert "<h1>walk.mp4</h1>" in page.read_text("utf-8")
    assert "private" not in page.read_text("utf-8")
    assert "location" in av.open(str(clip)).metadata
    assert "location" not in footage_in(page).metadata
    assert list(page.parent.iterdir()) == [page]


def test_a_source_on_windows_is_named_without_its_folders():
    assert "Users" not in notebook_html(capture_of(r"C:\Users\me\walk.mp4", TIMES))


@pytest.mark.parametrize(("name", "codec"), [("a.mov", "libx264"), ("a.mkv", "libx264"), ("a.webm", "libvpx-vp9")])
def test_playable_footage_is_copied_and_only_around_the_captured_stretch(tmp_path, name, codec):
    clip = write_clip(tmp_path / name, TIMES, codec)
    write_viewer(capture_of(clip, TIMES[10:14]), tmp_path / "viewer.html")
    own, copied = (
        [bytes(packet) for packet in file.demux() if packet.size]
        for file in (av.open(str(clip)), footage_in(tmp_path / "viewer.html"))
    )
    assert 4 <= len(copied) < 12
    assert set(copied) <= set(own)


def test_footage_too_large_to_copy_becomes_a_small_preview(tmp_path, monkeypatch):
    monkeypatch.setattr(media, "COPY_BYTES", 10)
    clip = write_clip(tmp_path / "walk.mp4", TIMES[:3], size=(1280, 720))
    write_viewer(capture_of(clip, TIMES[:3]), tmp_path / "viewer.html")
    assert [frame.width for frame in footage_in(tmp_path / "viewer.html").decode()] == [640] * 3


@pytest.mark.parametrize("inline_bytes", [0, media.INLINE_BYTES])
def test_a_preview_is_encoded_again_only_when_it_would_differ_or_is_gone(tmp_path, monkeypatch, inline_bytes):
    encoded, write_h264 = [], media.write_h264
    monkeypatch.setattr(media, "INLINE_BYTES", inline_bytes)
    monkeypatch.setattr(media, "write_h264", lambda *given, **x264: encoded.append(1) or write_h264(*given, **x264))
    clip, page = write_clip(tmp_path / "walk.avi", TIMES, "mpeg4"), tmp_path / "viewer.html"

    def encodes(times):
        encoded.clear()
        write_viewer(capture_of(clip, times), page)
        return bool(encoded)

    assert encodes(TIMES)
    first = page.read_bytes()
    assert not encodes(TIMES) and page.read_bytes() == first
    assert encodes(TIMES[3:])
    write_clip(clip, TIMES, "mpeg4", size=(320, 180))
    assert encodes(TIMES[3:])
    (tmp_path / "viewer-footage.mp4").unlink(missing_ok=True)
    assert encodes(TIMES[3:]) == (inline_bytes == 0)


@pytest.mark.parametrize("inline_bytes", [0, media.INLINE_BYTES])
def test_a_page_that_will_replace_one_in_another_folder_takes_its_footage(tmp_path, monkeypatch, inline_bytes):
    monkeypatch.setattr(media, "INLINE_BYTES", inline_bytes)
    capture = capture_of(write_clip(tmp_path / "walk.avi", TIMES, "mpeg4"), TIMES)
    export(capture, ["viewer"], tmp_path / "old")
    monkeypatch.delattr(media, "write_h264")
    export(capture, ["viewer"], tmp_path / "new", earlier=tmp_path / "old")
    old, new = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in ("old", "new"))
    assert new == old and ("viewer-footage.mp4" in new) == (inline_bytes == 0)


def test_a_damaged_video_gets_footage_and_an_overlay_that_decode_to_the_end(tmp_path):
    clip = write_clip(tmp_path / "walk.mp4", TIMES)
    with av.open(str(clip)) as container, clip.open("r+b") as file:
        file.seek(list(container.demux())[-4].pos)
        file.write(b"\xff" * 8)
    footage = open_footage(clip)
    times = [seconds for seconds, _ in footage]
    assert len(times) < len(TIMES)
    page, overlay = export(capture_of(clip, times, **footage.metadata), ["viewer", "overlay"], tmp_path)
    for video in (footage_in(page), av.open(str(overlay))):
        assert [frame.time for frame in video.decode()] == pytest.approx(times, abs=0.001)


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv420p10le", "bgr24", "gray"])
@pytest.mark.parametrize("colorspace", ["ITU601", "ITU709"])
@pytest.mark.parametrize("size", [(32, 16), (64, 32)])
def test_a_scaled_picture_keeps_its_colours(layout, colorspace, size):
    pixels = np.full((32, 64, 3), (220, 60, 30), np.uint8)
    picture = Picture(av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=layout, dst_colorspace=colorspace))
    np.testing.assert_allclose(picture.scaled(size), picture.rgb()[: size[1], : size[0]].astype(int), atol=4)


@pytest.mark.parametrize("source", ["gone.mp4", "keypoints.json", "notes.mp4"])
def test_a_source_without_pixels_gives_a_page_without_footage(tmp_path, source):
    for name in ("keypoints.json", "notes.mp4"):
        (tmp_path / name).write_text("{}")
    write_viewer(capture_of(tmp_path / source, TIMES), tmp_path / "viewer.html")
    assert "video" not in data_in(tmp_path / "viewer.html")


def test_a_row_takes_a_third_of_the_room_that_its_positions_do_in_memory(tmp_path):
    times = np.arange(900) / 30
    capture = make_capture([walker(times, phase=0.1), walker(times, heading_deg=10)], times)
    write_viewer(capture, tmp_path / "viewer.html")
    assert len(json.dumps(data_in(tmp_path / "viewer.html"))) < capture.positions.nbytes / 3


def test_the_notebook_gets_one_frame_that_no_name_can_break_out_of():
    capture = replace(make_capture(), metadata={"source": '"><b>.mp4'})
    (document,) = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', notebook_html(capture)).groups()
    assert "<h1>&quot;&gt;&lt;b&gt;.mp4</h1>" in html.unescape(document)


def test_the_bundle_is_the_pinned_three_with_its_licence():
    pinned = json.loads((Path(__file__).parents[2] / "viewer" / "package.json").read_text())["dependencies"]["three"]
    licence = (WEB / "vendor" / "three.LICENSE").read_text("utf-8")
    assert (WEB / "vendor" / "three.js").read_text("utf-8").startswith(f"/*! three.js {pinned}\n\n{licence}")
