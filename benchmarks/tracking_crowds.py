"""Composed crowds for the tracking benchmark: motion capture, filmed, hidden, and then detected badly."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from monomocap.core import Camera, Keypoints, Skeleton
from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS, both
from monomocap.synthesis.motion.clips import FPS

SECONDS = 12
COCO = Skeleton(("nose", *both("eye", "ear"), *LIMB_JOINTS))
LIMBS, LEGS = COCO.indices(LIMB_JOINTS), COCO.indices(both("knee", "ankle"))
UPPER = np.array([not name.endswith(("hip", "knee", "ankle")) for name in COCO.names])
PELVIS, HIPS = LANDMARKS.index("pelvis"), LANDMARKS.indices(both("hip"))
CAMERA = Camera.from_fov(65, (1280, 720))


@dataclass(frozen=True)
class Scene:
    keypoints: Keypoints
    truth_px: np.ndarray
    """(T, N, J, 2), NaN where the person does not count."""
    metres_per_px: np.ndarray
    """(T, N)"""
    fps: float


def _turned(points, angle):
    flat = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * angle)
    return np.stack([flat.real, flat.imag, points[..., 2]], -1)


def _drift(rng, shape, frames):
    """Noise of unit size that changes over about so many frames."""
    noise = gaussian_filter1d(rng.normal(size=shape), frames, axis=0, mode="wrap")
    return noise / noise.std()


def _resident(rng, clips):
    """Someone who does whatever the clip does, somewhere in a room."""
    points = clips[rng.integers(len(clips))].points
    points = points[rng.integers(len(points) - SECONDS * FPS + 1) :][: SECONDS * FPS]
    points = _turned(points - points[:, PELVIS].mean(0) * (1, 1, 0), rng.uniform(0, 7))
    return points + np.array([rng.uniform(-2.5, 2.5), rng.uniform(5, 9), 0])


def _passer_by(rng, walks):
    """Someone who walks through the view on a curving path."""
    points, frames = walks[rng.integers(len(walks))].points, SECONDS * FPS
    points = points[np.abs(np.arange(frames) % (2 * len(points) - 2) - len(points) + 1)]
    across = gaussian_filter1d(points[:, HIPS[1]] - points[:, HIPS[0]], 10, axis=0)
    heading = rng.choice([0, np.pi]) + rng.normal(0, 0.5) + 0.3 * _drift(rng, frames, 40)
    turn = heading - np.pi / 2 - np.arctan2(across[:, 1], across[:, 0])
    points = _turned(points - points[:, [PELVIS]] * (1, 1, 0), turn[:, None])
    path = np.cumsum(np.exp(1j * heading) * (rng.uniform(0.7, 1.7) + 0.15 * _drift(rng, frames, 30))) / FPS
    path += rng.uniform(-2, 2) + 1j * rng.uniform(5, 14) - path[rng.integers(frames)]
    return points + np.stack([path.real, path.imag, np.zeros(frames)], -1)[:, None]


def _people(rng, clips, street, count):
    """Return (T, N, K, 3) people of whom no two walk through each other."""
    if street:
        speeds = [np.linalg.norm(np.diff(clip.points[::10, PELVIS], axis=0), axis=1) * FPS / 10 for clip in clips]
        pool = [clip for clip, speed in zip(clips, speeds, strict=True) if len(speed) > 6 and speed.min() > 0.7]
    else:
        pool = [clip for clip in clips if len(clip.points) >= SECONDS * FPS]
    people = []
    while len(people) < count:
        person = (_passer_by if street else _resident)(rng, pool)
        person = person[:, [PELVIS]] * (1, 1, 0) + (person - person[:, [PELVIS]] * (1, 1, 0)) * rng.normal(1, 0.04)
        if all(np.linalg.norm((person - other)[:, PELVIS, :2], axis=1).min() > 0.45 for other in people):
            people.append(person)
    return np.stack(people, 1)


def _hiders(points_camera):
    """Return (T, N, K): the nearer person who covers each joint, or -1. Bodies are balls on joints and bones."""
    middles = (points_camera[:, :, LANDMARKS.parents] + points_camera[:, :, LANDMARKS.children]) / 2
    trunk = points_camera[:, :, LANDMARKS.indices(["pelvis", "spine", "neck"])]
    balls = np.concatenate([points_camera, middles, trunk], 2).astype(np.float32)
    radius = np.where(np.arange(balls.shape[2]) < balls.shape[2] - 3, 0.09, 0.18) / balls[..., 2]
    rays = (balls[..., 0] + 1j * balls[..., 1]) / balls[..., 2]
    joints, depth = rays[:, :, LANDMARKS.indices(COCO.names)], balls[:, :, PELVIS, 2]
    hider = np.full(joints.shape, -1)
    for front in range(depth.shape[1]):
        near = np.abs(rays[:, :, PELVIS] - rays[:, [front], PELVIS]) < 1.5 / depth[:, [front]]
        frame, back = np.nonzero(near & (depth > depth[:, [front]]))
        distance = np.abs(joints[frame, back][..., None] - rays[frame, front][:, None])
        hider[frame, back] = np.where((distance < radius[frame, front][:, None]).any(2), front, hider[frame, back])
    return hider


def _looks(rng, hider, fps):
    """Return (T, N, A) looks: some people dress alike, light drifts, and whoever is in front shows through."""
    people = hider.shape[1]
    outfits = rng.dirichlet(np.full(48, 0.15), people)
    own = 0.35 * rng.dirichlet(np.ones(48)) + 0.45 * outfits[rng.integers(people, size=people)] + 0.2 * outfits
    mixed = own[np.where(hider < 0, np.arange(people)[:, None], hider)].mean(2)
    looks = np.sqrt(mixed * np.exp(0.5 * _drift(rng, mixed.shape, fps / 2) + 0.3 * rng.normal(size=mixed.shape)))
    return looks / np.linalg.norm(looks, axis=-1, keepdims=True)


def _detect(rng, pixels, stature_px, hider, fps):
    """Return (T, N, K, 3) detections that drift, jump, change sides, and borrow joints from the person in front."""
    hidden = hider >= 0
    error = 0.015 * _drift(rng, pixels.shape, fps / 10) + 0.007 * rng.normal(size=pixels.shape)
    error *= np.where(hidden, 2.5, 1)[..., None] * np.where(rng.random((*hidden.shape, 1)) < 0.01, 8, 1)
    points = pixels + error * stature_px[..., None, None]
    frame, person, joint = np.nonzero(hidden & (_drift(rng, hidden.shape, fps / 15) > 1))
    points[frame, person, joint] = points[frame, hider[frame, person, joint], joint]
    score = np.clip(np.where(hidden, 0.3, 0.78) + 0.1 * _drift(rng, hidden.shape, fps / 10), 0.02, 1)
    found = np.concatenate([points, score[..., None]], -1)
    # A bottom-up detector leaves hidden joints out; a top-down one guesses them.
    found[hidden & (rng.random(hidden.shape) < rng.choice([0, 0.8]))] = np.nan
    found[((pixels < 0) | (pixels > CAMERA.image_size)).any(-1)] = np.nan
    whole, legs = _drift(rng, (*stature_px.shape, 2), fps / 10).transpose(2, 0, 1) > 2
    found[whole] = found[whole][:, COCO.mirror]
    found[legs] = found[legs][:, [twin if joint in LEGS else joint for joint, twin in enumerate(COCO.mirror)]]
    return found


def _clutter(rng, rows, stature_px):
    """Return (R, K, 3) rows, and the source of each, after some are doubled, cut in two, or echoed by a ghost."""
    chance = rng.random(len(rows))
    doubled, cut, ghost = (np.flatnonzero((chance >= low) & (chance < low + 0.01)) for low in (0, 0.01, 0.02))
    twins = rows[doubled] + rng.normal(0, 0.015, rows[doubled].shape) * stature_px[doubled, None, None] * (1, 1, 0)
    ghosts = rows[ghost] * (1, 1, 0.4) + rng.normal(0, 150, (len(ghost), 1, 3)) * (1, 0.3, 0)
    lower = np.where(UPPER[:, None], np.nan, rows[cut])
    rows[cut] = np.where(UPPER[:, None], rows[cut], np.nan)
    return np.concatenate([rows, twins, lower, ghosts]), np.concatenate([np.arange(len(rows)), doubled, cut, ghost])


def compose(clips, seed, street, people):
    """Film a crowd. The seed also picks the frame rate and whether the camera is still or held in a hand."""
    rng = np.random.default_rng([seed, people])
    fps, handheld = (30, 15, 30, 10)[seed % 4], seed % 3 == 2
    world = _people(rng, clips, street, people)[:: FPS // fps]
    frames, height = len(world), rng.uniform(1.3, 3.5)
    angles = handheld * (_drift(rng, (frames, 2), fps) * (8, 1) + 0.4 * _drift(rng, (frames, 2), fps / 15))
    angles[:, 1] += 90 + np.degrees(np.arctan((height - 1) / 7))
    rotation = Rotation.from_euler("zx", angles, degrees=True).as_matrix()
    points_camera = np.einsum("tab,tnkb->tnka", rotation, world - (0, 0, height))
    points_camera[..., 2] = np.maximum(points_camera[..., 2], 0.5)
    pixels = CAMERA.project(points_camera[:, :, LANDMARKS.indices(COCO.names)])
    metres_per_px = points_camera[:, :, PELVIS, 2] / CAMERA.focal_px
    hider = _hiders(points_camera)

    found = _detect(rng, pixels, 1.7 / metres_per_px, hider, fps)
    in_sight = (np.isfinite(found[..., 2]) & (hider < 0)).mean(2)
    detected = (in_sight > 0.3 + 0.08 * _drift(rng, in_sight.shape, fps / 10)) & (rng.random(in_sight.shape) > 0.02)
    rows, source = _clutter(rng, found[detected], 1.7 / metres_per_px[detected])
    turn = CAMERA.intrinsics @ rotation[1:] @ rotation[:-1].swapaxes(1, 2) @ np.linalg.inv(CAMERA.intrinsics)
    keypoints = Keypoints(
        rows,
        np.nonzero(detected)[0][source],
        np.arange(frames) / fps,
        COCO.names,
        CAMERA.image_size,
        appearance=_looks(rng, hider, fps)[detected][source],
        background=np.concatenate([np.eye(3)[None], turn]) if handheld else None,
    )
    counts = detected & (in_sight > 0.5)
    return Scene(keypoints, np.where(counts[..., None, None], pixels[:, :, LIMBS], np.nan), metres_per_px, fps)
