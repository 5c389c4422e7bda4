"""What the columns of a plain table of keypoints are, by their headings."""

import re
from collections import Counter
from dataclasses import dataclass, field

from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import THREE_D
from monomocap.read.keypoints.layouts import LAYOUTS
from monomocap.read.keypoints.names import squashed
from monomocap.read.sanity import FEWEST_LIMB_JOINTS

_ROLES = {
    "frame": "frame(id|idx|index|number|num|no|s)?|(image|file)(id|name)?",
    "time": "(time|timestamp|t)s?(sec|seconds|ms|msec)?|seconds|ms|milliseconds",
    "person": "(track|tracker|person|individual|subject|instance)(id|idx|index|s)?|id",
    "joint": "(joint|keypoint|bodypart|landmark|part|node|kpt?)(name|id|idx|index|s)?|name",
    "video": "(video|clip|camera|cam|view)(id|name)?",
}
"""The headings of the columns that say where a row belongs."""
_SCORES = (
    *("score", "confidence", "conf", "likelihood", "visibility", "probability", "prob", "vis", "visible", "presence"),
    *("c", "s", "p", "v"),
)
_UNIT = re.compile(r"[(\[].*?[)\]]|(?<=[xy])[ _](px|pixels?|norm|normali[sz]ed)$", re.IGNORECASE)
_PERSON = re.compile(r"((?:person|individual|subject|track|id|p)\d+)(.+)")

Cell = tuple[int, int, int | None]
"""The columns of a joint's x, y and score."""


@dataclass
class Columns:
    """Where a table keeps what."""

    count: int
    cells: dict[tuple[str, str], Cell]
    """By person and joint. Either is empty where a column names it instead."""
    roles: dict[str, int] = field(default_factory=dict)
    """The columns of the frame, the time, the person, the joint and the video, where there are any."""
    milliseconds: bool = False


def plain_columns(headings: list[str]) -> Columns | None:
    """Understand a long table, with a row for each joint, or a wide one. Returns None if this is not its header."""
    plain = [squashed(_UNIT.sub("", heading.strip())) for heading in headings]
    place = {name: index for index, name in enumerate(plain)}
    # Among several, a vague heading such as `id` or `name` comes last, and otherwise the first counts.
    by_preference = sorted(place, key=lambda name: name in ("id", "name") or name.startswith(("image", "file")))
    roles = {
        role: found[0]
        for role, pattern in _ROLES.items()
        if (found := [place[name] for name in by_preference if re.fullmatch(pattern, name)])
    }
    stems = (stem for name in plain for stem in (name.removesuffix("x"), name.removeprefix("x")) if stem != name)
    joints = {stem: cell for stem in stems if (cell := _cell(place, stem))}
    if "" in joints and "joint" not in roles and roles.get("person", -1) == place.get("id"):
        roles["joint"] = roles.pop("person")
    if "joint" in roles and 0 < len(joints) < FEWEST_LIMB_JOINTS:
        stem = min(joints, key=len)
        joints, cells = {stem: joints[stem]}, {("", ""): joints[stem]}
    else:
        roles.pop("joint", None)
        joints = {stem: cell for stem, cell in joints.items() if stem and "box" not in stem}
        cells = {_person_and_joint(stem): cell for stem, cell in joints.items()}
    if not cells:
        return None
    counts = Counter(plain)
    used = {plain[column] for cell in cells.values() for column in cell if column is not None}
    if twice := [name for name in (*used, *(plain[column] for column in roles.values())) if counts[name] > 1]:
        raise InputError(f"has two columns called {headings[place[min(twice)]]!r}")
    # MediaPipe adds a depth to 2D keypoints, and is known by its number of joints, its visibility or its toes.
    deep = any(_column(place, stem, "z") is not None for stem in joints)
    if (
        deep
        and len(joints) != len(LAYOUTS["blazepose33"])
        and not re.search("visibility|footindex|landmark", " ".join(plain))
    ):
        raise InputError(THREE_D)
    # pandas writes its row numbers under no heading.
    if not {"frame", "time", "joint", "person"} & roles.keys() and plain[0] in ("", "unnamed0", "index"):
        roles["frame"] = 0
    milliseconds = "time" in roles and bool(re.search("ms$|msec|milli", squashed(headings[roles["time"]])))
    return Columns(len(headings), cells, roles, milliseconds)


def _column(place: dict[str, int], stem: str, quantity: str) -> int | None:
    return place.get(stem + quantity, place.get(quantity + stem))


def _cell(place: dict[str, int], stem: str) -> Cell | None:
    x, y = _column(place, stem, "x"), _column(place, stem, "y")
    scores = [column for name in _SCORES if (column := _column(place, stem, name)) is not None]
    return None if x is None or y is None else (x, y, scores[0] if scores else None)


def _person_and_joint(stem: str) -> tuple[str, str]:
    match = _PERSON.fullmatch(stem)
    return (match[1], match[2]) if match and not match[2].isdigit() else ("", stem)
