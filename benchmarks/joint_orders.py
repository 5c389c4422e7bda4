"""How often the order of joints is told from one pose, or from several: right, asked about, or wrong.

Run from the project's root: python benchmarks/joint_orders.py ../shared
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core.skeleton import LANDMARKS, Skeleton
from monomocap.read.keypoints.layouts import LAYOUTS
from monomocap.read.keypoints.shapes import possible_layouts
from monomocap.synthesis.motion.corpus import read_corpus

CASES = 300
FRAMES = 12
COUNTS = Counter(map(len, LAYOUTS.values()))
RIVALS = [name for name, names in LAYOUTS.items() if COUNTS[len(names)] > 1]
SEATED_PELVIS_M = 0.6


def filmed(clips, rng, most_pelvis_m=np.inf):
    """Return (CASES, FRAMES, K, 3) keypoints of motion capture, seen from every side with a detector's noise."""
    pieces = [
        piece
        for clip in clips
        for start in range(0, len(clip.points) - 5 * FRAMES, 5 * FRAMES)
        if (piece := clip.points[start : start + 5 * FRAMES : 5])[:, LANDMARKS.index("pelvis"), 2].max() < most_pelvis_m
    ]
    bodies = np.stack([pieces[index] for index in rng.choice(len(pieces), CASES)])
    bodies = bodies - bodies.mean(2, keepdims=True) + rng.normal(0, 0.025, bodies.shape)
    angles = np.c_[rng.uniform(0, 360, CASES), rng.uniform(80, 140, CASES)]
    points = np.einsum("nij,ntkj->ntki", Rotation.from_euler("zx", angles, degrees=True).as_matrix(), bodies)
    points[..., 2] += rng.uniform(2.5, 8, (CASES, 1, 1))
    return points / points[..., 2:], LANDMARKS.names


def without(cases, parts):
    points, names = cases
    return np.where([[any(part in name for part in parts)] for name in names], np.nan, points), names


def detected(folder, rng):
    """Return (CASES, FRAMES, K, 3) of a reference set's keypoints: for each case, rows that follow each other."""
    archives = [np.load(path) for path in sorted(folder.glob("*.npz"))]
    rows = np.concatenate([each["keypoints"].reshape(-1, *each["keypoints"].shape[2:]) for each in archives])
    rows = np.where(rows[..., 2:] > 0, rows, np.nan)[(rows[..., 2] > 0).any(1)]
    starts = rng.integers(0, len(rows) - FRAMES, (CASES, 1))
    return rows[starts + np.arange(FRAMES)], tuple(archives[0]["joint_names"].tolist())


def outcomes(points, names):
    counts = Counter()
    for layout in RIVALS:
        for case in Skeleton(LAYOUTS[layout]).gather(points, names):
            answer = possible_layouts(case, None)
            counts["asked" if len(answer) > 1 else "right" if answer == [layout] else "wrong"] += 1
    return f"{counts['right']} / {counts['asked']} / {counts['wrong']}"


def main(shared):
    rng, clips = np.random.default_rng(1), read_corpus(shared / "mocap/cmu_subjects_060_143.npz")
    anyhow = filmed(clips, rng)
    sets = {
        "motion capture, from every side": anyhow,
        "sitting and lying": filmed(clips, rng, SEATED_PELVIS_M),
        "no legs": without(anyhow, ("knee", "ankle", "heel", "toe")),
        "nothing below the waist": without(anyhow, ("pelvis", "hip", "knee", "ankle", "heel", "toe")),
        "half of the joints": (np.where(rng.random(anyhow[0][..., :1].shape) < 0.5, anyhow[0], np.nan), anyhow[1]),
    } | {name: detected(shared / "reference" / name, rng) for name in ("shelf", "kitti", "mupots")}
    print(f"| Poses | One pose: right / asked / wrong | {FRAMES} poses |\n| --- | --- | --- |")
    for title, (points, names) in sets.items():
        print(f"| {title} | {outcomes(points[:, :1], names)} | {outcomes(points, names)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
