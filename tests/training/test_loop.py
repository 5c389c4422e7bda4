import os
import signal
import socket
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import torch
from figures import CAMERA, film, make_capture, walker

import monomocap
from monomocap import BODY, InputError, MonomocapError
from monomocap.core.skeleton import SIDES
from monomocap.lift import MODELS, open_lifter
from monomocap.training.checkpoint import read_checkpoint, write_checkpoint
from monomocap.training.data import open_sources, to_tensors
from monomocap.training.loop import Run
from monomocap.training.onnx_file import load_weights
from monomocap.training.recipe import SHIPPED_RECIPES, Recipe, read_recipe

RECIPE = """
lifter = "scene"
[network]
width = 16
layers = 2
heads = 2
window = 12
[scenes]
noise = "detector"
vary_bodies = true
[training]
steps = 12
batches = [[4, 2, 12], [6, 1, 1]]
checkpoint_steps = 4
validation_batches = 1
averaging = 0.5
precision = "float32"
"""
# Dies without warning in the middle of the second stretch between checkpoints.
KILLED = """
import os, signal, sys
from pathlib import Path
from monomocap.training.data import open_sources
from monomocap.training.loop import Run
from monomocap.training.recipe import read_recipe
def die(stage, done, total):
    if done == 6:
        os.kill(os.getpid(), signal.SIGKILL)
recipe = read_recipe(sys.argv[1])
Run(recipe, Path(sys.argv[3]), open_sources(recipe, Path(sys.argv[2]))).train(die)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A recipe, and three walkers in the corpus's layout."""
    folder = tmp_path_factory.mktemp("training")
    (folder / "tiny.toml").write_text(RECIPE)
    points = np.concatenate([walker(np.arange(40) / 30, (0, 0), 0, phase=phase) for phase in (0, 0.3, 0.6)])
    joints = dict(zip(BODY.names, points.swapaxes(0, 1), strict=True))
    joints |= {"thorax": joints["spine"], "head": joints["head_top"] - (0, 0, 0.1)}
    joints |= {f"{side}_{part}": joints[f"{side}_big_toe"] for side in SIDES for part in ("ball", "toe")}
    np.savez(
        folder / "motion.npz",
        joints=np.stack(list(joints.values()), 1) * 1000,
        joint_names=list(joints),
        head_rotation=np.tile([0, 0, 0, 1], (120, 1)),
        clip_start=[0, 40, 80, 120],
        clip_name=["a", "b", "c"],
        clip_subject=[1, 2, 3],
        clip_partner=[-1] * 3,
    )
    return folder


def recipe(**training):
    tables = tomllib.loads(RECIPE)
    return Recipe(**tables | {"training": tables["training"] | training})


def trained(folder, out, **training):
    run = Run(recipe(**training), out, open_sources(recipe(), folder))
    run.train()
    return run


def weights(out):
    state = read_checkpoint(out / "checkpoint.pt")
    return torch.cat([values.flatten() for part in ("network", "average") for values in state[part].values()])


@pytest.fixture(scope="module")
def unbroken(folder):
    trained(folder, folder / "unbroken")
    return folder / "unbroken"


def test_training_lowers_the_validation_error_and_draws_its_curves(unbroken):
    history = read_checkpoint(unbroken / "checkpoint.pt")["history"]
    assert history[-1]["validation_pose_mm"] < history[0]["validation_pose_mm"]
    assert (unbroken / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_run_that_is_killed_and_resumed_gives_the_same_weights_as_an_unbroken_one(folder, unbroken, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED, folder / "tiny.toml", folder, tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL and not torch.equal(weights(tmp_path), weights(unbroken))
    trained(folder, tmp_path)
    assert torch.equal(weights(tmp_path), weights(unbroken))


def test_two_processes_train_together_and_write_a_file_that_runs(folder, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    cluster = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": loopback}
    # With a store of our own, the processes do not open one that listens on every interface.
    with socket.create_server(("127.0.0.1", port)) as listener:
        store = torch.distributed.TCPStore(
            "127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach()
        )
    cluster |= {
        "TORCHELASTIC_USE_AGENT_STORE": "True",
        "TORCHELASTIC_RESTART_COUNT": "0",
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = [sys.executable, "-m", "monomocap", "train", folder / "tiny.toml", "--data", folder, "--out", tmp_path]
    workers = [subprocess.Popen(command, env=os.environ | cluster | {"RANK": n, "LOCAL_RANK": n}) for n in "01"]
    try:
        assert [worker.wait(240) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
        del store
    # The first process sees the same batches as a lone one, so the difference is the second's gradients.
    assert not torch.allclose(weights(tmp_path), weights(unbroken), atol=1e-4)
    assert monomocap.run(film(make_capture()), CAMERA, model=tmp_path / "model.onnx").people == [1, 2]
    assert str(SHIPPED_RECIPES.parent).encode() not in (tmp_path / "model.onnx").read_bytes()


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 20), (1, 6, 96)])
def test_the_shipped_onnx_file_agrees_with_the_torch_network(folder, shape):
    network = read_recipe("scene").build().eval()
    load_weights(network, MODELS["scene"])
    batch = to_tensors(
        open_sources(recipe(), folder).training(np.random.default_rng(0), shape), network, torch.device("cpu")
    )
    inputs = [batch[name] for name in ("rays", "times", "focal")]
    with torch.no_grad():
        expected = network(*inputs)
    result = open_lifter("scene")._run(*(values.numpy() for values in inputs))
    np.testing.assert_allclose(result["shape"] * result["stature"][..., None, None], expected["points"], atol=2e-3)
    np.testing.assert_allclose(result["joint_bound"], expected["joint_bound"], atol=1e-3)


def test_training_continues_from_the_shipped_file(folder, tmp_path):
    sources = open_sources(recipe(), folder)
    short = recipe(steps=2, learning_rate=1e-4).model_copy(update={"network": read_recipe("scene").network})
    errors = []
    for name, start in (("fresh", None), ("continued", MODELS["scene"])):
        run = Run(short, tmp_path / name, sources, start)
        run.train()
        errors.append(run.history[-1]["validation_pose_mm"])
    assert errors[1] < errors[0] / 1.5
    with pytest.raises(InputError, match="another network"):
        Run(recipe(), tmp_path, sources, MODELS["scene"])


def test_a_run_is_not_resumed_on_other_data(folder, unbroken):
    other = Recipe(**tomllib.loads(RECIPE), data={"validation_subjects": ["1"]})
    with pytest.raises(InputError, match="other data"):
        Run(other, unbroken, open_sources(other, folder))


def test_a_checkpoint_that_does_not_name_its_data_is_resumed(folder, unbroken, tmp_path):
    state = read_checkpoint(unbroken / "checkpoint.pt")
    del state["origin"]
    write_checkpoint(tmp_path / "checkpoint.pt", state)
    assert Run(recipe(), tmp_path, open_sources(recipe(), folder)).history == state["history"]


def test_a_diverged_loss_is_reported_and_leaves_the_last_good_checkpoint(folder, tmp_path):
    trained(folder, tmp_path, steps=4)
    good = weights(tmp_path)
    with pytest.raises(MonomocapError, match=r"diverged at step \d+.*still holds step 4"):
        trained(folder, tmp_path, learning_rate=1e9)
    assert torch.equal(weights(tmp_path), good)


def test_an_empty_motion_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no motion"):
        open_sources(recipe(), tmp_path)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("steps = 12", "step = 12", "training.step"),
        ("steps = 12", "steps = -1", "greater than 0"),
        ('"scene"', '"other"', "one of scene"),
        ("width", "wide", "wide"),
        ("heads = 2", "heads = 3", "heads"),
        ("[scenes]", "[fine_tuning]\nstepz = 3\n[scenes]", "stepz"),
        ("[scenes]", "[scenes", "not a TOML file"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(InputError, match=rf"bad\.toml: .*{cause}"):
        read_recipe(tmp_path / "bad.toml")
