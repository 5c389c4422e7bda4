"""CMU's own files: an Acclaim skeleton (ASF) for each subject, and joint angles (AMC) for each trial."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import InputError
from monomocap.core.skeleton import SIDES
from monomocap.read.folders import files_in
from monomocap.read.parsing import parsing
from monomocap.synthesis.motion.clips import Clip
from monomocap.synthesis.motion.corpus import cmu_landmarks
from monomocap.synthesis.motion.placing import on_floor, resampled

INCH_M = 0.0254
# At rest CMU's heads look down by this much, to judge by the gaze in walking.
HEAD_PITCH_DEG = 16
HEAD_TOP_M = 0.105

_LIMB_BONES = {"hip": "hipjoint", "knee": "femur", "ankle": "tibia", "ball": "foot", "toe": "toes"}
_LIMB_BONES |= {"shoulder": "clavicle", "elbow": "humerus", "wrist": "wrist"}
BONE_ENDS = {"spine": "lowerback", "thorax": "thorax", "neck": "lowerneck", "head": "head"} | {
    f"{side}_{joint}": side[0] + bone for side in SIDES for joint, bone in _LIMB_BONES.items()
}
"""The bone at whose end each joint of the corpus lies."""
# The files have Y up and the rest pose faces +Z; clips have Z up, and a level head faces +Y.
_TO_Z_UP = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])


@dataclass(frozen=True)
class _Bone:
    parent: str
    offset_m: np.ndarray
    axes: Rotation
    """Those in which its angles are given."""
    channels: tuple[str, ...]


def read_amc(path: Path, fps: float) -> list[Clip]:
    """Read one trial, with the skeleton that lies beside it. The file itself states no rate."""
    skeleton = _skeleton_of(path)
    with parsing(skeleton, "an ASF skeleton"):
        bones, unit_m = _read_asf(skeleton.read_text("utf-8-sig", "replace").lower())
        if missing := [name for name in BONE_ENDS.values() if name not in bones]:
            raise InputError(f"not one of CMU's skeletons: it has no bone {missing[0]}")
    with parsing(path, f"an AMC trial of {skeleton.name}"):
        ends, turns = _pose(bones, unit_m, *_read_channels(path.read_text("utf-8-sig", "replace").lower(), bones))
    head = (
        _TO_Z_UP @ turns["head"].as_matrix() @ _TO_Z_UP.T @ Rotation.from_euler("x", HEAD_PITCH_DEG, True).as_matrix()
    )
    joints = {joint: ends[bone] @ _TO_Z_UP.T for joint, bone in BONE_ENDS.items()}
    points = cmu_landmarks(joints | {"head_top": joints["head"] + HEAD_TOP_M * head[..., 2]}, head)
    # The corpus calls the subject of 02.asf "2".
    return [Clip(path.stem, skeleton.stem.lstrip("0"), on_floor(resampled(points, fps)))]


def _skeleton_of(trial: Path) -> Path:
    skeletons = {path.stem.lower(): path for path in files_in(trial.parent, [".asf"])}
    names = (trial.stem.lower(), trial.stem.lower().split("_")[0])
    fitting = [skeletons[name] for name in names if name in skeletons]
    # A lone skeleton serves for every trial, unless both are numbered as CMU's are and so belong to different people.
    if not fitting and len(skeletons) == 1 and not (names[1].isdigit() and next(iter(skeletons)).isdigit()):
        fitting = list(skeletons.values())
    if not fitting:
        raise InputError(f"{trial}: its skeleton, {names[1]}.asf, is not beside it")
    return fitting[0]


def _entries(text: str) -> dict[str, list[str]]:
    return {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words}


def _read_asf(text: str) -> tuple[dict[str, _Bone], float]:
    """Return the bones, each after its parent, and the length of the file's unit."""
    _, *parts = re.split(r"(?m)^\s*:(\w+)", re.sub(r"#.*", "", text))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    units, root = _entries(sections["units"]), _entries(sections["root"])
    unit_m, degrees = INCH_M / float(units["length"][0]), units.get("angle", ["deg"]) == ["deg"]
    blocks = map(_entries, re.findall(r"(?s)\bbegin\b(.*?)\bend\b", sections["bonedata"]))
    described = {block["name"][0]: block for block in blocks}
    family = _entries(sections["hierarchy"])
    bones = {"root": _Bone("", np.zeros(3), Rotation.identity(), tuple(root["order"]))}
    for parent in (waiting := ["root"]):
        for name in (name for name in family.get(parent, ()) if name not in bones):
            block = described[name]
            *angles, order = block["axis"]
            axes = Rotation.from_euler(order, [float(angles["xyz".index(axis)]) for axis in order], degrees)
            offset_m = np.array(block["direction"], float).reshape(3) * float(block["length"][0]) * unit_m
            bones[name] = _Bone(parent, offset_m, axes, tuple(block.get("dof", ())))
            waiting.append(name)
    return bones, unit_m


def _read_channels(text: str, bones: dict[str, _Bone]) -> tuple[dict[str, np.ndarray], bool]:
    """Return the (T, channels) values of each bone that moves, and whether angles are in degrees."""
    lines, frames = defaultdict(list), 0
    for words in map(str.split, text.splitlines()):
        if len(words) == 1 and words[0].isdigit():
            frames += 1
        elif words:
            lines[words[0]].append(words[1:])
    if not frames:
        raise InputError("holds no frames")
    values = {}
    for name, bone in bones.items():
        if bone.channels:
            if [len(words) for words in lines[name]] != [len(bone.channels)] * frames:
                raise InputError(f"{name} lacks its {len(bone.channels)} values in some of the {frames} frames")
            values[name] = np.asarray_chkfinite(lines[name], float)
    return values, ":radians" not in lines


def _pose(
    bones: dict[str, _Bone], unit_m: float, values: dict[str, np.ndarray], degrees: bool
) -> tuple[dict[str, np.ndarray], dict[str, Rotation]]:
    """Return each bone's (T, 3) end and its turn from rest."""
    place = values["root"][:, [bones["root"].channels.index(f"t{axis}") for axis in "xyz"]] * unit_m
    ends, turns = {"": place}, {"": Rotation.identity(len(place))}
    for name, bone in bones.items():
        turns[name] = turns[bone.parent]
        if angles := {channel[1]: column for column, channel in enumerate(bone.channels) if channel[0] == "r"}:
            turn = Rotation.from_euler("".join(angles), values[name][:, list(angles.values())], degrees)
            turns[name] = turns[name] * bone.axes * turn * bone.axes.inv()
        ends[name] = ends[bone.parent] + turns[name].apply(bone.offset_m)
    return ends, turns
