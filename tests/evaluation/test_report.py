import json
import subprocess
import sys
from dataclasses import replace

import dataset_files as files
import numpy as np
import pytest
from pytest import approx

from monomocap.cli.evaluate import evaluate as command
from monomocap.core import BODY, Camera, InputError
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.evaluation.datasets import DATASETS
from monomocap.evaluation.detections import open_detections
from monomocap.evaluation.report import Trial, evaluate

PELVIS = [BODY.index("pelvis")]


def hand_in(folder, name, poses, first=0, names=BODY.names, **extra):
    """Write (T, people, J, 3) poses, last row first; one that is NaN gets no row."""
    frame, person = (rows[::-1] for rows in np.nonzero(np.isfinite(poses).all((2, 3))))
    extra = {key: values[frame, person] for key, values in extra.items()}
    points = poses[frame, person][:, BODY.indices(names)]
    np.savez(
        files.made(folder / "other" / f"{name}.npz"), points=points, frame=frame + first, joint_names=names, **extra
    )


def score(dataset, folder, **options):
    return evaluate(Trial(dataset, folder, predictions=folder / "other", **options))


def test_poses_that_are_too_large_are_right_only_with_true_bones(tmp_path):
    truth = files.write_mupots(tmp_path)
    hand_in(tmp_path, "TS1", truth[:, :, PELVIS] + 1.3 * (truth - truth[:, :, PELVIS]))
    report = score("mupots", tmp_path)
    plain, rescaled = report.as_predicted["overall"], report.with_true_bones["overall"]
    valid = np.concatenate([truth[:, 0], truth[3:, 1]])
    reach = np.linalg.norm(files.pick(valid - valid[:, PELVIS], files.MPI_17)[:, :14], axis=-1)
    assert plain["mpjpe_mm"] == approx(300 * reach.mean(), abs=0.01)
    assert plain["pck_pct"] == approx(100 * (0.3 * reach < 0.15).mean())
    assert plain["p_mpjpe_mm"] == approx(0, abs=0.01)
    assert (rescaled["pck_pct"], rescaled["abs_pck_pct"], rescaled["mpjpe_mm"]) == approx((100, 100, 0), abs=0.01)


def test_missed_people_fail_unless_left_out_and_sequences_weigh_the_same(tmp_path):
    truth = files.write_mupots(tmp_path, "TS1")
    files.write_mupots(tmp_path, "TS2")
    hand_in(tmp_path, "TS1", truth)
    # The second person's pose is right, but far from them in the image.
    hand_in(tmp_path, "TS2", truth + np.array([[0, 0, 0], [0, -3, 0]])[:, None])
    table = score("mupots", tmp_path).as_predicted
    assert table["TS2"]["pck_pct"] == table["TS2"]["found_pct"] == approx(100 * 30 / 57)
    assert (table["overall"]["pck_pct"], table["overall"]["poses"]) == approx((50 + 50 * 30 / 57, 114))
    assert score("mupots", tmp_path, matched_only=True).as_predicted["overall"]["pck_pct"] == 100


def test_a_method_is_matched_by_its_own_pixels_if_it_gives_them(tmp_path):
    truth = files.write_mupots(tmp_path)
    hand_in(tmp_path, "TS1", truth - truth[:, :, PELVIS], pixels=files.STUDIO.project(truth))
    overall = score("mupots", tmp_path).as_predicted["overall"]
    assert (overall["pck_pct"], overall["abs_pck_pct"]) == (100, 0)


def test_occluded_joints_and_universal_skeletons_are_scored_apart(tmp_path):
    truth = files.write_mupots(tmp_path)
    guess = truth * 1.1
    guess[:15, 0, BODY.index("right_wrist"), 2] += 0.3
    hand_in(tmp_path, "TS1", guess)
    overall = score("mupots", tmp_path, universal=True).as_predicted["overall"]
    assert (overall["occluded_pck_pct"], overall["abs_pck_pct"]) == approx((50, 100 - 100 * 15 / 57 / 14))


def test_velocity_is_taken_only_between_valid_neighbours_and_3dhp_is_pooled(tmp_path):
    truth = files.write_3dhp_test(tmp_path, "TS1")
    files.write_3dhp_test(tmp_path, "TS2", valid=np.arange(files.FRAMES) % 3 == 0)
    drift = np.arange(files.FRAMES)[:, None, None, None] * np.array([0, 0, 0.002])
    hand_in(tmp_path, "TS1", truth + drift)
    hand_in(tmp_path, "TS2", truth)
    table = score("mpi-inf-3dhp", tmp_path).as_predicted
    assert (table["overall"]["abs_mpjve_mm"], table["overall"]["mpjve_mm"]) == approx((2, 0), abs=0.01)
    assert np.isnan(table["TS2"]["mpjve_mm"])
    assert table["overall"]["mrpe_mm"] == approx(29 * 30 / 40, abs=0.01)


def test_sure_duplicates_lower_panoptics_ap_and_a_missing_pelvis_is_derived(tmp_path):
    truth = files.write_panoptic(tmp_path)
    wrong = truth[:, :1] + np.random.default_rng(0).normal(0, 0.5, truth[:, :1].shape)
    scores = np.tile([1, 1, 2], (files.FRAMES, 1))
    for camera in (16, 30):
        poses = np.concatenate([truth, wrong], 1)
        hand_in(tmp_path, f"160906_pizza1/hd_00_{camera}", poses, 100, ("nose", "neck", *LIMB_JOINTS), score=scores)
    pizza = score("panoptic", tmp_path).as_predicted["pizza"]
    assert (pizza["ap_pct"], pizza["mpjpe_mm"], pizza["poses"]) == approx((100 * 2 / 3, 0, 120), abs=0.01)


def test_human36m_averages_actions_and_takes_poses_without_a_place(tmp_path):
    truth = files.write_human36m(tmp_path)
    for action, error_m in (("Walking", 0), ("Walking 1", 0), ("Photo", 0.17)):
        guess = truth - truth[:, :, PELVIS]
        guess[:, :, BODY.index("nose"), 0] += error_m
        hand_in(tmp_path, f"S9/{action}.54138969", guess)
    table = score("human36m", tmp_path, cameras=(0,)).as_predicted
    assert [table[name]["mpjpe_mm"] for name in ("Photo", "Walking", "overall")] == approx([10, 0, 5], abs=0.01)


def test_kitti_matches_by_boxes_and_scores_only_the_root(tmp_path):
    truth = files.write_kitti(tmp_path, 1)
    distance = np.linalg.norm(truth[:, :, PELVIS], axis=-1, keepdims=True)
    hand_in(tmp_path, "000000", truth * (1 + np.array([0.7, 1.5])[:, None, None] / distance))
    overall = score("kitti", tmp_path).as_predicted["overall"]
    assert [overall[f"alp_{limit}m_pct"] for limit in (0.5, 1, 2)] == [0, 50, 100]
    assert "mpjpe_mm" not in overall


def test_a_method_that_found_nobody_scores_zero(tmp_path):
    hand_in(tmp_path, "TS1", files.write_mupots(tmp_path) * np.nan)
    overall = score("mupots", tmp_path).with_true_bones["overall"]
    assert (overall["found_pct"], overall["pck_pct"], overall["ap_pct"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scale": 1000}, "in metres"),
        ({"first": 1}, "count from 0"),
        ({"names": LIMB_JOINTS}, "lack the joints head_top"),
    ],
)
def test_faulty_predictions_are_refused(tmp_path, changes, message):
    truth = files.write_mupots(tmp_path)
    hand_in(tmp_path, "TS1", truth * changes.pop("scale", 1), **changes)
    with pytest.raises(InputError, match=message):
        score("mupots", tmp_path)


@pytest.mark.parametrize("raw", [True, False])
def test_our_lifter_is_scored_from_labels_and_from_detections(tmp_path, raw):
    truth = files.write_mupots(tmp_path)
    files.detected(truth, files.STUDIO).save(tmp_path / "found/TS1/keypoints.npz")
    labelled, detected = (
        evaluate(Trial("mupots", tmp_path, raw=raw, keypoints=keypoints)).as_predicted["overall"]
        for keypoints in (None, tmp_path / "found")
    )
    assert labelled["found_pct"] == detected["found_pct"] == 100
    assert max(labelled["mpjpe_mm"], detected["mpjpe_mm"]) < 150
    assert labelled["mpjpe_mm"] != detected["mpjpe_mm"]


@pytest.mark.parametrize("raw", [True, False])
def test_kitti_needs_a_detector_and_fails_whom_it_missed(tmp_path, raw):
    files.write_kitti(tmp_path, 2)
    with pytest.raises(InputError, match="--keypoints"):
        evaluate(Trial("kitti", tmp_path))
    (tmp_path / "pifpaf/000001.png.predictions.json").write_text("[]")
    report = evaluate(Trial("kitti", tmp_path, raw=raw, keypoints=tmp_path / "pifpaf"))
    assert report.as_predicted["overall"]["found_pct"] == 25


def test_detections_are_put_on_the_recordings_frames_and_pixels(tmp_path):
    truth = files.write_mupots(tmp_path)
    (recording,) = DATASETS["mupots"].recordings(tmp_path)
    detect = open_detections(DATASETS["mupots"], tmp_path)
    whole = files.detected(truth, files.STUDIO)
    half = Camera(np.diag([0.5, 0.5, 1]) @ files.STUDIO.intrinsics, (1024, 1024))
    files.detected(truth, half, fps=25).save(tmp_path / "TS1.npz")
    np.testing.assert_allclose(detect(recording).keypoints, whole.keypoints, atol=0.01)
    with pytest.raises(InputError, match="has 30 frames, but TS1 has 40"):
        detect(replace(recording, frames=40))
    with pytest.raises(InputError, match="no detections for TS2"):
        detect(replace(recording, name="TS2"))
    for frame in (0, 1, 29):
        joints = files.pick(whole.keypoints[2 * frame], files.COCO_17).ravel().tolist()
        files.made(tmp_path / f"TS3/img_{frame:06}.json").write_text(json.dumps([{"keypoints": joints}]))
    assert detect(replace(recording, name="TS3")).frame.tolist() == [0, 1, 29]


def test_the_command_prints_both_versions_and_writes_strict_json(tmp_path, capsys):
    hand_in(tmp_path, "TS1", files.write_mupots(tmp_path))
    (tmp_path / "TS1/occlusion.mat").unlink()
    command("mupots", tmp_path, predictions=tmp_path / "other", json_file=tmp_path / "figures.json")
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("As predicted", "With true bone lengths", "TS1", "1 of the test set's 20"))
    overall = json.loads((tmp_path / "figures.json").read_text())["with_true_bones"]["overall"]
    assert (overall["pck_pct"], overall["occluded_pck_pct"]) == (100, None)
    with pytest.raises(InputError, match="leave out"):
        command("mupots", tmp_path, raw=True, predictions=tmp_path / "other")


def test_evaluation_imports_nothing_that_only_training_installs():
    code = "import sys, monomocap.evaluation.report; sys.exit(bool({'torch', 'h5py', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
