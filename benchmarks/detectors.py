"""People found and keypoint error of each detector on labelled photographs.

python benchmarks/detectors.py ../shared/samples/labelled [--weights DIR] [--videos FILE...]
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from monomocap.core import MonomocapError, Skeleton
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.detect import DETECTORS, Detector, detect, load_detector
from monomocap.read.footage import open_footage

LIMBS = Skeleton(LIMB_JOINTS)
# A detection is of a labelled person if its joints typically lie within this share of that person's size.
MATCH = 0.15
# An error above this share of a person's size is a miss, not an inaccuracy.
MISS = 0.1
SCORE_BANDS = ((0, 0.3), (0.3, 0.6), (0.6, 0.8), (0.8, 1))


def photographs(folder: Path) -> Iterator[tuple[Path, np.ndarray, np.ndarray]]:
    """Yield each image of the COCO-style files that name their joints, its (P, 12, 2) people and their (P,) sizes."""
    for file in sorted(folder.rglob("*.json")):
        labels = json.loads(file.read_text())
        if not (names := labels["categories"][0].get("keypoints")):
            continue
        for image in labels["images"]:
            people = [
                each for each in labels["annotations"] if each["image_id"] == image["id"] and any(each["keypoints"])
            ]
            points = LIMBS.gather(np.reshape([each["keypoints"] for each in people], (-1, len(names), 3)), names)
            sizes = np.array([max(each["bbox"][2:]) for each in people])
            yield file.parent / image["file_name"], np.where(points[..., 2:] > 0, points[..., :2], np.nan), sizes


def compare(truth: np.ndarray, sizes: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Match (N, 12, 3) detections to people; return (M, 12) errors, infinite for an unreported joint, and scores."""
    errors = np.linalg.norm(truth[:, None] - found[..., :2], axis=-1) / sizes[:, None, None]
    errors[np.isfinite(truth[:, None, :, 0]) & np.isnan(errors)] = np.inf
    cost = np.minimum(np.nanmedian(errors, -1), MATCH) if len(found) else np.empty((len(truth), 0))
    people, detections = linear_sum_assignment(cost)
    close = cost[people, detections] < MATCH
    return errors[people[close], detections[close]], found[detections[close], :, 2]


def measure(detector: Detector, folder: Path) -> str:
    labelled, detected, matches = 0, 0, []
    for path, truth, sizes in photographs(folder):
        keypoints = detect(open_footage(path), detector)
        labelled, detected = labelled + len(truth), detected + len(keypoints)
        matches.append(compare(truth, sizes, LIMBS.gather(keypoints.keypoints, keypoints.joint_names)))
    errors, scores = (np.concatenate(each) for each in zip(*matches, strict=True))
    reported = np.isfinite(errors)
    by_score = [errors[reported & (scores > low) & (scores <= high)] for low, high in SCORE_BANDS]
    cells = [
        f"{len(errors)} of {labelled}",
        f"{detected - len(errors)}",
        "{:.1%}, {:.1%}".format(*np.percentile(errors[reported], (50, 90))),
        f"{np.mean(errors[~np.isnan(errors)] > MISS):.1%}",
        ", ".join(f"{np.median(band):.1%}" if len(band) else "none" for band in by_score),
    ]
    return " | ".join(cells)


def count_people(video: Path) -> str:
    keypoints = detect(open_footage(video))
    people = np.bincount(keypoints.frame, minlength=len(keypoints.timestamps))
    return f"{people.mean():.2f} | {people.min()} to {people.max()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photographs with COCO-style keypoint labels")
    parser.add_argument("--weights", type=Path, help="a folder with rtmpose's files; without it, rtmpose is left out")
    parser.add_argument("--videos", type=Path, nargs="+", default=[], help="also count the people in these")
    options = parser.parse_args()
    print("| Detector | Found | Unmatched | Error: median, 90th percentile | Missed joints | Median error by score |")
    print("| --- " * 6 + "|")
    for name in DETECTORS:
        if name == "rtmpose" and options.weights is None:
            continue
        try:
            detector = load_detector(name, options.weights if name == "rtmpose" else None)
        except MonomocapError as error:
            print(f"| `{name}` | not run: {error} |")
        else:
            print(f"| `{name}` | {measure(detector, options.folder)} |")
    if options.videos:
        print("\n| Video | People a frame | Range |\n| --- | --- | --- |")
    for video in options.videos:
        print(f"| `{video.name}` | {count_people(video)} |")


if __name__ == "__main__":
    main()
