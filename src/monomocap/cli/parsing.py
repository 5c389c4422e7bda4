"""Options that are more than one number."""

import re

from monomocap.core import InputError

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"


def _groups(option: str, text: str, pattern: str, example: str) -> tuple[str, ...]:
    match = re.fullmatch(pattern, "".join(text.lower().split()))
    if match is None:
        raise InputError(f"{option} takes a value such as {example}, not {text!r}")
    return match.groups()


def listed(text: str) -> list[str]:
    """Split a list that is separated by commas."""
    return [item.strip() for item in text.split(",") if item.strip()]


def heights(texts: list[str]) -> dict[int, float]:
    """Read each `--height PERSON=METRES`."""
    pairs = (_groups("--height", text, rf"(\d+)={_NUMBER}m?", "1=1.78") for text in texts)
    return {int(person): float(metres) for person, metres in pairs}


def image_size(text: str) -> tuple[int, int]:
    """Read `--image-size WxH`."""
    width, height = _groups("--image-size", text, r"(\d+)x(\d+)", "1920x1080")
    return int(width), int(height)


def people(option: str, text: str) -> tuple[int, ...]:
    """Read people's numbers."""
    return tuple(map(int, _groups(option, text, r"(\d+(?:,\d+)*)", "1,3")[0].split(",")))


def split(text: str) -> tuple[int, float]:
    """Read `--split PERSON@SECONDS`."""
    person, seconds = _groups("--split", text, rf"(\d+)@{_NUMBER}", "2@3.5")
    return int(person), float(seconds)


def swap(text: str) -> tuple[int, int, float | None, float | None]:
    """Read `--swap A,B`, `--swap A,B@START` or `--swap A,B@START-END`."""
    first, second, start, end = _groups("--swap", text, rf"(\d+),(\d+)(?:@{_NUMBER}(?:-{_NUMBER})?)?", "1,2@3.5")
    return int(first), int(second), float(start) if start else None, float(end) if end else None
