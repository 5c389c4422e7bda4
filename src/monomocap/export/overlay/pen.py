"""Smooth lines, shapes and name tags at fractional pixels, on (H, W, 3) RGB pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

BACKGROUND, TEXT, MUTED = (13, 16, 21), (233, 237, 244), (143, 155, 173)
# OpenCV takes fractions of a pixel as this many low bits.
SHIFT = 4
# Points further out than this would overflow its integers, and are far outside any picture.
FURTHEST_PX = 30_000
FONT = cv2.FontFace("sans")
FONT_PX, TAG_RADIUS_PX = 15, 12

Colour = Sequence[float]


def fixed_point(pixels: np.ndarray) -> np.ndarray:
    """Turn (..., 2) pixels into OpenCV's integers."""
    return np.rint(pixels.clip(-FURTHEST_PX, FURTHEST_PX) * 2**SHIFT).astype(np.int32, order="C")


def lines(picture: np.ndarray, paths: np.ndarray, colour: Colour, width: int = 1) -> None:
    """Draw (N, P, 2) paths, leaving out those with a NaN. A path that goes nowhere is a dot."""
    paths = paths[np.isfinite(paths).all((1, 2))]
    cv2.polylines(picture, list(fixed_point(paths)), False, colour, width, cv2.LINE_AA, SHIFT)


def text(picture: np.ndarray, words: str, left: int, middle: int, colour: Colour) -> None:
    """Write one line of text."""
    cv2.putText(picture, words, (left, middle + FONT_PX // 3), colour, FONT, FONT_PX, 500)


def tag(picture: np.ndarray, points: np.ndarray, person: int, colour: Colour, note: str = "") -> None:
    """Put a person's number, and a note after it, above those of their (N, 2) pixels that are in the picture."""
    height, width = picture.shape[:2]
    inside = points[((points >= 0) & (points < (width, height))).all(1)]
    if not len(inside):
        return
    number_px, note_px = (
        cv2.getTextSize((0, 0), words, (0, 0), FONT, FONT_PX, 500)[2] for words in (str(person), note)
    )
    radius = TAG_RADIUS_PX
    badge = max(number_px - radius, 0)
    length = badge + (note_px + radius if note else 0)
    # The highest joints count most, but the tag would jump if it sat on the single highest.
    x, y = (
        round(np.average(inside[:, 0], weights=(inside[:, 1].max() + 1 - inside[:, 1]) ** 4)),
        int(inside[:, 1].min()),
    )
    x, y = min(max(x - length // 2, radius), width - length - radius), max(y - 2 * radius, radius)
    cv2.line(picture, (x, y), (x + length, y), BACKGROUND, 2 * radius, cv2.LINE_AA)
    cv2.line(picture, (x, y), (x + badge, y), colour, 2 * radius - 4, cv2.LINE_AA)
    text(picture, str(person), x + (badge - number_px + 1) // 2, y, BACKGROUND)
    if note:
        text(picture, note, x + badge + radius + 3, y, TEXT)
