"""The many spellings of a joint's name."""

import re
import unicodedata
from collections.abc import Sequence

from monomocap.core.errors import InputError
from monomocap.core.skeleton import SIDES

_MIDDLE = {
    "pelvis": ("pelvis", "midhip", "hipcenter", "hipcentre", "centerhip", "chip", "hips", "hip", "root"),
    "spine": ("spine", "midspine", "spinemid"),
    "neck": ("neck", "thorax"),
    "head_top": ("headtop", "tophead", "topofhead", "head"),
    "nose": ("nose",),
}
_PAIRED = {part: (part,) for part in ("eye", "ear", "elbow", "wrist", "hip", "knee", "heel")} | {
    "shoulder": ("shoulder", "sho"),
    "ankle": ("ankle", "foot"),
    "big_toe": ("bigtoe", "footindex", "toe"),
    "small_toe": ("smalltoe",),
}
_SPELLINGS = _MIDDLE | {
    f"{side}_{part}": tuple(form for word in words for mark in (side, side[0]) for form in (mark + word, word + mark))
    for part, words in _PAIRED.items()
    for side in SIDES
}
"""By preference: `thorax` is the neck only in a file that has no `neck`."""

_ANIMAL = re.compile("tail|paw|hoof|snout")


def squashed(name: str) -> str:
    """Keep a name's letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def our_names(names: Sequence[str]) -> tuple[str, ...]:
    """Respell the joints that we know: `LHip`, `hip_left` and `Left Hip` are `left_hip`. The others stay."""
    plain = [squashed(name) for name in names]
    if beastly := [name for name, each in zip(names, plain, strict=True) if _ANIMAL.search(each)]:
        raise InputError(f"its joints are not a person's: it has {beastly[0]!r}, and only human joints can be lifted")
    ours = list(names)
    for joint, spellings in _SPELLINGS.items():
        if found := next((spelling for spelling in spellings if spelling in plain), None):
            if plain.count(found) > 1:
                raise InputError(f"the joint {joint!r} is listed twice")
            ours[plain.index(found)] = joint
    return tuple(ours)


def joint_numbers(names: Sequence[str]) -> list[int] | None:
    """Return places along the joint axis if the names only count, as `kp0`, `kp1` do, from 0 or else from 1."""
    matches = [re.fullmatch(r"(\D*)(\d{1,9})", squashed(name)) for name in names]
    numbers = [int(match[2]) for match in matches if match]
    if len(set(numbers)) < len(names) or len({match[1] for match in matches if match}) != 1:
        return None
    return [number - min(*numbers, 1) for number in numbers]
