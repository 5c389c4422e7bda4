import socket
import threading
import traceback
from contextlib import closing
from itertools import chain

import av
import cameras
import cv2
import numpy as np
import pytest
from counting_clips import SIZE, number_of, numbered, write_clip

from monomocap.core import InputError, MonomocapError
from monomocap.read import stream
from monomocap.read.address import Address
from monomocap.read.ahead import ahead
from monomocap.read.stream import open_feed

FRAMES = 12
SECRETS = "admin:hunter2@{}/key-swordfish?token=opensesame"


def images():
    return map(numbered, range(FRAMES))


def played(source):
    """Return the times and numbers of the frames that were not dropped."""
    frames = list(open_feed(source))
    return np.array([frame.seconds for frame in frames]), [number_of(frame.picture.rgb().mean()) for frame in frames]


def refusal(source, kind=MonomocapError):
    """Return an error's message, having checked that not even its traceback holds a secret."""
    with pytest.raises(kind) as caught:
        played(source)
    shown = "".join(traceback.format_exception(caught.value))
    assert not any(secret in shown for secret in ("hunter2", "swordfish", "opensesame"))
    return str(caught.value)


def test_what_was_overtaken_is_dropped_and_the_rest_keeps_its_order():
    taken, finished = threading.Event(), threading.Event()

    def items():
        yield 0
        taken.wait()
        yield from range(1, 9)
        finished.set()

    reading = ahead(items(), lambda item: item % 3 == 0)
    assert next(reading) == 0
    taken.set()
    finished.wait()
    assert list(reading) == [6, 7, 8]


def test_leaving_early_closes_the_source():
    closed = threading.Event()

    def endless():
        try:
            while not closed.wait(0.001):
                yield 0
        finally:
            closed.set()

    with closing(ahead(endless(), lambda item: True)) as reading:
        next(reading)
    assert closed.wait(60)


def test_a_file_plays_upright_on_its_own_clock_to_its_last_frame(tmp_path):
    times = np.cumsum([0, *[0.02, 0.05] * 5, 0.02])
    path = write_clip(tmp_path / "my clip.mp4", times, rotation=90)
    frames = list(open_feed(path))
    numbers = [number_of(frame.picture.rgb().mean()) for frame in frames]
    assert numbers[-1] == FRAMES - 1
    assert [frame.seconds for frame in frames] == pytest.approx(times[numbers], abs=1e-6)
    assert frames[0].picture.size == SIZE[::-1]


@pytest.mark.parametrize(
    ("scheme", "server", "container"),
    [("tcp", cameras.tcp, "mpegts"), ("HTTP", cameras.http, "flv"), ("rtsp", cameras.rtsp, "rtp")],
)
def test_a_stream_gives_its_frames_with_their_own_times(scheme, server, container):
    with cameras.serving(server(cameras.encoded(images(), container))) as place:
        seconds, numbers = played(f"{scheme}://{place}")
    assert numbers[-1] >= FRAMES - 2
    assert seconds == pytest.approx(np.array(numbers) / cameras.FPS, abs=0.04)


def test_a_stream_without_a_clock_gets_increasing_times():
    with cameras.serving(cameras.http(cameras.encoded(images(), "mpjpeg", "mjpeg"))) as place:
        seconds, numbers = played(f"http://{place}")
    assert numbers[-1] == FRAMES - 1
    assert (np.diff(seconds) > 0).all()


def test_a_clock_that_restarts_or_leaps_is_carried_on():
    frame = av.VideoFrame(16, 16)
    clock = [(100.0, 0.0), (100.1, 0.13), (5.0, 0.2), (5.1, 0.31), (900.0, 0.4), (900.0, 0.4), (None, 0.5)]
    timed = stream.Feed("camera", ((frame, own, came) for own, came in clock))._timed()
    assert [each.seconds for each in timed] == pytest.approx([0, 0.1, 0.17, 0.27, 0.36, 0.361, 0.461])


def test_udp_is_received_on_the_named_interface():
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.bind(("127.0.0.1", 0))
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        datagrams, done = list(chain(*cameras.encoded(images()))), threading.Event()

        def send():
            while not done.wait(0.05):
                for datagram in datagrams:
                    sender.sendto(datagram, ("127.0.0.1", port))

        (thread := threading.Thread(target=send)).start()
        try:
            with closing(iter(open_feed(f"udp://127.0.0.1:{port}"))) as frames:
                assert next(frames).picture.size == SIZE
        finally:
            done.set()
            thread.join()
    assert Address.parse(f"udp://127.0.0.1:{port}").options["localaddr"] == "127.0.0.1"


def test_playlists_redirections_and_proxies_lead_nowhere_else(monkeypatch):
    visits = []
    with cameras.serving(cameras.http(cameras.encoded(images()), requests=visits)) as other:
        monkeypatch.setenv("http_proxy", f"http://{other}")
        monkeypatch.setenv("no_proxy", "")
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{other}/a.ts\n#EXT-X-ENDLIST\n"
        with cameras.serving(cameras.http([[playlist.encode()]])) as place:
            assert "playlists" in refusal(f"http://{place}/live.m3u8", InputError)
        with cameras.serving(cameras.http([], status="302 Found", headers=f"Location: http://{other}/\r\n")) as place:
            assert "redirection" in refusal(f"http://{SECRETS.format(place)}")
        moved = f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: rtsp://{other}/\r\n\r\n".encode()
        with cameras.serving(lambda client: cameras.request(client) and client.sendall(moved)) as place:
            assert "redirection" in refusal(f"rtsp://{SECRETS.format(place)}")
    assert visits == []


def test_errors_name_the_host_and_no_secret():
    with cameras.serving(cameras.http([], status="401 Unauthorized")) as place:
        message = refusal(f"http://{SECRETS.format(place)}", InputError)
    assert message.startswith(f"http://{place}: ") and "401" in message
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in refusal("rtsp://" + SECRETS.format(f"127.0.0.1:{deaf.getsockname()[1]}"))


@pytest.mark.parametrize("start", ["rtsp:/", "", "ftp://", "file://", "rtsp://admin:pass/"])
def test_a_mistyped_address_is_refused_without_being_repeated(start):
    with pytest.raises(InputError) as caught:
        open_feed(start + SECRETS.format("127.0.0.1"))
    assert "hunter2" not in str(caught.value) and "pass/" not in str(caught.value)


def test_a_password_that_looks_like_a_port_is_not_shown():
    assert "1234" not in repr(Address.parse("rtsp://admin:1234/5@127.0.0.1/live"))


def test_a_silent_stream_times_out(monkeypatch):
    monkeypatch.setattr(stream, "TIMEOUT_S", 0.2)
    with cameras.serving(lambda connection: connection.recv(1)) as place:
        assert refusal(f"tcp://{place}") == f"tcp://{place}: no picture came for 0.2 seconds"


def test_what_is_not_a_video_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), numbered(0))
    for name, cause in (("photo.png", "images cannot be played"), (".", "images cannot"), ("no.mp4", "no such file")):
        with pytest.raises(InputError, match=cause):
            open_feed(tmp_path / name)


class Webcam:
    """Stands in for OpenCV's camera: number 1 shows blue until it is unplugged."""

    def __init__(self, device):
        self.device, self.left = device, 3

    def isOpened(self):
        return self.device == 1

    def read(self):
        self.left -= 1
        return self.left >= 0, np.full((48, 64, 3), (255, 0, 0), np.uint8)

    def release(self):
        pass


def test_a_webcam_gives_rgb_and_says_when_it_is_missing_or_unplugged(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    assert refusal(0, InputError).startswith("webcam 0: there is none")
    frames = iter(open_feed("1"))
    assert next(frames).picture.rgb()[0, 0].tolist() == [0, 0, 255]
    with pytest.raises(MonomocapError, match="webcam 1: stopped"):
        list(frames)
