"""A page that shows the stream to this machine's user and to nobody else.

The server listens on loopback only, which keeps other machines out. Its path is a secret, which keeps other users and
web pages out; so do the check of the host's name, and headers that forbid other pages to embed it.
"""

import secrets
import threading
import time
from collections import deque
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import cv2

from monomocap.core import Capture
from monomocap.export.overlay.scene import TRAIL_S
from monomocap.live.drawing import Drawing
from monomocap.read.picture import Picture

# Smooth enough to watch, at half the cost of drawing every frame.
MOST_FPS = 15
JPEG_QUALITY = 80
# A browser that neither asks nor reads for this long has gone.
TIMEOUT_S = 30
# How long closing may wait for the server to notice.
POLL_S = 0.1
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
PAGE = b"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>monomocap live</title><link rel="icon" href="data:,">
<body style="margin: 0; background: #0d1015; color: #8f9bad; font: 15px sans-serif">
<img src="video" alt="monomocap live is not running" style="display: block; width: 100vw; height: 100vh;
 object-fit: contain">
"""


class Preview(ThreadingTCPServer):
    """Serves, inside a `with` block, what it is shown. Nothing is drawn unless the page is open."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/{self.secret}/"
        self._changed, self._closed = threading.Condition(), False
        self._recent: deque[Capture] = deque()
        self._picture: Picture | None = None
        self._draw, self._drawing = Drawing(), threading.Lock()
        self._drawn: tuple[Picture | None, bytes] = None, b""

    def __enter__(self) -> "Preview":
        threading.Thread(target=self.serve_forever, args=(POLL_S,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self.shutdown()
        # A thread that is still inside OpenCV when Python ends would abort the process.
        with self._drawing:
            self.server_close()

    def show(self, picture: Picture, frame: Capture) -> None:
        """Take the latest frame."""
        with self._changed:
            self._picture = picture
            self._recent.append(frame)
            while self._recent[0].timestamps[0] < frame.timestamps[0] - TRAIL_S:
                self._recent.popleft()
            self._changed.notify_all()

    def after(self, seen: Picture | None) -> tuple[Picture | None, bytes]:
        """Wait for a newer picture, and return it with its JPEG; None once the preview is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._picture is not seen)
            picture, frames = self._picture, list(self._recent)
        with self._drawing:
            if self._closed or picture is None:
                return None, b""
            if self._drawn[0] is not picture:
                image = cv2.cvtColor(self._draw(picture, frames), cv2.COLOR_RGB2BGR)
                self._drawn = (
                    picture,
                    cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes(),
                )
            return self._drawn


class _Handler(BaseHTTPRequestHandler):
    server: Preview
    timeout = TIMEOUT_S

    def handle(self) -> None:
        with suppress(OSError):  # the page was closed
            super().handle()

    def do_GET(self) -> None:
        secret, _, part = self.path.removeprefix("/").partition("/")
        # Any port will do, so that the page can be reached through an SSH tunnel.
        local = self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")
        if not (local and secrets.compare_digest(secret.encode(), self.server.secret.encode())):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open the address that monomocap live printed")
        elif part == "video":
            self._begin("multipart/x-mixed-replace; boundary=frame")
            self._send_video()
        else:
            self._begin("text/html")
            self.wfile.write(PAGE)

    def _begin(self, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (HEADERS | {"Content-Type": kind}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send_video(self) -> None:
        # A browser shows a part once the next begins, so each is sent with the head of the next.
        head, picture = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n", None
        self.wfile.write(head)
        while True:
            next_s = time.monotonic() + 1 / MOST_FPS
            picture, jpeg = self.server.after(picture)
            if picture is None:
                return
            self.wfile.write(jpeg + b"\r\n" + head)
            time.sleep(max(next_s - time.monotonic(), 0))

    def log_message(self, *_: object) -> None:
        """Requests are not logged: they hold the secret."""
