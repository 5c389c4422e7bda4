"""Every format, read back by a library that did not write it."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import c3d
import numpy as np
import pandas as pd
import pybvh
import pygltflib
import pytest
from acrobats import comings_and_goings, standing
from figures import make_capture
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, InputError
from monomocap.export import check_formats, export, tables
from monomocap.export.bvh import euler_angles
from monomocap.export.rig import BONES

pytestmark = pytest.mark.filterwarnings("ignore:No analog data")

CHECKS = Path(__file__).resolve().parents[2] / "checks"
ANIMATED = ["bvh", "glb", "trc", "c3d"]
DATA = [*ANIMATED, "csv", "json", "measurements"]
CARRIED = {bone.name: bone.joint for bone in BONES if bone.joint}
UNEVEN = 7 + np.cumsum(np.random.default_rng(0).uniform(0.02, 0.045, 60))
AWKWARD = {
    "nobody": lambda: make_capture([]),
    "no frames": lambda: make_capture().select(start=99),
    "one frame": lambda: make_capture(times=[2.0]),
    "two shots": lambda: replace(make_capture(), shot=np.arange(60) // 30),
    "uneven": lambda: comings_and_goings(UNEVEN),
}


@pytest.fixture(scope="module")
def capture():
    return comings_and_goings()


@pytest.fixture(scope="module")
def folder(capture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    export(capture, DATA, folder)
    capture.save(folder / "capture.npz")
    return folder


def z_up(points):
    return np.stack([points[..., 0], -points[..., 2], points[..., 1]], -1)


def read_bvh(path):
    """Return the (N, J, 3) joints in `CARRIED`, and the frame rate."""
    motion = pybvh.read_bvh_file(path, world_up="+y")
    return z_up(motion.joint_positions()[:, [motion.joint_index[name] for name in CARRIED]]), motion.fps


def read_trc(path):
    table = np.loadtxt(path, skiprows=6, ndmin=2)
    return table[:, 0], table[:, 1], z_up(table[:, 2:].reshape(len(table), -1, 3))


def read_c3d(path):
    with path.open("rb") as file:
        numbers, points, _ = (np.array(column) for column in zip(*c3d.Reader(file).read_frames(), strict=True))
    return numbers, np.where(points[..., 3:4] < 0, np.nan, points[..., :3])


def read_glb(path, person):
    """Return the key times, the (N, J, 3) joints in `CARRIED`, and the (times, sizes) that hide the figure, if any."""
    gltf = pygltflib.GLTF2.load(path)

    def values(index):
        view, count = gltf.bufferViews[gltf.accessors[index].bufferView], gltf.accessors[index].count
        return np.frombuffer(gltf.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset).reshape(count, -1).copy()

    samplers = {
        (c.target.node, c.target.path): gltf.animations[0].samplers[c.sampler] for c in gltf.animations[0].channels
    }
    curves = {key: (values(sampler.input)[:, 0], values(sampler.output)) for key, sampler in samplers.items()}
    figure, joints = [node.name for node in gltf.nodes].index(f"person_{person}"), {}

    def descend(index, place, turn):
        joints[gltf.nodes[index].name] = place
        turn = turn * Rotation.from_quat(curves[index, "rotation"][1])
        for child in gltf.nodes[index].children:
            descend(child, place + turn.apply(gltf.nodes[child].translation), turn)

    hips = gltf.nodes[figure].children[0]
    times, root = curves[hips, "translation"]
    descend(hips, root, Rotation.identity())
    return times, z_up(np.stack([joints[name] for name in CARRIED], 1)), curves.get((figure, "scale"))


def carried(capture, person):
    return capture.select(person, CARRIED.values()).positions


def run_check(*command):
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("person", [1, 2, 3])
def test_bvh_joints_land_on_the_captures_from_the_stated_start(capture, folder, person):
    joints, fps = read_bvh(folder / f"person_{person}.bvh")
    timing = pd.read_csv(folder / "bvh_timing.csv").set_index("person").loc[person]
    frame = capture.select(person).frame
    assert fps == pytest.approx(30)
    assert (timing.start_frame, timing.frames) == (frame[0] + 1, np.ptp(frame) + 1)
    assert timing.start_time_s == pytest.approx(capture.timestamps[frame[0]])
    np.testing.assert_allclose(joints[frame - frame[0]], carried(capture, person), atol=0.002)


def test_bvh_glides_through_a_gap(folder):
    steps = np.diff(read_bvh(folder / "person_2.bvh")[0][19:31, 0], axis=0)
    np.testing.assert_allclose(steps, np.broadcast_to(steps[0], steps.shape), atol=0.001)
    assert np.linalg.norm(steps[0]) > 0.02


def test_euler_angles_stay_continuous_through_tumbling_about_every_axis():
    sweep = np.arange(0, 721, 5.0)
    turns = Rotation.from_rotvec(np.concatenate([np.outer(sweep, axis) for axis in np.eye(3)]) + 1e-9, degrees=True)
    (order,), degrees = euler_angles(turns.as_quat()[:, None])
    degrees = degrees[:, 0]
    assert (Rotation.from_euler(order, degrees, degrees=True) * turns.inv()).magnitude().max() < 1e-6
    assert np.abs(np.diff(degrees, axis=0)).max() < 5.1


def test_glb_keeps_uneven_timestamps_and_hides_the_absent(tmp_path):
    capture = comings_and_goings(UNEVEN)
    (path,) = export(capture, ["glb"], tmp_path)
    assert read_glb(path, 1)[2] is None
    for person in (2, 3):
        (times, joints, (switches, sizes)), frame = read_glb(path, person), capture.select(person).frame
        np.testing.assert_allclose(times, UNEVEN[frame] - UNEVEN[0], atol=1e-6)
        np.testing.assert_allclose(joints, carried(capture, person), atol=0.002)
        shown = sizes[np.searchsorted(switches, UNEVEN - UNEVEN[0], "right") - 1, 0]
        assert np.flatnonzero(shown).tolist() == frame.tolist()


@pytest.mark.skipif(
    not (shutil.which("node") and (CHECKS / "node_modules").is_dir()), reason="needs `npm install --prefix checks`"
)
@pytest.mark.parametrize("case", AWKWARD)
def test_the_khronos_validator_accepts_the_glb(case, tmp_path):
    export(AWKWARD[case](), ["glb"], tmp_path)
    result = run_check("node", CHECKS / "in_validator.mjs", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("person", [1, 2, 3])
def test_trc_has_a_row_in_millimetres_for_each_frame_in_which_the_person_is_there(capture, folder, person):
    (numbers, times, points), one = read_trc(folder / f"person_{person}.trc"), capture.select(person)
    assert (numbers == one.frame + 1).all()
    np.testing.assert_allclose(times, capture.timestamps[one.frame], atol=1e-6)
    np.testing.assert_allclose(points, one.positions * 1000, atol=0.01)


def test_the_marker_set_names_only_our_joints(folder):
    names = {marker.get("name") for marker in ElementTree.parse(folder / "opensim_markers.xml").iter("Marker")}
    assert {"left_ankle", "right_wrist"} < names < set(BODY.names)


def test_the_opensim_setups_span_their_person_and_name_files_and_markers_that_exist(folder):
    scale, fit = (ElementTree.parse(folder / f"person_3_{tool}.xml") for tool in ("scale", "ik"))
    markers = {
        marker.get("name") for marker in ElementTree.parse(folder / scale.findtext(".//marker_set_file")).iter("Marker")
    }
    assert {name for pair in scale.iter("markers") for name in pair.text.split()} <= markers
    assert {task.get("name") for task in fit.iter("IKMarkerTask")} == markers
    assert fit.findtext(".//model_file") == scale.findtext(".//output_model_file") == "person_3.osim"
    assert scale.findtext(".//model_file") in (folder / "opensim_fit.py").read_text()
    for setup in (scale, fit):
        times = read_trc(folder / setup.findtext(".//marker_file"))[1]
        assert list(map(float, setup.findtext(".//time_range").split())) == [times[0], times[-1]]


def test_too_few_joints_for_the_model_get_no_opensim_setups(capture, tmp_path):
    export(capture.select(joints=["left_wrist"]), ["trc"], tmp_path)
    assert list(tmp_path.glob("*.trc")) and not list(tmp_path.glob("person_*.xml"))


def test_the_c3d_check_passes_and_notices_other_points(capture, folder, tmp_path):
    result = run_check(sys.executable, CHECKS / "in_c3d.py", folder)
    assert result.returncode == 0, result.stdout + result.stderr
    export(replace(capture, positions=capture.positions + 0.01), ["c3d"], tmp_path)
    capture.save(tmp_path / "capture.npz")
    assert run_check(sys.executable, CHECKS / "in_c3d.py", tmp_path).stdout.startswith("FAIL")


def test_c3d_is_cut_into_parts_that_keep_gaps_and_frame_numbers(capture, tmp_path, monkeypatch):
    monkeypatch.setattr("monomocap.export.c3d.C3D_PART_FRAMES", 25)
    paths = export(capture.select(2), ["c3d"], tmp_path)
    assert [path.name for path in paths] == ["person_2.c3d", "person_2_part_2.c3d", "person_2_part_3.c3d"]
    numbers, points = (np.concatenate(parts) for parts in zip(*map(read_c3d, paths), strict=True))
    assert (numbers == np.arange(60) % 25 + 1).all()
    np.testing.assert_allclose(points, capture.dense()[:, 1] * 1000, atol=0.01)


@pytest.mark.parametrize("fps", [None, 12, 100])
def test_resampling_puts_steady_motion_where_it_was_at_each_tick(fps, tmp_path):
    def gliding(times):
        return standing(len(times)) + np.outer(times, (2, 1, 0))[:, None]

    export(make_capture([gliding(UNEVEN)], UNEVEN), ANIMATED, tmp_path, fps=fps, units="cm")
    _, times, points = read_trc(tmp_path / "person_1.trc")
    joints, rate = read_bvh(tmp_path / "person_1.bvh")
    np.testing.assert_allclose(times, UNEVEN[0] + np.arange(len(times)) / (fps or rate), atol=1e-4)
    assert abs(times[-1] - UNEVEN[-1]) < 1 / rate
    expected = 100 * gliding(np.minimum(times, UNEVEN[-1]))
    np.testing.assert_allclose(points, expected, atol=0.01)
    np.testing.assert_allclose(read_c3d(tmp_path / "person_1.c3d")[1], expected, atol=0.01)
    np.testing.assert_allclose(joints, expected[:, BODY.indices(CARRIED.values())], atol=0.1)
    if fps:
        np.testing.assert_allclose(read_glb(tmp_path / "scene.glb", 1)[1], joints, atol=0.01)


def test_timestamps_rounded_to_milliseconds_keep_their_rate_and_frames(tmp_path):
    export(make_capture(times=(np.arange(91) / 30).round(3)), ["bvh"], tmp_path)
    joints, fps = read_bvh(tmp_path / "person_1.bvh")
    assert (len(joints), fps) == (91, pytest.approx(30))


def test_someone_seen_only_between_two_ticks_gets_the_nearest(capture, tmp_path):
    export(capture[capture.frame == 16], ["trc"], tmp_path, fps=1)
    assert read_trc(tmp_path / "person_3.trc")[1].tolist() == [101]


def test_in_place_removes_travel_and_nothing_else(capture, tmp_path):
    export(capture.select(1), ANIMATED, tmp_path, in_place=True, units="m")
    expected = carried(capture, 1) - carried(capture, 1)[:, :1] * (1, 1, 0)
    columns = BODY.indices(CARRIED.values())
    np.testing.assert_allclose(read_bvh(tmp_path / "person_1.bvh")[0], expected, atol=0.002)
    np.testing.assert_allclose(read_glb(tmp_path / "scene.glb", 1)[1], expected, atol=0.002)
    np.testing.assert_allclose(read_trc(tmp_path / "person_1.trc")[2][:, columns], expected, atol=0.002)


def test_csv_written_in_batches_equals_the_dataframe(capture, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_LINES", 40)
    for path in export(capture, ["csv", "measurements"], tmp_path):
        assert path.read_bytes() == (folder / path.name).read_bytes()
    expected = capture.to_dataframe().astype({"joint": str})
    pd.testing.assert_frame_equal(pd.read_csv(folder / "joints.csv"), expected, check_dtype=False, atol=1e-4)


def test_people_csv_sums_up_each_person(folder):
    late = pd.read_csv(folder / "people.csv").set_index("person").loc[3]
    assert (late.first_time_s, late.frames) == (100.5, 35)
    assert late.distance_covered_m == pytest.approx(late.mean_speed_m_s * 34 / 30, rel=0.05)


def test_json_holds_each_persons_frames(capture, folder):
    record = json.loads((folder / "capture.json").read_text())
    np.testing.assert_allclose(record["timestamps"], capture.timestamps, atol=1e-6)
    assert [entry["person"] for entry in record["people"]] == [1, 2, 3]
    for entry in record["people"]:
        assert entry["frame"] == capture.select(entry["person"]).frame.tolist()
        np.testing.assert_allclose(entry["positions"], capture.select(entry["person"]).positions, atol=1e-4)


def test_hostile_names_stay_text(tmp_path):
    names = ("=1+1", " @SUM(A1)", "a\r=2", "</script><b>", "a\tb", "a b", "Kn\N{LATIN SMALL LETTER O WITH STROKE}", "")
    capture = replace(make_capture(times=[0, 1]).select(joints=BODY.names[: len(names)]), joint_names=names)
    export(capture, ["csv", "json", "trc", "c3d"], tmp_path)
    with (tmp_path / "joints.csv").open(newline="", encoding="utf-8") as file:
        assert [row["joint"] for row in csv.DictReader(file)][: len(names)] == ["'=1+1", "' @SUM(A1)", *names[2:]]
    assert json.loads((tmp_path / "capture.json").read_text())["joint_names"] == list(names)
    labels = (tmp_path / "person_1.trc").read_text().splitlines()[3].split()[2:]
    assert labels == ["_1_1", "__SUM_A1_", "a__2", "__script__b_", "a_b", "a_b_", "Kn_", "_"]
    assert read_c3d(tmp_path / "person_1.c3d")[1].shape == (2, len(names), 3)


@pytest.mark.parametrize(
    ("case", "takes"), [("nobody", 0), ("no frames", 0), ("one frame", 2), ("two shots", 4), ("uneven", 3)]
)
def test_awkward_captures_give_one_file_for_each_person_and_shot(case, takes, tmp_path):
    written = export(AWKWARD[case](), DATA, tmp_path)
    assert sorted(written) == sorted(tmp_path.iterdir())
    for suffix, read in {"bvh": read_bvh, "trc": read_trc, "c3d": read_c3d}.items():
        assert [len(read(path)[0]) > 0 for path in tmp_path.glob(f"*.{suffix}")] == [True] * takes
    assert len(pd.read_csv(tmp_path / "people.csv")) == takes


@pytest.mark.parametrize("name", ["bvh", "glb", "measurements"])
def test_a_format_that_needs_more_joints_says_so(capture, name, tmp_path):
    with pytest.raises(InputError, match=f"{name}: there is no joint"):
        export(capture.select(joints=["pelvis", "nose"]), [name], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formats", "options", "cause"),
    [
        (["csv", "fbx"], {}, "no export format 'fbx'"),
        (["bvh"], {"fps": 0}, "frame rate"),
        (["bvh"], {"fps": float("nan")}, "frame rate"),
        (["bvh"], {"units": "feet"}, "no unit 'feet'"),
        (["csv"], {"units": "mm"}, "apply only to bvh, glb, trc, c3d"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(capture, formats, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export(capture, formats, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_format_names_may_have_any_case_and_repeat():
    assert check_formats([" BVH", "bvh", "Csv"]) == ["bvh", "csv"]
