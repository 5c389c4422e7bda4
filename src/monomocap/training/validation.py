"""Measuring a network on held-out scenes."""

from collections.abc import Iterable

import numpy as np
import torch

from monomocap.core.body import length
from monomocap.training.losses import COVER
from monomocap.training.networks.base import Network, Tensors


@torch.no_grad()
def errors(network: Network, batches: Iterable[Tensors]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (P, J) joint errors relative to the root, (P,) root errors, and (P,) errors of log distance.

    Only the poses that the network was shown something of count. Errors are NaN where the truth is unknown.
    """
    root = network.output_joints.index("pelvis")
    guesses, truths = [], []
    for batch in batches:
        shown = (batch["rays"][..., 2] > 0).any(-1)
        guesses.append(network(batch["rays"], batch["times"], batch["focal"])["points"][shown].cpu().numpy())
        truths.append(batch["points"][shown].cpu().numpy())
    guess, truth = np.concatenate(guesses), np.concatenate(truths)
    error = guess - truth
    ratio = length(guess[:, root]) / length(truth[:, root])
    return length(error - error[:, [root]]), length(error[:, root]), np.abs(np.log(ratio))


def validate(network: Network, batches: Iterable[Tensors]) -> dict[str, float]:
    """Return mean errors, for the log and the curves."""
    joints, root, distance = errors(network, batches)
    figures = {"pose_mm": joints * 1000, "root_mm": root * 1000, "distance_pct": distance * 100}
    return {name: float(np.nanmean(values)) for name, values in figures.items()}


def error_table(network: Network, batches: Iterable[Tensors]) -> dict[str, object]:
    """Measure the bounds that a lifter reports if its network predicts none."""
    joints, _, distance = errors(network, batches)
    measured = np.isfinite(joints).any(0)
    by_joint = zip(
        np.array(network.output_joints)[measured], np.nanquantile(joints[:, measured], COVER, 0), strict=True
    )
    return {
        "joint_bound_m": {str(name): float(bound) for name, bound in by_joint},
        "distance_bound": float(np.nanquantile(distance, COVER)),
    }
