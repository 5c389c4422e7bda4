import numpy as np
import pytest
import typer
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from typer.testing import CliRunner
from walks import walks

import monomocap
from monomocap.cli.synthesize import synthesize as command
from monomocap.core import BODY, InputError, Keypoints
from monomocap.core.body import length
from monomocap.core.skeleton import FOOT_POINTS
from monomocap.export.palette import person_colour

RECIPE = """
lifter = "radial"
training = { steps = 1, batches = [[2, 1, 1]] }

[scenes]
noise = "none"
occlusion = false
roll_deg = 30
ground_tilt_deg = [0]
distance_m = [6, 8]
absent_share = 0.5
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Two scenes, the first of them again alone, and one from another seed."""
    folder = tmp_path_factory.mktemp("scenes")
    (folder / "recipe.toml").write_text(RECIPE)
    app = typer.Typer()
    app.command()(command)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("monomocap.synthesis.motion.folder.read_motion", lambda *_: walks())
        for name, scenes, seed in (("two", 2, 0), ("again", 1, 0), ("other", 1, 1)):
            options = {"data": folder, "out": folder / name, "scenes": scenes, "seed": seed, "frames": 20}
            arguments = [f"--{option}={value}" for option, value in options.items()]
            result = CliRunner().invoke(app, [str(folder / "recipe.toml"), *arguments], catch_exceptions=False)
            assert result.exit_code == 0 and "scenes.png" in result.output
    return folder


@pytest.mark.parametrize("name", ["scene_0001", "scene_0002"])
def test_the_truth_stands_on_the_floor_and_projects_onto_the_keypoints(written, name):
    truth, keypoints = (
        monomocap.load(written / "two" / name / "truth.npz"),
        Keypoints.load(written / "two" / name / "keypoints.npz"),
    )
    assert truth.people == [1, 2, 3] and len(truth.timestamps) == 20
    assert np.all(np.diff([truth.frame[truth.person == person].min() for person in truth.people]) >= 0)
    assert_allclose(truth.positions[:, BODY.indices(FOOT_POINTS), 2].min(1), 0.02, atol=1e-3)
    camera_to_world = np.linalg.inv(truth.world_to_camera[0])
    assert_allclose([*camera_to_world[:2, 3], camera_to_world[0, 2]], 0, atol=1e-5)
    assert_array_equal(keypoints.person, truth.person)
    pixels = keypoints.keypoints[:, : len(BODY), :2]
    assert_array_equal(np.isfinite(pixels).all(-1), truth.observed)
    assert_allclose(pixels[truth.observed], truth.camera().project(truth.points_camera())[truth.observed], atol=0.02)


def test_a_written_scene_runs_with_its_camera_and_comes_near_its_truth(written):
    scene = written / "two/scene_0001"
    capture, truth = monomocap.run(scene / "keypoints.npz", scene / "camera.yml"), monomocap.load(scene / "truth.npz")
    assert_allclose(capture.intrinsics, truth.intrinsics)
    guess, true = (record.dense(record.points_camera()) for record in (capture, truth))
    assert np.nanmean(length(guess - true) / length(true)) < 0.12


def test_a_scene_follows_from_the_seed_and_its_number(written):
    first, again, other = (
        monomocap.load(written / name / "scene_0001/truth.npz") for name in ("two", "again", "other")
    )
    assert_array_equal(first.positions, again.positions)
    assert not np.array_equal(first.positions, other.positions)


def test_the_picture_shows_each_person_in_their_colour(written):
    with Image.open(written / "two/scenes.png") as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors(2**24)}
    assert {person_colour(person) for person in (1, 2, 3)} <= colours


@pytest.mark.parametrize(("dataset", "cause"), [("motion", "no motion files"), ("human36m", "motion files only")])
def test_nothing_is_written_without_motion_files(tmp_path, dataset, cause):
    (tmp_path / "recipe.toml").write_text(f'{RECIPE}[data]\ndataset = "{dataset}"')
    with pytest.raises(InputError, match=cause):
        command(str(tmp_path / "recipe.toml"), tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()
