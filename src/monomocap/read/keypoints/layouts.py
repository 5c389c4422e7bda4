"""The orders in which other tools list joints, for files that do not name them."""

from monomocap.core.errors import InputError
from monomocap.core.skeleton import both
from monomocap.read.keypoints.names import squashed


def _left(*parts: str) -> tuple[str, ...]:
    return tuple(f"left_{part}" for part in parts)


def _right(*parts: str) -> tuple[str, ...]:
    return tuple(f"right_{part}" for part in parts)


def _numbered(part: str, count: int) -> tuple[str, ...]:
    return tuple(f"{part}_{number}" for number in range(count))


_ARM, _LEG, _FOOT = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"), ("big_toe", "small_toe", "heel")
_ARMS, _LEGS, _FEET = (
    (*_right(*_ARM), *_left(*_ARM)),
    (*_right(*_LEG), *_left(*_LEG)),
    (*_left(*_FOOT), *_right(*_FOOT)),
)
_COCO = ("nose", *both("eye", "ear", *_ARM, *_LEG))
_OPENPOSE_FACE = ("right_eye", "left_eye", "right_ear", "left_ear")
_BODY25B = (*_COCO, "upper_neck", "head_top", *_FEET)
_HALPE = (*_COCO, "head_top", "neck", "pelvis", *both(*_FOOT))
_FACE_AND_HANDS = (*_numbered("face", 68), *_numbered("left_hand", 21), *_numbered("right_hand", 21))
_PANOPTIC_BODY = ("pelvis", *_left(*_ARM, *_LEG), *_right(*_ARM, *_LEG))
_EYE = ("eye_inner", "eye", "eye_outer")

LAYOUTS: dict[str, tuple[str, ...]] = {
    "coco17": _COCO,
    "coco18": ("nose", "neck", *_ARMS, *_LEGS, *_OPENPOSE_FACE),
    "body25": ("nose", "neck", *_ARMS, "pelvis", *_LEGS, *_OPENPOSE_FACE, *_FEET),
    "body25b": _BODY25B,
    "body135": (*_BODY25B, *_numbered("left_finger", 20), *_numbered("right_finger", 20), *_numbered("face", 70)),
    "mpi15": ("head_top", "neck", *_ARMS, *_LEGS, "chest"),
    "halpe26": _HALPE,
    "halpe136": (*_HALPE, *_FACE_AND_HANDS),
    "wholebody23": (*_COCO, *_FEET),
    "wholebody133": (*_COCO, *_FEET, *_FACE_AND_HANDS),
    "blazepose33": (
        *("nose", *_left(*_EYE), *_right(*_EYE)),
        *both("ear", "mouth", *_ARM, "pinky", "index", "thumb", *_LEG, "heel", "big_toe"),
    ),
    "mpii16": (
        *(*_right(*_LEG[::-1]), *_left(*_LEG), "pelvis", "neck", "upper_neck", "head_top"),
        *(*_right(*_ARM[::-1]), *_left(*_ARM)),
    ),
    # Its owners call the neck the thorax, the nose the neck, and the head's top the head.
    "h36m17": ("pelvis", *_LEGS, "spine", "neck", "nose", "head_top", *_left(*_ARM), *_right(*_ARM)),
    "3dhp17": ("head_top", "neck", *_ARMS, *_LEGS, "pelvis", "spine", "head"),
    "panoptic19": ("neck", "nose", *_PANOPTIC_BODY, *_left("eye", "ear"), *_right("eye", "ear")),
    "panoptic15": ("neck", "head_top", *_PANOPTIC_BODY),
    "crowdpose14": (*both(*_ARM, *_LEG), "head_top", "neck"),
    "aic14": (*_ARMS, *_LEGS, "head_top", "neck"),
}
"""The choices of `--skeleton`."""

_ALIASES = {
    "coco17": ("coco",),
    "coco18": ("cocoopenpose",),
    "mpi15": ("mpi",),
    "halpe136": ("halpe",),
    "wholebody133": ("wholebody", "cocowholebody", "cocowholebody133", "coco133"),
    "blazepose33": ("blazepose", "mediapipe"),
    "mpii16": ("mpii",),
    "h36m17": ("h36m", "human36m", "human36m17"),
    "3dhp17": ("3dhp", "mpiinf3dhp", "mpiinf3dhp17", "mupots"),
    "panoptic19": ("panoptic", "panopticbody3d", "coco19"),
    "crowdpose14": ("crowdpose",),
}
_SPELLINGS = {spelling: name for name in LAYOUTS for spelling in (name, *_ALIASES.get(name, ()))}


def find_layout(name: str) -> tuple[str, ...] | None:
    """Look up a layout, however its name is spelt: `BODY_25B` is `body25b`, and `Human3.6M` is `h36m17`."""
    return LAYOUTS.get(_SPELLINGS.get(squashed(name), ""))


def named_layout(skeleton: str) -> tuple[str, ...]:
    """Return the layout that `--skeleton` names."""
    if (names := find_layout(skeleton)) is None:
        raise InputError(f"--skeleton must be one of {', '.join(LAYOUTS)}, not {skeleton!r}")
    return names
