"""TOML as Pose2Sim and Anipose write it: a table for each camera."""

import re
import tomllib

from monomocap.core import InputError
from monomocap.core.limits import NESTING, check_limit
from monomocap.read.calibration.entries import find_lenses
from monomocap.read.calibration.lens import Lens, text_of


def read(content: bytes) -> list[Lens]:
    """Return the file's cameras."""
    text = text_of(content)
    # The time that a dotted key takes to parse grows with the square of its parts.
    keys = re.findall(r"(?m)^[ \t]*+(?:\[[^\]\n,]*|[^=\n#\[]*=)", text)
    check_limit(max((key.count(".") for key in keys), default=0), NESTING, "levels of nesting")
    try:
        tree = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"not valid TOML, or cut short ({error})") from error
    # Both tools take a lens that is not marked as a fisheye to be an ordinary one.
    return find_lenses({"fisheye": False} | tree)
