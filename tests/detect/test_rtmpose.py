"""rtmlib's own code runs here, on graphs with the signatures of YOLOX and RTMPose whose answers are known."""

import shutil
import sys
from urllib.error import URLError

import numpy as np
import pytest

from monomocap.core import InputError, MonomocapError
from monomocap.detect import load_detector


def save_graph(path, signature, body):
    onnx = pytest.importorskip("onnx")
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> g {signature} {{ {body} }}'), path)


def constant(name, values):
    shape, numbers = ",".join(map(str, values.shape)), ",".join(map(str, values.ravel().tolist()))
    return f"{name} = Constant <value = float[{shape}] {{{numbers}}}> ()\n"


def write_yolox(folder):
    """One box, in pixels of the 320 by 160 input, whose score is the brightness of the first channel."""
    body = constant("box", np.array([[[100.0, 20, 160, 100]]])) + constant("weights", np.eye(3, 1) / 255)
    body += """means = ReduceMean <axes = [2, 3], keepdims = 0> (input)
        first = MatMul (means, weights)
        axes = Constant <value = int64[1] {0}> ()
        score = Unsqueeze (first, axes)
        dets = Concat <axis = 2> (box, score)"""
    save_graph(folder / "yolox_toy.onnx", "(float[1,3,160,320] input) => (float[1,1,5] dets)", body)


def write_rtmpose(folder, joints=26):
    """The nose a quarter of the way across and down the 48 by 64 input, and nothing else above a guess."""
    x, y = np.full((1, joints, 96), 0.05), np.full((1, joints, 128), 0.05)
    x[0, 0, 24] = y[0, 0, 32] = 1.1
    signature = f"(float[1,3,64,48] input) => (float[1,{joints},96] simcc_x, float[1,{joints},128] simcc_y)"
    save_graph(folder / "rtmpose-toy.onnx", signature, constant("simcc_x", x) + constant("simcc_y", y))


@pytest.fixture
def weights(tmp_path, monkeypatch):
    pytest.importorskip("rtmlib", reason="needs the extra rtmpose")
    monkeypatch.setenv("MONOMOCAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MONOMOCAP_MODELS", raising=False)
    write_yolox(tmp_path)
    write_rtmpose(tmp_path)
    return tmp_path


def plain(colour):
    return np.full((320, 640, 3), colour, np.uint8)


@pytest.mark.parametrize("joints", [17, 26])
def test_joints_come_back_named_and_in_pixels_of_the_image(weights, joints, capsys):
    write_rtmpose(weights, joints)
    detector = load_detector("rtmpose", weights)
    (person,) = detector(plain((0, 0, 255)), 0.0)
    # The box is 120 by 160 pixels about (260, 120), and rtmlib widens it by a quarter.
    assert person[detector.joint_names.index("nose")] == pytest.approx([260 - 150 / 4, 120 - 200 / 4, 1])
    assert np.isnan(person[1:]).all()
    assert len(detector.joint_names) == joints
    assert capsys.readouterr().out == ""


def test_an_image_without_a_box_has_nobody(weights):
    assert load_detector("rtmpose", weights)(plain((255, 0, 0)), 0.0).shape == (0, 26, 3)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "yolox_toy.onnx").unlink(), r"one file named yolox\*.onnx"),
        (lambda folder: (folder / "yolox_toy.onnx").write_text("text"), "not an ONNX model"),
        (lambda folder: write_rtmpose(folder, 21), "has 21 joints"),
    ],
)
def test_wrong_weights_are_refused_with_the_cause(weights, spoil, cause):
    spoil(weights)
    with pytest.raises(InputError, match=cause):
        load_detector("rtmpose", weights)


def test_following_the_advice_of_a_failed_download_works(weights, monkeypatch):
    def refuse(*_, **__):
        raise URLError("offline")

    monkeypatch.setattr("rtmlib.tools.file.urlopen", refuse)
    for file in ("yolox_toy.onnx", "rtmpose-toy.onnx"):
        with pytest.raises(MonomocapError, match=r"Fetch https.*\.zip") as failure:
            load_detector("rtmpose")
        shutil.copy(weights / file, str(failure.value).partition(": ")[0])
    assert len(load_detector("rtmpose")(plain((0, 0, 255)), 0.0)) == 1


def test_without_rtmlib_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rtmlib", None)
    with pytest.raises(MonomocapError, match=r"rtmpose.*pip install"):
        load_detector("rtmpose")
