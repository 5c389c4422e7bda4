from dataclasses import replace

import dataset_files as files
import numpy as np
import pytest
import torch
from figures import walker, world_to_camera
from numpy.testing import assert_allclose
from pydantic import ValidationError

from monomocap.core import BODY, InputError
from monomocap.core.skeleton import LANDMARKS
from monomocap.evaluation.datasets import DATASETS
from monomocap.training.data import open_sources
from monomocap.training.ground import clips_of, regress_ground
from monomocap.training.loop import Run
from monomocap.training.recipe import Recipe

TINY = {
    "scene": {"width": 16, "layers": 2, "heads": 1},
    "potr3d": {"width": 8, "layers": 1, "heads": 1},
    "radial": {"root_width": 16, "relative_width": 16, "correction_width": 16, "dropout": 0, "correction_dropout": 0},
}
PELVIS = LANDMARKS.index("pelvis")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets")
    files.write_3dhp_training(root / "mpi-inf-3dhp")
    files.write_human36m(root / "human36m", ["Walking"])
    files.write_kitti(root / "kitti")
    files.made(root / "kitti/ImageSets/train.txt").write_text("000000 000001 000002")
    (root / "kitti/ImageSets/val.txt").write_text("000003")
    truth = files.write_panoptic(root / "panoptic", "160224_haggling1", first=0)
    files.detected(truth + np.array([0.02, 0, 0]), files.DOME).save(
        root / "panoptic/found/160224_haggling1/hd_00_16.npz"
    )
    return root


def make_recipe(lifter="scene", mirror=False, **data):
    training = {
        "steps": 8,
        "batches": [[6, 2, 6]],
        "checkpoint_steps": 4,
        "validation_batches": 1,
        "optimizer": "adamw",
    }
    scenes = {"mirror": mirror, "noise": "none", "occlusion": False}
    return Recipe(
        lifter=lifter, network=TINY[lifter], data=data, scenes=scenes, training=training | {"precision": "float32"}
    )


def draw(root, shape=(16, 3, 9), **options):
    return open_sources(make_recipe(**options), root / options["dataset"]).training(np.random.default_rng(0), shape)


def tilt_deg(world, pitch_deg):
    transform = world_to_camera(2, pitch_deg)
    up = regress_ground(LANDMARKS.gather(files.in_camera(world, transform), BODY.names))
    return np.degrees(np.arccos(min(up @ transform[:3, 2], 1)))


def test_the_ground_is_found_under_people_who_lean_and_jump():
    world = np.concatenate([walker(np.arange(90) / 30, (0, 5), heading) for heading in (0, 120, 240)])
    world[..., 0] += 0.2 * world[..., 2]
    world[::6, :, 2] += 0.4
    assert tilt_deg(world, 30) < 0.5


def test_posture_gives_the_ground_where_the_feet_stay_in_place():
    assert tilt_deg(walker(np.arange(30) / 30, stride=0), 40) < 4


def test_clips_stand_upright_only_with_ground_regression(root):
    (recording,) = DATASETS["mpi-inf-3dhp"].recordings(root / "mpi-inf-3dhp", True, (13,))
    (fitted,), (unfitted,) = (clips_of(recording, regression) for regression in (True, False))
    heights = walker(np.arange(len(fitted.points)) / 30)[:, BODY.index("pelvis"), 2]
    assert_allclose(fitted.points[:, PELVIS, 2], heights, atol=0.02)
    assert np.ptp(unfitted.points[:, PELVIS, 2]) > 0.15
    assert len(list(clips_of(replace(recording, valid=recording.frame != 15), True))) == 2


def test_joints_that_a_set_lacks_are_neither_shown_nor_taught(root):
    scenes = draw(root, dataset="mpi-inf-3dhp")
    lacking = LANDMARKS.indices(["nose", "left_ear", "right_heel"])
    assert np.isnan(scenes.points[..., lacking, :]).all() and np.isnan(scenes.contact).all()
    assert not scenes.rays[..., lacking, :].any() and not scenes.clean[..., lacking, :].any()
    assert np.isfinite(scenes.points[..., LANDMARKS.index("head_top"), :]).all()


@pytest.mark.parametrize("mirror", [False, True])
def test_recorded_labels_are_the_rays_of_the_truth_above_the_known_floor(root, mirror):
    scenes = draw(root, dataset="panoptic", use="recorded", mirror=mirror)
    seen = scenes.rays[..., 2] > 0
    assert_allclose(scenes.rays[seen][:, :2], scenes.points[seen][:, :2] / scenes.points[seen][:, 2:], atol=1e-4)
    assert seen.any(-1)[:, :2].all() and not seen[:, 2].any()
    assert_allclose(np.abs(scenes.up), np.tile(np.abs(files.TO_CAMERA[:3, 2]), (16, 1)), atol=1e-5)
    # The first person is never whole, so their stature is unknown.
    assert_allclose(np.sort(scenes.stature[:, :2]), [[1.8, np.nan]] * 16, atol=0.06)
    hips = scenes.points[:, :2, :, LANDMARKS.index("right_hip")] - scenes.points[:, :2, :, PELVIS]
    ahead = np.cross(scenes.up[:, None, None], hips)
    assert ((scenes.points[:, :2, :, LANDMARKS.index("nose")] - scenes.points[:, :2, :, PELVIS]) * ahead).sum(
        -1
    ).min() > 0


def test_detections_are_matched_to_their_people_and_labels_stay_the_clean_input(root):
    scenes = draw(root, dataset="panoptic", use="recorded", cameras=[16], keypoints="found")
    shift = (scenes.rays - scenes.clean)[:, :2, :, PELVIS, 0] * scenes.points[:, :2, :, PELVIS, 2]
    assert_allclose(shift, 0.02, atol=1e-3)


def test_fast_footage_is_strided_and_a_short_take_is_padded(root):
    scenes = draw(root, (4, 1, 20), dataset="human36m", use="recorded")
    assert_allclose(np.diff(scenes.times), 2 / 50, atol=1e-6)
    assert ((scenes.rays[..., PELVIS, 2] > 0) == (np.arange(20) < 15)).all()


def test_kitti_knows_only_the_root_and_has_no_clean_2d(root):
    scenes = draw(root, (8, 1, 1), dataset="kitti", use="recorded", keypoints="pifpaf")
    assert (np.isfinite(scenes.points[..., 0]) == (np.arange(len(LANDMARKS)) == PELVIS)).all()
    assert not scenes.clean.any() and np.isnan(scenes.up).all()


@pytest.mark.parametrize(
    ("lifter", "data"),
    [
        ("potr3d", {"dataset": "mpi-inf-3dhp"}),
        ("scene", {"dataset": "panoptic"}),
        ("scene", {"dataset": "mpi-inf-3dhp", "use": "recorded", "ground_regression": False}),
        ("potr3d", {"dataset": "panoptic", "use": "recorded", "cameras": [16], "keypoints": "found"}),
        ("radial", {"dataset": "human36m", "use": "recorded", "keypoints": "data_2d.npz"}),
        ("radial", {"dataset": "kitti", "use": "recorded", "keypoints": "pifpaf"}),
        ("scene", {"dataset": "kitti", "use": "recorded", "keypoints": "pifpaf"}),
    ],
    ids=str,
)
def test_every_kind_of_data_lowers_the_loss(root, tmp_path, monkeypatch, lifter, data):
    monkeypatch.setattr("monomocap.training.loop.draw_curves", lambda *_: None)
    recipe = make_recipe(lifter, distinct_batches=1, **data)
    run = Run(recipe, tmp_path, open_sources(recipe, root / data["dataset"]))
    run.train()
    assert run.history[1]["loss"] < run.history[0]["loss"]
    assert all(torch.isfinite(weights).all() for weights in run.network.parameters())


def test_options_that_cannot_work_are_refused(root):
    with pytest.raises(ValidationError, match="need a dataset"):
        make_recipe(use="recorded")
    with pytest.raises(ValidationError, match="keypoints need"):
        make_recipe(dataset="human36m", keypoints="found")
    with pytest.raises(InputError, match='set use = "recorded"'):
        draw(root, dataset="kitti")
    with pytest.raises(InputError, match="set keypoints"):
        draw(root, dataset="kitti", use="recorded")
