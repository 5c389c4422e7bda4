"""Time whole processes: the help, a ten-second keypoint file, and a batch against one run after another.

    python benchmarks/startup.py [VIDEO...]

Videos, if any are named, make a second batch. Run this on a quiet machine.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from figures import film, make_capture, walker

COMMAND = shutil.which("monomocap", path=Path(sys.executable).parent)


def median_s(repeats, *lines, before=lambda: None):
    """Time the command lines together, several times."""
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        for line in lines:
            subprocess.run([COMMAND, *line], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def save_walkers(path, seconds):
    """Write untracked keypoints of two people who walk to and fro."""
    frames = np.arange(30 * seconds)
    walks = [walker(np.arange(150) / 30, (1.2 * n - 1, 6 + n), 60 + 30 * n, stride=0.7) for n in range(2)]
    capture = make_capture([walk[np.abs(frames % 298 - 149)] for walk in walks], frames / 30)
    replace(film(capture), person=None).save(path)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="*")
    videos = parser.parse_args().videos
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")

        def run(*inputs):
            return ["run", *inputs, "--out", out]

        def empty():
            shutil.rmtree(out, ignore_errors=True)

        ten = save_walkers(Path(scratch, "ten.npz"), 10)
        median_s(1, run(ten), ["--help"])  # Python compiles each module once
        print("| Whole process | Median | Target |\n| --- | --- | --- |")
        print(f"| `monomocap --help` | {median_s(11, ['--help']):.2f} s | 0.3 s |")
        print(f"| ten seconds of two people's keypoints | {median_s(7, run(ten), before=empty):.2f} s | 2 s |")

        batches = {"8 keypoint files of a minute": [save_walkers(Path(scratch, f"{n}.npz"), 60) for n in range(8)]}
        batches |= {f"{len(videos)} videos": videos} if videos else {}
        print("\n| Inputs | A command for each | One batch | The batch again |\n| --- | --- | --- | --- |")
        for name, inputs in batches.items():
            each = median_s(3, *map(run, inputs), before=empty)
            together, again = median_s(3, run(*inputs), before=empty), median_s(3, run(*inputs))
            print(f"| {name} | {each:.1f} s | {together:.1f} s | {again:.1f} s |")


if __name__ == "__main__":
    main()
