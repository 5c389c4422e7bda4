"""Time video to capture beside MediaPipe Pose, on the same clips and cores. Run it on a quiet machine.

    python benchmarks/video.py ../shared/samples/videos --peer PYTHON [--clips DIR] [--unedited] [--long]

`--peer` is a Python that has `mediapipe==0.10.21`, which cannot share an environment with monomocap. Times include
decoding. They leave out importing and loading, for both.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clips import SCENES, looped_clip

import monomocap
from monomocap.detect import load_detector

SECONDS, REPEATS = 20, 3
MEDIAPIPE = """
import sys, time, cv2, mediapipe
pose = mediapipe.solutions.pose.Pose(model_complexity=1)
pose.process(cv2.VideoCapture(sys.argv[1]).read()[1])
start, video, frames = time.perf_counter(), cv2.VideoCapture(sys.argv[1]), 0
while (frame := video.read()[1]) is not None:
    pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    frames += 1
print(frames / (time.perf_counter() - start))
"""


def compare(clip: Path, detector: object, peer: str) -> str:
    """Alternate the two, so that a busy moment costs both alike. MediaPipe counts one person in every frame."""
    ours, theirs = [], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        capture = monomocap.run(clip, detector=detector)
        ours.append(time.perf_counter() - start)
        theirs.append(float(subprocess.run([peer, "-c", MEDIAPIPE, clip], check=True, capture_output=True).stdout))
    seconds, rate = statistics.median(ours), statistics.median(theirs)
    size = "x".join(map(str, capture.image_size))
    cells = [
        size,
        f"{capture.fps:.0f}",
        len(capture),
        f"{seconds:.1f} s",
        f"{len(capture) / seconds:.0f}",
        f"{rate:.0f}",
    ]
    return " | ".join(map(str, cells)) + f" | {len(capture) / seconds / rate:.1f}"


def long_video(samples: Path, folder: Path) -> None:
    print("\n| Three people in 1080p at 30 fps | Whole command | Peak memory |\n| --- | --- | --- |")
    for minutes in (1, 10):
        clip = looped_clip(samples, "three", 30, 60 * minutes, folder)
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "monomocap", "run", clip, "--out", out], check=True, capture_output=True
            )
            seconds = time.perf_counter() - start
        peak_kb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"| {minutes} min | {seconds:.0f} s | {peak_kb / 1e6:.2f} GB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--peer", metavar="PYTHON", help="compare with MediaPipe")
    parser.add_argument("--clips", type=Path, help="keep the clips here between runs")
    parser.add_argument("--unedited", action="store_true", help="compare on the samples as they are")
    parser.add_argument("--long", action="store_true", help="measure time and memory on one and ten minutes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.clips or Path(scratch)
        if args.long:
            long_video(args.samples, folder)
        if args.peer:
            detector = load_detector("blazepose")
            monomocap.run(args.samples / SCENES["two"][0], detector=detector, end=0.1)
            print("| Clip | Size | fps | Poses | Time | Poses a second | MediaPipe | Ratio |\n" + "| --- " * 8 + "|")
            unedited = ((f"`{clip.name}`", clip) for clip in sorted(args.samples.iterdir()))
            looped = (
                (scene, looped_clip(args.samples, scene, fps, SECONDS, folder))
                for scene, (*_, rate) in SCENES.items()
                for fps in range(30, rate + 1, 30)
            )
            for name, clip in unedited if args.unedited else looped:
                print(f"| {name} | {compare(clip, detector, args.peer)} |", flush=True)


if __name__ == "__main__":
    main()
