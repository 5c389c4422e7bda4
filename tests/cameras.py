"""Network cameras on loopback. Each serves one client, and plays as its `wait(frame)` lets it."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

FPS = 30
# As cameras encode: no reordered frames, and a key frame every second.
X264 = {"preset": "ultrafast", "tune": "zerolatency", "g": str(FPS), "x264-params": "repeat-headers=1"}
SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
SDP += "a=fmtp:96 packetization-mode=1\r\n"


class Chunks(list):
    write = list.append


def encoded(images, container="mpegts", codec="libx264"):
    """Return, for each (H, W, 3) image, the list of writes that carry it."""
    writes, frames = Chunks(), []
    options = {"flush_packets": "1"}
    with av.open(writes, "w", container, options, buffer_size=1316) as output:
        stream = None
        for number, image in enumerate(images):
            if stream is None:
                stream = output.add_stream(codec, FPS, X264 if codec == "libx264" else {})
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
                stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            output.mux(stream.encode(frame))
            frames.append(writes[:])
            writes.clear()
    return frames


@contextmanager
def serving(answer):
    """Yield the `host:port` at which `answer(connection)` is called for each client."""

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as connection, suppress(OSError):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    answer(connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.shutdown(socket.SHUT_RDWR)


def request(connection):
    """Read the head of an HTTP or RTSP request."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        if not (byte := connection.recv(1)):
            raise ConnectionResetError
        head += byte
    return head.decode()


def tcp(frames, wait=lambda frame: None):
    def answer(connection):
        for number, writes in enumerate(frames):
            wait(number)
            connection.sendall(b"".join(writes))

    return answer


def http(frames, wait=lambda frame: None, status="200 OK", headers="", requests=None):
    def answer(connection):
        head = request(connection)
        if requests is not None:
            requests.append(head)
        connection.sendall(f"HTTP/1.0 {status}\r\n{headers}\r\n".encode())
        tcp(frames, wait)(connection)

    return answer


def rtsp(frames, wait=lambda frame: None):
    """Serve frames that were `encoded` as "rtp"."""

    def answer(connection):
        method = None
        while method != "PLAY":
            head = request(connection)
            method, body = head.split()[0], SDP if head.startswith("DESCRIBE") else ""
            reply = f"RTSP/1.0 200 OK\r\nCSeq: {re.search('CSeq: ([0-9]+)', head)[1]}\r\nSession: 1\r\n"
            reply += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n" if method == "SETUP" else ""
            connection.sendall(f"{reply}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        # Reports, of type 200, belong to another channel and are left out.
        framed = [[b"$\0" + len(part).to_bytes(2) + part for part in parts if part[1] != 200] for parts in frames]
        tcp(framed, wait)(connection)

    return answer
