from contextlib import closing
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest
from figures import make_capture

from monomocap.export.palette import person_colour
from monomocap.live.preview import Preview
from monomocap.read.picture import Picture

GREY = 90


@pytest.fixture
def preview():
    with Preview() as preview:
        capture = make_capture(times=np.arange(3) / 30)
        for seconds in capture.timestamps:
            frame = capture.select(start=seconds, end=seconds + 0.01)
            preview.show(Picture(np.full((720, 1280, 3), GREY, np.uint8)), frame)
        yield preview


def get(preview, path, **headers):
    connection = HTTPConnection(*preview.server_address)
    connection.request("GET", path, headers=headers)
    return closing(connection.getresponse())


def test_the_video_shows_the_footage_and_everyone_in_both_halves(preview):
    with get(preview, f"/{preview.secret}/video") as response:
        data = b""
        while data.count(b"--frame") < 2:
            data += response.read1()
    image = cv2.imdecode(np.frombuffer(data[data.index(b"\xff\xd8") :], np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)
    assert np.median(image[:, :800]) == pytest.approx(GREY, abs=2)
    for half in (image[:, :850], image[:, 860:]):
        assert all((np.abs(half - person_colour(person)).max(2) < 25).sum() > 50 for person in (1, 2))


def test_only_who_has_the_link_on_this_machine_gets_anything(preview):
    assert preview.server_address[0] == "127.0.0.1"
    with get(preview, f"/{preview.secret}/") as response:
        assert response.status == 200
        assert response.getheader("Cross-Origin-Resource-Policy") == "same-origin"
        assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")
    for path, headers in (("/", {}), ("/video", {}), ("/x/video", {}), (f"/{preview.secret}/", {"Host": "a.test"})):
        with get(preview, path, **headers) as response:
            assert response.status == 403 and preview.secret.encode() not in response.read()
