"""Running a lifter over a recording of any length, rate and crowd, in windows that fade into each other."""

from functools import partial

import numpy as np

from monomocap.core import BODY, CameraPath, Keypoints, Progress, silent
from monomocap.core.body import unit
from monomocap.core.junk import shows_body
from monomocap.core.parallel import chunks, in_parallel
from monomocap.core.rows import groups
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS
from monomocap.lift.children import doubt_of_company
from monomocap.lift.lifted import Lifted
from monomocap.lift.lifter import Lifter
from monomocap.lift.plan import Window, blend, plan

# A window is seen through the camera of its middle frame; rays more than 84 degrees off that axis are left out.
LEAST_FORWARD = 0.1
# A joint is there in a step if it is in about half of the frames that make the step.
LEAST_SHARE = 0.4
# What a lifter may say of each person and step. They are faded as the columns of one table.
_SHAPES = {
    "shape": (len(BODY), 3),
    "joint_bound": (len(BODY),),
    "stature": (),
    "distance_bound": (),
    "up": (3,),
    "contact": (len(FOOT_POINTS),),
}
_ENDS = np.cumsum([np.prod(shape, dtype=int) for shape in _SHAPES.values()])


def liftable(keypoints: Keypoints) -> Keypoints:
    """Drop whoever never shows a body, without which there is no telling how far away they are."""
    appearance = keypoints.appearances()
    kept = np.isin(appearance, appearance[shows_body(keypoints)])
    return keypoints if kept.all() else keypoints[kept]


def lift(keypoints: Keypoints, path: CameraPath, lifter: Lifter, progress: Progress = silent) -> Lifted:
    """Lift every row of tracked, `liftable` keypoints."""
    rays, score = _rays(keypoints, path)
    appearance = np.unique(keypoints.appearances(), return_inverse=True)[1]
    heading, shown, said = rays[..., 0].sum(1), score.max(1) > 0, set(_SHAPES)

    def add(totals: np.ndarray, wanted: np.ndarray, scene: np.ndarray, length: int, report: Progress = silent) -> None:
        batches = plan(keypoints, np.flatnonzero(wanted), scene, heading, shown, length)
        for done, (names, parts) in enumerate(in_parallel(partial(_lift_batch, lifter, path, rays, score), batches), 1):
            said.intersection_update(names)
            for rows, values in parts:
                totals[rows] += values
            report("Lifting", done, len(batches))

    # The last column adds up the weights.
    totals = np.zeros((len(rays), _ENDS[-1] + 1), np.float32)
    add(totals, np.ones(len(rays), bool), keypoints.shot[keypoints.frame], lifter.window, progress)
    # Whoever was glimpsed only between steps is lifted frame by frame.
    add(totals, (np.bincount(appearance, totals[:, -1]) == 0)[appearance], appearance, 1)
    known = totals[:, -1] > 0
    totals /= np.maximum(totals[:, -1:], 1e-12)
    _bridge(totals, known, keypoints)
    means = {name: values for name, values in _columns(totals).items() if name in said or name not in ("up", "contact")}
    if "up" in means:
        means["up"] = unit(means["up"])
    if path.focal_spread > 0:
        doubt = doubt_of_company(means["shape"], means["stature"], keypoints.frame, appearance)
        alone = np.zeros(totals.shape, np.float32)
        add(alone, doubt > 0, appearance, lifter.window)
        rows = np.flatnonzero(alone[:, -1])
        taller_m = _columns(alone)["stature"][rows] / alone[rows, -1] - means["stature"][rows]
        means["stature"][rows] += doubt[rows] * np.maximum(taller_m, 0)
    return Lifted(rays[:, : len(BODY)], score[:, : len(BODY)], **means)


def _rays(keypoints: Keypoints, path: CameraPath) -> tuple[np.ndarray, np.ndarray]:
    """Return the (R, K, 3) steady directions of `LANDMARKS` and their (R, K) scores, both 0 for an absent joint."""
    rays = np.empty((len(keypoints), len(LANDMARKS), 3), np.float32)
    score = np.empty(rays.shape[:2], np.float32)
    for rows in chunks(len(keypoints)):
        points = LANDMARKS.gather(keypoints.keypoints[rows], keypoints.joint_names)
        rays[rows] = path.rays(points[..., :2], keypoints.frame[rows])
        score[rows] = np.fmax(points[..., 2], 0).clip(0, 1)
        rays[rows][np.isnan(rays[rows])] = 0
    return rays, score


def _columns(table: np.ndarray) -> dict[str, np.ndarray]:
    """Return views of the parts of a (..., C) table, by name."""
    parts = zip(_SHAPES.items(), np.split(table, _ENDS, -1), strict=False)
    return {name: values.reshape(*table.shape[:-1], *shape) for (name, shape), values in parts}


def _lift_batch(
    lifter: Lifter, path: CameraPath, rays: np.ndarray, score: np.ndarray, batch: list[Window]
) -> tuple[set[str], list[tuple[np.ndarray, np.ndarray]]]:
    """Return the names of what the lifter said, and for each window its rows and their weighted, steady results."""
    middle = [window.middle_frame for window in batch]
    to_camera = path.steady_to_camera[middle].astype(np.float32)
    given = np.stack([_given(window, rays, score, turn) for window, turn in zip(batch, to_camera, strict=True)])
    steps = np.arange(given.shape[2], dtype=np.float32)
    focal = path.zoom[middle] * path.camera.focal_px / (max(path.camera.image_size) / 2)
    out = lifter(given, np.outer([window.step_s for window in batch], steps), focal)
    table = np.ones((*given.shape[:3], _ENDS[-1] + 1), np.float32)
    for name, column in _columns(table).items():
        if name in out:
            column[:] = out[name] if name not in ("shape", "up") else _turned(out[name], to_camera)
    shown = given[..., 2].any(-1)
    shown = shown if lifter.needs_every_joint else shown.any(-1, keepdims=True)
    table *= (shown * np.sin(np.pi * (steps + 0.5) / len(steps)) ** 2)[..., None]
    parts = []
    for window, values in zip(batch, table, strict=True):
        wanted = (window.rows >= 0) & (window.frame_steps >= 0) & (window.frame_steps <= steps[-1])
        parts.append((window.rows[wanted], blend(values, window.frame_steps.clip(0, steps[-1]))[wanted]))
    return set(out), parts


def _turned(vectors: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return (vectors.reshape(len(rotations), -1, 3) @ rotations).reshape(vectors.shape)


def _given(window: Window, rays: np.ndarray, score: np.ndarray, to_camera: np.ndarray) -> np.ndarray:
    """Return a window's (N, T, K, 3) input: x and y on the plane z = 1 and a score, or all 0."""
    rows = window.rows[:, window.sources]
    turned, score = rays[rows] @ to_camera.T, score[rows]
    seen = (score > 0) & (turned[..., 2] > LEAST_FORWARD) & (rows >= 0)[..., None]
    forward = np.maximum(turned[..., 2], LEAST_FORWARD)
    found = np.stack([turned[..., 0] / forward * seen, turned[..., 1] / forward * seen, score * seen, seen], -1)
    sums = np.sum([blend(found, np.maximum(at, 0)) * (at >= 0)[:, None, None] for at in window.samples], 0)
    share = sums[..., 3:]
    return sums[..., :3] * ((share >= len(window.samples) * LEAST_SHARE) / np.maximum(share, 1e-6))


def _bridge(means: np.ndarray, known: np.ndarray, keypoints: Keypoints) -> None:
    """Interpolate, in place, the rows of (R, C) means that no window could lift."""
    if not known.all():
        time_s = keypoints.timestamps[keypoints.frame]
        for _, rows in groups(keypoints.appearances(), keypoints.frame):
            holes, anchors = rows[~known[rows]], rows[known[rows]]
            if len(holes) and len(anchors):
                at = np.interp(time_s[holes], time_s[anchors], np.arange(len(anchors)))
                means[holes] = blend(means[anchors][None], at)[0]
