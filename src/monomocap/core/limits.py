"""The largest inputs that are taken. Each is well above real use, and is checked before the work that it bounds."""

from typing import Any

from monomocap.core.errors import InputError

# Twice the side of an 8K frame, and more pixels than a medium-format photograph has. Pillow stops just above.
IMAGE_SIDE_PX = 20_000
IMAGE_PIXELS = 175_000_000
# A full stadium stand; detectors stop at a few hundred.
PEOPLE_PER_FRAME = 1_000
# MediaPipe Holistic, with its face mesh, has 553.
JOINTS = 1_000
# A day at 60 frames a second.
FRAMES = 5_200_000
# Lists and tables inside each other; real keypoint files and calibrations have six levels at most.
NESTING = 32
# An hour of fifty people takes 3 GB.
UNPACKED_BYTES = 4 * 2**30
# An archive's metadata or joint names, or a calibration file. Panoptic's, of 521 cameras, has a quarter of a megabyte.
DESCRIPTION_BYTES = 8 * 2**20


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse a count that is past its limit.

    >>> check_limit(1200, JOINTS, "joints")
    Traceback (most recent call last):
    monomocap.core.errors.InputError: has 1,200 joints, and the limit is 1,000
    """
    if count > limit:
        raise InputError(f"has {count:,} {what}, and the limit is {limit:,}")


def check_nesting(parsed: Any) -> None:
    """Refuse lists and dictionaries that lie too deep inside each other."""
    level = [parsed]
    for _ in range(NESTING):
        children = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [child for some in children for child in some if isinstance(child, dict | list)]
    if level:
        raise InputError(f"is nested deeper than the limit of {NESTING} levels")
