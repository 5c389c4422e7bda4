"""Paths through the world on which planted feet stay put."""

import numpy as np

from monomocap.core.body import SOLE_SHARE, length, unit
from monomocap.core.skeleton import BODY, FOOT_POINTS, SIDES
from monomocap.solve.smoothing import follow, smooth, stiffness

PELVIS, FEET = BODY.index("pelvis"), BODY.indices(FOOT_POINTS)
# The pelvis carries little motion above this across the view.
PATH_CUTOFF_HZ = 3.5
# The lifter's error in the pelvis across the line of sight, in statures.
ACROSS_ERROR = 0.006
# Against that, the share of the lifter's distance bound that changes from moment to moment.
WANDER = 0.5
# How much a planted foot may slip, and sink or float, as far as the pelvis is concerned.
SLIP_M_S, FLOAT_M = 0.13, 0.025
# Feet that stay this far above or below the floor are on something else. Steps up are far commoner than pits.
ABOVE_FLOOR_M, BELOW_FLOOR_M, LEVEL_CUTOFF_HZ = 0.08, 0.2, 1.0
# Supporting feet that keep moving faster than this are on a treadmill, skates or an escalator.
BELT_M_S, BELT_CUTOFF_HZ = 0.35, 0.25
# A foot is held in place over about this long before it gives way to where it was seen.
HOLD_S = 1.0
# A foot that is let go catches up within about this long.
RELEASE_S = 0.04
# A supporting foot that moves faster than this was wrongly thought to be planted.
STEPPING_M_S = 0.6


def foot_steps(feet: np.ndarray, contact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (T - 1, 3) mean step of those of (T, F, 3) points that are planted, and how surely any is (T - 1,)."""
    planted = np.minimum(contact[1:], contact[:-1]) ** 4
    moved = np.einsum("tf,tfc->tc", planted, np.diff(feet, axis=0)) / (planted.sum(1, keepdims=True) + 1e-9)
    return moved, planted.max(1)


def plant(
    points: np.ndarray, contact: np.ndarray, times: np.ndarray, eye: np.ndarray, stature: float, depth_bound: np.ndarray
) -> np.ndarray:
    """Steady an unbroken piece of (T, J, 3) world joints, seen from (T, 3) camera centres."""
    if len(times) < 2:
        return points
    belt = _belt_steps(points[:, FEET], contact, times)
    root, pose = points[:, PELVIS], points - points[:, [PELVIS]]
    sight = unit(root - eye)
    # Weights are in units of the trust in the pelvis across the line of sight.
    across = ACROSS_ERROR * stature
    deep = (across / (across + WANDER * depth_bound * length(root - eye))) ** 2
    trust = np.eye(3) - (1 - deep)[:, None, None] * sight[:, :, None] * sight[:, None]
    pull = np.einsum("tab,tb->ta", trust, root)

    soles = np.einsum("tf,tf->t", contact, points[:, FEET, 2]) / (contact.sum(1) + 1e-9) - SOLE_SHARE * stature
    level = smooth(soles, times, LEVEL_CUTOFF_HZ, contact.max(1) + 1e-3)
    on_floor = 1 / (1 + (level / np.where(level > 0, ABOVE_FLOOR_M, BELOW_FLOOR_M)) ** 4)
    grounded = contact.max(1) ** 4 * on_floor * (across / FLOAT_M) ** 2
    trust[:, 2, 2] += grounded
    pull[:, 2] += grounded * (root[:, 2] - soles)

    moved, planted = foot_steps(pose[:, FEET], contact)
    grip = planted * (across / SLIP_M_S / np.diff(times)) ** 2
    root = follow(trust, pull, stiffness(times, PATH_CUTOFF_HZ), grip, belt - moved)
    points = pose + root[:, None]
    for side in SIDES:
        _pin_foot(points, contact, times, belt, side)
    return points


def _belt_steps(feet: np.ndarray, contact: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the (T - 1, 3) steps of the surface underfoot, which are exactly 0 on firm ground."""
    moved, planted = foot_steps(feet, contact)
    velocity = smooth(moved / np.diff(times)[:, None], times[1:], BELT_CUTOFF_HZ, planted + 1e-3, order=1)
    share = np.clip(length(velocity) / BELT_M_S * 2 - 1.5, 0, 1)
    return velocity * (share * np.diff(times))[:, None]


def _pin_foot(points: np.ndarray, contact: np.ndarray, times: np.ndarray, belt: np.ndarray, side: str) -> None:
    """Take the remaining slip out of one foot, in place, and bend the leg to suit."""
    hip, knee, ankle, *sole = BODY.indices(f"{side}_{part}" for part in ("hip", "knee", "ankle", "heel", "big_toe"))
    moved, planted = foot_steps(points[:, sole], contact[:, [FEET.index(joint) for joint in sole]])
    fps = 1 / np.diff(times)
    planted = planted / (1 + (length(moved - belt) * fps / STEPPING_M_S) ** 4)
    ease = stiffness(times, 1 / (2 * np.pi * RELEASE_S), order=1)
    shift = follow(None, np.zeros((len(times), 3)), ease, planted**2 * (HOLD_S * fps) ** 2, belt - moved)
    points[:, knee], reached = bend(points[:, hip], points[:, knee], points[:, ankle], points[:, ankle] + shift)
    points[:, [ankle, *sole]] += (reached - points[:, ankle])[:, None]


def bend(hip: np.ndarray, knee: np.ndarray, ankle: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (T, 3) knee and ankle of a leg that reaches for a target with its bones' lengths unchanged."""
    thigh, shank, span = length(knee - hip), length(ankle - knee), length(ankle - hip)
    # Near a straight leg, a millimetre of reach is degrees of knee. So the reach changes by at most half of what
    # is left to straighten, and the knee never snaps.
    slack = np.maximum(thigh + shank - span, 1e-6) / 2
    change = length(target - hip) - span
    reach = np.maximum(
        span + np.where(change > 0, slack * np.tanh(change / slack), np.maximum(change, -4 * slack)),
        np.abs(thigh - shank) + 1e-6,
    )
    old, new = unit(ankle - hip), unit(target - hip)
    out = knee - hip - old * np.einsum("tc,tc->t", knee - hip, old)[:, None]
    out = unit(out - new * np.einsum("tc,tc->t", out, new)[:, None])
    along = (thigh**2 - shank**2 + reach**2) / (2 * reach)
    aside = np.sqrt(np.maximum(thigh**2 - along**2, 0))
    return hip + new * along[:, None] + out * aside[:, None], hip + new * reach[:, None]
