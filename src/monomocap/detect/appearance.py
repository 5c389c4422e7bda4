"""What a person looks like, as a short vector of colours that tells people apart."""

from collections.abc import Sequence

import cv2
import numpy as np

from monomocap.core.skeleton import LANDMARKS, both
from monomocap.read.picture import Picture

# Each part is a list of lines between two joints, along which colours are sampled, and the part's share of the vector.
_PARTS = (
    ([(shoulder, hip) for shoulder in both("shoulder") for hip in both("hip")], 0.5),
    (list(zip(both("hip", "knee"), both("knee", "ankle"), strict=True)), 0.35),
    ([both("ear"), both("eye"), *(("nose", ear) for ear in both("ear"))], 0.15),
)
_LINES = np.array([[LANDMARKS.indices(line) for line in lines] for lines, _ in _PARTS])
_SHARES = np.array([share for _, share in _PARTS])
# The ends of a line are left out: joints lie near the outline, where the background shows.
_ALONG = np.linspace(0.15, 0.85, 16)[:, None]


def _palette() -> np.ndarray:
    """Return (21, 3) CIELAB colours: five greys, and eight hues both dark and light."""
    greys = [(lightness, 0, 0) for lightness in (5, 25, 45, 65, 88)]
    hues = np.arange(8) * np.pi / 4
    return np.array(greys + [(light, 28 * np.cos(hue), 28 * np.sin(hue)) for light in (30, 65) for hue in hues])


# Lightness counts for less than colour, because it changes as a person walks through shade.
_COLOUR_SCALE = np.array([16.0, 11.0, 11.0])
_PALETTE = _palette() / _COLOUR_SCALE
SIZE = len(_PARTS) * len(_PALETTE)


def describe(image: Picture, people: np.ndarray, joint_names: Sequence[str]) -> np.ndarray:
    """Turn (N, K, 3) keypoints in a picture into (N, SIZE) unit vectors, NaN for a person with no part in view.

    A vector holds the square roots of the colour histograms of the trunk, the legs and the head, so the dot product of
    two is their Bhattacharyya coefficient.
    """
    if len(people) == 0:
        return np.empty((0, SIZE), np.float16)
    ends = LANDMARKS.gather(people, joint_names)[:, _LINES, None]  # (N, parts, lines, 2, 1, 3)
    samples = (ends[:, :, :, 0] * (1 - _ALONG) + ends[:, :, :, 1] * _ALONG).reshape(len(people), len(_PARTS), -1, 3)
    pixels = np.round(samples[..., :2])
    inside = ((pixels >= 0) & (pixels < image.size)).all(-1)
    colours = image.colours(np.where(inside[..., None], pixels, 0))
    colours = cv2.cvtColor(colours.reshape(1, -1, 3) / np.float32(255), cv2.COLOR_RGB2Lab).reshape(samples.shape)
    # Minus half the squared distance, but for a term that all of the palette shares.
    closeness = colours / _COLOUR_SCALE @ _PALETTE.T - 0.5 * np.square(_PALETTE).sum(-1)
    votes = np.exp(closeness - closeness.max(-1, keepdims=True))
    weights = np.where(inside, samples[..., 2], 0) / votes.sum(-1)
    histograms = (weights[:, :, None] @ votes)[:, :, 0] * _SHARES[:, None]
    histograms = histograms.reshape(len(people), SIZE)
    with np.errstate(invalid="ignore"):
        return np.sqrt(histograms / histograms.sum(-1, keepdims=True)).astype(np.float16)
