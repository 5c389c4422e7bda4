"""Radial distances (Chang et al., 2023): how far along its ray each joint lies, for one person in one frame."""

import math

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from monomocap.core.errors import InputError
from monomocap.core.skeleton import Skeleton, both
from monomocap.synthesis.scenes.options import Share
from monomocap.training.losses import masked_mean, norm
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.networks.joints import PaperSettings
from monomocap.training.networks.layers import silence
from monomocap.training.networks.views import INPUT_GAIN, View, Viewer, apart_from_distance, directions, trust

# The eight limb bones, each left one followed by its right twin.
LIMB_BONES = tuple(zip(both("shoulder", "elbow", "hip", "knee"), both("elbow", "wrist", "knee", "ankle"), strict=True))


class RadialSettings(PaperSettings):
    """The `[network]` table of a `radial` recipe. The defaults are the paper's; a weight of 0 switches a loss off."""

    root_width: PositiveInt = 196
    root_pairs: PositiveInt = 3
    relative_width: PositiveInt = 1100
    relative_pairs: PositiveInt = 2
    correction_width: NonNegativeInt = 2048
    """The paper tries 512, 1024 and 2048. With 0 there is no correction network."""
    dropout: Share = 0.5
    correction_dropout: Share = 0.2
    distance_weight: NonNegativeFloat = 1
    pose_weight: NonNegativeFloat = 1
    symmetry_weight: NonNegativeFloat = 0.1
    direction_weight: NonNegativeFloat = 0.1
    feature_weight: NonNegativeFloat = 0.01


class Baseline(nn.Module):
    """The simple baseline of Martinez et al.: linear, batch norm, ReLU and dropout, in residual pairs."""

    def __init__(self, inputs: int, width: int, pairs: int, outputs: int, dropout: float) -> None:
        super().__init__()

        def layer(fan_in: int) -> nn.Sequential:
            return nn.Sequential(nn.Linear(fan_in, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(dropout))

        self.first = layer(inputs)
        self.pairs = nn.ModuleList(nn.Sequential(layer(width), layer(width)) for _ in range(pairs))
        self.last = nn.Linear(width, outputs)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.kaiming_normal_(module.weight)

    def forward(self, joints: Tensor) -> tuple[Tensor, Tensor]:
        """Turn (P, inputs) into (P, outputs), and also return the (P, width) features before the last layer."""
        features = self.first(joints)
        for pair in self.pairs:
            features = features + pair(features)
        return self.last(features).float(), features


class Radial(Network):
    """A root network and a relative network give distances along the rays; a third corrects the resulting pose."""

    needs_every_joint = True
    window = 1

    def __init__(self, settings: RadialSettings) -> None:
        super().__init__()
        self.settings = settings
        self.input_joints = self.output_joints = settings.joints
        self.limbs = Skeleton(settings.joints, LIMB_BONES)
        self.root = self.limbs.index("pelvis")
        self.viewer = Viewer(settings.joints) if settings.centre else None
        joints = len(settings.joints)
        aids = 3 * settings.centre + 2 * joints * settings.scores
        inputs, dropout, width = 2 * joints + aids, settings.dropout, settings.correction_width
        self.root_net = Baseline(inputs, settings.root_width, settings.root_pairs, 1, dropout)
        self.relative_net = Baseline(inputs, settings.relative_width, settings.relative_pairs, joints, dropout)
        self.correction_net = (
            Baseline(3 * joints + aids, width, 1, 3 * joints, settings.correction_dropout) if width else None
        )
        if settings.centre:
            for part in (module for module in self.children() if isinstance(module, Baseline)):
                silence(part.last)

    def forward(self, rays: Tensor, times: Tensor, focal: Tensor) -> Tensors:
        """Every pose is lifted alone, from its rays only."""
        return {"points": self._lift(rays.flatten(0, 2))[0].reshape(rays.shape)}

    def losses(self, batch: Tensors) -> Tensors:
        """The paper's equation 10. Poses whose clean 2D is known also go through the same weights without noise."""
        settings = self.settings
        rays, clean, truth = _shown_poses(batch)
        twins = (clean[..., 2] > 0).any(-1) & (settings.feature_weight > 0)
        truth = torch.cat([truth, truth[twins]])
        points, radii, features = self._lift(torch.cat([rays, clean[twins]]))
        true_radii = norm(truth)[..., None]
        bones, true_bones = (body[:, self.limbs.children] - body[:, self.limbs.parents] for body in (points, truth))
        # Without true limbs nothing would stop them from shrinking to an equal length of zero.
        labelled = ~true_bones.isnan().any(-1)
        left, right = norm(bones).unflatten(1, (-1, 2)).unbind(-1)
        turned = norm(_unit(bones) - _unit(true_bones.nan_to_num()))
        losses = {
            "distance": settings.distance_weight * self._error(radii, true_radii),
            "pose": settings.pose_weight * self._error(points, truth),
            "symmetry": settings.symmetry_weight * masked_mean((left - right).abs().sum(1), labelled.all(1)),
            "direction": settings.direction_weight * masked_mean((turned * labelled).sum(1), labelled.any(1)),
        }
        if twins.any():
            gaps = sum(norm((part[: len(rays)][twins] - part[len(rays) :]).float()).mean() for part in features)
            losses["features"] = settings.feature_weight * torch.as_tensor(gaps)
        return losses

    def _error(self, guess: Tensor, truth: Tensor) -> Tensor:
        """Return the mean length of (P, K, C) errors, each pose's known joints taken as one vector."""
        if self.viewer is not None:
            guess, truth = (apart_from_distance(body, truth, self.root) for body in (guess, truth))
        known = ~truth.isnan().any(-1, keepdim=True)
        return masked_mean(norm(((guess - truth.nan_to_num()) * known).flatten(1)), known.flatten(1).any(1))

    def _lift(self, rays: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Turn (P, K, 3) rays into points, (P, K, 1) distances, and each network's last hidden features."""
        exact = torch.autocast(rays.device.type, enabled=False)
        with exact:
            view = None if self.viewer is None else View(*(part[:, 0, 0] for part in self.viewer(rays[:, None, None])))
        aids = ([] if view is None else [view.context()]) + ([trust(rays)] if self.settings.scores else [])

        def run(part: Baseline, joints: Tensor) -> Tensor:
            out, hidden = part(torch.cat([values.flatten(1) for values in (joints, *aids)], 1))
            features.append(hidden)
            return out

        features: list[Tensor] = []
        plane = rays[..., :2] if view is None else view.plane * INPUT_GAIN
        root, relative = (run(part, plane)[..., None] for part in (self.root_net, self.relative_net))
        relative = relative - relative[:, self.root, None]
        if view is None:
            radii = root + relative
            points = along_rays(rays, radii)
            if self.correction_net is not None:
                points = points + run(self.correction_net, points).unflatten(1, (-1, 3))
            return points, radii, features
        # The same steps in the turned view, where the networks' unit is a fixed share of the person's stature.
        root = view.distance(root)
        unit = root * view.size / INPUT_GAIN
        radii = root + relative * unit
        points = along_rays(rays, radii)
        if self.correction_net is not None:
            correction = run(self.correction_net, torch.cat([plane, relative], -1)).unflatten(1, (-1, 3))
            with exact:
                points = points + (correction * unit) @ view.turn
        return points, radii, features


def along_rays(rays: Tensor, radii: Tensor) -> Tensor:
    """Equation 6: return the (..., 3) points that lie (..., 1) metres from the camera along (..., 3) rays."""
    return directions(rays) * radii


def _unit(vectors: Tensor) -> Tensor:
    return vectors / norm(vectors)[..., None]


def _shown_poses(batch: Tensors) -> tuple[Tensor, Tensor, Tensor]:
    """Return (P, K, 3) rays, clean rays and truth. Shown poses replace absent ones, which would skew batch norm."""
    rays, clean, truth = (batch[name].flatten(0, 2) for name in ("rays", "clean", "points"))
    if len(rays) < 2:
        raise InputError("batch norm needs batches of at least two poses")
    shown = (rays[..., 2] > 0).any(-1)
    chosen = (~shown).argsort(stable=True)[torch.arange(len(rays), device=rays.device) % shown.sum().clamp(min=1)]
    return rays[chosen], clean[chosen], torch.where(shown[:, None, None], truth, math.nan)[chosen]
