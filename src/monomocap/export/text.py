"""Turning tables of numbers into text, several times faster than NumPy and pandas do."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson

# A tenth of a millimetre is far below the error of any position.
DECIMALS = 4
# Microseconds keep apart the frames of the fastest cameras.
TIME_DECIMALS = 6
# Numbers turned into text at once, which bounds the memory that a long capture needs.
NUMBERS_AT_ONCE = 2**18


def rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    """Return doubles whose shortest text has no more than these decimals, and no sign before a zero."""
    return values.astype(float, order="C").round(decimals) + 0.0


def as_json(value: object) -> bytes:
    """Encode plain values and contiguous arrays. Numbers that are not finite become null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def cells(values: np.ndarray, separator: bytes = b",") -> list[bytes]:
    """Return the text of each row of (N,) or (N, C) numbers or flags. A number that is not finite is left empty."""
    if not len(values):
        return []
    if values.dtype == bool:
        return np.array([b"False", b"True"], object)[values.astype(int)].tolist()
    text = as_json(np.ascontiguousarray(values)).strip(b"[]")
    if not np.isfinite(values).all():
        text = text.replace(b"null", b"")
    if values.ndim == 1:
        return text.split(b",")
    return text.replace(b",", separator).split(b"]" + separator + b"[")


def lines(blocks: Sequence[np.ndarray], separator: bytes) -> Iterator[bytes]:
    """Yield, piece by piece, the lines of (N,) and (N, C) arrays that stand side by side."""
    step = max(NUMBERS_AT_ONCE // sum(block[:1].size for block in blocks), 1)
    for start in range(0, len(blocks[0]), step):
        yield joined([cells(block[start : start + step], separator) for block in blocks], separator, b"\n")


def joined(columns: Sequence[list[bytes]], separator: bytes, end: bytes) -> bytes:
    """Make lines of columns of cells."""
    return end.join([*map(separator.join, zip(*columns, strict=True)), b""])
