"""A humanoid rig with fixed bones, and the rotations that lay it on a person's joints.

The rest pose is a T with Y up, facing +Z, so +X is the figure's left. At rest every bone has the world's axes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, InputError, Skeleton
from monomocap.core.body import axes, length, unit
from monomocap.core.skeleton import SIDES
from monomocap.export.timeline import Track, interpolate, interpolate_turns, to_y_up
from monomocap.export.vectors import across, angle_about, angle_between, dot

LEFT, UP, FORWARD = np.eye(3)
# The lower back pivots at the pelvis, but importers dislike bones of no length. A joint is off by less than this.
SPINE_RISE_M = 0.005
# The skull pivots about a third of the way from the base of the neck to the top of the head.
HEAD_PIVOT = 0.35
# Nothing beyond the wrist or the big toe is captured; these are usual shares of the forearm and of the foot.
HAND_SHARE, TOE_SHARE = 0.7, 0.15
# Below the first bend the plane of a knee or elbow is mostly noise; above the second it is certain.
HINGE_BENDS_DEG = (10, 40)
# Faster than limbs twist in all but a throw, and slow enough that a false half turn takes several frames.
MAX_TWIST_DEG_S = 600
# Below this, a product of unit vectors is rounding error and gives no direction.
TINY = 1e-12
# Short tracks are solved together up to this many rows, since each solve has the fixed cost of about 300.
ROWS_AT_ONCE = 4096


class Bone(NamedTuple):
    """`joint` names the captured joint at the bone's start, where there is one."""

    name: str
    parent: str | None
    joint: str | None


def _limbs(side: str) -> tuple[Bone, ...]:
    name = side.title()
    return (
        Bone(f"{name}Shoulder", "Spine1", None),
        Bone(f"{name}Arm", f"{name}Shoulder", f"{side}_shoulder"),
        Bone(f"{name}ForeArm", f"{name}Arm", f"{side}_elbow"),
        Bone(f"{name}Hand", f"{name}ForeArm", f"{side}_wrist"),
        Bone(f"{name}UpLeg", "Hips", f"{side}_hip"),
        Bone(f"{name}Leg", f"{name}UpLeg", f"{side}_knee"),
        Bone(f"{name}Foot", f"{name}Leg", f"{side}_ankle"),
        Bone(f"{name}ToeBase", f"{name}Foot", f"{side}_big_toe"),
    )


BONES = (
    Bone("Hips", None, "pelvis"),
    Bone("Spine", "Hips", None),
    Bone("Spine1", "Spine", "spine"),
    Bone("Neck", "Spine1", "neck"),
    Bone("Head", "Neck", None),
    *_limbs("left"),
    *_limbs("right"),
)
"""Parents come before their children. The names are those of HumanIK and Mixamo."""
BONE_INDEX = {bone.name: index for index, bone in enumerate(BONES)}


@cache
def children(name: str) -> tuple[str, ...]:
    """Name the bones that hang from one."""
    return tuple(bone.name for bone in BONES if bone.parent == name)


@dataclass(frozen=True, eq=False)
class Rig:
    """One person's proportions and motion, in metres with Y up."""

    offsets: dict[str, np.ndarray]
    """(3,) from each bone's parent to its start, at rest. That of the hips stands the figure on the floor."""
    tips: dict[str, np.ndarray]
    """(3,) from the start to the end of each bone without children."""
    heels: dict[str, np.ndarray]
    """(3,) from the start of each foot to its heel."""
    times: np.ndarray
    """(N,)"""
    root: np.ndarray
    """(N, 3) positions of the hips."""
    turns: np.ndarray
    """(N, B, 4) quaternions, scalar last, of each of `BONES` relative to its parent."""

    def rest(self) -> dict[str, np.ndarray]:
        """Return where each bone starts in the rest pose."""
        starts: dict[str, np.ndarray] = {}
        for name, parent, _ in BONES:
            starts[name] = self.offsets[name] + (starts[parent] if parent else 0)
        return starts

    def at(self, times: np.ndarray) -> "Rig":
        """Return the same motion at other times."""
        turns = interpolate_turns(self.turns, self.times, times)
        return Rig(self.offsets, self.tips, self.heels, times, interpolate(self.root, self.times, times), turns)


def solve_rigs(tracks: Iterable[Track], joint_names: tuple[str, ...]) -> Iterator[tuple[Track, Rig]]:
    """Yield each track with the rig that fits it."""
    batch, rows = [], 0
    for track in tracks:
        batch.append(track)
        rows += len(track.rows)
        if rows >= ROWS_AT_ONCE:
            yield from _solve(batch, joint_names)
            batch, rows = [], 0
    if batch:
        yield from _solve(batch, joint_names)


def _solve(tracks: list[Track], joint_names: tuple[str, ...]) -> Iterator[tuple[Track, Rig]]:
    counts = np.array([len(track.rows) for track in tracks])
    owner, ends = np.repeat(np.arange(len(tracks)), counts), np.cumsum(counts)
    positions, skeleton = np.concatenate([track.positions for track in tracks]), Skeleton(joint_names)
    joint = {name: to_y_up(positions[:, skeleton.index(name)]) for name in BODY.names}

    def typical(values: np.ndarray) -> np.ndarray:
        ranked = values[np.lexsort((values, owner))] if len(tracks) > 1 else np.sort(values)
        return (ranked[ends - 1 - counts // 2] + ranked[ends - counts + counts // 2])[:, None] / 2

    for start, end in BODY.edges:
        no_length = np.bincount(owner, (joint[start] == joint[end]).all(1)) > counts / 2
        if no_length.any():
            raise InputError(f"person {tracks[no_length.argmax()].person} has a bone of no length")
    proportions = _proportions(joint, typical)
    # Nothing limits the twist from one track's last frame to the next one's first.
    intervals = np.where(np.diff(owner), np.inf, np.diff(np.concatenate([track.times for track in tracks])))
    turns = _turns(joint, {name: offset[owner] for name, offset in proportions[0].items()}, intervals)
    for index, track in enumerate(tracks):
        offsets, tips, heels = ({name: vectors[index] for name, vectors in some.items()} for some in proportions)
        rows = slice(ends[index] - counts[index], ends[index])
        yield track, Rig(offsets, tips, heels, track.times, joint["pelvis"][rows], turns[rows])


def _turns(joint: dict[str, np.ndarray], offsets: dict[str, np.ndarray], intervals: np.ndarray) -> np.ndarray:
    """Lay the bones on (N, 3) joints. Each aims from where it really starts, so errors do not add up along a limb."""
    hips, shoulders, ears = (
        unit(joint[f"left_{part}"] - joint[f"right_{part}"]) for part in ("hip", "shoulder", "ear")
    )
    pose = _Pose(offsets, intervals, joint["pelvis"], _turn(LEFT, UP, hips, joint["spine"] - joint["pelvis"]))
    pose.aim("Spine", UP, joint["spine"], LEFT, hips + shoulders)
    pose.aim("Spine1", UP, joint["neck"], LEFT, shoulders)
    pose.aim("Neck", UP, joint["head_top"], LEFT, shoulders + ears)
    pose.aim("Head", UP, joint["head_top"], LEFT, ears)
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        name = side.title()
        pose.aim(f"{name}Shoulder", unit(offsets[f"{name}Arm"]), joint[f"{side}_shoulder"], FORWARD)
        pose.hinge(f"{name}Arm", outward, FORWARD, joint[f"{side}_elbow"], joint[f"{side}_wrist"])
        pose.hinge(f"{name}UpLeg", -UP, -FORWARD, joint[f"{side}_knee"], joint[f"{side}_ankle"])
        ankle, heel, toe = (joint[f"{side}_{part}"] for part in ("ankle", "heel", "big_toe"))
        pose.aim(f"{name}Foot", unit(offsets[f"{name}ToeBase"]), toe, LEFT, np.cross(ankle - heel, toe - heel))
    return pose.turns


def _proportions(
    joint: dict[str, np.ndarray], typical: Callable[[np.ndarray], np.ndarray]
) -> tuple[dict[str, np.ndarray], ...]:
    """Return each track's (P, 3) offsets, tips and heels, given (N, 3) joints and what takes (N,) to (P, 1) medians."""

    @cache
    def span(start: str, end: str) -> np.ndarray:
        return typical(length(joint[end] - joint[start]))

    chest, head = span("spine", "neck") * UP, span("neck", "head_top") * UP
    offsets = {
        "Spine": np.broadcast_to(SPINE_RISE_M * UP, chest.shape),
        "Spine1": (span("pelvis", "spine") - SPINE_RISE_M) * UP,
    }
    offsets |= {"Neck": chest, "Head": HEAD_PIVOT * head}
    tips, heels, legs = {"Head": (1 - HEAD_PIVOT) * head}, {}, []
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        name = side.title()
        shoulder, elbow, wrist, hip, knee, ankle, heel, toe = (
            f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe")
        )
        slope = typical(angle_between(joint[shoulder] - joint["neck"], joint["neck"] - joint["spine"]))
        sole, instep = unit(joint[toe] - joint[heel]), joint[toe] - joint[ankle]
        drop = typical(length(across(instep, sole)))
        foot = typical(dot(instep, sole)) * FORWARD - drop * UP
        offsets |= {
            f"{name}Shoulder": chest,
            f"{name}Arm": span("neck", shoulder) * (np.sin(slope) * outward + np.cos(slope) * UP),
            f"{name}ForeArm": span(shoulder, elbow) * outward,
            f"{name}Hand": span(elbow, wrist) * outward,
            f"{name}UpLeg": span("pelvis", hip) * outward,
            f"{name}Leg": span(hip, knee) * -UP,
            f"{name}Foot": span(knee, ankle) * -UP,
            f"{name}ToeBase": foot,
        }
        tips[f"{name}Hand"] = HAND_SHARE * offsets[f"{name}Hand"]
        tips[f"{name}ToeBase"] = TOE_SHARE * span(heel, toe) * FORWARD
        heels[f"{name}Foot"] = foot - span(heel, toe) * FORWARD
        legs.append(span(hip, knee) + span(knee, ankle) + drop)
    return offsets | {"Hips": np.maximum(*legs) * UP}, tips, heels


class _Pose:
    """The rig in N frames, as it is laid bone by bone from the hips outwards. Rotations are (N, 3, 3) matrices."""

    def __init__(
        self, offsets: dict[str, np.ndarray], intervals: np.ndarray, pelvis: np.ndarray, hips: np.ndarray
    ) -> None:
        self.offsets, self.max_twist = offsets, np.radians(MAX_TWIST_DEG_S) * intervals
        self.start, self.world = {"Hips": pelvis}, {"Hips": hips}
        self.parents = {bone.name: bone.parent for bone in BONES if bone.parent}
        self.turns = np.tile(Rotation.identity().as_quat(), (len(pelvis), len(BONES), 1))
        self.turns[:, BONE_INDEX["Hips"]] = Rotation.from_matrix(hips).as_quat()

    def _towards(self, name: str, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Place a bone's start; return its parent's turn, and the way to the target in the parent's axes."""
        parent = self.world[self.parents[name]]
        self.start[name] = self.start[self.parents[name]] + np.matvec(parent, self.offsets[name])
        return parent, unit(np.vecmat(target - self.start[name], parent))

    def aim(
        self, name: str, along: np.ndarray, target: np.ndarray, side: np.ndarray, facing: np.ndarray | None = None
    ) -> None:
        """Point a bone's axis `along` at (N, 3) targets, with its axis `side` towards `facing`, or else untwisted."""
        parent, way = self._towards(name, target)
        wanted = _carried(side, along, way) if facing is None else np.vecmat(facing, parent)
        local = _turn(along, side, way, _steadied(way, _square(wanted, way), self.max_twist))
        self.world[name] = parent @ local
        self.turns[:, BONE_INDEX[name]] = Rotation.from_matrix(local).as_quat()

    def hinge(self, name: str, along: np.ndarray, bends: np.ndarray, middle: np.ndarray, end: np.ndarray) -> None:
        """Lay the two bones of a limb that `bends` one way, twisting the upper so that the lower swings on a hinge."""
        parent, way = self._towards(name, middle)
        upper, lower, pin = middle - self.start[name], end - middle, np.cross(along, bends)
        trust = np.interp(np.degrees(angle_between(upper, lower)), HINGE_BENDS_DEG, (0, 1))[:, None]
        facing = trust * unit(np.cross(upper, lower)) + (1 - trust) * np.matvec(parent, _carried(pin, along, way))
        self.aim(name, along, middle, pin, facing)
        self.aim(children(name)[0], along, end, pin)


def _carried(side: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Move vectors at right angles to unit `start` with the shortest turn from `start` to `end`."""
    return side - (dot(side, end) / np.maximum(1 + dot(start, end), TINY))[..., None] * (start + end)


def _square(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Return (N, 3) unit vectors at right angles to `axis`, nearest to `vectors`; any such where those lie along it."""
    flat = across(vectors, axis)
    lost = dot(flat, flat) <= TINY
    flat[lost] = across(np.eye(3)[np.abs(axis[lost]).argmin(-1)], axis[lost])
    return unit(flat)


def _turn(along: np.ndarray, side: np.ndarray, way: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """Return the rotations that take the axis `along` to (N, 3) unit `way`, and `side` as near `facing` as it goes."""
    way = np.where(way.any(-1, keepdims=True), way, along)  # two joints in one place give no direction
    return axes(_square(facing, way), way).swapaxes(1, 2) @ axes(side, along)


def _steadied(way: np.ndarray, side: np.ndarray, max_twist: np.ndarray) -> np.ndarray:
    """Follow (N, 3) `side` around `way`, by no more than (N - 1,) radians from each frame to the next."""
    twists = angle_about(way[1:], _carried(side[:-1], way[:-1], way[1:]), side[1:])
    too_fast = np.flatnonzero(np.abs(twists) > max_twist).tolist()
    if not too_fast:
        return side
    lags, step = np.zeros(len(side)), 0
    for first in too_fast:
        step = max(step, first)
        while step < len(twists) and (step == first or lags.item(step)):
            owed, limit = (lags.item(step) + twists.item(step) + np.pi) % (2 * np.pi) - np.pi, max_twist.item(step)
            step += 1
            lags[step] = owed - max(-limit, min(limit, owed))
    return np.cos(lags)[:, None] * side - np.sin(lags)[:, None] * np.cross(way, side)
