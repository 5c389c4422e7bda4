"""Scenes cut from a data set as it was recorded, with its labelled or detected 2D."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monomocap.core import Keypoints
from monomocap.core.body import stature
from monomocap.core.rows import groups
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS
from monomocap.evaluation.matching import Rule, match
from monomocap.evaluation.recording import Recording
from monomocap.lift.plan import TRAINED_FPS
from monomocap.synthesis.scenes.batch import Scenes
from monomocap.training.ground import find_up, whole_bodies

_FLIP = np.array((-1, 1, 1), np.float32)


@dataclass(frozen=True, eq=False)
class Take:
    """The rows of one recording that have both truth and 2D input, with arrays as `Scenes` has them."""

    subject: str
    fps: float
    focal: float
    up: np.ndarray
    rows: np.ndarray
    """(people, frames) each person's row in each frame, or -1."""
    frame: np.ndarray
    person: np.ndarray
    """(R,) indices into `rows`."""
    stature: np.ndarray
    """(people,)"""
    rays: np.ndarray
    clean: np.ndarray
    points: np.ndarray


def make_take(recording: Recording, detections: Keypoints | None, rule: Rule, regression: bool) -> Take:
    """Pair a recording's truth with its labels, or with the detections that the protocol's rule matches to it."""
    rays = clean = _rays(recording, recording.labels())
    if detections is not None:
        chosen = match(recording, detections.frame, detections.keypoints[..., :2], detections.joint_names, rule)
        rays = np.concatenate([_rays(recording, detections), np.zeros_like(clean[:1])])[chosen]
    points = LANDMARKS.gather(recording.points, recording.joint_names)
    # One joint says nothing of a person's size in the image.
    use = recording.valid & ((rays[..., 2] > 0).sum(1) > 1) & np.isfinite(points[:, LANDMARKS.index("pelvis"), 0])
    people, person = np.unique(recording.person[use], return_inverse=True)
    rows = np.full((len(people), recording.frames), -1, np.int32)
    rows[person, recording.frame[use]] = np.arange(use.sum())

    whole, bodies = whole_bodies(recording)
    measured = {number: np.median(stature(bodies[own])) for number, own in groups(recording.person[whole])}
    statures = np.array([measured.get(number, np.nan) for number in people.tolist()], np.float32)
    up = find_up(recording, bodies, regression)
    focal = recording.camera.focal_px / (max(recording.camera.image_size) / 2)
    camera = (recording.fps, focal, np.full(3, np.nan) if up is None else up)
    rays = rays[use]
    arrays = (rays, rays if detections is None else clean[use], points[use])
    return Take(recording.subject, *camera, rows, recording.frame[use], person, statures, *arrays)


def _rays(recording: Recording, keypoints: Keypoints) -> np.ndarray:
    joints = LANDMARKS.gather(keypoints.keypoints, keypoints.joint_names)
    plane = recording.camera.rays(joints[..., :2])[..., :2]
    return np.nan_to_num(np.concatenate([plane, joints[..., 2:].clip(0, 1)], -1, dtype=np.float32))


def cut_scenes(rng: np.random.Generator, takes: Sequence[Take], mirror: bool, shape: tuple[int, int, int]) -> Scenes:
    """Cut scenes of the shape (scenes, people, frames), each around a pose that is drawn evenly from all."""
    count, people, frames = shape
    sizes = np.array([len(take.frame) for take in takes])
    drawn = rng.choice(len(takes), count, p=sizes / sizes.sum())
    joints = (*shape, len(LANDMARKS), 3)
    scenes = Scenes(
        rays=np.zeros(joints, np.float32),
        clean=np.zeros(joints, np.float32),
        times=np.zeros((count, frames), np.float32),
        focal=np.array([takes[number].focal for number in drawn]),
        points=np.full(joints, np.nan, np.float32),
        stature=np.full((count, people), np.nan, np.float32),
        up=np.array([takes[number].up for number in drawn]),
        contact=np.full((*shape, len(FOOT_POINTS)), np.nan, np.float32),
    )
    for number, chosen in groups(drawn):
        _fill(rng, scenes, chosen, takes[number])
    if mirror:
        flip = rng.random(count) < 0.5
        for values in (scenes.rays, scenes.clean, scenes.points):
            values[flip] = values[flip][..., LANDMARKS.mirror, :] * _FLIP
        scenes.up[flip] *= _FLIP
    return scenes


def _fill(rng: np.random.Generator, scenes: Scenes, chosen: np.ndarray, take: Take) -> None:
    """Write windows of one take into the chosen scenes, at the stride at which the lifter will run on such footage."""
    _, people, frames = scenes.rays.shape[:3]
    stride, length = max(1, round(take.fps / TRAINED_FPS)), take.rows.shape[1]
    anchor = rng.integers(len(take.frame), size=len(chosen))
    middle = take.frame[anchor]
    # Where the take is long enough, the window slides to lie within it.
    before = np.minimum(np.maximum(frames // 2, frames - 1 - (length - 1 - middle) // stride), middle // stride)
    frame = middle[:, None] + stride * (np.arange(frames) - before[:, None])
    rank = rng.random((len(chosen), len(take.rows))) + (take.rows[:, middle].T < 0)
    rank[np.arange(len(chosen)), take.person[anchor]] = -1
    cast = rank.argsort(1)[:, :people]
    rows = np.where(frame[:, None] < length, take.rows[cast[..., None], np.minimum(frame, length - 1)[:, None]], -1)
    scene, slot, step = np.nonzero(rows >= 0)
    for name in ("rays", "clean", "points"):
        getattr(scenes, name)[chosen[scene], slot, step] = getattr(take, name)[rows[scene, slot, step]]
    scenes.stature[chosen, : cast.shape[1]] = take.stature[cast]
    scenes.times[chosen] = np.arange(frames) * stride / take.fps
