"""Time keypoints to capture beside the forward pass of POTR-3D at the paper's size, and see how it scales.

    python benchmarks/keypoints.py [--memory]

Run it on a quiet machine. Both sides use every core that the process may use, and every figure is a median of turns
taken in alternation. `--memory` instead sends two hour-long files through the command line, on Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import monomocap
from monomocap.core import BODY, CameraPath, Keypoints, Skeleton
from monomocap.core.inference import usable_cores
from monomocap.core.skeleton import LIMB_JOINTS, both
from monomocap.lift import MODELS, lift, open_lifter
from monomocap.track import track

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from figures import CAMERA, walker, world_to_camera

FPS = 30
JOINTS = ("nose", "neck", "pelvis", *both("ear", "heel", "big_toe"), *LIMB_JOINTS)
VIEW = world_to_camera(height=3.0, pitch_deg=14)
# A detector as OpenPose measures on real footage: its drifting error in statures, and how much of it lasts a frame.
DRIFT, PERSISTENCE = 0.015, 0.86
MISSED_JOINTS, MISSED_PEOPLE, WILD_JOINTS, SWAPPED_SIDES, DOUBLED = 0.06, 0.02, 0.005, 0.003, 0.003
# Linux counts a parent's memory in its child's peak, so the command is started from a process that holds nothing.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def stroll(rng, frames, centre, radius_m):
    """Return the (T, J, 3) joints of someone who walks round a circle."""
    body = walker(np.arange(frames) / FPS, (0, 0), 0, rng.normal(1.73, 0.08), rng.uniform(0.6, 1), rng.random())
    gone_m = body[:, [BODY.index("pelvis")], 1]
    turn = np.exp(1j * (gone_m / radius_m + rng.uniform(0, 2 * np.pi)))
    ground = complex(*centre) + turn * (radius_m + body[..., 0] + 1j * (body[..., 1] - gone_m))
    return np.stack([ground.real, ground.imag, body[..., 2]], -1)


def detected(rng, body):
    """Return the frames in which a (T, J, 3) body is detected, and its (R, K, 3) keypoints."""
    points = body[:, BODY.indices(JOINTS)] @ VIEW[:3, :3].T + VIEW[:3, 3]
    size_px = 1.7 * CAMERA.focal_px / points[..., 2:]
    drift = lfilter([np.sqrt(1 - PERSISTENCE**2)], [1, -PERSISTENCE], rng.normal(0, DRIFT, (*points.shape[:2], 2)), 0)
    leap = rng.normal(0, 0.2, drift.shape) * (rng.random(size_px.shape) < WILD_JOINTS)
    pixels = CAMERA.project(points) + (drift + leap) * size_px
    score = rng.uniform(0.55, 0.95, size_px.shape) * (rng.random(size_px.shape) > MISSED_JOINTS)
    score *= ((pixels > 0) & (pixels < CAMERA.image_size)).all(-1, keepdims=True)
    keypoints = np.concatenate([pixels, score], -1, dtype=np.float32)
    swapped = np.convolve(rng.random(len(body)) < SWAPPED_SIDES, np.ones(4))[: len(body)] > 0
    keypoints[swapped] = keypoints[swapped][:, Skeleton(JOINTS).mirror]
    copies = rng.choice(3, len(body), p=(MISSED_PEOPLE, 1 - MISSED_PEOPLE - DOUBLED, DOUBLED)) * score.any((1, 2))
    frame = np.repeat(np.arange(len(body)), copies)
    return frame, keypoints[frame]


def filmed(rng, frames, visits):
    """Turn pairs of a first frame and a body into keypoints without identities, shuffled within each frame."""
    found = [(first + frame, points) for first, body in visits for frame, points in [detected(rng, body)]]
    frame, points = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((rng.random(len(frame)), frame))
    return Keypoints(points[order], frame[order], np.arange(frames) / FPS, JOINTS, CAMERA.image_size)


def room(people, seconds):
    """People who stay throughout, and cross in front of each other."""
    rng, frames = np.random.default_rng(0), round(seconds * FPS)
    depths = rng.uniform(7, 7 + 3 * np.sqrt(people), people)
    centres = np.stack([rng.uniform(-0.35, 0.35, people) * depths, depths], 1)
    return filmed(rng, frames, ((0, stroll(rng, frames, centre, rng.uniform(1, 1.8))) for centre in centres))


def street(people, seconds, visit_s=10):
    """People who each pass by once."""
    rng, frames, stay = np.random.default_rng(0), round(seconds * FPS), visit_s * FPS

    def passing():
        side, depth = rng.choice([-1, 1]), rng.uniform(6, 14)
        return walker(np.arange(stay) / FPS, (side * 0.6 * depth, depth), side * rng.normal(90, 8), phase=rng.random())

    return filmed(rng, frames, ((rng.integers(frames - stay), passing()) for _ in range(people)))


def medians(jobs, turns):
    """Return each job's median seconds, which leaves out a first turn's start-up."""
    seconds = {name: [] for name in jobs}
    for _ in range(turns):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: float(np.median(values)) for name, values in seconds.items()}


def paper_forward_pass(people):
    """Return a function that runs POTR-3D on one window, and that window's person-frames."""
    import torch

    from monomocap.training.recipe import read_recipe

    torch.set_num_threads(usable_cores())
    network = read_recipe("potr3d-paper").build().eval()
    rays, times = torch.rand(1, people, network.window, len(network.input_joints), 3), torch.rand(1, network.window)
    return partial(torch.inference_mode()(network), rays, times.cumsum(1), torch.ones(1)), people * network.window


def against_the_paper():
    print("| Three people for a minute | Person-frames a second | Times POTR-3D |\n| --- | --- | --- |")
    keypoints, peer = room(3, 60), "POTR-3D at the paper's size: forward pass"
    tracked, path = track(keypoints), CameraPath.still(CAMERA, len(keypoints.timestamps))
    forward, window = paper_forward_pass(3)
    jobs = {peer: forward, "Keypoints to capture": partial(monomocap.run, keypoints)}
    jobs |= {f"Lifter `{model}` alone": partial(lift, tracked, path, open_lifter(model)) for model in MODELS}
    rates = {name: (window if name == peer else len(keypoints)) / s for name, s in medians(jobs, 5).items()}
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {rate / rates[peer]:.0f} |")


def scaling():
    print("\n| Ten times the | Before, s | After, s | Times as long |\n| --- | --- | --- | --- |")
    for name, small, large in (
        ("frames: five people, 30 s to 5 min", room(5, 30), room(5, 300)),
        ("people: 5 to 50, for 30 s", room(5, 30), room(50, 30)),
        ("passers-by: 20 in 36 s to 200 in 6 min", street(20, 36), street(200, 360)),
    ):
        before, after = medians(
            {keypoints: partial(monomocap.run, keypoints) for keypoints in (small, large)}, 3
        ).values()
        print(f"| {name} | {before:.2f} | {after:.2f} | {after / before:.1f} |")


def command(path):
    return [sys.executable, "-m", "monomocap", "run", path, "--out", tempfile.mkdtemp(dir=path.parent)]


def short_inputs(folder):
    print("\n| Keypoints to capture | API, s | Whole command, s |\n| --- | --- | --- |")
    photograph = room(3, 1).between(0, 1 / FPS)
    for name, keypoints in (("A photograph of three", photograph), ("Three people for 10 s", room(3, 10))):
        keypoints.save(path := folder / "short.npz")
        jobs = {
            "api": partial(monomocap.run, path),
            "command": lambda path=path: subprocess.run(command(path), check=True, capture_output=True),
        }
        print("| {} | {:.3f} | {:.2f} |".format(name, *medians(jobs, 5).values()))


def memory(folder):
    print(
        "| An hour, through the command line | Person-frames | Seconds | Peak memory, GB |\n| --- | --- | --- | --- |"
    )
    untuned = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    for name, scene in (("Five people", partial(room, 5)), ("2,000 passers-by", partial(street, 2000))):
        (keypoints := scene(3600)).save(path := folder / "hour.npz")
        start = time.perf_counter()
        peak = int(subprocess.check_output([sys.executable, "-c", MEASURED, *command(path)], env=untuned))
        print(f"| {name} | {len(keypoints):,} | {time.perf_counter() - start:.0f} | {peak / 1e9:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()
    print(f"Cores: {usable_cores()}\n")
    with tempfile.TemporaryDirectory() as folder:
        if args.memory:
            memory(Path(folder))
        else:
            against_the_paper()
            scaling()
            short_inputs(Path(folder))


if __name__ == "__main__":
    main()
