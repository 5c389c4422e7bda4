"""Choosing among the cameras of one file."""

import re

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.read.calibration.lens import Lens

# As many names as fit in a line of a message.
LISTED = 12
CAMERA_WORD = r"cam(?:era)?"
# Runs of letters, and runs of digits.
WORDS = re.compile(r"[^\W\d_]+|[0-9]+")


def choose(lenses: list[Lens], image_size: tuple[int, int], name: str | None, source_name: str | None) -> Camera:
    """Return the camera that the user names or, if that is beyond doubt, the footage's."""
    labels = [lens.name or "".join(lens.aliases[:1]) or str(number) for number, lens in enumerate(lenses, 1)]
    listing = ", ".join(repr(label[:40]) for label in labels[:LISTED])
    if len(labels) > LISTED:
        listing += f" and {len(labels) - LISTED} more"
    if name is not None:
        named = _called(lenses, name)
        if not named:
            raise InputError(f"has no camera {name!r}; --camera-name takes {listing}")
    else:
        named = [lens for lens in lenses if source_name and _is_named_in(lens.name, source_name)] or lenses
    if len(named) == 1:
        return named[0].fitted(image_size)
    if (camera := _common(named, image_size)) is None:
        cause = f"holds {len(lenses)} cameras" if name is None else f"has {len(named)} cameras that {name!r} may mean"
        raise InputError(f"{cause}; choose with --camera-name among {listing}")
    return camera


def _called(lenses: list[Lens], name: str) -> list[Lens]:
    """Return the lenses that a name fits best: as it is spelled, then by its words, then as a number in a name."""
    wanted = _words(name)
    names = [[lens.name] for lens in lenses]
    aliases = [list(lens.aliases) for lens in lenses]
    tests = [
        (names, lambda each: each == name),
        (names, lambda each: _words(each) == wanted),
        (aliases, lambda each: _words(each) == wanted),
        (names, lambda each: _numbers(each) == wanted),
    ]
    # Anipose heads its tables from cam_0, whatever number the names give.
    if not any(_numbers(lens.name) for lens in lenses):
        places = [[str(number)] for number in range(1, len(lenses) + 1)]
        numbered = any(_numbers(alias) for lens in lenses for alias in lens.aliases)
        tests.append((aliases if numbered else places, lambda each: _numbers(each) == wanted))
    for candidates, fits in tests if wanted else tests[:1]:
        if found := [lens for lens, some in zip(lenses, candidates, strict=True) if any(map(fits, some))]:
            return found
    return []


def _is_named_in(name: str, source_name: str) -> bool:
    """Whether a file's name surely means a camera. A plain word or number may be there for another reason."""
    if not (words := _words(name)):
        return False
    if name.casefold() in (source_name.casefold(), source_name.rpartition(".")[0].casefold()):
        return True
    # Pose2Sim names a camera after the folder of its calibration pictures, such as int_cam01_img.
    if numbered := re.search(rf"\b{CAMERA_WORD} ([0-9]+( [0-9]+)*)", " ".join(words)):
        words = numbered[1].split()
    pattern = " ".join(words)
    if numbered or len(words) == 1:
        pattern = f"{CAMERA_WORD} ?{pattern}"
    return re.search(rf"\b{pattern}\b", " ".join(_words(source_name))) is not None


def _common(lenses: list[Lens], image_size: tuple[int, int]) -> Camera | None:
    """Return the lens that all share, as KITTI's rectified cameras do, or their common fault."""
    outcomes = (_outcome(lens, image_size) for lens in lenses)
    first = next(outcomes)
    return lenses[0].fitted(image_size) if all(each == first for each in outcomes) else None


def _outcome(lens: Lens, image_size: tuple[int, int]) -> object:
    try:
        camera = lens.fitted(image_size)
    except InputError as error:
        return str(error)
    return camera.model, np.append(camera.intrinsics, camera.distortion).tolist()


def _words(name: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in WORDS.findall(name.casefold())]


def _numbers(name: str) -> list[str]:
    return [word for word in _words(name) if word.isdigit()]
