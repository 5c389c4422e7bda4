"""Runs the `sh` and `python` examples of each page, in order, in a folder that holds the files which they name."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from dataset_files import write_kitti, write_mupots
from figures import make_capture
from keypoint_files import walking
from scenery import write_video
from typer.main import get_command

import monomocap
from monomocap.cli.main import app
from monomocap.detect.downloads import cache_folder, fetch, offline_folder
from monomocap.export import export
from monomocap.read.footage import open_footage

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
# Added to commands that would take minutes. A later option overrides an earlier one.
SHORTENED = {"train": ["--steps", "2"]}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A second of the demo clip in which both people show, its results, and made-up keypoints and motion."""
    try:
        demo = fetch("demo", offline_folder(None) or cache_folder())
    except monomocap.MonomocapError:
        pytest.skip("needs the demo clip and the detector in the cache: run `monomocap demo` once")
    folder = tmp_path_factory.mktemp("inputs")
    pictures = list(open_footage(demo, start=1.8, end=3))[::2]
    write_video(folder / "clip.mp4", [cv2.resize(picture.rgb(), (884, 496)) for _, picture in pictures], 15)
    (outcome,) = monomocap.run_batch(folder / "clip.mp4", folder / "out", export=["csv", "measurements"])
    assert outcome.people == 2
    np.save(folder / "walk.npy", walking(30))
    export(make_capture(), ["bvh"], folder / "motions")
    write_mupots(folder / "MuPoTS")
    write_kitti(folder / "KITTI")
    for name in ("first", "second"):
        monomocap.Keypoints.load(outcome.folder / "keypoints.npz").save(folder / "takes" / f"{name}.npz")
    return folder


def run_command(words):
    match words:
        case ["monomocap", *arguments, ">", file]:
            with Path(file).open("w") as output:
                subprocess.run([sys.executable, "-m", "monomocap", *arguments], stdout=output, check=True)
            assert Path(file).stat().st_size
        case ["monomocap", "demo"] | ["python3", "-m", "venv", _] | [".", _] | ["pytest"]:
            assert shlex.join(words) in (ROOT / ".ci/run").read_text(), "CI itself must run this"
        case ["monomocap", command, *arguments]:
            arguments = [command, *arguments, *SHORTENED.get(command, [])]
            with torch.compiler.set_stance("force_eager"):  # compiling a network takes a minute
                assert not get_command(app).main(arguments, standalone_mode=False)
        case ["pip", "install", *_, target]:
            assert target == "." or target.removeprefix(".[").removesuffix("]") in EXTRAS
        case ["python", script, *arguments]:
            check_script(script, arguments)
        case _:
            pytest.fail(f"no way to try {shlex.join(words)}")


def check_script(script, arguments):
    """A benchmark takes minutes and others' recordings, so it is only started, and must know its options."""
    if script.startswith("../shared"):
        return
    usage = subprocess.run([sys.executable, ROOT / script, "--help"], capture_output=True, text=True, check=True).stdout
    assert all(word.strip("[]") in usage for word in arguments if word.strip("[").startswith("--"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.setattr("monomocap.evaluation.datasets.motion.SCENES", 2)
    names = {}
    for language, text in examples(page):
        text = text.replace("--data ../shared/mocap", "--data motions")
        if language == "python":
            with redirect_stdout(None):
                exec(compile(text, page.name, "exec"), names)
        else:
            for command in re.split(r"\n| && ", text.replace("\\\n", " ")):
                if words := shlex.split(command, comments=True):
                    run_command(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
