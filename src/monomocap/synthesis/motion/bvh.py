"""People in BVH files, which state neither which joint is which, nor their unit, nor which way is up."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import InputError
from monomocap.core.body import STANDING, axes, complete, length, stature, unit
from monomocap.core.skeleton import LANDMARKS, SIDES, both
from monomocap.read.parsing import parsing
from monomocap.synthesis.motion.bvh_file import Node, parse_bvh, pose
from monomocap.synthesis.motion.clips import Clip
from monomocap.synthesis.motion.corpus import heel
from monomocap.synthesis.motion.placing import on_floor, resampled

ALIASES = {
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "elbow"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "calf", "knee", "leg"),
    "ankle": ("ankle", "foot"),
}
"""What rigs call each joint, by preference: beside an "arm" the "shoulder" is the collarbone."""
UNITS_M = np.array([1, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001])
"""Metres, decimetres, CMU's unit, inches, centimetres and millimetres."""
# An adult's thigh and shank together, and the factor by which a person's may differ from it.
LEG_M, LEG_FACTOR = 0.84, 1.5
# Someone is upright along an axis if the line from their ankles to their shoulders has this mean cosine with it.
UPRIGHT = 0.7
# The lowest limb joint of someone on a floor at 0 usually lies within this span. Fingers may sink deeper.
GROUNDED_M = (-0.15, 0.25)
# No joint moves this far in a frame. If one does after the first, that frame is an added rest pose.
JUMP_M = 0.4
# A joint of the back serves as the spine if it lies this near to where the average adult has it.
SPINE_REACH_M = 0.1
# A rest pose stands if its shoulders are so far from its ankles and apart. Some rigs fold all bones along one axis.
STANDING_M, SHOULDERS_M = 0.9, 0.15
_HEAD = LANDMARKS.indices(("head_top", "nose", *both("ear", "eye")))


def read_bvh(path: Path) -> list[Clip]:
    """Read one person's motion. Files whose names agree up to the first underscore count as one subject's."""
    with parsing(path, "a BVH file"):
        nodes, values, fps = parse_bvh(path.read_text("utf-8-sig", "replace"))
        names = _plain_names(nodes)
        joints = _limb_joints(nodes, names)
        places, turns = pose(nodes, values)
        unit_m = _unit_m(places, joints)
        places, rest = places * unit_m, pose(nodes, 0 * values[:1])[0] * unit_m
        if len(places) > 1 and length(places[1] - places[0]).max() > JUMP_M:
            places, turns = places[1:], turns[1:]
        up = _up(places, rest, joints)
    to_world = axes(np.roll(up, -1), up)
    head = to_world @ turns[:, names.index("head")] if "head" in names else None
    points = _landmarks(nodes, joints, places @ to_world.T, head, rest)
    return [Clip(path.stem, path.stem.split("_")[0], on_floor(resampled(points, fps)))]


def _plain_names(nodes: list[Node]) -> list[str]:
    """Drop case, punctuation and any word that most joints share, as in `mixamorig:LeftArm` or `Bip01 L Thigh`."""
    words = [[word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", node.name)] for node in nodes]
    counts = Counter(word for name in words for word in set(name))
    return ["".join(word for word in name if counts[word] <= sum(map(bool, words)) / 2) for name in words]


def _limb_joints(nodes: list[Node], names: list[str]) -> dict[str, int]:
    joints = {}
    for side in SIDES:
        for part, aliases in ALIASES.items():
            spellings = (name for alias in aliases for mark in (side, side[0]) for name in (mark + alias, alias + mark))
            if (name := next((name for name in spellings if name in names), None)) is None:
                raise InputError(f"has no joint for the {side} {part}; name it as in {side.title()}{part.title()}")
            joints[f"{side}_{part}"] = names.index(name)
    for upper, lower in LANDMARKS.edges:
        if upper in joints and lower in joints and joints[upper] not in _ancestors(nodes, joints[lower]):
            first, second = (nodes[joints[name]].name for name in (upper, lower))
            raise InputError(f"{second} does not hang from {first}, so they cannot be {lower} and {upper}")
    return joints


def _ancestors(nodes: list[Node], number: int) -> list[int]:
    line = []
    while (number := nodes[number].parent) >= 0:
        line.append(number)
    return line


def _unit_m(places: np.ndarray, joints: dict[str, int]) -> float:
    leg = places[:, [joints[name] for name in ("left_hip", "left_knee", "left_ankle")]]
    size = np.median(length(np.diff(leg, axis=1)).sum(1))
    misfit = np.abs(np.log(np.maximum(size * UNITS_M / LEG_M, 1e-9)))
    if misfit.min() > np.log(LEG_FACTOR):
        raise InputError(f"its legs are {size:.3g} long, which is no person's in any usual unit; export it in cm")
    return float(UNITS_M[misfit.argmin()])


def _up(places: np.ndarray, rest: np.ndarray, joints: dict[str, int]) -> np.ndarray:
    """Return the axis along which the person stands; for someone who lies on the floor, that of the rest pose."""

    def upright(body: np.ndarray) -> list[np.ndarray]:
        top, bottom = (body[:, [joints[name] for name in both(part)]].mean(1) for part in ("shoulder", "ankle"))
        return [axis for axis in (*np.eye(3), *-np.eye(3)) if unit(top - bottom).mean(0) @ axis > UPRIGHT]

    moving = upright(places)
    lowest = [((places[:, list(joints.values())] @ axis).min(1), axis) for axis in moving + upright(rest)]
    # Someone who crawls may pass the origin, but only the floor is under them throughout.
    lowest.sort(key=lambda each: np.abs(each[0]).mean())
    candidates = [axis for heights, axis in lowest if GROUNDED_M[0] < np.median(heights) < GROUNDED_M[1]] + moving
    if not candidates:
        raise InputError("there is no telling which way is up: the person neither stands nor lies on a floor at 0")
    return candidates[0]


def _landmarks(
    nodes: list[Node], joints: dict[str, int], places: np.ndarray, head: np.ndarray | None, rest: np.ndarray
) -> np.ndarray:
    """Turn (T, N, 3) nodes and the head's (T, 3, 3) rotation, if there is one, into (T, K, 3) `LANDMARKS`."""
    known = {name: places[:, number] for name, number in joints.items()}
    for knee, ankle, heel_name, toe_name in (both("knee", "ankle", "heel", "big_toe")[side::2] for side in (0, 1)):
        foot = [number for number in range(len(nodes)) if joints[ankle] in _ancestors(nodes, number)]
        reach = length(places[0, foot] - known[ankle][0])
        if reach.any():
            known[toe_name] = places[:, foot[reach.argmax()]]
            known[heel_name] = heel(known[knee], known[ankle], known[toe_name])
    points = complete(LANDMARKS.gather(np.stack(list(known.values()), 1), list(known)))
    pelvis, spine, neck = (points[:, LANDMARKS.index(name)] for name in ("pelvis", "spine", "neck"))
    back = places[:, _ancestors(nodes, joints["left_shoulder"])]
    gaps = length(back - spine[:, None]).mean(0)
    if gaps.min() < SPINE_REACH_M:
        spine[:] = back[:, gaps.argmin()]
    if head is not None:
        chest = axes(known["right_shoulder"] - known["left_shoulder"], neck - pelvis)
        facing = _head_axes(rest[0], joints, chest @ head) @ head.mT
        offsets = (STANDING[_HEAD] - STANDING[LANDMARKS.index("neck")]) * np.median(stature(points))
        points[:, _HEAD] = neck[:, None] + offsets @ facing
    return points


def _head_axes(rest: np.ndarray, joints: dict[str, int], head_to_chest: np.ndarray) -> np.ndarray:
    """Return (3, 3) right, forwards and up in the head's own axes, about which rigs disagree.

    The head faces the way the chest does: in the (N, 3) rest pose if that stands, and otherwise on average.
    """
    shoulders, ankles = (rest[[joints[name] for name in both(part)]] for part in ("shoulder", "ankle"))
    right, up = shoulders[1] - shoulders[0], (shoulders - ankles).mean(0)
    if length(up) > STANDING_M and length(right) > SHOULDERS_M:
        return axes(right, up)
    return Rotation.from_matrix(head_to_chest).mean().as_matrix()
