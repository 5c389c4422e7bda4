"""What a 2D detector would report of exact joints."""

import numpy as np

from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS, both, mirrored
from monomocap.synthesis.scenes.occlusion import BALL_RADIUS_M
from monomocap.synthesis.scenes.staging import log_uniform

# For visible joints, those behind their own body, and those behind another: the error's standard deviation in ball
# radii, the chance of an error, and the chance of being dropped.
PAPER_NOISE = np.array([(0.1, 0.2, 0), (0.2, 0.3, 0.05), (1, 1, 0.5)], np.float32)

_COCO = (*LIMB_JOINTS, "nose", *both("eye", "ear"))
_FEET = both("heel", "big_toe")
# The joints that detectors and data sets report, with their share of scenes.
LAYOUTS = (
    (_COCO, 0.2),
    ((*_COCO, *_FEET), 0.22),
    ((*_COCO, *_FEET, "neck", "pelvis"), 0.18),
    ((*_COCO, "neck"), 0.03),
    ((*LIMB_JOINTS, "head_top", "neck", "spine", "pelvis"), 0.22),
    ((*LIMB_JOINTS, "head_top", "neck"), 0.03),
    ((*_COCO, *_FEET, "head_top", "neck", "pelvis"), 0.05),
    (LIMB_JOINTS, 0.02),
    (LANDMARKS.names, 0.05),
)
LABELLED_SHARE = 0.15
"""Scenes whose joints are labels, not detections: all but exact, and known even where hidden."""
# Standard deviation of a well seen joint's error along each image axis, as a share of stature.
DETECTOR_ERROR, LABEL_ERROR = (0.004, 0.02), (0.0003, 0.004)
# By state of occlusion: how much larger errors are, and the most that a detector drops.
HIDDEN_ERROR, HIDDEN_DROP = np.array((1, 1.5, 3), np.float32), np.array((0.03, 0.35, 0.9), np.float32)
# Errors drift: they are drawn anew this many frames apart.
DRIFT_FRAMES = 7
# Detectors disagree about where on the body these joints are, by this share of stature up or down.
_DISPUTED = {"spine": 0.025, "neck": 0.015, "head_top": 0.012, "pelvis": 0.006}
# People who label photographs, and so the detectors that learn from them, put hips this much above the joints.
_HIPS_ABOVE = (0.0, 0.04)
# They also draw faces and feet larger or smaller, which would otherwise serve a lifter as a ruler. Each entry gives
# joints, the joints from whose middle they are stretched, and the standard deviation of the logarithm of the factor.
_STRETCHED = (
    (("nose", *both("eye", "ear")), both("ear"), 0.15),
    (both("ear"), both("ear"), 0.1),
    (("nose", *both("eye")), both("ear"), 0.12),
    (("nose", *both("eye", "ear")), ("neck",), 0.06),
    (("left_heel", "left_big_toe"), ("left_ankle",), 0.15),
    (("right_heel", "right_big_toe"), ("right_ankle",), 0.15),
)
_SWAPS = [
    LANDMARKS.indices(mirrored(name) if name in names else name for name in LANDMARKS.names)
    for names in (LANDMARKS.names, (*both("knee", "ankle"), *_FEET), both("elbow", "wrist"))
]
_LAYOUT_MASKS = np.array([[name in names for name in LANDMARKS.names] for names, _ in LAYOUTS])


def draw_layouts(rng: np.random.Generator, count: int) -> np.ndarray:
    """Return (count, K) flags for the joints that each scene's detector reports."""
    return _LAYOUT_MASKS[rng.choice(len(LAYOUTS), count, p=[share for _, share in LAYOUTS])]


def is_skeleton(layout: np.ndarray) -> np.ndarray:
    """Say which (B, K) layouts are a data set's own 3D skeleton: nobody labels the spine in a photograph."""
    return layout[:, LANDMARKS.index("spine")]


def paper_noise(rng: np.random.Generator, points: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (B, N, T, K, 2) image positions and (B, N, T, K) scores with POTR-3D's perturbation."""
    spread, chance, drop = np.moveaxis(PAPER_NOISE[state], -1, 0)
    error_m = BALL_RADIUS_M * spread * (rng.random(state.shape, np.float32) < chance)
    noise = rng.standard_normal((*state.shape, 2), np.float32) * error_m[..., None]
    return (points[..., :2] + noise) / points[..., 2:], np.float32(1) * (rng.random(state.shape) >= drop)


def detector_noise(
    rng: np.random.Generator, points: np.ndarray, state: np.ndarray, statures: np.ndarray, layout: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same with the faults of real detectors, a different detector in each scene."""
    count, people, frames, joints = shape = state.shape
    by_scene, by_person = (count, 1, 1, 1), (count, people, 1, 1)

    def uniform(low: float, high: float, size: tuple[int, ...] = by_scene) -> np.ndarray:
        return rng.uniform(low, high, size).astype(np.float32)

    labelled = rng.random(by_scene) < LABELLED_SHARE
    level = np.where(labelled, log_uniform(rng, LABEL_ERROR, by_scene), log_uniform(rng, DETECTOR_ERROR, by_scene))
    trouble = np.where(labelled, 1, HIDDEN_ERROR[state] ** uniform(0.2, 1.2) * np.exp(0.4 * _drift(rng, shape)))
    # Small or dim people get low scores throughout, with errors that are only somewhat larger.
    faint = np.where(~labelled & (rng.random(by_person) < 0.12), uniform(0.15, 0.8, by_person), np.float32(1))
    trouble *= uniform(0.75, 1.35, by_person) * faint**-0.3
    white = uniform(0.1, 1)[..., None]
    noise = white * rng.standard_normal((*shape, 2), np.float32) + np.sqrt(1 - white**2) * _drift(rng, (*shape, 2))
    lost = ~labelled & (rng.random(shape, np.float32) < uniform(0, 0.004) * trouble**2)
    noise *= (level * trouble + 0.07 * lost.astype(np.float32))[..., None]
    noise += level[..., None] * 0.4 * rng.standard_normal((count, people, 1, joints, 2), np.float32)
    marked = _by_convention(rng, points, statures, layout)
    plane = (marked[..., :2] + noise * statures[:, :, None, None, None]) / marked[..., 2:]
    # Without a head top, a detector's neck is the middle of its shoulders; a pelvis often is that of its hips.
    derived = {"neck": ~layout[:, LANDMARKS.index("head_top")], "pelvis": ~is_skeleton(layout)}
    for (name, scenes), part in zip(derived.items(), ("shoulder", "hip"), strict=True):
        middle = plane[..., LANDMARKS.indices(both(part)), :].mean(-2)
        plane[scenes, :, :, LANDMARKS.index(name)] = middle[scenes]

    score = uniform(0.7, 1.05) * (trouble * (1 + lost)) ** -uniform(0.2, 0.9)
    score += uniform(0.02, 0.12) * rng.standard_normal(shape, np.float32)
    score *= faint
    score = np.where(labelled | (rng.random(by_scene) < 0.12), np.where(uniform(0, 1) < 0.7, 1, uniform(0.5, 1)), score)
    dropping = np.where(labelled, 0, uniform(-0.5, 1).clip(0))
    # The logistic curve turns drifting Gaussian numbers into nearly even ones, so joints vanish for a while.
    dropped = 1 / (1 + np.exp(-1.7 * _drift(rng, shape))) < dropping * HIDDEN_DROP[state]
    dropped |= rng.random((count, people, 1, joints)) < 0.1 * (rng.random(by_person) < 0.1)
    dropped |= (_stretch(rng, shape[:3], 0.2, 20) | (rng.random(shape[:3]) < uniform(-0.2, 0.08)[..., 0]))[..., None]
    score = score.clip(0.01, 1) * (layout[:, None, None] & ~dropped & ~_cut_off(rng, plane))
    for order in _SWAPS:
        swapped = _stretch(rng, shape[:3], 0.1, 8) & ~labelled[..., 0] & (frames > 1)
        plane[swapped], score[swapped] = plane[swapped][:, order], score[swapped][:, order]
    return plane, score.astype(np.float32)


def _by_convention(
    rng: np.random.Generator, points: np.ndarray, statures: np.ndarray, layout: np.ndarray
) -> np.ndarray:
    """Move the joints that detectors disagree about."""
    trunk = points[..., LANDMARKS.index("neck"), :] - points[..., LANDMARKS.index("pelvis"), :]
    trunk *= (statures[..., None] / np.linalg.norm(trunk, axis=-1))[..., None]
    by_scene = (len(layout), 1, 1, 1)
    marked = points.copy()
    for name, spread in _DISPUTED.items():
        marked[..., LANDMARKS.index(name), :] += trunk * spread * rng.standard_normal(by_scene, np.float32)
    above = rng.uniform(*_HIPS_ABOVE, by_scene).astype(np.float32) * ~is_skeleton(layout).reshape(by_scene)
    marked[..., LANDMARKS.indices(both("hip")), :] += (trunk * above)[..., None, :]
    for names, anchors, spread in _STRETCHED:
        part, anchor = LANDMARKS.indices(names), marked[..., LANDMARKS.indices(anchors), :].mean(-2, keepdims=True)
        factor = np.exp(spread * rng.standard_normal((*statures.shape, 1, 1, 1), np.float32))
        marked[..., part, :] = anchor + (marked[..., part, :] - anchor) * factor
    return marked


def _drift(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Return standard normal numbers of the shape (B, N, T, ...) that change slowly along T."""
    knots = np.arange(shape[2] // DRIFT_FRAMES + 2)
    blend = np.maximum(1 - np.abs(np.arange(shape[2])[:, None] / DRIFT_FRAMES + rng.random() - knots), 0)
    blend = (blend / np.linalg.norm(blend, axis=1, keepdims=True)).astype(np.float32)
    return (blend @ rng.standard_normal((*shape[:2], len(knots), int(np.prod(shape[3:]))), np.float32)).reshape(shape)


def _stretch(rng: np.random.Generator, shape: tuple[int, ...], share: float, longest: int) -> np.ndarray:
    """Return (B, N, T) flags: one short stretch of frames for a share of the people."""
    size = (*shape[:2], 1)
    frames = log_uniform(rng, (1, longest), size).round() * (rng.random(size) < share)
    since = np.arange(shape[2]) - rng.integers(shape[2], size=size)
    return (since >= 0) & (since < np.minimum(frames, shape[2] // 3))


def _cut_off(rng: np.random.Generator, plane: np.ndarray) -> np.ndarray:
    """Return (B, N, T, K) flags for joints beyond an edge, of furniture or the frame, that crosses some people."""
    size = (*plane.shape[:2], 1, 1)
    # Mostly the legs are hidden, sometimes one side or the head.
    angle = rng.choice((0, 0, 0, 0, 0, np.pi / 2, -np.pi / 2, np.pi), size) + rng.normal(0, 0.1, size)
    along = plane[..., 1] * np.cos(angle).astype(np.float32) + plane[..., 0] * np.sin(angle).astype(np.float32)
    middle = along[:, :, [plane.shape[2] // 2]]
    near, far = middle.min(-1, keepdims=True), middle.max(-1, keepdims=True)
    return (along > near + (far - near) * rng.uniform(0.3, 1, size)) & (rng.random(size) < 0.12)
