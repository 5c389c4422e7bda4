"""Composing scenes from clips of motion, in the order that the POTR-3D paper gives."""

import numpy as np

from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS, Skeleton
from monomocap.synthesis.motion.clips import FPS, Motion
from monomocap.synthesis.scenes import bodies, staging
from monomocap.synthesis.scenes.batch import Scenes
from monomocap.synthesis.scenes.noise import detector_noise, draw_layouts, is_skeleton, paper_noise
from monomocap.synthesis.scenes.occlusion import VISIBLE, occlusion
from monomocap.synthesis.scenes.options import SceneOptions

RAISED_M = (0.15, 2.0)
CAMERA_SPEED_M_S = 0.7


def compose(rng: np.random.Generator, motion: Motion, options: SceneOptions, shape: tuple[int, int, int]) -> Scenes:
    """Make scenes of the shape (scenes, people, frames)."""
    return compose_on_stage(rng, motion, options, shape)[0]


def compose_on_stage(
    rng: np.random.Generator, motion: Motion, options: SceneOptions, shape: tuple[int, int, int]
) -> tuple[Scenes, staging.Stage]:
    """The same, together with each scene's ground and image."""
    count, people, frames = shape
    step = rng.choice(options.frame_steps, count)
    times = np.arange(frames) * (step / FPS / staging.log_uniform(rng, options.tempo, count))[:, None]
    points, contact, statures, leader = _cast(rng, motion, options, shape, step)
    layout = draw_layouts(rng, count)
    if options.vary_bodies:
        statures = bodies.draw_statures(rng, count * people).reshape(count, people)
        flat = points.reshape(-1, *points.shape[2:])
        points = bodies.reshape(rng, flat, statures.ravel(), is_skeleton(layout).repeat(people)).reshape(points.shape)
    points = staging.turn(rng, points, leader, options.rotation_deg)
    points += _displacements(rng, options, points, times)[:, :, :, None]
    stage = staging.draw_stage(rng, options, count)
    points, stage = staging.place(rng, points, leader, stage, options.translation_m)
    present = _presence(rng, options.absent_share, shape)
    rays, clean = observe(rng, options, points, present, statures, stage.half_size, layout)
    points[~present], contact[~present] = np.nan, np.nan
    up, focal = stage.ground_to_camera[..., 2], 1 / stage.half_size.max(1)
    return Scenes(rays, clean, times.astype(np.float32), focal, points, statures, up, contact), stage


def observe(
    rng: np.random.Generator,
    options: SceneOptions,
    points: np.ndarray,
    present: np.ndarray,
    statures: np.ndarray,
    half_size: np.ndarray,
    layout: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the detected and the clean rays of (B, N, T, K, 3) points in images of (B, 2) half sizes."""
    exact = points[..., :2] / points[..., 2:]
    state = occlusion(points, present) if options.occlusion else np.full(points.shape[:-1], VISIBLE)
    if options.noise == "detector":
        plane, score = detector_noise(rng, points, state, statures, layout)
    elif options.noise == "paper":
        plane, score = paper_noise(rng, points, state)
    else:
        plane, score = exact, state == VISIBLE
    inside = np.abs(plane) <= half_size[:, None, None, None]
    score = score * (inside[..., 0] & inside[..., 1] & present[..., None])
    return _pack(plane, score), _pack(exact, np.broadcast_to(present[..., None], score.shape))


def _pack(plane: np.ndarray, score: np.ndarray) -> np.ndarray:
    return np.concatenate([plane * (score > 0)[..., None], score[..., None]], -1, dtype=np.float32)


def _cast(
    rng: np.random.Generator, motion: Motion, options: SceneOptions, shape: tuple[int, int, int], step: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Choose everyone's motion. Returns points, contacts, statures, and whom each is placed together with."""
    count, people, frames = shape
    middle = motion.draw_frames(rng, (count, people))
    leader = np.tile(np.arange(people), (count, 1))
    if people > 1:
        pairs = motion.draw_pairs(rng, rng.binomial(count, options.pair_share))
        middle[: len(pairs), :2], leader[: len(pairs), 1] = pairs, 0
    windows = motion.windows(middle, step[:, None], frames)
    points, contact = motion.points[windows], motion.contact[windows].astype(np.float32)
    statures = motion.statures[motion.clip[middle]]
    if options.mirror:
        flip = np.take_along_axis(rng.random(leader.shape) < 0.5, leader, 1)
        points[flip] = points[flip][:, :, LANDMARKS.mirror] * np.array((-1, 1, 1), np.float32)
        contact[flip] = contact[flip][..., Skeleton(FOOT_POINTS).mirror]
    return points, contact, statures, leader


def _displacements(
    rng: np.random.Generator, options: SceneOptions, points: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Return (B, N, T, 3) shifts for treadmills, platforms and travelling cameras."""
    count, people = points.shape[:2]
    clock = (times - times.mean(1, keepdims=True))[:, None, :, None]
    path = points[:, :, :, staging.PELVIS]
    mean_velocity = (path * clock).sum(2, keepdims=True) / np.maximum((clock**2).sum(2, keepdims=True), 1e-9)
    velocity = -mean_velocity * (rng.random((count, people, 1, 1)) < options.treadmill_share)
    velocity += rng.normal(0, CAMERA_SPEED_M_S, (count, 1, 1, 3)) * (
        rng.random((count, 1, 1, 1)) < options.travel_share
    )
    shift = velocity * clock
    raised = rng.random((count, people, 1)) < options.raised_share
    shift[..., 2] = staging.log_uniform(rng, RAISED_M, raised.shape) * raised
    return shift.astype(np.float32)


def _presence(rng: np.random.Generator, absent_share: float, shape: tuple[int, int, int]) -> np.ndarray:
    """Return (B, N, T) flags. The first person of a scene is always there at some time."""
    size = (*shape[:2], 1)
    turning = rng.integers(shape[2], size=size)
    frame = np.arange(shape[2])
    partly = np.where(rng.random(size) < 0.5, frame >= turning, frame <= turning)
    return partly | (rng.random(size) >= absent_share)
