import json
import re
import struct
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from scenery import write_video

from monomocap.core import InputError
from monomocap.read.footage import open_footage
from monomocap.read.lens_tags import QUICKTIME_FOCAL_KEY
from monomocap.read.picture import Picture

FRAMES = 60
CONTAINERS = [("mp4", "libx264"), ("mkv", "libx264"), ("ts", "libx264"), ("avi", "mpeg4"), ("avi", "libx264")]


def numbered(count=FRAMES):
    """Frames whose top row gives their number by its brightness, above noise that makes each take room in a file."""
    frames = np.random.default_rng(0).integers(100, 140, (count, 48, 64, 1))
    frames[:, :16] = 10 + 4 * np.arange(count)[:, None, None, None]
    return frames.repeat(3, -1).astype(np.uint8)


def number(picture):
    return round((picture.rgb()[0].mean() - 9.5) / 4)


def marked():
    """A picture that is red in its top left corner only."""
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16, 0] = 255
    return image


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        list(open_footage(path, **options))
    message = str(caught.value)
    assert path.name in message
    assert "\n" not in message
    return message


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", numbered())


@pytest.mark.parametrize(("suffix", "codec"), [*CONTAINERS, ("h264", "libx264"), ("flv", "libx264")])
def test_every_frame_comes_in_order_and_a_part_keeps_its_clock(tmp_path, suffix, codec):
    path = write_video(tmp_path / f"clip.{suffix}", numbered(), 25, codec)
    whole, part = list(open_footage(path)), list(open_footage(path, start=1.0, end=1.4))
    assert [number(image) for _, image in whole] == list(range(FRAMES))
    assert [seconds for seconds, _ in whole] == pytest.approx(np.arange(FRAMES) / 25, abs=1e-3)
    assert [number(image) for _, image in part] == list(range(25, 35))
    assert [seconds for seconds, _ in part] == pytest.approx(np.arange(25, 35) / 25, abs=1e-3)


def test_uneven_timestamps_are_kept_and_start_at_zero(tmp_path):
    footage = open_footage(write_video(tmp_path / "clip.mkv", numbered(4), 10, ticks=[50, 51, 55, 56]))
    assert [seconds for seconds, _ in footage] == pytest.approx([0, 0.1, 0.5, 0.6])


def test_recordings_joined_byte_by_byte_keep_time_going(tmp_path):
    path = write_video(tmp_path / "clip.ts", numbered())
    path.write_bytes(path.read_bytes() * 2)
    assert [seconds for seconds, _ in open_footage(path)] == pytest.approx(np.arange(2 * FRAMES) / 30, abs=1e-3)


def test_the_true_rate_of_slow_motion_sets_the_clock(clip):
    footage = open_footage(clip, fps=120, start=0.25)
    assert json.loads(json.dumps(footage.metadata)) == {"time_scale": 4}
    assert footage.frame_count == 30
    assert [(round(seconds * 120, 6), number(image)) for seconds, image in footage] == [(n, n) for n in range(30, 60)]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_rotation_flag_is_applied(tmp_path, degrees, mirrored):
    def flag(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    footage = open_footage(write_video(tmp_path / "clip.mp4", [marked()], prepare=flag))
    expected = np.rot90(marked(), degrees // 90)[:, :: -1 if mirrored else 1]
    [(_, image)] = footage
    assert footage.image_size == expected.shape[1::-1]
    assert np.abs(image.rgb().astype(int) - expected).mean() < 5


def test_non_square_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    footage = open_footage(write_video(tmp_path / "clip.mp4", [marked()], prepare=widen))
    assert footage.image_size == (96, 48)
    assert next(iter(footage))[1].rgb().shape == (48, 96, 3)


@pytest.mark.parametrize("value", [struct.pack(">II2s", 1, 0, b"26"), struct.pack(">IIH", 21, 0, 26)])
def test_a_phone_states_its_lens_in_the_video_track(clip, value):
    def box(kind, content):
        return struct.pack(">I4s", len(content) + 8, kind) + content

    keys = box(b"keys", struct.pack(">II", 0, 2) + box(b"mdta", b"other") + box(b"mdta", QUICKTIME_FOCAL_KEY))
    tags = box(
        b"meta",
        box(b"hdlr", bytes(8) + b"mdta" + bytes(14)) + keys + box(b"ilst", box(b"\0\0\0\2", box(b"data", value))),
    )
    data = bytearray(clip.read_bytes())
    for start in (data.rindex(b"moov") - 4, data.rindex(b"trak") - 4):
        (size,) = struct.unpack_from(">I", data, start)
        struct.pack_into(">I", data, start, size + len(tags))
    clip.write_bytes(data[: start + size] + tags + data[start + size :])
    assert open_footage(clip).metadata["fov_deg"] == pytest.approx(67.3, abs=0.1)


@pytest.mark.parametrize(("suffix", "share"), [("mp4", 0.8), ("mkv", 0.01), ("avi", 0.01)])
def test_a_file_cut_before_its_index_or_first_frame_is_refused_when_opened(tmp_path, suffix, share):
    path = write_video(tmp_path / f"clip.{suffix}", numbered())
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=rf"clip\.{suffix}: .*cut short"):
        open_footage(path)


@pytest.mark.parametrize("filling", [b"", b"\0", b"\xa5"])
@pytest.mark.parametrize(("suffix", "codec"), [each for each in CONTAINERS if each[0] != "ts"])
def test_a_video_damaged_near_its_end_gives_the_frames_before_and_says_so(tmp_path, suffix, codec, filling):
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = write_video(tmp_path / f"clip.{suffix}", numbered(), codec=codec, options=options)
    data = path.read_bytes()
    kept = int(len(data) * 0.7)
    path.write_bytes(data[:kept] + filling * (len(data) - kept))
    footage = open_footage(path)
    frames = [(round(seconds * 30), number(picture)) for seconds, picture in footage]
    assert 20 < len(frames) < FRAMES
    assert all(index == shown for index, shown in frames[:20])
    assert "damaged" in footage.metadata["notes"][0]
    before = open_footage(path, end=0.3)
    assert len(list(before)) == 9
    assert "notes" not in before.metadata


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "gif", "jpg", "png"])
def test_damaged_footage_gives_pictures_or_our_own_error(tmp_path, suffix):
    path = tmp_path / f"clip.{suffix}"
    if suffix in ("mp4", "mkv", "avi"):
        write_video(path, numbered(8))
    else:
        Image.fromarray(numbered(1)[0]).save(path)
    data, random, outcomes = np.fromfile(path, np.uint8), np.random.default_rng(0), set()
    for hits in [1, 4, 300] * 10:
        damaged = data.copy()
        damaged[random.integers(len(data), size=hits)] = random.integers(256, size=hits)
        damaged.tofile(path)
        try:
            footage = open_footage(path)
            assert all(picture.rgb().shape[1::-1] == footage.image_size for _, picture in footage)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert "refused" in outcomes


@pytest.mark.parametrize(
    ("suffix", "codec", "pixels"),
    [
        ("mov", "libx265", "yuv420p10le"),
        ("mov", "prores_ks", "yuv422p10le"),
        ("mkv", "ffv1", "gray"),
        ("mkv", "ffv1", "gray16le"),
        ("avi", "mjpeg", "yuvj420p"),
        ("avi", "rawvideo", "bgr24"),
        ("webm", "libvpx-vp9", "yuv420p"),
        ("mp4", "libx264", "yuv444p"),
        ("gif", "gif", "rgb8"),
    ],
)
@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_cut_shows_the_upright_picture_in_any_format_and_odd_size(tmp_path, suffix, codec, pixels, degrees):
    size = (66, 50) if codec in ("libx265", "prores_ks") else (65, 49)
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8), size)
    with av.open(str(path := tmp_path / f"clip.{suffix}"), "w") as container:
        stream = container.add_stream(
            codec, 10, {"x265-params": "log-level=none:bframes=0"} if codec == "libx265" else {}
        )
        (stream.codec_context.width, stream.codec_context.height), stream.codec_context.pix_fmt = size, pixels
        stream.set_display_rotation(degrees, hflip=degrees == 180)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")) + stream.encode(None))
    [(_, picture)] = open_footage(path)
    whole = picture.rgb()
    assert sorted(picture.size) == sorted(size)
    assert np.abs(picture.cut(np.eye(2, 3), picture.size).astype(int) - whole)[2:-2, 2:-2].mean() < 3.5
    grey = cv2.cvtColor(whole, cv2.COLOR_RGB2GRAY)
    assert grey.mean() == pytest.approx(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).mean(), abs=8)
    assert np.abs(picture.cut_grey(np.eye(2, 3), picture.size).astype(int) - grey).mean() < 2


def test_a_cut_follows_the_colour_tags_and_is_black_outside():
    frame = av.VideoFrame.from_ndarray(np.full((8, 8, 3), (220, 40, 90), np.uint8), "rgb24")
    for space, span in (("ITU709", "MPEG"), ("ITU601", "JPEG")):
        coded = frame.reformat(format="yuv420p", dst_colorspace=space, dst_color_range=span)
        crop = Picture(coded).cut(np.eye(2, 3), (16, 8))
        assert crop[4, 4].tolist() == pytest.approx([220, 40, 90], abs=3)
        assert not crop[:, 12:].any()


def test_a_frame_past_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "vast.y4m").write_bytes(b"YUV4MPEG2 W24000 H64 F25:1\nFRAME\n")
    (tmp_path / "vast.pgm").write_bytes(b"P5 24000 64 255 ")
    (tmp_path / "vaster.pgm").write_bytes(b"P5 19000 19000 255 ")
    assert all(re.search("limit (is|of) ", refusal(tmp_path / name)) for name in ("vast.y4m", "vast.pgm", "vaster.pgm"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_picture_is_not_taken_for_a_cut(tmp_path, suffix):
    def add_sound(stream):
        sound = stream.container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        stream.container.mux(sound.encode(silence) + sound.encode())

    assert len(list(open_footage(write_video(tmp_path / f"clip.{suffix}", numbered(10), prepare=add_sound)))) == 10


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("lost.mp4", None, "no such file"),
        ("lost.png", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("notes.mp4", b"Some notes.\n" * 200, "not a video"),
        ("notes.txt", b"Some notes.\n" * 200, "not a video"),
        ("notes.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n", "not an image"),
        ("list.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nclip.mp4\n#EXT-X-ENDLIST\n", "not a video"),
        ("script.mp4", b"ffconcat version 1.0\nfile clip.mp4\n", "not a video"),
    ],
)
def test_what_is_not_footage_is_refused_even_if_it_names_some(clip, name, content, cause):
    path = clip.with_name(name)
    if content is not None:
        path.write_bytes(content)
    assert cause in refusal(path)


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    path = write_video(tmp_path / "clip.mkv", numbered(3), prepare=lambda s: s.container.metadata.update(title="cafe!"))
    assert b"cafe!" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert len(list(open_footage(path))) == 3


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "talk.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    with av.open(str(tmp_path / "talk.wav")) as source, av.open(str(tmp_path / "talk.mov"), "w") as target:
        stream = target.add_stream("aac", 8000, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    assert "not a video" in refusal(tmp_path / "talk.wav")
    assert "no video track" in refusal(tmp_path / "talk.mov")


def test_a_name_that_looks_like_an_address_or_a_pattern_is_just_a_name(clip, monkeypatch):
    monkeypatch.chdir(clip.parent)
    clip.rename("concat:été %03d.mp4")
    assert open_footage("concat:été %03d.mp4").frame_count == FRAMES


@pytest.mark.parametrize("options", [{"start": 9}, {"start": 1, "end": 1}, {"start": -1}, {"start": 1.01, "end": 1.02}])
def test_a_span_without_frames_is_refused(clip, options):
    assert "--start" in refusal(clip, **options)


@pytest.mark.parametrize("fps", [0, -5, float("nan")])
def test_a_rate_that_is_not_positive_is_refused(clip, fps):
    with pytest.raises(InputError, match="--fps"):
        open_footage(clip, fps=fps)


def test_a_folder_is_read_in_natural_order_and_needs_a_rate(tmp_path):
    for index, image in enumerate(numbered(12)):
        Image.fromarray(image).save(tmp_path / f"Frame{index}.{'PNG' if index % 2 else 'png'}")
    (tmp_path / "._Frame1.png").write_bytes(b"left by macOS")
    assert "--fps" in refusal(tmp_path)
    footage = open_footage(tmp_path, fps=10, start=0.8)
    assert [(seconds, number(image)) for seconds, image in footage] == [(0.8, 8), (0.9, 9), (1.0, 10), (1.1, 11)]


@pytest.mark.parametrize(
    ("numbers", "times"), [((7, 8, 9, 12), (0, 0.1, 0.2, 0.5)), ((1000, 1033, 1067, 1100), (0, 0.1, 0.2, 0.3))]
)
def test_missing_images_leave_a_gap_if_the_names_count_frames(tmp_path, numbers, times):
    for index in numbers:
        Image.fromarray(marked()).save(tmp_path / f"take2_{index}.png")
    assert [seconds for seconds, _ in open_footage(tmp_path, fps=10)] == pytest.approx(times)


def test_photographs_of_several_sizes_are_centred_on_one_canvas(tmp_path):
    Image.new("RGB", (80, 40), "white").save(tmp_path / "a.png")
    Image.new("L", (20, 40), "white").save(tmp_path / "b.png")
    assert "--stills" in refusal(tmp_path, fps=30)
    wide, tall = (image.rgb()[..., 0] > 0 for _, image in open_footage(tmp_path, stills=True))
    assert wide.shape == (80, 80)
    assert wide[20:60].all() and wide.sum() == 3200
    assert np.array_equal(tall, wide.T)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_a_photograph_is_turned_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(marked())).save(tmp_path / f"photo.{suffix}", exif=exif)
    footage = open_footage(tmp_path / f"photo.{suffix}")
    [(seconds, image)] = footage
    assert (seconds, footage.image_size, footage.stills) == (0, (64, 48), True)
    assert np.abs(image.rgb().astype(int) - marked()).mean() < 5


def test_sixteen_bit_grey_keeps_its_tones(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 256, np.uint16)).save(tmp_path / "deep.png")
    assert (next(iter(open_footage(tmp_path / "deep.png")))[1].rgb() == 100).all()


@pytest.mark.parametrize(
    ("tags", "fov_deg"),
    [
        ({"FocalLengthIn35mmFilm": 50}, 39.6),
        ({"FocalLength": 50.0, "FocalPlaneXResolution": 6000 / 36 * 25.4, "ExifImageWidth": 6000}, 39.6),
        ({"FocalLengthIn35mmFilm": 0, "FocalLength": 50.0}, None),
    ],
)
def test_exif_gives_the_lens(tmp_path, tags, fov_deg):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in tags.items()})
    Image.new("RGB", (40, 60)).save(tmp_path / "photo.jpg", exif=exif)
    assert open_footage(tmp_path / "photo.jpg").metadata.get("fov_deg") == pytest.approx(fov_deg, abs=0.1)


def test_a_photograph_cut_short_is_refused(tmp_path):
    path = tmp_path / "photo.jpg"
    Image.fromarray(numbered(1)[0]).save(path)
    path.write_bytes(path.read_bytes()[:-200])
    assert "truncated" in refusal(path)
