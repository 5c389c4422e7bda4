import subprocess
import sys

import av
import numpy as np
import pytest
from commands import contents
from figures import film, make_capture, two_walkers

import monomocap
from monomocap import BODY
from monomocap.cli.main import main
from monomocap.detect import DETECTORS

TIMES = np.arange(30) / 30
BASE_INSTALL = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "accelerate", "onnx", "onnxscript", "matplotlib", "h5py", "distributed"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
from monomocap.cli.main import main
main()
"""


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command line in an empty folder. Gives the exit status, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["monomocap", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


class Scripted:
    """A detector that sees made-up walkers whatever the pixels, and counts the frames that it is shown."""

    joint_names = BODY.names

    def __init__(self, people):
        self.keypoints, self.calls = film(make_capture(people, TIMES)), 0

    def reset(self):
        self.frame = -1

    def __call__(self, image, seconds):
        self.calls, self.frame = self.calls + 1, self.frame + 1
        return self.keypoints.keypoints[self.keypoints.frame == self.frame]


@pytest.fixture
def walkers(monkeypatch, tmp_path):
    """`clip.mp4`, in which the default detector finds two walkers."""
    with av.open(tmp_path / "clip.mp4", "w", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1280, height=720)
        for _ in TIMES:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((720, 1280, 3), 90, np.uint8))))
        video.mux(stream.encode())
    detector = Scripted(two_walkers(TIMES))
    monkeypatch.setitem(DETECTORS, "blazepose", lambda weights: detector)
    return detector


def test_a_run_writes_its_folder_and_sums_up(cli, walkers, tmp_path):
    status, out, _ = cli("run clip.mp4 --export CSV")
    assert status == 0 and "2 people in 30 frames" in out and "a guess" in out and "viewer.html" in out
    assert {"capture.npz", "keypoints.npz", "viewer.html"} < {path.name for path in (tmp_path / "out/clip").iterdir()}
    assert monomocap.load("out/clip/capture.npz").metadata["source"] == str(tmp_path / "clip.mp4")


def test_a_rerun_with_other_options_reuses_the_detections(cli, walkers):
    cli("run clip.mp4")
    assert cli("run clip.mp4 --fov 65 --height 1=1.9 --fps 60 --people 1")[0] == 0
    capture = monomocap.load("out/clip/capture.npz")
    assert capture.heights == pytest.approx({1: 1.9}) and capture.fps == pytest.approx(60)
    cli("run clip.mp4")
    assert walkers.calls == 30 and monomocap.load("out/clip/capture.npz").fps == pytest.approx(30)


def test_a_changed_video_or_range_is_searched_again(cli, walkers, tmp_path):
    cli("run clip.mp4")
    (tmp_path / "clip.mp4").touch()
    cli("run clip.mp4")
    cli("run clip.mp4 --end 0.5")
    assert walkers.calls == 75


def test_a_height_for_nobody_does_not_cost_the_detections(cli, walkers):
    assert cli("run clip.mp4 --height 7=1.8")[0] == 2
    assert cli("run clip.mp4")[0] == 0 and walkers.calls == 30


def test_mending_solves_again_without_detecting_and_outlives_a_rerun(cli, walkers):
    cli("run clip.mp4 --fov 65")
    assert cli("mend out/clip --split 2@0.5")[0] == 0
    capture = monomocap.load("out/clip/capture.npz")
    assert capture.people == [1, 2, 3] and capture.metadata["lens"]["fov_deg"] == 65
    assert "3 people" in cli("run clip.mp4")[1]
    assert "2 people" in cli("mend out/clip --merge 2,3 --swap 1,2@0.1-0.2")[1] and walkers.calls == 30


def test_a_video_with_nobody_in_it_gives_an_empty_capture_and_says_so(cli, walkers):
    walkers.keypoints = Scripted([]).keypoints
    status, out, _ = cli("run clip.mp4")
    assert status == 0 and "nobody" in out and len(monomocap.load("out/clip/capture.npz").timestamps) == 30


@pytest.mark.parametrize("content", [None, b"", b"hello"])
def test_a_bad_file_gets_one_line_and_no_folder(cli, tmp_path, content):
    if content is not None:
        (tmp_path / "[red]bad.mp4").write_bytes(content)
    status, _, err = cli("run [red]bad.mp4")
    assert status == 2 and err.count("\n") == 1 and "[red]bad.mp4: " in err
    assert not any((tmp_path / "out").iterdir())


def test_a_batch_goes_on_past_a_bad_file_and_sums_up_in_a_table(cli, tmp_path):
    name = "[bold]" + "long_" * 20
    film(make_capture()).save(f"takes/{name}.npz")
    (tmp_path / "takes/bad.mp4").write_text("hello")
    for state in ("done", "up to date"):
        status, out, err = cli("run takes")
        assert status == 2 and err.count("\n") == 1 and "bad.mp4: " in err
        assert f"takes/{name}.npz {state} 2 60 out/{name}" in [" ".join(line.split()) for line in out.splitlines()]
        assert out.endswith("2 inputs: 1 done, 1 failed\n" if state == "done" else "1 failed, 1 up to date\n")


def test_new_detections_outlast_a_fault_beside_the_earlier_results(cli, walkers, tmp_path):
    cli("run clip.mp4 --end 0.5")
    before = contents(tmp_path / "out/clip")
    assert cli("run clip.mp4 --height 7=1.8")[0] == 2 and contents(tmp_path / "out/clip") == before
    assert "in 30 frames" in cli("run clip.mp4")[1] and walkers.calls == 45


def test_a_folder_of_version_0_1_is_reused_with_its_mended_identities(cli, walkers, tmp_path):
    cli("run clip.mp4 --export bvh")
    cli("mend out/clip --split 2@0.5 --export csv")
    saved = monomocap.Keypoints.load("out/clip/keypoints.npz")
    reading = dict.fromkeys(("detector_weights", "fps", "start", "end", "image_size", "skeleton"))
    saved.metadata["reading"] = reading | {"detector": "blazepose", "stills": False}
    saved.metadata["input"] = {name: saved.metadata["input"][name] for name in ("path", "stamp")}
    saved.save("out/clip/keypoints.npz")
    (tmp_path / "out/clip/.monomocap.json").unlink()
    assert "3 people" in cli("run clip.mp4 --fov 50")[1] and walkers.calls == 30
    assert (tmp_path / "out/clip/outdated-2/joints.csv").exists()


def test_a_moved_video_keeps_its_folder_and_its_detections(cli, walkers, tmp_path):
    cli("run clip.mp4")
    (tmp_path / "moved").mkdir()
    moved = (tmp_path / "clip.mp4").rename(tmp_path / "moved/clip.mp4")
    cli("run moved/clip.mp4")
    assert walkers.calls == 30 and monomocap.load("out/clip/capture.npz").metadata["source"] == str(moved)


def test_what_the_export_command_wrote_is_put_away_with_its_capture(cli, walkers, tmp_path):
    cli("run clip.mp4 --export bvh")
    assert cli("export out/clip --to bvh,glb --units m")[0] == 0
    assert "up to date" in cli("run clip.mp4")[1] and "up to date" not in cli("run clip.mp4 --export bvh")[1]
    assert "outdated-1" in cli("run clip.mp4 --fov 50")[1]
    assert (tmp_path / "out/clip/outdated-1/scene.glb").exists()


def test_the_help_imports_no_numerical_library():
    code = "import sys, monomocap.cli.main; print(*{'numpy', 'cv2', 'scipy', 'av', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize("option", ["--height 1.8", "--export gif", "--camera none.yml", "--model none", "--fov 0"])
def test_a_bad_option_is_refused_before_any_detection(cli, walkers, option):
    status, _, err = cli(f"run clip.mp4 {option}")
    assert (status, err.count("\n"), walkers.calls) == (2, 1, 0)


def test_a_saved_capture_is_exported(cli, tmp_path):
    make_capture().save(tmp_path / "saved/capture.npz")
    assert cli("export saved --to bvh --people 2 --out made")[0] == 0
    assert len(list((tmp_path / "made").glob("*.bvh"))) == 1


def test_a_run_needs_nothing_of_the_training_extra(tmp_path):
    film(make_capture()).save(tmp_path / "walk.npz")

    def call(line):
        return subprocess.run(
            [sys.executable, "-c", BASE_INSTALL, *line.split()], cwd=tmp_path, capture_output=True, text=True
        )

    assert call("run walk.npz --model potr3d").returncode == 0
    refused = call("train scene --data .")
    assert refused.returncode == 1 and "extra 'train'" in refused.stderr and "pip install" in refused.stderr
