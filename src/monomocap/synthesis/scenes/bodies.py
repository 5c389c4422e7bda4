"""Giving recorded motion to other bodies: taller, shorter, younger, and with other habits of posture."""

import numpy as np

from monomocap.core.body import ADULT_STATURE_M, ADULT_STATURE_SPREAD, axes, length, stature, unit
from monomocap.core.skeleton import LANDMARKS, both

CHILD_SHARE = 0.08
CHILD_STATURE_M = (0.95, 1.5)
# Heads grow much more slowly than stature and legs a little faster: their shares go with these powers of it.
HEAD_GROWTH, LEG_GROWTH = -0.7, 0.17
# Skeletons other than CMU's have their hips this much wider and higher, and those of data sets higher still.
HIP_WIDENING, HIP_RAISE_M, LABELLED_HIP_RAISE_M = (0.95, 1.6), (-0.025, 0.015), (0.0, 0.09)
# Marker-based skeletons stand with knees and elbows bent by up to this much more than the people did.
OVERBENT_RAD = (0.0, 0.33)
# Borrowing another clip's arms makes poses that the corpus lacks.
BORROWED_ARMS_SHARE = 0.15


def _bones(*ends: str) -> list[int]:
    return [[child for _, child in LANDMARKS.edges].index(end) for end in ends]


HEAD = _bones("head_top", "nose", *both("ear", "eye"))
TRUNK, CLAVICLES, HIPS = _bones("spine", "neck"), _bones(*both("shoulder")), _bones(*both("hip"))
THIGHS, SHANKS, FEET = _bones(*both("knee")), _bones(*both("ankle")), _bones(*both("heel", "big_toe"))
UPPER_ARMS, FOREARMS = _bones(*both("elbow")), _bones(*both("wrist"))
ARMS, LEGS = UPPER_ARMS + FOREARMS, THIGHS + SHANKS
PELVIS = LANDMARKS.index("pelvis")

# Standard deviations of the logarithm of lengths that vary together.
_SPREADS = (
    (HEAD, 0.07),
    (TRUNK, 0.035),
    (CLAVICLES, 0.08),
    (ARMS, 0.035),
    (UPPER_ARMS, 0.035),
    (FOREARMS, 0.035),
    (THIGHS, 0.025),
    (SHANKS, 0.035),
    (FEET, 0.08),
)


def draw_statures(rng: np.random.Generator, count: int) -> np.ndarray:
    """Draw (count,) statures in metres."""
    adults = ADULT_STATURE_M * np.exp(rng.normal(0, ADULT_STATURE_SPREAD, count))
    return np.where(rng.random(count) < CHILD_SHARE, rng.uniform(*CHILD_STATURE_M, count), adults).astype(np.float32)


def reshape(rng: np.random.Generator, points: np.ndarray, statures: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Give (P, T, K, 3) motions new bodies of (P,) statures that touch the floor when the old ones did.

    `labelled` (P,) marks those who get the hips of a data set's skeleton.
    """
    bones = LANDMARKS.bones(points)
    lengths = length(bones)
    directions = _vary_posture(rng, bones / np.maximum(lengths, 1e-6)[..., None])
    factors = _draw_proportions(rng, lengths[:, 0], statures, labelled)
    # Legs aim at the old knees, so that wider hips do not move the feet apart.
    widening = bones[:, :, HIPS] * (factors[:, None, HIPS, None] - 1)
    directions[:, :, THIGHS] = unit(directions[:, :, THIGHS] * lengths[:, :, THIGHS, None] - widening)
    pose = LANDMARKS.assemble(directions * (lengths * factors[:, None])[..., None])
    growth = statures / stature(pose[:, 0])
    pose *= growth[:, None, None, None]
    path = points[:, :, PELVIS]
    middle = path.mean(1, keepdims=True)
    path = middle + (path - middle) * growth[:, None, None]
    path[..., 2] = points[..., 2].min(-1) * growth[:, None] - pose[..., 2].min(-1)
    return pose + path[:, :, None]


def _draw_proportions(
    rng: np.random.Generator, lengths: np.ndarray, statures: np.ndarray, labelled: np.ndarray
) -> np.ndarray:
    """Return (P, B) factors for (P, B) bone lengths."""
    count = len(statures)
    factors = np.ones_like(lengths)
    for bones, spread in _SPREADS:
        factors[:, bones] *= np.exp(rng.normal(0, spread, (count, 1)))
    # Some children hardly show their age, so that the lifter also learns to read stature from the floor.
    grown = (statures[:, None] / ADULT_STATURE_M) ** rng.uniform(-0.3, 1.7, (count, 1)).clip(0, 1.1)
    factors[:, HEAD] *= grown**HEAD_GROWTH
    factors[:, LEGS + ARMS] *= grown**LEG_GROWTH
    factors[:, HIPS] *= rng.uniform(*HIP_WIDENING, (count, 1))
    low, high = np.where(labelled[:, None], LABELLED_HIP_RAISE_M, HIP_RAISE_M).T
    raised = rng.uniform(low, high, count)[:, None]
    factors[:, THIGHS] *= 1 + raised / lengths[:, THIGHS].mean(1, keepdims=True)
    factors[:, TRUNK] *= 1 - raised / lengths[:, TRUNK].sum(1, keepdims=True)
    return factors


def _vary_posture(rng: np.random.Generator, directions: np.ndarray) -> np.ndarray:
    """Bend (P, T, B, 3) unit bones by amounts that are fixed for each person."""
    count = len(directions)
    chest = axes(np.diff(directions[:, :, CLAVICLES], axis=2)[:, :, 0], directions[:, :, TRUNK[1]])
    borrowers = np.flatnonzero(rng.random(count) < BORROWED_ARMS_SHARE)
    lenders = rng.integers(count, size=len(borrowers))
    arms = directions[:, :, ARMS]
    arms[borrowers] = arms[lenders] @ chest[lenders].swapaxes(-1, -2) @ chest[borrowers]
    directions[:, :, ARMS] = arms
    for upper, lower in ((THIGHS, SHANKS), (UPPER_ARMS, FOREARMS)):
        first, second = directions[:, :, upper], directions[:, :, lower]
        bend = length(first - second)
        eased = np.minimum(rng.uniform(*OVERBENT_RAD, (count, 1, 1)).astype(np.float32), 0.8 * bend) * (1 - bend / 2)
        nudge = (first - second) * (eased / np.maximum(2 * bend, 1e-6))[..., None]
        directions[:, :, upper], directions[:, :, lower] = first - nudge, second + nudge
    # In the chest's axes: right, forwards, up.
    habits = np.zeros((count, 1, *directions.shape[2:]), np.float32)
    habits[:, :, ARMS] = rng.normal(0, 0.07, (count, 1, len(ARMS), 3))
    habits[:, :, HEAD, 1] = rng.normal(0.05, 0.09, (count, 1, 1))
    habits[:, :, CLAVICLES, 2] = rng.normal(0, 0.06, (count, 1, 1))
    habits[:, :, TRUNK, 1] = rng.normal(0, 0.025, (count, 1, len(TRUNK)))
    habits[:, :, LEGS, 1] = rng.uniform(0, 0.045, (count, 1, 1))
    return unit(directions + habits @ chest)
