"""Running a lifter over a recording of any length, rate and crowd, in windows that fade into each other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from monomocap.core import BODY, CameraPath, Keypoints, Progress, silent
from monomocap.core.body import unit
from monomocap.core.rows import frame_rate, groups
from monomocap.core.skeleton import LANDMARKS
from monomocap.lift.lifted import Lifted
from monomocap.lift.lifter import Arrays, Lifter

# Networks are trained around this rate; faster footage is dealt into interleaved windows of about it.
TRAINED_FPS = 30
# Frames farther apart than this tell nothing of each other, so each is lifted alone.
SLOWEST_FPS = 5
# A crowd is lifted in groups of neighbours, which keeps the cost of attention linear.
LARGEST_GROUP = 5
# Enough person-frames at once to keep the processor busy, and few enough to stay in its cache.
BATCH_PERSON_FRAMES = 1500
# A window is seen through the camera of its middle frame; rays more than 84 degrees off that axis are left out.
LEAST_FORWARD = 0.1


@dataclass(frozen=True)
class _Window:
    frames: np.ndarray
    """(T,)"""
    rows: np.ndarray
    """(N, T) the row of each person in each frame, or -1."""


def liftable(keypoints: Keypoints) -> Keypoints:
    """Drop whoever never shows two known joints apart, without which there is no telling how far away they are."""
    pixels = LANDMARKS.gather(keypoints.keypoints, keypoints.joint_names)[..., :2]
    sized = (np.fmax.reduce(pixels, 1) > np.fmin.reduce(pixels, 1)).any(1)
    appearance = keypoints.appearances()
    return keypoints[np.isin(appearance, appearance[sized])]


def lift(keypoints: Keypoints, path: CameraPath, lifter: Lifter, progress: Progress = silent) -> Lifted:
    """Lift every row of tracked, `liftable` keypoints."""
    points = LANDMARKS.gather(keypoints.keypoints, keypoints.joint_names)
    rays = np.nan_to_num(path.rays(points[..., :2], keypoints.frame)).astype(np.float32)
    score = np.nan_to_num(points[..., 2]).clip(0, 1)
    totals: Arrays = {
        "shape": np.zeros((len(rays), len(BODY), 3), np.float32),
        "joint_bound": np.zeros((len(rays), len(BODY)), np.float32),
    } | {name: np.zeros(len(rays), np.float32) for name in ("stature", "distance_bound")}
    weights = np.zeros(len(rays), np.float32)
    batches = _batches(_windows(keypoints, rays, lifter.window))
    for done, batch in enumerate(batches, 1):
        frames, rows = np.stack([window.frames for window in batch]), np.stack([window.rows for window in batch])
        out, weight = _lift_batch(
            lifter, path, keypoints.timestamps, rays[rows], score[rows] * (rows >= 0)[..., None], frames
        )
        for window, use in enumerate((rows >= 0) & (weight > 0)):
            weights[rows[window][use]] += weight[window][use]
            for name, values in out.items():
                if name not in totals:
                    totals[name] = np.zeros((len(rays), *values.shape[3:]), np.float32)
                totals[name][rows[window][use]] += (values[window][use].T * weight[window][use]).T
        progress("Lifting", done, len(batches))
    means = {name: (total.T / np.maximum(weights, 1e-12)).T for name, total in totals.items()}
    _bridge(means, weights > 0, keypoints)
    return Lifted(rays[:, : len(BODY)], score[:, : len(BODY)], **means)


def _lift_batch(
    lifter: Lifter, path: CameraPath, timestamps: np.ndarray, rays: np.ndarray, score: np.ndarray, frames: np.ndarray
) -> tuple[Arrays, np.ndarray]:
    """Lift (B, N, T, K, 3) steady rays of (B, T) frames. Returns steady results and their (B, N, T) weights."""
    middle = frames[:, frames.shape[1] // 2]
    to_camera = path.steady_to_camera[middle].astype(np.float32)

    def turned(vectors: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        return (vectors.reshape(len(frames), -1, 3) @ rotation).reshape(vectors.shape)

    rays = turned(rays, to_camera.swapaxes(1, 2))
    seen = (score > 0) & (rays[..., 2] > LEAST_FORWARD)
    given = np.concatenate([rays[..., :2] / np.maximum(rays[..., 2:], LEAST_FORWARD), score[..., None]], -1)
    focal = path.zoom[middle] * path.camera.focal_px / (max(path.camera.image_size) / 2)
    out = lifter(given * seen[..., None], timestamps[frames] - timestamps[frames[:, :1]], focal)
    out |= {name: turned(out[name], to_camera) for name in ("shape", "up") if name in out}
    shown = seen.any(-1) if lifter.needs_every_joint else (seen.sum((-2, -1)) > 0)[..., None]
    taper = np.sin(np.pi * (np.arange(frames.shape[1], dtype=np.float32) + 0.5) / frames.shape[1]) ** 2
    return out, taper * shown


def _windows(keypoints: Keypoints, rays: np.ndarray, length: int) -> Iterator[_Window]:
    assert keypoints.person is not None
    heading = rays.sum(1)[:, 0]
    for shot, rows in groups(keypoints.shot[keypoints.frame], keypoints.frame):
        first, stop = np.searchsorted(keypoints.shot, [shot, shot + 1])
        fps = frame_rate(keypoints.timestamps[first:stop])
        stride = max(1, round(fps / TRAINED_FPS))
        for phase, phase_rows in groups((keypoints.frame[rows] - first) % stride):
            frames, members = np.arange(first + phase, stop, stride), rows[phase_rows]
            slots = (keypoints.frame[members] - frames[0]) // stride
            size = min(length if fps >= SLOWEST_FPS else 1, len(frames))
            count = int(np.ceil((len(frames) - size) / max(size // 2, 1))) + 1
            starts = np.linspace(0, len(frames) - size, count).round().astype(int)
            for start, low, high in zip(starts, *np.searchsorted(slots, [starts, starts + size]), strict=True):
                if low < high:
                    people, column = np.unique(keypoints.person[members[low:high]], return_inverse=True)
                    table = np.full((len(people), size), -1)
                    table[column, slots[low:high] - start] = members[low:high]
                    # By place, not by number, so that the order of people changes nothing.
                    order = np.argsort(np.bincount(column, heading[members[low:high]]) / np.bincount(column))
                    for group in np.array_split(order, -(-len(people) // LARGEST_GROUP)):
                        yield _Window(frames[start : start + size], table[group])


def _batches(windows: Iterator[_Window]) -> list[list[_Window]]:
    by_shape = defaultdict(list)
    for window in windows:
        by_shape[window.rows.shape].append(window)
    batches = []
    for (people, frames), alike in by_shape.items():
        size = max(1, BATCH_PERSON_FRAMES // (people * frames))
        batches += [alike[start : start + size] for start in range(0, len(alike), size)]
    return batches


def _bridge(means: Arrays, known: np.ndarray, keypoints: Keypoints) -> None:
    """Interpolate, in place, the rows that no window could lift."""
    if not known.all():
        for _, rows in groups(keypoints.appearances(), keypoints.frame):
            holes, anchors = rows[~known[rows]], rows[known[rows]]
            if len(holes) and len(anchors):
                at = np.interp(keypoints.frame[holes], keypoints.frame[anchors], np.arange(len(anchors)))
                before, after = anchors[np.floor(at).astype(int)], anchors[np.ceil(at).astype(int)]
                for values in means.values():
                    values[holes] = values[before] + ((values[after] - values[before]).T * (at % 1)).T
    if "up" in means:
        means["up"] = unit(means["up"])
