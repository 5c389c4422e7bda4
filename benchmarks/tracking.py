"""Compare identities with those of the `trackers` package's ByteTrack, on the same detections.

    pip install trackers    # in an environment of its own: it brings a second OpenCV wheel
    python benchmarks/tracking.py ../shared

Figures are measured in the image, before any lifting. docs/tracking.md defines them.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from tracking_crowds import Scene, compose

from monomocap.core import Keypoints, Skeleton
from monomocap.core.rows import groups
from monomocap.core.skeleton import LIMB_JOINTS, both
from monomocap.synthesis.motion.corpus import read_corpus
from monomocap.track import track
from monomocap.track.gaps import fill_gaps

TRUE_JOINTS = Skeleton(LIMB_JOINTS)
# The order of the joints in the reference recordings' truth.
REFERENCE_JOINTS = both("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
MATCH_M, DOUBLE_M, SWITCH_GAP_S = 0.4, 0.24, 2
CROWDS = {"room of 4": (False, 4), "room of 8": (False, 8), "street of 12": (True, 12), "street of 30": (True, 30)}
# ByteTrack runs with each score threshold, memory (in thirtieths of a second) and box margin; its best run counts.
PEER_SETTINGS = list(product((0.3, 0.5), (30, 60), (0.1, 0.25)))
SWAPPED_PARTS = {"body": "", "legs": ("knee", "ankle", "heel", "toe"), "arms": ("elbow", "wrist")}


def reference(folder):
    """Yield the recordings of a reference set. Unrelated photographs become the shots of one recording."""
    for path in sorted(folder.glob("*.npz")):
        case = dict(np.load(path))
        found, truth, fps = case["keypoints"], case["truth"], float(case["fps"])
        frame, slot = np.nonzero(np.isfinite(found).any((2, 3)))
        index = np.arange(len(found))
        shot = index * case.get("stills", False)
        keypoints = Keypoints(
            found[frame, slot], frame, index / fps, case["joint_names"], case["image_size"], shot=shot
        )
        if truth.shape[2] > 1:
            truth = TRUE_JOINTS.gather(truth, REFERENCE_JOINTS)
        pixels = (truth / truth[..., 2:] @ case["intrinsics"].T)[..., :2]
        yield Scene(keypoints, pixels, truth[..., 2].mean(2) / case["intrinsics"][1, 1], fps)


def byte_track(scene, threshold, memory, margin):
    """Return ByteTrack's identities, with gaps filled as ours are, and the CPU seconds of its updates alone."""
    import supervision
    from trackers import ByteTrackTracker

    keypoints = scene.keypoints[np.isfinite(scene.keypoints.keypoints).any((1, 2))]
    low, high = np.nanmin(keypoints.keypoints[..., :2], 1), np.nanmax(keypoints.keypoints[..., :2], 1)
    pad = margin * (high - low).max(1, keepdims=True) + 1
    boxes, scores = np.hstack([low - pad, high + pad]), np.nanmean(keypoints.keypoints[..., 2], 1)
    frames = [np.flatnonzero(keypoints.frame == frame) for frame in range(len(keypoints.timestamps))]
    inputs = [supervision.Detections(boxes[rows], confidence=scores[rows], data={"row": rows}) for rows in frames]
    tracker = ByteTrackTracker(memory, scene.fps, threshold, high_conf_det_threshold=threshold)
    start = time.process_time()
    outputs = [tracker.update(detections) for detections in inputs]
    seconds = time.process_time() - start
    person = np.full(len(keypoints), -1)
    for output in filter(len, outputs):
        person[output.data["row"]] = output.tracker_id
    return fill_gaps(replace(keypoints[person >= 0], person=person[person >= 0])), seconds


def ours(scene):
    start = time.process_time()
    return track(scene.keypoints), time.process_time() - start


def joints(tracked):
    """Return (R, J, 2) pixels. In place of the lifter, absent joints keep their offset from the others over time."""
    points = TRUE_JOINTS.gather(tracked.keypoints, tracked.joint_names)
    points = points[..., 0] + 1j * points[..., 1]
    for _, rows in groups(tracked.person, tracked.frame):
        frame, own = tracked.frame[rows], points[rows]
        known = np.isfinite(own)
        if known.any():
            fullest = known.sum(1) >= np.percentile(known.sum(1)[known.any(1)], 50)
            middle = np.interp(frame, frame[fullest], np.nanmean(own[fullest], 1))
            for joint in np.flatnonzero(known.any(0)):
                at = known[:, joint]
                points[rows, joint] = middle + np.interp(frame, frame[at], (own[:, joint] - middle)[at])
    return np.stack([points.real, points.imag], -1)


def match(scene, tracked):
    """Return (T, N) the identity on each true person or -1, and (T, N) whether a spare one is there too."""
    points = joints(tracked)
    if scene.truth_px.shape[2] == 1:
        points = points[:, TRUE_JOINTS.indices(both("hip"))].mean(1, keepdims=True)
    error = np.linalg.norm(scene.truth_px[tracked.frame] - points[:, None], axis=-1)
    known = np.isfinite(error)
    distance = np.where(known.any(2), np.nansum(error, 2) / np.maximum(known.sum(2), 1), np.inf)
    distance = np.fmin(distance * scene.metres_per_px[tracked.frame], MATCH_M)
    matched, doubled = np.full(scene.truth_px.shape[:2], -1), np.zeros(scene.truth_px.shape[:2], bool)
    for frame, rows in groups(tracked.frame):
        row, person = linear_sum_assignment(distance[rows])
        good = distance[rows[row], person] < MATCH_M
        matched[frame, person[good]] = tracked.person[rows[row[good]]]
        doubled[frame] = (distance[np.delete(rows, row[good])] < DOUBLE_M).any(0)
    return matched, doubled


def counts(scene, tracked, seconds):
    """Return the sums from which the figures are made."""
    matched, doubled = match(scene, tracked)
    present = np.isfinite(scene.truth_px).all((2, 3))
    switches = 0
    for identity in matched.T:
        frames = np.flatnonzero(identity >= 0)
        near = (np.diff(frames) <= SWITCH_GAP_S * scene.fps) & (np.diff(tracked.shot[frames]) == 0)
        switches += (near & (np.diff(identity[frames]) != 0)).sum()
    overlap = np.stack([np.bincount(identity + 1, minlength=matched.max() + 2)[1:] for identity in matched.T])
    return Counter(
        switches=switches,
        poses=present.sum(),
        found=(matched >= 0).sum(),
        kept=overlap[linear_sum_assignment(overlap, maximize=True)].sum(),
        doubled=doubled.sum(),
        spare=present.any(1)[tracked.frame].sum() - (matched >= 0).sum(),
        frames=present.any(1).sum(),
        rows=len(scene.keypoints),
        seconds=seconds,
    )


def total(scenes, tracker, *settings):
    return sum((counts(scene, *tracker(scene, *settings)) for scene in scenes), Counter())


def report(name, tracker, sums):
    found, kept, doubled = (100 * sums[key] / sums["poses"] for key in ("found", "kept", "doubled"))
    figures = f"{sums['switches']:8d} {found:6.1f} {kept:6.1f} {doubled:7.2f} {sums['spare'] / sums['frames']:6.3f}"
    print(f"{name:26}{tracker:10}{figures} {sums['seconds']:6.2f} {sums['rows'] / sums['seconds']:7.0f}", flush=True)


def report_swaps(scenes, rng):
    """Swap sides in real detections, for up to half a second in every two, and count what tracking puts back."""
    tracked = [(track(scene.keypoints), round(scene.fps)) for scene in scenes]
    for part, endings in SWAPPED_PARTS.items():
        sums = Counter()
        for clean, fps in tracked:
            blocks = len(clean.timestamps) // (2 * fps) + 1
            block, offset = np.divmod(clean.frame, 2 * fps)
            swapped = (offset >= fps) & (offset < fps + rng.integers(1, fps // 2 + 1, blocks)[block])
            mirror = np.array(Skeleton(clean.joint_names).mirror)
            moved = swapped[:, None] & np.array([name.endswith(endings) for name in clean.joint_names])
            broken = np.where(moved[..., None], clean.keypoints[:, mirror], clean.keypoints)
            mended = track(replace(clean, keypoints=broken)).keypoints
            before, after = ((np.nan_to_num(p) != np.nan_to_num(clean.keypoints)).any((1, 2)) for p in (broken, mended))
            sums.update(swapped=before.sum(), mended=(before & ~after).sum(), sound=(~before).sum())
            sums.update(harmed=(after & ~before).sum())
        mended, harmed = 100 * sums["mended"] / sums["swapped"], 100 * sums["harmed"] / sums["sound"]
        print(f"swaps of the {part}: {mended:.0f}% of {sums['swapped']} rows mended, {harmed:.2f}% of the rest harmed")


def scene_sets(shared, seeds):
    """Yield each set's name and scenes. A crowd comes as from a video, and again as from a keypoint file."""
    for name in ("shelf", "mupots", "mpi_inf_3dhp", "kitti"):
        yield name, list(reference(shared / "reference" / name))
    clips = read_corpus(shared / "mocap" / "cmu_subjects_001_056.npz")
    for name, (street, people) in CROWDS.items():
        scenes = [compose(clips, seed, street, people) for seed in seeds]
        yield name, scenes
        bare = [replace(scene.keypoints, appearance=None, background=None) for scene in scenes]
        yield f"{name}, no pixels", [replace(s, keypoints=k) for s, k in zip(scenes, bare, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds reference/ and mocap/")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 104), help="one crowd of each kind a seed")
    args = parser.parse_args()
    report_swaps(reference(args.shared / "reference" / "shelf"), np.random.default_rng(0))
    print(f"{'set':26}{'tracker':10}switches  found   kept doubled  spare  CPU s  rows/s")
    for name, scenes in scene_sets(args.shared, args.seeds):
        report(name, "ours", total(scenes, ours))
        # ByteTrack reports nobody in a single photograph, and makes no use of pixels.
        if name != "kitti" and not name.endswith("no pixels"):
            runs = [total(scenes, byte_track, *settings) for settings in PEER_SETTINGS]
            report("", "ByteTrack", min(runs, key=lambda sums: (sums["switches"], -sums["found"])))


if __name__ == "__main__":
    main()
