import json
import subprocess
import sys

import pytest
import torch
from figures import make_capture

from monomocap.cli.evaluate import evaluate
from monomocap.cli.train import train
from monomocap.export import export
from monomocap.lift import MODELS, open_lifter
from monomocap.training.checkpoint import read_checkpoint
from monomocap.training.onnx_file import load_weights
from monomocap.training.recipe import read_recipe


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two folders of results with their BVH files, and `scene` after a few steps on them."""
    folder, capture = tmp_path_factory.mktemp("fine"), make_capture()
    for name in ("monday", "tuesday"):
        export(capture, ["bvh"], folder / "motions" / name, units="cm")
        capture.save(folder / "motions" / name / "capture.npz")
    train("scene", folder / "motions", folder / "run", "scene", steps=8, learning_rate=3e-4)
    return folder


def scored(folder, model):
    evaluate("motion", folder / "motions", str(model), json_file=folder / "figures.json")
    return json.loads((folder / "figures.json").read_text())["as_predicted"]


def test_fine_tuning_lowers_the_error_on_the_file_that_it_held_out(folder, monkeypatch):
    monkeypatch.setattr("monomocap.evaluation.datasets.motion.SCENES", 6)
    before, again, after = (scored(folder, model) for model in ("scene", "scene", folder / "run/model.onnx"))
    assert before == again and list(before) == ["tuesday/person_2", "overall"]
    assert after["overall"]["mpjpe_mm"] < before["overall"]["mpjpe_mm"]


def test_options_come_before_the_short_schedule_and_that_before_the_long_one(folder):
    used, recipe = open_lifter(folder / "run/model.onnx").notes["recipe"]["training"], read_recipe("scene")
    assert (used["steps"], used["learning_rate"]) == (8, 3e-4)
    assert used["optimizer"] == recipe.fine_tuning["optimizer"] != recipe.training.optimizer


def test_the_file_holds_the_average_which_stays_nearer_to_the_start(folder):
    def weights(path):
        load_weights(network := read_recipe("scene").build(), path)
        return flat(network.state_dict())

    def flat(state):
        return torch.cat([values.flatten() for values in state.values()])

    state = read_checkpoint(folder / "run/checkpoint.pt")
    start, written = weights(MODELS["scene"]), weights(folder / "run/model.onnx")
    assert torch.equal(written, flat(state["average"]).half().float())
    assert 0.3 < (written - start).norm() / (flat(state["network"]) - start).norm() < 0.6


def test_without_torch_an_import_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import monomocap.training.recipe"
    assert "extra 'train'" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
