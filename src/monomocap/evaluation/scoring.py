"""From recordings and predictions to a protocol's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from monomocap.core import InputError, Skeleton
from monomocap.core.body import length, unit
from monomocap.core.skeleton import both
from monomocap.evaluation import metrics
from monomocap.evaluation.matching import Rule, match, same_frame
from monomocap.evaluation.predictions import Predictions
from monomocap.evaluation.recording import Recording

ALP_THRESHOLDS_M = (0.5, 1, 2)
MIDPOINTS = {"pelvis": both("hip"), "neck": both("shoulder"), "spine": ("pelvis", "neck")}
"""Joints that predictions may lack, and the two that each is then put midway between."""

Figures = dict[str, float]


@dataclass(frozen=True)
class Protocol:
    """How a data set is scored."""

    joints: tuple[str, ...]
    """Those that count."""
    rule: Rule
    pooled: bool = False
    """Whether the overall figure is over all poses, in place of the mean of the table's lines."""
    true_bones: Skeleton | None = None
    """The bones that the official script gives their true lengths, if it does."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """R true poses beside their predictions, and P predictions beside their nearest truth.

    Poses have the protocol's J joints and then once more the pelvis, which is the root whether it counts or not.
    """

    guess: np.ndarray
    """(R, J + 1, 3) NaN for someone who was missed."""
    truth: np.ndarray
    """(R, J + 1, 3)"""
    hidden: np.ndarray
    """(R, J)"""
    follows: np.ndarray
    """(R,) true where the row before is the same person one frame earlier."""
    score: np.ndarray
    """(P,)"""
    error: np.ndarray
    """(P,) the mean error relative to the root."""
    row: np.ndarray
    """(P,) the row of that truth."""


def compare(recording: Recording, predictions: Predictions, protocol: Protocol, true_bones: bool = False) -> Comparison:
    """Match predictions to the valid truth. With `true_bones`, each then gets the bone lengths of its truth."""
    names, points = _with_midpoints(predictions.joint_names, predictions.points)
    wanted = [*protocol.joints, "pelvis"]
    if missing := [name for name in wanted if name in recording.joint_names and name not in names]:
        raise InputError(f"the predictions for {recording.name} lack the joints {', '.join(dict.fromkeys(missing))}")
    pixels = predictions.image_points(recording.camera)
    chosen = match(recording, predictions.frame, pixels, predictions.joint_names, protocol.rule)
    rows = np.lexsort((recording.frame, recording.person))
    rows = rows[recording.valid[rows]]
    frame, person = recording.frame[rows], recording.person[rows]
    skeleton = Skeleton(tuple(dict.fromkeys(wanted))) if protocol.true_bones is None else protocol.true_bones
    truth, points = skeleton.gather(recording.points[rows], recording.joint_names), skeleton.gather(points, names)
    guess = np.concatenate([points, np.full_like(truth[:1], np.nan)])[chosen[rows]]
    pose, near = same_frame(predictions.frame, frame)
    paired = points[pose]
    if true_bones:
        guess, paired = with_true_bones(guess, truth, skeleton), with_true_bones(paired, truth[near], skeleton)
    guess, truth, paired = (poses[:, skeleton.indices(wanted)] for poses in (guess, truth, paired))
    errors = np.ma.masked_invalid(length(_centred(paired) - _centred(truth[near]))).mean(1).filled(np.inf)
    order = np.lexsort((errors, pose))
    best = order[np.unique(pose[order], return_index=True)[1]]
    hidden = np.zeros(recording.points.shape[:2]) if recording.hidden is None else recording.hidden
    hidden = Skeleton(protocol.joints).gather(hidden[rows, :, None], recording.joint_names)[..., 0] > 0
    follows = np.append(False, (np.diff(person) == 0) & (np.diff(frame) == 1))
    return Comparison(guess, truth, hidden, follows, predictions.score[pose[best]], errors[best], near[best])


def with_true_bones(guess: np.ndarray, truth: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Give each bone of (R, J, 3) poses its true length and keep its direction, outwards from the pelvis."""
    bones = unit(skeleton.bones(guess)) * length(skeleton.bones(truth))[..., None]
    result = guess.copy()
    # Bone by bone, so that a missing joint spoils only its own limb.
    for bone, (parent, child) in enumerate(zip(skeleton.parents, skeleton.children, strict=True)):
        result[:, child] = result[:, parent] + bones[:, bone]
    return result


def tabulate(lines: Mapping[str, Sequence[Comparison]], pooled: bool, matched_only: bool) -> dict[str, Figures]:
    """Return the figures of each line of the table, and last those named `overall`."""
    table = {name: figures(_joined(parts), matched_only) for name, parts in lines.items()}
    if pooled:
        return table | {"overall": figures(_joined([part for parts in lines.values() for part in parts]), matched_only)}
    columns = {name: np.array([line[name] for line in table.values()]) for name in next(iter(table.values()))}
    means = {name: metrics.mean(values) for name, values in columns.items()}
    return table | {"overall": means | {"poses": int(columns["poses"].sum())}}


def figures(comparison: Comparison, matched_only: bool = False) -> Figures:
    """Measure everything that the truth allows. Missed people fail in the shares, unless `matched_only`."""
    found = np.isfinite(comparison.guess[:, -1]).all(-1)
    guess = comparison.guess
    truth = np.where(found[:, None, None], comparison.truth, np.nan) if matched_only else comparison.truth
    result = {"poses": len(truth), "found_pct": 100 * metrics.mean(found)}
    if truth.shape[1] > 2:
        result |= _pose_figures(replace(comparison, truth=truth))
    result["mrpe_mm"] = 1000 * metrics.mrpe(guess, truth, -1)
    for limit in ALP_THRESHOLDS_M:
        result[f"alp_{limit}m_pct"] = 100 * metrics.alp(guess[:, -1], truth[:, -1], limit)
    return result


def _pose_figures(comparison: Comparison) -> Figures:
    placed = comparison.guess[:, :-1], comparison.truth[:, :-1]
    centred = _centred(comparison.guess), _centred(comparison.truth)
    steps = np.flatnonzero(comparison.follows)[:, None] - np.array([1, 0])
    errors = {
        "mpjpe": metrics.abs_mpjpe(*centred),
        "p_mpjpe": metrics.p_mpjpe(*placed),
        "abs_mpjpe": metrics.abs_mpjpe(*placed),
        "mpjve": metrics.abs_mpjve(*(poses[steps] for poses in centred)),
        "abs_mpjve": metrics.abs_mpjve(*(poses[steps] for poses in placed)),
    }
    shares = {
        "pck": metrics.abs_pck(*centred),
        "occluded_pck": metrics.abs_pck(*(poses[comparison.hidden] for poses in centred)),
        "abs_pck": metrics.abs_pck(*placed),
        "auc": metrics.abs_auc(*centred),
        "ap": metrics.average_precision(comparison.error, comparison.score, comparison.row, len(comparison.truth)),
    }
    return {f"{name}_mm": 1000 * value for name, value in errors.items()} | {
        f"{name}_pct": 100 * value for name, value in shares.items()
    }


def _centred(poses: np.ndarray) -> np.ndarray:
    return metrics.relative(poses, -1)[:, :-1]


def _joined(parts: Sequence[Comparison]) -> Comparison:
    starts = np.cumsum([0, *(len(part.truth) for part in parts[:-1])])
    parts = [replace(part, row=part.row + start) for part, start in zip(parts, starts, strict=True)]
    return Comparison(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Comparison)))


def _with_midpoints(names: tuple[str, ...], points: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    for name, ends in MIDPOINTS.items():
        if name not in names and set(ends) <= set(names):
            middle = points[:, Skeleton(names).indices(ends)].mean(1, keepdims=True)
            names, points = (*names, name), np.concatenate([points, middle], 1)
    return names, points
