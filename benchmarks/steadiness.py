"""How far poses move when frames are skipped, and when the same clip is stored in another way.

python benchmarks/steadiness.py ../shared/samples/videos [--clips DIR]
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from clips import write_clip
from scipy.optimize import linear_sum_assignment

import monomocap
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.read.footage import open_footage

CLIPS = ("three_people.mp4", "two_overlapping.mp4", "rotated_flag_made.mp4", "ntu_hug.mp4", "sports2d_demo.mp4")
LIMBS, PELVIS = monomocap.BODY.indices(LIMB_JOINTS), [monomocap.BODY.index("pelvis")]
# In the demo clip, person 1 swings their arms at the edge of the roof, leaps and lands between these seconds.
SOMERSAULT_S = (4.5, 6.5)
# Frames are paired if their times agree this well, and people if their directions from the camera do.
SAME_TIME_S, SAME_DIRECTION = 1e-3, 0.05


def differences(first: monomocap.Capture, second: monomocap.Capture) -> np.ndarray:
    """Return (N, 4) time, person, and the mean distance in mm of the limb joints, about the hips and in the camera."""
    points, rows = [capture.points_camera() for capture in (first, second)], []
    for frame, seconds in enumerate(first.timestamps):
        here = first.frame == frame
        ours, theirs = points[0][here], points[1][np.abs(second.timestamps[second.frame] - seconds) < SAME_TIME_S]
        ahead = [people[:, PELVIS, :2] / people[:, PELVIS, 2:] for people in (ours, theirs)]
        apart = np.linalg.norm(ahead[0] - ahead[1].swapaxes(0, 1), axis=-1)
        for one, other in zip(*linear_sum_assignment(apart), strict=True):
            if apart[one, other] < SAME_DIRECTION:
                gaps = 1000 * (ours[one] - theirs[other])
                means = np.linalg.norm([(gaps - gaps[PELVIS])[LIMBS], gaps[LIMBS]], axis=-1).mean(1)
                rows.append((seconds, first.person[here][one], *means))
    return np.array(rows)


def versions(video: Path, folder: Path) -> dict[str, Path]:
    frames = list(open_footage(video))
    # A third of the frames are dropped at random, which leaves a variable rate.
    kept = np.random.default_rng(0).random(len(frames)) > 1 / 3
    kept[[0, -1]] = True

    def halved(image: np.ndarray) -> np.ndarray:
        height, width = (side // 4 * 2 for side in image.shape[:2])
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)

    recipes = {
        "Rotated": [((t, np.rot90(p.rgb())) for t, p in frames), lambda stream: stream.set_display_rotation(-90)],
        "Halved": [((t, halved(p.rgb())) for t, p in frames)],
        "Variable rate": [((t, p.rgb()) for (t, p), keep in zip(frames, kept, strict=True) if keep)],
    }
    return {name: write_clip(folder / f"{name}-{video.name}", *recipe) for name, recipe in recipes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--clips", type=Path, help="keep the clips here between runs")
    args = parser.parse_args()
    print("| Clip | People | Every frame | Rotated | Halved | Variable rate |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in CLIPS:
            video = args.samples / name
            usual = monomocap.run(video)
            others = [monomocap.run(video, every_frame=True)]
            others += map(monomocap.run, versions(video, args.clips or Path(scratch)).values())
            gaps = [differences(usual, other) for other in others]
            people = ", ".join(str(len(capture.people)) for capture in (usual, *others))
            print(
                f"| `{name}` | {people} | "
                + " | ".join("{:.0f} ({:.0f})".format(*each[:, 2:].mean(0)) for each in gaps)
                + " |"
            )
    seconds, person, *millimetres = gaps[0].T
    leap = (person == 1) & (seconds >= SOMERSAULT_S[0]) & (seconds < SOMERSAULT_S[1])
    print("\nThe somersault against every frame: {:.0f} ({:.0f})".format(*(each[leap].mean() for each in millimetres)))


if __name__ == "__main__":
    main()
