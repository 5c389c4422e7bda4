"""The command as a process of its own, before a camera that never stops and a detector that sees two walkers."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cameras
import numpy as np
import pytest

from monomocap.core import BODY, Capture

COMMAND = """
from figures import film, make_capture, walker
from monomocap.cli.main import main
from monomocap.core import BODY
from monomocap.detect import DETECTORS

class Walkers:
    joint_names = BODY.names
    def reset(self):
        print("a talkative library")
    def __call__(self, image, seconds):
        people = [walker([0], (x, 5), stride=0) for x in (-1, 1)]
        return film(make_capture(people, [0])).keypoints * (0.25, 0.25, 1)

DETECTORS["blazepose"] = lambda weights: Walkers()
main()
"""
IMAGE = np.full((180, 320, 3), 90, np.uint8)


@contextmanager
def running(*words):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", COMMAND, "live", *map(str, words)], env=environment, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


@pytest.fixture
def address():
    def forever(connection):
        cameras.request(connection)
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + b"".join(first))
        while True:
            cameras.tcp(frames, lambda frame: time.sleep(1 / cameras.FPS))(connection)

    first, *frames = cameras.encoded([IMAGE] * 5, "mpjpeg", "mjpeg")
    with cameras.serving(forever) as place:
        yield f"http://admin:hunter2@{place}/video?key=hunter2"


def parsed(line):
    return json.loads(line, parse_constant=pytest.fail)


def until_both_are_seen(child, lines):
    seen = (record for line in child.stdout if len((record := parsed(line))["people"]) == 2)
    return [next(seen) for _ in range(lines)]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_it_cleanly_and_keeps_what_was_seen_without_the_password(address, tmp_path):
    with running(address, "--out", tmp_path, "--fov", 65, "--height", "2=1.9", "--height", "9=1.5") as child:
        records = until_both_are_seen(child, 5)
        child.send_signal(signal.SIGINT)
        records += map(parsed, child.stdout)
        errors = child.stderr.read()
        assert child.wait() == 0
    first, second = records[-1]["people"]
    assert (first["person"], second["person"], second["height"]) == (1, 2, 1.9)
    assert tuple(first["positions"]) == BODY.names
    assert first["positions"]["pelvis"] == pytest.approx([-1, 5, 0.9], abs=0.9)
    assert "Preview http://127.0.0.1:" in errors and "talkative" in errors and "Traceback" not in errors

    (folder,) = tmp_path.iterdir()
    capture = Capture.load(folder / "capture.npz")
    assert capture.people == [1, 2] and capture.heights[2] == pytest.approx(1.9)
    assert {record["time"] for record in records} <= {round(seconds, 6) for seconds in capture.timestamps}
    kept = "".join(map(str, [errors, records, capture.metadata, np.load(folder / "keypoints.npz")["metadata"]]))
    assert "hunter2" not in kept + (folder / "viewer.html").read_text(encoding="utf-8")


def test_a_closed_pipe_ends_it_cleanly(address):
    with running(address, "--no-preview") as child:
        until_both_are_seen(child, 1)
        child.stdout.close()
        errors = child.stderr.read()
        assert child.wait() == 0
    assert "Error" not in errors and "Preview" not in errors
