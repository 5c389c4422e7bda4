"""Time the product through the API and the command line, beside MediaPipe Pose on the same videos.

    python benchmarks/speed.py ../shared/samples/videos/*.mp4 [--peer PYTHON]

`--peer` is a Python that has `mediapipe==0.10.21`, which cannot share an environment with monomocap. Run this on a
quiet machine; `taskset -c 0` before it gives figures for one core.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import monomocap
from monomocap.core import CameraPath
from monomocap.lift import MODELS, lift, open_lifter

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from figures import CAMERA, film, make_capture, walker

# One person, relative to the hips, with no floor and no files: the fastest peer whose weights pip installs.
MEDIAPIPE = """
import sys, cv2, mediapipe
video, pose, found = cv2.VideoCapture(sys.argv[1]), mediapipe.solutions.pose.Pose(), 0
while (frame := video.read()[1]) is not None:
    found += pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).pose_world_landmarks is not None
print(found)
"""


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def command(*words):
    return timed(subprocess.run, words, check=True, capture_output=True, text=True)


def pacing(people, frames):
    """Keypoints of people who walk to and fro."""
    times = np.arange(frames) / 30
    there_and_back = np.abs(np.arange(frames) % 298 - 149)
    walks = [walker(np.arange(150) / 30, (1.2 * n - 1, 6 + n), 60 + 30 * n, stride=0.7) for n in range(people)]
    return film(make_capture([walk[there_and_back] for walk in walks], times), identities=True)


def time_keypoints(folder):
    print("| Lifter alone | Person-frames a second |\n| --- | --- |")
    tracked = pacing(4, 1800)
    for model in MODELS:
        seconds, _ = timed(lift, tracked, CameraPath.still(CAMERA, 1800), open_lifter(model))
        print(f"| `{model}` | {len(tracked) / seconds:,.0f} |")
    print("\n| Keypoints of four people | API | Command line |\n| --- | --- | --- |")
    for name, frames in (("one frame", 1), ("10 seconds", 300), ("1 minute", 1800), ("10 minutes", 18000)):
        replace(pacing(4, frames), person=None).save(path := folder / f"{frames}.npz")
        api, _ = timed(monomocap.run, path)
        line, _ = command(sys.executable, "-m", "monomocap", "run", path, "--out", folder)
        print(f"| {name} | {api:.2f} s | {line:.2f} s |")


def time_videos(videos, peer, folder):
    print("\n| Video | Length | monomocap | Poses | Rerun | MediaPipe | Poses |\n" + "| --- " * 7 + "|")
    for video in videos:
        first, again = (command(sys.executable, "-m", "monomocap", "run", video, "--out", folder)[0] for _ in range(2))
        capture = monomocap.load(folder / video.stem / "capture.npz")
        theirs = "not run | "
        if peer:
            seconds, result = command(peer, "-c", MEDIAPIPE, video)
            theirs = f"{seconds:.1f} s | {int(result.stdout)}"
        length = len(capture.timestamps) / capture.fps
        print(f"| `{video.name}` | {length:.1f} s | {first:.1f} s | {len(capture)} | {again:.1f} s | {theirs} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--peer", metavar="PYTHON")
    args = parser.parse_args()
    monomocap.run(pacing(1, 1))  # imports and loading count for the command line, not for the API
    with tempfile.TemporaryDirectory() as folder:
        time_keypoints(Path(folder))
        time_videos(args.videos, args.peer, Path(folder))


if __name__ == "__main__":
    main()
