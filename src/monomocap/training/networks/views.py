"""Seeing each person through a camera turned towards them, and at one apparent size."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from monomocap.core.body import ADULT_STATURE_M, STANDING
from monomocap.core.skeleton import LANDMARKS
from monomocap.lift.filling import FILLED_SCORE
from monomocap.training.losses import norm
from monomocap.training.networks.layers import HIDDEN_LOGIT

# Brings joints, measured in statures from the person's centre, to about unit variance.
INPUT_GAIN = 4.0
# Seen from a random side, a body shows about 0.7 of its width and depth.
STANDING_SEEN = STANDING * np.array((0.7, 0.7, 1), np.float32)
# An adult 170 m away. Someone who shows a single joint has no size at all, and is given this one.
SMALLEST_SIZE = 0.01
# A relative error of distance counts as much as it would at this distance.
TYPICAL_DISTANCE_M = 3.0


class View(NamedTuple):
    """Poses as cameras that face them see them."""

    plane: Tensor
    """(B, N, T, K, 2) the joints, in apparent statures."""
    size: Tensor
    """(B, N, T, 1, 1) apparent stature on the plane z = 1."""
    turn: Tensor
    """(B, N, T, 3, 3) whose rows are the turned camera's axes."""

    def context(self) -> Tensor:
        """Return (B, N, T, 1, 3) features for what the view has taken away: direction and size."""
        return torch.cat([self.turn[..., 2:, :2] * INPUT_GAIN, self.size.log() + 1.3], -1)

    def distance(self, correction: Tensor) -> Tensor:
        """Return (B, N, T, 1, 1) metres: where an average adult would look this large, times a learnt factor."""
        return ADULT_STATURE_M * (correction / INPUT_GAIN).exp() / self.size


class Viewer(nn.Module):
    """Finds the `View` of (B, N, T, K, 3) rays. `decay` is how fast, in logits a frame, size forgets other frames."""

    standing: Tensor

    def __init__(self, joints: tuple[str, ...], decay: float = 0) -> None:
        super().__init__()
        self.decay = decay
        self.register_buffer("standing", torch.tensor(STANDING_SEEN[LANDMARKS.indices(joints)]), persistent=False)

    def forward(self, rays: Tensor) -> View:
        """Joints count by their scores, so interpolated ones hardly do."""
        weight, towards = rays[..., 2:].square(), directions(rays)
        turn = turn_towards((weight * towards).sum(3) + rays.new_tensor([0, 0, 1e-9]))
        turned = towards @ turn.mT
        plane = turned[..., :2] / turned[..., 2:].clamp(min=0.2)
        seen, standard = (scatter(points, weight[:, :, :, None]) for points in (plane[:, :, :, None], self.standing))
        size = among_neighbours(seen, standard, self.decay).clamp(min=SMALLEST_SIZE**2).sqrt()[..., None]
        return View((plane / size).clamp(-3, 3), size, turn)


def directions(rays: Tensor) -> Tensor:
    """Turn (..., 3) rays, which are x, y and a score, into unit vectors."""
    return functional.normalize(torch.cat([rays[..., :2], torch.ones_like(rays[..., 2:])], -1), dim=-1)


def trust(rays: Tensor) -> Tensor:
    """Return (..., 2) features of (..., 3) rays: the score, and whether the joint was detected or interpolated."""
    return torch.cat([rays[..., 2:] * 2 - 1, (rays[..., 2:] > 2 * FILLED_SCORE) * 2.0 - 1], -1)


def apart_from_distance(points: Tensor, truth: Tensor, root: int) -> Tensor:
    """Recast (..., J, C) points so that a loss judges the pose and the distance each on its own.

    The body is scaled about the camera to the true distance, and joints are taken relative to the root. The root's
    last coordinate becomes the logarithm of its distance, so that far people do not drown out near ones.
    """
    distance, true_distance = (norm(body[..., root, None, :])[..., None] for body in (points, truth))
    points = points * (true_distance.nan_to_num(1) / distance)
    centre = points[..., root, None, :]
    return with_root(points - centre, torch.cat([centre[..., :-1], TYPICAL_DISTANCE_M * distance.log()], -1), root)


def with_root(joints: Tensor, value: Tensor, root: int) -> Tensor:
    """Put a (..., 1, C) value in the root's place among (..., J, C) joints."""
    return torch.where(torch.arange(joints.shape[-2], device=joints.device)[:, None] == root, value, joints)


def among_neighbours(totals: Tensor, mass: Tensor, decay: float) -> Tensor:
    """Average (B, N, L, C) totals of (B, N, L, 1) masses over nearby tokens, however far away the nearest is."""
    steps = torch.arange(totals.shape[2], device=totals.device)
    logits = torch.where(mass > 1e-6, (mass + 1e-9).log(), HIDDEN_LOGIT).mT - decay * (steps[:, None] - steps).abs()
    return logits.softmax(-1) @ (totals / (mass + 1e-9))


def scatter(points: Tensor, weight: Tensor) -> Tensor:
    """Return (B, N, L, 1) weighted sums of squared distances of a token's joints from their frame's mean."""
    mean = (weight * points).sum(-2, keepdim=True) / (weight.sum(-2, keepdim=True) + 1e-9)
    return (weight * (points - mean).square()).sum((3, 4, 5))[..., None]


def turn_towards(direction: Tensor) -> Tensor:
    """Return (..., 3, 3) rotations whose rows are the axes of a camera that pans and tilts to face a direction."""
    x, y, z = functional.normalize(direction, dim=-1).unbind(-1)
    level = (x.square() + z.square()).sqrt()
    rows = (z / level, torch.zeros_like(x), -x / level, -x * y / level, level, -z * y / level, x, y, z)
    return torch.stack(rows, -1).unflatten(-1, (3, 3))
