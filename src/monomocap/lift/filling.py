"""Interpolating missing 2D joints, for the networks that need every one."""

import numpy as np

from monomocap.core.body import STANDING

# A standing body as it looks on average over all sides: x does not tell, y runs down.
_UPRIGHT = np.stack([0 * STANDING[:, 2], -STANDING[:, 2]], -1)
# The score of an interpolated joint: just enough to say that the person is there.
FILLED_SCORE = 1e-3


def fill_missing(rays: np.ndarray) -> np.ndarray:
    """Fill the absent joints of (..., T, K, 3) `LANDMARKS` rays in every frame that shows anything of the person.

    An upright body is fitted to each frame, and a joint's offset from it is interpolated over time.
    """
    seen = rays[..., 2:] > 0
    count = np.maximum(seen.sum(-2, keepdims=True, dtype=np.float32), 1)
    centre = (rays[..., :2] * seen).sum(-2, keepdims=True) / count
    upright = _UPRIGHT - (_UPRIGHT * seen).sum(-2, keepdims=True) / count
    scatter, standard = (
        (seen * part**2).sum((-3, -2, -1), keepdims=True) for part in (rays[..., :2] - centre, upright)
    )
    body = centre + upright * np.sqrt(scatter / (standard + 1e-4))
    plane = body + _between((rays[..., :2] - body) * seen, seen)
    there = seen.any(-2, keepdims=True)
    return np.concatenate([plane, np.maximum(rays[..., 2:], FILLED_SCORE)], -1, dtype=np.float32) * there


def _between(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Interpolate (..., T, K, C) values along T; beyond the first and last known one they are held."""
    frames = values.shape[-3]
    frame = np.arange(frames)[:, None, None]
    before = np.maximum.accumulate(np.where(known, frame, -1), -3)
    after = np.flip(np.minimum.accumulate(np.flip(np.where(known, frame, frames), -3), -3), -3)
    before, after = np.where(before < 0, after, before) % frames, np.where(after == frames, before, after) % frames
    first, last = (np.take_along_axis(values, index, -3) for index in (before, after))
    return first + (last - first) * ((frame - before) / np.maximum(after - before, 1)).astype(np.float32)
