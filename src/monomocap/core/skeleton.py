"""Named joints and the bones between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monomocap.core.errors import InputError

SIDES = ("left", "right")


def both(*parts: str) -> tuple[str, ...]:
    """Name the left and right joint of each part.

    >>> both("hip", "knee")
    ('left_hip', 'right_hip', 'left_knee', 'right_knee')
    """
    return tuple(f"{side}_{part}" for part in parts for side in SIDES)


def mirrored(name: str) -> str:
    """Name the same joint on the other side.

    >>> mirrored("left_big_toe"), mirrored("nose")
    ('right_big_toe', 'nose')
    """
    side, _, part = name.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if side in SIDES else name


@dataclass(frozen=True)
class Skeleton:
    """Joint names, and bones as (parent, child) with every parent listed before its children."""

    names: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        for name in self.names:
            if self.names.count(name) > 1:
                raise InputError(f"the joint {name!r} is listed twice")
        self.indices(name for edge in self.edges for name in edge)

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        """Return the place of a joint along the joint axis."""
        if name not in self.names:
            raise InputError(f"there is no joint {name!r}; the joints are {', '.join(self.names)}")
        return self.names.index(name)

    def indices(self, names: Iterable[str]) -> list[int]:
        """Return the places of several joints."""
        return [self.index(name) for name in names]

    @cached_property
    def parents(self) -> list[int]:
        """The joint at which each bone starts."""
        return self.indices(parent for parent, _ in self.edges)

    @cached_property
    def children(self) -> list[int]:
        """The joint at which each bone ends."""
        return self.indices(child for _, child in self.edges)

    @cached_property
    def mirror(self) -> list[int]:
        """The order of joints that swaps left and right; a joint without a twin stays."""
        return self.indices(mirrored(name) if mirrored(name) in self.names else name for name in self.names)

    def bones(self, points: np.ndarray) -> np.ndarray:
        """Turn (..., J, 3) joints into (..., B, 3) vectors from parent to child."""
        return points[..., self.children, :] - points[..., self.parents, :]

    def assemble(self, bones: np.ndarray) -> np.ndarray:
        """Turn (..., B, 3) bone vectors into (..., J, 3) joints with the root at the origin."""
        return self._chains @ bones

    @cached_property
    def _chains(self) -> np.ndarray:
        """(J, B) ones for the bones that lead from the root to each joint."""
        chain = np.zeros((len(self), len(self.edges)), np.float32)
        for bone, (parent, child) in enumerate(zip(self.parents, self.children, strict=True)):
            chain[child] = chain[parent]
            chain[child, bone] = 1
        return chain

    def gather(self, points: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Rearrange (..., K, C) values named by `names` into (..., J, C), NaN for the joints they lack."""
        result = np.full((*points.shape[:-2], len(self), points.shape[-1]), np.nan, np.result_type(points, np.float32))
        shared = [name for name in self.names if name in names]
        result[..., self.indices(shared), :] = points[..., [list(names).index(name) for name in shared], :]
        return result


def _side_edges(side: str) -> tuple[tuple[str, str], ...]:
    ear, shoulder, elbow, wrist, hip, knee, ankle, heel, toe = (f"{side}_{part}" for part in _PAIRED_PARTS)
    arm = (("neck", shoulder), (shoulder, elbow), (elbow, wrist))
    return (("neck", ear), *arm, ("pelvis", hip), (hip, knee), (knee, ankle), (ankle, heel), (ankle, toe))


_PAIRED_PARTS = ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe")
_TRUNK_EDGES = (("pelvis", "spine"), ("spine", "neck"), ("neck", "head_top"), ("neck", "nose"))

BODY = Skeleton(
    ("pelvis", "spine", "neck", "head_top", "nose", *both(*_PAIRED_PARTS)),
    _TRUNK_EDGES + _side_edges("left") + _side_edges("right"),
)
"""The joints of every capture. The pelvis lies midway between the hips."""

LANDMARKS = Skeleton((*BODY.names, *both("eye")), (*BODY.edges, ("nose", "left_eye"), ("nose", "right_eye")))
"""The 2D joints that the product makes use of: the body's, in the same order, and then the eyes."""

LIMB_JOINTS = both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
"""The twelve joints that every detector and data set has."""

FOOT_POINTS = both("heel", "big_toe")
"""The points of the soles that touch the ground."""
