"""A solid figure for the rig: tapered capsules, each of which follows one bone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from monomocap.core.body import axes, unit
from monomocap.core.skeleton import SIDES
from monomocap.export.rig import BONES, FORWARD, LEFT, UP, Rig

# Enough facets to look round when shaded smoothly, yet about 50 kB a person.
AROUND, CAP_RINGS = 12, 4
# The radii below suit hips at this height, and scale with it.
USUAL_HIP_HEIGHT_M = 0.9


class Capsule(NamedTuple):
    """Two balls and the cone between them, in the rest pose."""

    bone: str
    start: np.ndarray
    end: np.ndarray
    radii: tuple[float, float]
    stretch: tuple[float, float, float] = (1, 1, 1)
    """Along the world's axes."""


class Mesh(NamedTuple):
    """Only the points and normals differ from person to person."""

    points: np.ndarray
    """(V, 3)"""
    normals: np.ndarray
    """(V, 3)"""
    bones: np.ndarray
    """(V,) indices into `BONES`."""
    triangles: np.ndarray
    """(F, 3), anticlockwise from outside."""


def _capsules(rig: Rig, size: float) -> Iterator[Capsule]:
    at = rig.rest()
    up, forward, top = size * UP, size * FORWARD, at["Head"] + rig.tips["Head"]
    crown = top - 0.092 * up
    yield Capsule("Hips", at["RightUpLeg"] + 0.04 * size * LEFT, at["LeftUpLeg"] - 0.04 * size * LEFT, (0.1, 0.1))
    yield Capsule("Spine", at["Spine"] + 0.05 * up, at["Spine1"], (0.095, 0.09), (1.45, 1, 1))
    yield Capsule("Spine1", at["Spine1"], at["Neck"] - 0.1 * up, (0.092, 0.105), (1.45, 1, 1))
    yield Capsule("Neck", at["Neck"] - 0.02 * up, crown, (0.048, 0.042))
    yield Capsule("Head", crown - 0.075 * up + 0.03 * forward, crown, (0.06, 0.092), (0.85, 1, 1.05))
    yield Capsule("Head", crown - 0.02 * up + 0.08 * forward, crown - 0.05 * up + 0.1 * forward, (0.012, 0.016))
    for side in SIDES:
        shoulder, arm, forearm, hand, thigh, shank, foot, toe = (
            side.title() + part for part in ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
        )
        yield Capsule(shoulder, at[shoulder] - 0.04 * up, at[arm], (0.055, 0.052))
        yield Capsule(arm, at[arm], at[forearm], (0.052, 0.038))
        yield Capsule(forearm, at[forearm], at[hand], (0.04, 0.026))
        palm, fingers = (at[hand] + share * rig.tips[hand] for share in (0.2, 0.8))
        yield Capsule(hand, palm, fingers, (0.04, 0.032), (1, 0.5, 1))
        yield Capsule(thigh, at[thigh], at[shank], (0.082, 0.052))
        yield Capsule(shank, at[shank], at[foot], (0.054, 0.033))
        heel = at[foot] + rig.heels[foot] + 0.04 * up + 0.025 * forward
        yield Capsule(foot, heel, at[toe] + 0.026 * up, (0.04, 0.026), (1.25, 1, 1))


def mannequin(rig: Rig) -> Mesh:
    """Return the figure in the rig's rest pose."""
    size = float(rig.offsets["Hips"] @ UP) / USUAL_HIP_HEIGHT_M
    bones, starts, ends, radii, stretch = (np.array(column) for column in zip(*_capsules(rig, size), strict=True))
    axis = unit(ends - starts + 1e-9 * UP)  # a capsule of no length is a ball

    cap = np.linspace(0, np.pi / 2, CAP_RINGS)
    latitude, longitude = np.meshgrid(np.r_[-cap[::-1], cap], np.arange(AROUND) * 2 * np.pi / AROUND, indexing="ij")
    ball = np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1)
    outward = ball.reshape(-1, 3) @ axes(np.eye(3)[np.abs(axis).argmin(1)], axis)
    which_end = np.repeat([0, 1], CAP_RINGS * AROUND)
    centres = np.stack([starts, ends], 1)[:, which_end]
    points = centres + size * radii[:, which_end, None] * outward * stretch[:, None]

    grid = np.arange(points[..., 0].size).reshape(len(bones), 2 * CAP_RINGS, AROUND)
    beside = np.roll(grid, -1, axis=2)
    quads = np.stack([grid[:, :-1], beside[:, :-1], beside[:, 1:], grid[:, 1:]], -1).reshape(-1, 4)
    names = [bone.name for bone in BONES]
    return Mesh(
        points.reshape(-1, 3),
        unit(outward / stretch[:, None]).reshape(-1, 3),
        np.repeat([names.index(name) for name in bones], len(which_end)),
        quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
    )
