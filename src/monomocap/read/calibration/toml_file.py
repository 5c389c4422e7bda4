"""TOML as Pose2Sim and Anipose write it: a table for each camera."""

import tomllib

from monomocap.core import InputError
from monomocap.read.calibration.entries import find_lenses
from monomocap.read.calibration.lens import Lens, text_of


def read(content: bytes) -> list[Lens]:
    """Return the file's cameras."""
    try:
        tree = tomllib.loads(text_of(content))
    except ValueError as error:
        raise InputError(f"not valid TOML, or cut short ({error})") from error
    # Both tools take a lens that is not marked as a fisheye to be an ordinary one.
    return find_lenses({"fisheye": False} | tree)
