"""Solid figures without a graphics card: each body part is the outline around a few balls, shaded in layers."""

from typing import NamedTuple

import cv2
import numpy as np

from monomocap.core.skeleton import SIDES, both
from monomocap.export.overlay.pen import SHIFT, Colour, fixed_point

# The stature of the figure that the radii below describe.
STATURE_M = 1.7
# From a part's rim to its highlight: the share of its radius, its brightness, and how much white is mixed in.
LAYERS = np.array([[1, 0.66, 0], [0.9, 0.75, 0], [0.78, 0.83, 0], [0.64, 0.9, 0], [0.48, 0.97, 0], [0.28, 1, 0.06]])
# Brighter layers move this way in the picture, by the radius that they lose.
TOWARDS_LIGHT = np.array([-0.45, -0.45])
INFERRED = np.array([163, 171, 184])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)
BALLS_PER_PART = 4


class Part(NamedTuple):
    """Balls, each a weighted sum of joints with a radius in metres, and the joints of which one must be seen."""

    balls: list[tuple[dict[str, float], float]]
    seen: tuple[str, ...]


def _limb(start: str, end: str, *stations: tuple[float, float]) -> Part:
    return Part([({start: 1 - share, end: share}, radius) for share, radius in stations], (end,))


def _limbs(side: str) -> list[Part]:
    shoulder, elbow, wrist, hip, knee, ankle, heel, toe = (
        f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe")
    )
    return [
        _limb(shoulder, elbow, (0, 0.053), (0.35, 0.05), (1, 0.037)),
        _limb(elbow, wrist, (0, 0.037), (0.25, 0.04), (1, 0.025)),
        _limb(elbow, wrist, (1.05, 0.025), (1.2, 0.033), (1.35, 0.028)),
        _limb(hip, knee, (0.03, 0.078), (0.3, 0.078), (1, 0.052)),
        _limb(knee, ankle, (0, 0.052), (0.28, 0.056), (1, 0.032)),
        Part([({ankle: 1}, 0.034), ({heel: 0.8, ankle: 0.2}, 0.034), ({toe: 1}, 0.028)], (ankle, heel, toe)),
    ]


_TRUNK, _FACE = both("hip", "shoulder"), ("nose", "head_top", *both("ear"))
_EARS = dict.fromkeys(both("ear"), 0.5)
PARTS = [
    Part([*(({hip: 0.6, "pelvis": 0.4}, 0.098) for hip in both("hip")), ({"spine": 1}, 0.11)], _TRUNK),
    Part([*(({s: 0.45, "neck": 0.3, "spine": 0.25}, 0.095) for s in both("shoulder")), ({"spine": 1}, 0.11)], _TRUNK),
    Part([({"neck": 1}, 0.048), (_EARS, 0.044)], _TRUNK),
    Part(
        [
            (dict.fromkeys(_EARS, 0.35) | {"head_top": 0.3}, 0.088),
            (dict.fromkeys(_EARS, 0.15) | {"nose": 0.45, "neck": 0.25}, 0.055),
        ],
        _FACE,
    ),
    *(part for side in SIDES for part in _limbs(side)),
]


class Bodies:
    """The parts for which a capture has the joints. A joint that none of them covers is a ball."""

    def __init__(self, joint_names: tuple[str, ...]) -> None:
        parts = [part for part in PARTS if all(set(mix) <= set(joint_names) for mix, _ in part.balls)]
        covered = {name for part in parts for mix, _ in part.balls for name in mix}
        parts += [Part([({name: 1}, 0.05)], (name,)) for name in joint_names if name not in covered]
        balls = [(part.balls * BALLS_PER_PART)[:BALLS_PER_PART] for part in parts]
        self._weights = np.array([[[mix.get(name, 0) for name in joint_names] for mix, _ in part] for part in balls])
        self._radii = np.array([[radius for _, radius in part] for part in balls])
        self._seen = np.array([[name in part.seen for name in joint_names] for part in parts])

    def balls(self, positions: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn (N, J, 3) joints and (N,) statures into (N x parts, 4, 3) centres and (N x parts, 4) radii."""
        sizes = np.where(heights > 0, heights / STATURE_M, 1)
        centres, radii = self._weights @ positions[:, None], self._radii * sizes[:, None, None]
        return centres.reshape(-1, BALLS_PER_PART, 3), radii.reshape(-1, BALLS_PER_PART)

    def colours(self, observed: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Turn (N, J) flags and people's (N, 3) colours into (N x parts, 3), grey where a part was inferred."""
        return np.where((observed @ self._seen.T)[..., None], own[:, None], INFERRED).reshape(-1, 3)


def outlines(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return the (..., 24, 2) convex outlines around (..., 4, 2) circles with (..., 4) radii."""
    outermost = (centres @ DIRECTIONS.T + radii[..., None]).argmax(-2)
    reach = np.take_along_axis(radii, outermost, -1)[..., None] * DIRECTIONS
    return np.take_along_axis(centres, outermost[..., None], -2) + reach


def fill(picture: np.ndarray, shapes: np.ndarray, colours: list[Colour]) -> None:
    """Fill (N, P, 2) convex outlines in order."""
    for shape, colour in zip(fixed_point(shapes), colours, strict=True):
        cv2.fillConvexPoly(picture, shape, colour, cv2.LINE_AA, SHIFT)


def shade(picture: np.ndarray, centres: np.ndarray, radii: np.ndarray, colours: np.ndarray) -> None:
    """Paint parts in order, given their balls' (N, 4, 2) centres and (N, 4) radii in pixels and (N, 3) colours."""
    share, brightness, white = LAYERS.T[..., None]
    radii = radii[:, None]
    shapes = outlines(centres[:, None] + (radii * (1 - share))[..., None] * TOWARDS_LIGHT, radii * share)
    tints = colours[:, None] * brightness * (1 - white) + 255 * white
    fill(picture, shapes.reshape(-1, len(DIRECTIONS), 2), tints.reshape(-1, 3).tolist())
