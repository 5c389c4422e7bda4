"""The scales on which tools write coordinates and scores, and their marks for an unseen joint."""

import numpy as np

from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import THREE_D
from monomocap.read.sanity import LARGEST_SHARE

# This many rows, spread over the recording, show the scales.
SAMPLE = 5000
# Scores out of one of these overshoot it a little, as the peaks of heatmaps do.
SCORE_SCALES, OVERSHOOT = (1, 10, 100, 255), 1.1
# Scores up to the first are out of 1. Those up to the second follow no convention, and the best of them counts as 1.
LOOSE_SCORES = (1.5, 5.0)
# Shares of the image are below this only for the few joints that are guessed beyond its border.
BELOW_ZERO = -0.05
# More negative numbers than this share mean that they are measured from a middle.
NEGATIVE_SHARE = 0.15
# Rows that make sense on a scale show that scale, unless they are no more than this share.
MOST_ARE_STRAYS = 0.25


def _sample(points: np.ndarray) -> np.ndarray:
    return points[:: len(points) // SAMPLE + 1]


def has_size(points: np.ndarray) -> np.ndarray:
    """Return (R,) whether (R, K, 3) points show two joints apart. Other rows say nothing of units or order."""
    return np.logical_or(
        *(np.fmax.reduce(along, 1) > np.fmin.reduce(along, 1) for along in points.T[:2].swapaxes(1, 2))
    )


def blank_unseen(points: np.ndarray) -> None:
    """Make the unseen joints of (R, K, 3) points NaN, in place. Refuses points whose third number is a depth."""
    x, y, score = np.moveaxis(points, -1, 0)
    points[~np.isfinite(points).all(-1) | ((x == y) & ((x == 0) | (x == -1)))] = np.nan
    # -1 is a mark for "unseen", but other negative numbers are no scores.
    sample = _sample(score)[np.isfinite(_sample(score))]
    if ((sample < BELOW_ZERO) & (sample != np.round(sample))).sum() > NEGATIVE_SHARE * len(sample):
        raise InputError(f"{THREE_D}: the third number of a joint is often negative, so it is no score")
    # COCO's results need not score their joints, and some write 0 for all.
    if not (score > 0).any():
        score[score == 0] = 1
    points[~(score > 0)] = np.nan


def share_origin(points: np.ndarray, centred: bool) -> float | None:
    """Return the coordinate of the image's left edge if (R, K, 3) points are shares of it, and None for pixels."""
    xy = _sample(points[np.isfinite(points[..., 0]).any(1), :, :2])
    # People are judged by their middles. Strays may be anywhere, but nobody stands within a pixel of the corner.
    middle = np.nanmedian(xy, 1)
    small = xy[np.abs(middle).max(1) <= LARGEST_SHARE]
    if len(small) <= len(xy) * MOST_ARE_STRAYS:
        return None
    below = (small < BELOW_ZERO).any(2).sum(1) > NEGATIVE_SHARE * np.isfinite(small[..., 0]).sum(1)
    if centred and (below & ~(np.abs(small) > 1 - BELOW_ZERO).any((1, 2))).any():
        return -1.0
    if (~below).mean() <= MOST_ARE_STRAYS:
        raise InputError("its coordinates lie around 0, as 3D joints in metres do; give pixels or shares from 0 to 1")
    return 0.0


def rescale_scores(points: np.ndarray, notes: list[str]) -> None:
    """Bring the scores of (R, K, 3) points to a scale of 1, in place."""
    score = points[..., 2]
    if np.isnan(score).all():
        return
    # A few people with absurd scores must not make everyone else look doubtful.
    best = np.fmax.reduce(_sample(score[np.isfinite(score).any(1)]), 1)
    sensible = best <= SCORE_SCALES[-1] * OVERSHOOT
    if sensible.mean() <= MOST_ARE_STRAYS:
        raise InputError(f"{THREE_D}: the third number of a joint reaches {np.nanmax(score):.0f}, so it is no score")
    top = float(np.percentile(best[sensible], 90))
    if top > LOOSE_SCORES[0]:
        # COCO's labels are 2 for a visible joint and 1 for a hidden one, and so become 1 and a half.
        scale = top if top <= LOOSE_SCORES[1] else next(each for each in SCORE_SCALES if top <= each * OVERSHOOT)
        score /= scale
        notes.append(f"Scores are taken to be out of {scale:.3g}.")
    np.minimum(score, 1, out=score)
