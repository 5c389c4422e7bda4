"""YAML as OpenCV's `FileStorage`, ROS's `camera_info` and Kalibr write it."""

import re

import yaml

from monomocap.core import InputError
from monomocap.core.limits import NESTING, check_limit
from monomocap.read.calibration.entries import find_lenses
from monomocap.read.calibration.lens import Lens, text_of

# The base loaders act on no tag and keep every value as text, so a serial number stays a name.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Each reference to an earlier value can double the size of what is read.
ALIASES = 8


def read(content: bytes) -> list[Lens]:
    """Return the cameras of the file's first document; `rostopic echo` repeats them in one for each message."""
    # OpenCV 4 begins with "%YAML:1.0", and needs no space after a key's colon. Neither is YAML.
    text = re.sub(r"(?m)^%YAML.*", "", text_of(content))
    text = re.sub(r"(?m)^( *[\w.]+):(?=\S)", r"\1: ", text)
    try:
        _check_size(text)
        return find_lenses(next(yaml.load_all(text, LOADER), None))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"{getattr(error, 'problem', '')} in line {mark.line + 1}" if mark else "it holds control characters"
        raise InputError(f"not valid YAML, or cut short ({cause})") from error


def _check_size(text: str) -> None:
    """Deep nesting would overflow the stack of the loader, which is written in C."""
    depth = aliases = 0
    for event in yaml.parse(text, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        check_limit(depth, NESTING, "levels of nesting")
        check_limit(aliases, ALIASES, "YAML aliases")
        if isinstance(event, yaml.DocumentEndEvent):
            return
