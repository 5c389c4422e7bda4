"""POTR-3D and the radial-distance lifter."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from torch.testing import assert_close
from walks import walks

from monomocap.core import InputError
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.lift import MODELS, open_lifter
from monomocap.synthesis.motion.clips import Motion
from monomocap.synthesis.scenes.compose import compose
from monomocap.synthesis.scenes.options import SceneOptions
from monomocap.training.data import to_tensors
from monomocap.training.networks.potr3d import Potr3d, Potr3dSettings, from_target, to_target
from monomocap.training.networks.radial import Radial, RadialSettings, along_rays
from monomocap.training.networks.views import apart_from_distance
from monomocap.training.onnx_file import load_weights, write_onnx
from monomocap.training.recipe import read_recipe
from monomocap.training.validation import validate

MOTION = Motion(walks())
AIDS = {"centre": True, "scores": True}
EVERY_FORM = pytest.mark.parametrize("aids", [{}, AIDS], ids=["paper", "aided"])


def potr3d(**changes):
    small = {"width": 16, "layers": 1, "heads": 2, "window": 6, "dropout": 0, "drop_path": 0}
    return stirred(Potr3d(Potr3dSettings(**small | changes)))


def radial(**changes):
    small = {"root_width": 16, "root_pairs": 1, "relative_width": 16, "relative_pairs": 1, "correction_width": 16}
    return stirred(Radial(RadialSettings(**small | {"dropout": 0, "correction_dropout": 0} | changes)))


BOTH = pytest.mark.parametrize("make", [potr3d, radial])


def stirred(network):
    """Give seeded weights that float16 holds exactly. None stays at 0, where it would hide what lies before it."""
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        parameter.data = (0.25 * torch.randn(parameter.shape, generator=generator)).half().float()
    return network.eval()


def draw(network, shape=(2, 3, 5)):
    return to_tensors(compose(np.random.default_rng(0), MOTION, SceneOptions(), shape), network, torch.device("cpu"))


@torch.no_grad()
def lifted(network, batch, rays=None):
    return network(batch["rays"] if rays is None else rays, batch["times"], batch["focal"])["points"]


def millions(module):
    return sum(parameter.numel() for parameter in module.parameters()) / 1e6


def test_the_paper_size_potr3d_has_12_7_million_parameters_and_takes_training_steps():
    recipe = read_recipe("potr3d-paper")
    torch.manual_seed(0)
    network = recipe.build()
    assert len(network.input_joints) == 17
    assert millions(network) == pytest.approx(12.7, rel=0.02)
    batch = draw(network, (1, 2, 2))
    # At the full rate Adam's first step overshoots on so small a batch.
    optimizer = torch.optim.AdamW(network.parameters(), recipe.training.learning_rate / 10, fused=True)
    before = network.eval().losses(batch)["position"].item()
    for _ in range(3):
        optimizer.zero_grad()
        sum(network.train().losses(batch).values()).backward()
        optimizer.step()
    assert network.eval().losses(batch)["position"] < before
    assert all(parameter.grad.any() for parameter in network.parameters())


@pytest.mark.parametrize(("width", "size"), [(512, 0.57), (1024, 2.20), (2048, 8.59)])
def test_the_radial_networks_have_the_papers_sizes(width, size):
    with torch.device("meta"):
        network = Radial(RadialSettings(**read_recipe("radial-paper").network | {"correction_width": width}))
    sizes = [millions(part) for part in (network.root_net, network.relative_net, network.correction_net)]
    assert sizes == pytest.approx([0.24, 4.92, size], rel=0.05)


@pytest.mark.parametrize(("name", "settings"), [("potr3d", Potr3dSettings), ("radial", RadialSettings)])
def test_the_paper_recipes_are_the_defaults_and_use_no_aid(name, settings):
    assert settings(**read_recipe(f"{name}-paper").network) == settings(centre=False, scores=False)


@EVERY_FORM
@BOTH
def test_training_on_a_batch_brings_its_poses_nearer_to_the_truth(make, aids):
    torch.manual_seed(0)
    shaped = make(**aids)
    network = type(shaped)(shaped.settings)
    batch, optimizer = draw(network, (3, 2, 2)), torch.optim.Adam(network.parameters(), 0.02, fused=True)
    before = validate(network.eval(), [batch])
    for _ in range(50):
        optimizer.zero_grad()
        sum(network.train().losses(batch).values()).backward()
        optimizer.step()
    after = validate(network.eval(), [batch])
    assert after["pose_mm"] < 0.85 * before["pose_mm"] and after["root_mm"] < 0.85 * before["root_mm"]


def assert_agrees(network, path, shapes):
    session = open_lifter(path)._session
    for shape in shapes:
        batch = draw(network, shape)
        (points,) = session.run(None, {node.name: batch[node.name].numpy() for node in session.get_inputs()})
        assert_close(torch.tensor(points), lifted(network, batch), atol=1e-3, rtol=1e-3)


@BOTH
def test_the_exported_paper_form_agrees_with_torch(make, tmp_path):
    network = make()
    write_onnx(network, tmp_path / "model.onnx", {})
    assert_agrees(network, tmp_path / "model.onnx", [(3, 2, 6), (1, 1, 4), (1, 4, 1), (1, 1, 1)])


@pytest.mark.parametrize("name", ["potr3d", "radial"])
def test_the_shipped_file_is_its_recipes_network_and_lifts_the_walkers(name):
    network = read_recipe(name).build().eval()
    load_weights(network, MODELS[name])
    assert_agrees(network, MODELS[name], [(2, 3, network.window), (1, 1, 4), (1, 4, 1), (1, 1, 1)])
    batch = draw(network, (16, 1, 4))
    error = lifted(network, batch) - batch["points"]
    assert (error - error[..., [network.root], :]).norm(dim=-1).mean() < 0.1
    assert (error.norm(dim=-1) / batch["points"].norm(dim=-1)).mean() < 0.1


@EVERY_FORM
@BOTH
def test_reordering_people_reorders_the_result(make, aids):
    network = make(**aids)
    batch, order = draw(network), [2, 0, 1]
    assert_close(
        lifted(network, batch, batch["rays"][:, order]), lifted(network, batch)[:, order], atol=1e-4, rtol=1e-4
    )


@EVERY_FORM
@BOTH
def test_absent_people_and_frames_change_no_one(make, aids):
    network = make(**aids)
    batch = draw(network)
    rays = batch["rays"].clone()
    rays[:, 1], rays[:, :, 3:] = 0, 0
    padded, alone = lifted(network, batch, rays), lifted(network, batch, rays[:, [0, 2], :3])
    assert padded.isfinite().all()
    assert_close(padded[:, [0, 2], :3], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("make", "mixes"), [(potr3d, True), (radial, False)])
def test_only_potr3d_looks_at_other_people_and_frames(make, mixes):
    network = make()
    batch = draw(network)
    for others in (np.s_[:, 1:], np.s_[:, :, 1:]):
        rays = batch["rays"].clone()
        rays[others][..., :2] += 0.5
        assert (lifted(network, batch, rays)[:, 0, 0].allclose(lifted(network, batch)[:, 0, 0], atol=1e-5)) != mixes


coordinates = st.floats(-20, 20, width=32)
points_ahead = st.lists(st.tuples(coordinates, coordinates, st.floats(0.5, 50, width=32)), min_size=2, max_size=17)


@given(points_ahead, st.floats(0.125, 1, width=32))
def test_distances_and_rays_round_trip(points, score):
    points = torch.tensor(points)
    rays = torch.cat([points[:, :2] / points[:, 2:], torch.full((len(points), 1), score)], 1)
    assert_close(along_rays(rays, points.norm(dim=1, keepdim=True)), points, atol=1e-4, rtol=1e-4)


@given(points_ahead, st.floats(0.5, 5, width=32))
def test_potr3ds_target_round_trips(points, focal):
    points, focal = torch.tensor(points)[None, None, None], torch.tensor([focal])
    assert_close(from_target(to_target(points, focal, 1), focal, 1), points, atol=1e-4, rtol=1e-4)


def test_potr3ds_target_is_screen_place_and_depth_over_focal_length_and_then_offsets():
    points = torch.tensor([[1, -0.5, 4], [1.5, 0, 4.25]])[None, None, None]
    assert to_target(points, torch.tensor([2.0]), 0)[0, 0, 0].tolist() == [[0.5, -0.25, 2], [0.5, 0.5, 0.25]]


def test_potr3ds_losses_are_weighted_mean_errors_of_place_and_step(monkeypatch):
    network = potr3d(root_weight=3, velocity_weight=2)
    batch = draw(network, (1, 1, 2))
    guess = to_target(batch["points"], batch["focal"], network.root)
    guess[:, :, 1, :, 0] += 0.1
    monkeypatch.setattr(network, "_regress", lambda *_: (guess, None))
    error = 0.1 * (16 + 3) / 17
    losses = {name: loss.item() for name, loss in network.losses(batch).items()}
    assert losses == pytest.approx({"position": error / 2, "velocity": 2 * error}, abs=1e-4)


def test_radials_losses_match_a_case_worked_by_hand(monkeypatch):
    network = radial(feature_weight=0)
    batch = draw(network, (2, 1, 1))
    truth = batch["points"].flatten(0, 2)
    elbow, wrist = network.limbs.indices(["left_elbow", "left_wrist"])
    forearm, guess = truth[:, wrist] - truth[:, elbow], truth.clone()
    guess[:, wrist] = truth[:, elbow] - 2 * forearm
    monkeypatch.setattr(network, "_lift", lambda _: (guess, truth.norm(dim=-1, keepdim=True) + 0.1, []))
    length = forearm.norm(dim=-1).mean().item()
    expected = {"distance": 0.1 * 17**0.5, "pose": 3 * length, "symmetry": 0.1 * length, "direction": 0.1 * 2}
    assert {name: loss.item() for name, loss in network.losses(batch).items()} == pytest.approx(expected, abs=2e-3)


def test_a_body_at_the_wrong_distance_errs_only_in_its_root():
    truth = draw(radial())["points"]
    error = apart_from_distance(truth * 1.2, truth, 0) - apart_from_distance(truth, truth, 0)
    assert error[..., 1:, :].abs().max() < 1e-5
    assert_close(error[..., 0, :], torch.tensor([0, 0, 3 * np.log(1.2)]).float().expand_as(error[..., 0, :]))


@EVERY_FORM
def test_without_correction_every_joint_lies_on_its_ray(aids):
    def off_ray(network):
        batch = draw(network)
        points = lifted(network, batch)
        return (points[..., :2] - batch["rays"][..., :2] * points[..., 2:]).abs().max()

    assert off_ray(radial(correction_width=0, **aids)) < 1e-4 < 0.01 < off_ray(radial(**aids))


def test_feature_consistency_measures_the_noise_and_needs_clean_2d():
    network = radial().train()
    batch = draw(network)
    assert network.losses(batch | {"clean": batch["rays"]})["features"] < 1e-5 < network.losses(batch)["features"]
    without = network.losses(batch | {"clean": 0 * batch["clean"]})
    assert "features" not in without
    assert without == radial(feature_weight=0).train().losses(batch)


@pytest.mark.parametrize("term", ["distance", "pose", "symmetry", "direction"])
def test_a_weight_of_zero_switches_one_radial_loss_off(term):
    network = radial(**{f"{term}_weight": 0})
    assert [name for name, loss in network.losses(draw(network)).items() if loss == 0] == [term]


@EVERY_FORM
@BOTH
def test_a_root_alone_trains_and_unknown_truth_gives_no_nan(make, aids):
    network = make(**aids).train()
    batch = draw(network)
    batch["points"][..., 1:, :] = torch.nan
    batch["points"][:, 0], batch["rays"][:, 0], batch["clean"][:] = torch.nan, 0, 0
    losses = network.losses(batch)
    sum(losses.values()).backward()
    gradient = torch.cat([parameter.grad.flatten() for parameter in network.parameters()])
    assert gradient.isfinite().all() and gradient.any()
    assert losses.get("symmetry", 0) == losses.get("direction", 0) == 0


@BOTH
def test_someone_who_is_never_seen_is_not_trained_on(make):
    network = make().train()
    batch = draw(network)
    batch["rays"][:, 0] = 0
    before = network.losses(batch)
    batch["points"][:, 0] += 1
    assert network.losses(batch) == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (partial(RadialSettings, joints=("pelvis", "tail", *LIMB_JOINTS)), "no joint 'tail'"),
        (partial(RadialSettings, joints=LIMB_JOINTS), "add pelvis"),
        (partial(Potr3dSettings, joints=("pelvis", "pelvis", *LIMB_JOINTS)), "listed twice"),
        (partial(Potr3dSettings, width=30), "multiple of heads"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        settings()


@pytest.mark.parametrize(("make", "shape", "cause"), [(potr3d, (1, 1, 7), "window is 6"), (radial, (1, 1, 1), "two")])
def test_a_batch_that_cannot_be_trained_on_is_refused(make, shape, cause):
    network = make().train()
    with pytest.raises(InputError, match=cause):
        network.losses(draw(network, shape))
