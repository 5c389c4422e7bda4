"""The BVH format: a tree of joints, and a row of channels for each frame.

It is parsed here because pybvh refuses position channels below the root, which Blender and many suits write, and bvhio
poses one joint in one frame at a time.
"""

import re
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import InputError

_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")


@dataclass
class Node:
    """A joint, or an end site, which has no name."""

    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def parse_bvh(text: str) -> tuple[list[Node], np.ndarray, float]:
    """Return the nodes, each after its parent, the (T, C) channels, and the frames a second."""
    header = re.search(r"(?i)\bMOTION\s+Frames:?\s*(\d+)\s+Frame\s+Time:?\s*(\S+)", text)
    if header is None:
        raise InputError("not a BVH file: it lacks MOTION with Frames and Frame Time")
    nodes = _parse_tree(text[: header.start()])
    values = np.asarray_chkfinite(text[header.end() :].split(), float)
    frames, step_s, width = int(header[1]), float(header[2]), sum(len(node.channels) for node in nodes)
    if not frames or not 0 < step_s <= 1:
        raise InputError(f"has {frames} frames of {step_s:g} s each, which is no motion")
    if len(values) != frames * width:
        raise InputError(f"declares {frames} frames of {width} channels, but holds {len(values)} values")
    return nodes, values.reshape(frames, width), 1 / step_s


def _parse_tree(text: str) -> list[Node]:
    nodes: list[Node] = []
    open_nodes = [-1]
    for keyword, *rest in filter(None, map(str.split, re.sub(r"([{}])", r"\n\1\n", text).splitlines())):
        match keyword.upper():
            case "ROOT" if nodes:
                raise InputError("holds several skeletons; save one to a file")
            case "ROOT" | "JOINT":
                nodes.append(Node(" ".join(rest), open_nodes[-1]))
            case "END":
                nodes.append(Node("", open_nodes[-1]))
            case "{":
                open_nodes.append(len(nodes) - 1)
            case "}":
                open_nodes.pop()
            case "OFFSET":
                nodes[-1].offset = np.asarray_chkfinite(rest, float).reshape(3)
            case "CHANNELS":
                nodes[-1].channels = [name.lower() for name in rest[1:]]
                if unknown := [name for name in nodes[-1].channels if not _CHANNEL.fullmatch(name)]:
                    raise InputError(f"the joint {nodes[-1].name!r} has the unknown channel {unknown[0]!r}")
            case other if nodes:
                raise InputError(f"its hierarchy holds the unknown keyword {other!r}")
    return nodes


def pose(nodes: list[Node], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn (T, C) channels into every node's (T, N, 3) position and (T, N, 3, 3) rotation in the world."""
    # The last entry is the world, the root's parent.
    places = np.zeros((len(values), len(nodes) + 1, 3))
    turns = np.tile(np.eye(3), (len(values), len(nodes) + 1, 1, 1))
    columns = iter(values.T)
    for number, node in enumerate(nodes):
        channels = {name: next(columns) for name in node.channels}
        offset = np.tile(node.offset, (len(values), 1))
        shift = np.stack([channels.get(f"{axis}position", 0 * offset[:, 0]) for axis in "xyz"], 1)
        # Positions take the offset's place. Channels that are 0 throughout, as some exporters pad with, leave it.
        offset = shift if shift.any() else offset
        places[:, number] = places[:, node.parent] + (turns[:, node.parent] @ offset[..., None])[..., 0]
        turns[:, number] = turns[:, node.parent]
        if angles := {name[0].upper(): angle for name, angle in channels.items() if name.endswith("rotation")}:
            turn = Rotation.from_euler("".join(angles), np.stack(list(angles.values()), 1), degrees=True)
            turns[:, number] = turns[:, number] @ turn.as_matrix()
    return places[:, :-1], turns[:, :-1]
