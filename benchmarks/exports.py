"""Measure how fast each export writes, and the memory that it needs.

    python benchmarks/exports.py [--formats bvh,csv] [--scenes "10 s, 2 people"] [--runs N] [--cpu]

The people are made-up walkers with drifting noise. Times are medians on the clock, without imports, and include
flushing to disk; a scene of more than 100,000 person-frames is written once. Each cell has a process of its own, whose
peak memory includes the capture.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from monomocap.core import Capture
from monomocap.export import FORMATS, export

sys.path.append(str(Path(__file__).parents[1] / "tests"))

FPS = 30
SCENES = {
    "10 s, 2 people": (300, 2, 300),
    "1 min, 5 people": (1800, 5, 1800),
    "1 min, 50 people": (1800, 50, 1800),
    "10 min, 5 people": (18_000, 5, 18_000),
    "1 h, 5 people": (108_000, 5, 108_000),
    "1 h, 2,000 passers-by": (108_000, 2, 108),
}
"""Frames, people at a time, and the frames after which each is replaced."""
LONG_ROWS = 100_000


def crowd(frames: int, at_once: int, stay_frames: int) -> Capture:
    """People who pace about, and are replaced after `stay_frames`."""
    from figures import make_capture, walker
    from scipy.ndimage import gaussian_filter1d

    random, times = np.random.default_rng(0), np.arange(frames) / FPS
    people = []
    for lane in range(at_once):
        joints = walker(times, (0, 0), 90 + 180 * lane, height=random.uniform(1.55, 1.9), phase=random.random())
        joints[..., :2] -= joints[:, :1, :2].copy()
        joints[..., 0] += 4 * np.sin(times / 3 + random.uniform(0, 7))[:, None]
        joints[..., 1] += 5 + 0.6 * lane
        joints += gaussian_filter1d(random.normal(0, 0.03, joints.shape), 2, axis=0)
        people.append(joints.astype(np.float32))
    capture = make_capture(people, times)
    spread = 0.08 + gaussian_filter1d(random.normal(0, 0.05, capture.observed.shape), 2, axis=0)
    person = capture.person + capture.frame // stay_frames * at_once
    return replace(capture, person=person, joint_uncertainty=spread, contact=capture.observed[:, :2])


def save_scene(scene: str, path: Path) -> None:
    crowd(*SCENES[scene]).save(path)


def measure(path: Path, name: str, runs: int, cpu: bool) -> tuple[float, float]:
    """Return the person-frames a second, and the process's peak memory in bytes."""
    capture, clock, seconds = Capture.load(path), time.process_time if cpu else time.perf_counter, []
    export(capture.select(end=0.1), [name], path.with_name("warm-up"))
    for _ in range(1 if len(capture) > LONG_ROWS else runs):
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            began = clock()
            export(capture, [name], Path(folder))
            seconds.append(clock() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return len(capture) / statistics.median(seconds), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", default=",".join(name for name in FORMATS if name != "overlay"))
    parser.add_argument("--scenes", nargs="+", default=list(SCENES), choices=SCENES)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="count processor time, as a busy machine needs")
    options = parser.parse_args()
    names = options.formats.split(",")
    print(f"| Thousands of person-frames a second | {' | '.join(names)} | Peak memory |")
    print("| --- " * (len(names) + 2) + "|")
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "capture.npz")
        for scene in options.scenes:
            fresh.submit(save_scene, scene, path).result()
            cells = [fresh.submit(measure, path, name, options.runs, options.cpu).result() for name in names]
            rates = " | ".join(f"{rate / 1000:.1f}" for rate, _ in cells)
            peak, hungriest = max((peak, name) for (_, peak), name in zip(cells, names, strict=True))
            print(f"| {scene} | {rates} | {peak / 1e6:.0f} MB ({hungriest}) |", flush=True)


if __name__ == "__main__":
    main()
