"""JSON as OpenCV's `FileStorage` and the CMU Panoptic Studio write it."""

import json
import re

from monomocap.core import InputError
from monomocap.read.calibration.entries import find_lenses
from monomocap.read.calibration.lens import Lens, text_of


def read(content: bytes) -> list[Lens]:
    """Return the file's cameras."""
    # OpenCV writes comments, numbers that end in a point, and its own words for numbers that are not finite.
    text = re.sub(r"(?m)^[ \t]*//.*|(?<=[0-9])\.(?=[\s,\]}])", "", text_of(content))
    try:
        tree = json.loads(re.sub(r"(?<=\s)-?\.(Nan|Inf)\b", "NaN", text))
    except ValueError as error:
        raise InputError(f"not valid JSON, or cut short ({error})") from error
    return find_lenses(tree)
