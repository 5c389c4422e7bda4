"""The field's measures of 3D pose, as plain functions.

Poses are (..., J, 3) in metres, errors come back in metres, and shares from 0 to 1. `root` is the root's place along
the joint axis. A NaN in the truth is unknown and never counts. A NaN in the guess is a miss: it fails in a share and is
left out of a mean. With nothing to count, the result is NaN.
"""

import numpy as np

from monomocap.core.body import length

# Mehta et al. (2017) chose about half a head for PCK, and these steps for its AUC.
PCK_THRESHOLD_M = 0.15
AUC_THRESHOLDS_M = np.linspace(0, PCK_THRESHOLD_M, 31)


def mean(values: np.ndarray) -> float:
    """Average the values that are not NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean(dtype=np.float64)) if known.size else np.nan


def relative(poses: np.ndarray, root: int) -> np.ndarray:
    """Move each pose's root to the origin."""
    return poses - poses[..., [root], :]


def aligned(guess: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Give each guess the rotation, shift and scale that bring it nearest to its truth. It is never mirrored."""
    known = np.isfinite(guess + truth).all(-1, keepdims=True)
    count = np.maximum(known.sum(-2, keepdims=True), 1)
    start, end = (np.where(known, poses, 0).sum(-2, keepdims=True) / count for poses in (guess, truth))
    source, target = np.where(known, guess - start, 0), np.where(known, truth - end, 0)
    left, gains, right = np.linalg.svd(source.mT @ target)
    handedness = np.sign(np.linalg.det(left @ right))
    left[..., -1] *= handedness[..., None]
    gains[..., -1] *= handedness
    scale = gains.sum(-1) / np.maximum((source**2).sum((-2, -1)), 1e-12)
    return (guess - start) @ left @ right * scale[..., None, None] + end


def mpjpe(guess: np.ndarray, truth: np.ndarray, root: int) -> float:
    """MPJPE: the mean distance between joints once the roots coincide."""
    return abs_mpjpe(relative(guess, root), relative(truth, root))


def p_mpjpe(guess: np.ndarray, truth: np.ndarray) -> float:
    """P-MPJPE: the mean distance between joints after the best rotation, shift and scale of each pose."""
    return abs_mpjpe(aligned(guess, truth), truth)


def abs_mpjpe(guess: np.ndarray, truth: np.ndarray) -> float:
    """Abs-MPJPE: the mean distance between joints as they are."""
    return mean(length(guess - truth))


def mrpe(guess: np.ndarray, truth: np.ndarray, root: int) -> float:
    """MRPE: the mean distance between roots."""
    return abs_mpjpe(guess[..., root, :], truth[..., root, :])


def mpjve(guess: np.ndarray, truth: np.ndarray, root: int) -> float:
    """Relative MPJVE of (..., T, J, 3) motions: `abs_mpjve` once the roots coincide."""
    return abs_mpjve(relative(guess, root), relative(truth, root))


def abs_mpjve(guess: np.ndarray, truth: np.ndarray) -> float:
    """Absolute MPJVE of (..., T, J, 3) motions: the mean error of a joint's step from one frame to the next."""
    return abs_mpjpe(np.diff(guess, axis=-3), np.diff(truth, axis=-3))


def pck(guess: np.ndarray, truth: np.ndarray, root: int, threshold_m: float = PCK_THRESHOLD_M) -> float:
    """Relative PCK: `abs_pck` once the roots coincide."""
    return abs_pck(relative(guess, root), relative(truth, root), threshold_m)


def abs_pck(guess: np.ndarray, truth: np.ndarray, threshold_m: float = PCK_THRESHOLD_M) -> float:
    """Absolute PCK: the share of joints that are less than the threshold from the truth."""
    return mean(_known_errors(guess, truth) < threshold_m)


def auc(guess: np.ndarray, truth: np.ndarray, root: int) -> float:
    """Relative AUC: `abs_auc` once the roots coincide."""
    return abs_auc(relative(guess, root), relative(truth, root))


def abs_auc(guess: np.ndarray, truth: np.ndarray) -> float:
    """Absolute AUC: the mean of PCK at 0, 5, ..., 150 mm. No error is below 0, so the best is 30/31."""
    errors = _known_errors(guess, truth)
    return float(np.mean([mean(errors < threshold) for threshold in AUC_THRESHOLDS_M]))


def alp(guess: np.ndarray, truth: np.ndarray, threshold_m: float) -> float:
    """ALP of (..., 3) roots: the share whose distance from the camera errs by less than the threshold."""
    return abs_pck(length(guess)[..., None], length(truth)[..., None], threshold_m)


def average_precision(
    errors: np.ndarray, scores: np.ndarray, person: np.ndarray, people: int, threshold_m: float = PCK_THRESHOLD_M
) -> float:
    """AP: the area under the curve of precision over recall, with each precision raised to the best that follows.

    Each of P predictions has (P,) `errors` against its (P,) `person`, one of `people` true poses. Taken in order of
    falling (P,) `scores`, a prediction is right if it is the first to come within the threshold of that pose.
    """
    order = np.argsort(-scores, kind="stable")
    close = np.flatnonzero(errors[order] < threshold_m)
    right = np.zeros(len(order), bool)
    right[close[np.unique(person[order][close], return_index=True)[1]]] = True
    precision = np.cumsum(right) / np.arange(1, len(order) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][right].sum() / people) if people else np.nan


def _known_errors(guess: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return length(guess - truth)[np.isfinite(truth).all(-1)]
