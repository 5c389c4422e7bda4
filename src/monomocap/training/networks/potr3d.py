"""POTR-3D (Park, 2023): a token for each frame, person and joint, and attention along each of the three in turn."""

import math
from typing import Self

import torch
from pydantic import NonNegativeFloat, PositiveInt, model_validator
from torch import Tensor, nn

from monomocap.core.errors import InputError
from monomocap.synthesis.scenes.options import Share
from monomocap.training.losses import distances, masked_mean
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.networks.joints import PaperSettings
from monomocap.training.networks.layers import Block, key_bias, perceptron, silence
from monomocap.training.networks.views import INPUT_GAIN, View, Viewer, apart_from_distance, trust, with_root

# Apparent size is smoothed over about seven frames: longer than a detector's jitter, shorter than a step.
SIZE_DECAY = 0.3
# Position codes start about as large as the embedded joints, so that tokens can be told apart from the first step.
JOINT_CODE_SPREAD, TIME_CODE_SPREAD = 0.5, 0.2


class Potr3dSettings(PaperSettings):
    """The `[network]` table of a `potr3d` recipe. The defaults are the paper's."""

    width: PositiveInt = 256
    layers: PositiveInt = 8
    heads: PositiveInt = 8
    ratio: PositiveInt = 2
    window: PositiveInt = 81
    dropout: Share = 0.1
    drop_path: Share = 0.1
    """The last layer's; it grows evenly from 0 in the first."""
    velocity_weight: NonNegativeFloat = 1
    """The paper's lambda."""
    root_weight: NonNegativeFloat = 1

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class Potr3d(Network):
    """Lifts up to `window` frames of any number of people. Whoever is absent is hidden from attention."""

    needs_every_joint = True

    def __init__(self, settings: Potr3dSettings) -> None:
        super().__init__()
        self.settings, self.window, width = settings, settings.window, settings.width
        self.input_joints = self.output_joints = settings.joints
        self.root = settings.joints.index("pelvis")
        self.viewer = Viewer(settings.joints, SIZE_DECAY) if settings.centre else None
        self.embed = nn.Linear(2 + 3 * settings.centre + 2 * settings.scores, width)
        self.joint_codes = nn.Parameter(torch.randn(len(settings.joints), width) * JOINT_CODE_SPREAD)
        self.time_codes = nn.Parameter(_waves(settings.window, width) * TIME_CODE_SPREAD)
        rates = torch.linspace(0, settings.drop_path, settings.layers).tolist()
        self.spst, self.ipst, self.sjtt = (
            nn.ModuleList(Block(width, settings.heads, settings.ratio, settings.dropout, rate) for rate in rates)
            for _ in range(3)
        )
        self.norm = nn.LayerNorm(width)
        self.head = perceptron(width, width, 3 + 2 * settings.centre)
        if settings.centre:
            silence(self.head[-1])

    def forward(self, rays: Tensor, times: Tensor, focal: Tensor) -> Tensors:
        """The paper's network counts frames, so `times` goes unused."""
        raw, view = self._regress(rays, focal)
        return {"points": from_target(raw, focal, self.root) if view is None else self._from_view(raw, view)}

    def losses(self, batch: Tensors) -> Tensors:
        """MPJPE and MPJVE of what the head regresses, in the frames that show something of a person."""
        rays, focal = batch["rays"], batch["focal"]
        if rays.shape[2] > self.window:
            raise InputError(f"a batch has {rays.shape[2]} frames, but the network's window is {self.window}")
        truth = torch.where((rays[..., 2:] > 0).any(-2, keepdim=True), batch["points"], math.nan)
        guess, view = self._regress(rays, focal)
        if view is None:
            target = to_target(truth, focal, self.root)
        else:
            guess, target = (
                apart_from_distance(body, truth, self.root) for body in (self._from_view(guess, view), truth)
            )
        velocity = self._mean_error(guess.diff(dim=2), target.diff(dim=2))
        return {"position": self._mean_error(guess, target), "velocity": self.settings.velocity_weight * velocity}

    def _mean_error(self, guess: Tensor, target: Tensor) -> Tensor:
        error, known = distances(guess, target)
        weight = with_root(error.new_ones(error.shape[-1], 1), error.new_tensor(self.settings.root_weight), self.root)
        return masked_mean(error * weight[:, 0], known)

    def _regress(self, rays: Tensor, focal: Tensor) -> tuple[Tensor, View | None]:
        """Return the head's (B, N, T, K, C) output, and the view that the network was shown, if it centres."""
        with torch.autocast(rays.device.type, enabled=False):
            view = None if self.viewer is None else self.viewer(rays)
            if view is None:
                features = [rays[..., :2] * focal[:, None, None, None, None]]
            else:
                features = [view.plane * INPUT_GAIN, view.context().expand_as(rays)]
            tokens = self.embed(torch.cat([*features, trust(rays)] if self.settings.scores else features, -1))
        tokens = self._attend(tokens.transpose(1, 2), (rays[..., 2] > 0).any(-1).transpose(1, 2))
        return self.head(self.norm(tokens)).float().transpose(1, 2), view

    def _attend(self, tokens: Tensor, present: Tensor) -> Tensor:
        """Mix (B, T, N, K, D) tokens of people who are (B, T, N) present."""
        shape = scenes, frames, people, joints, width = tokens.shape
        exists = present[..., None].expand(-1, -1, -1, joints).reshape(scenes, frames, -1)
        in_frame, in_time = key_bias(exists.flatten(0, 1)), key_bias(exists.transpose(1, 2).flatten(0, 1))
        tokens = tokens + self.joint_codes
        for layer, (spst, ipst, sjtt) in enumerate(zip(self.spst, self.ipst, self.sjtt, strict=True)):
            tokens = spst(tokens.reshape(-1, joints, width))
            tokens = ipst(tokens.reshape(-1, people * joints, width), in_frame)
            tokens = tokens.reshape(scenes, frames, -1, width).transpose(1, 2).reshape(-1, frames, width)
            if layer == 0:
                tokens = tokens + self.time_codes[torch.arange(frames, device=tokens.device)]
            tokens = sjtt(tokens, in_time).reshape(scenes, -1, frames, width).transpose(1, 2)
        return tokens.reshape(shape)

    def _from_view(self, raw: Tensor, view: View) -> Tensor:
        """Each joint gives a shift in the view, its depth, its trust in the detection, and a vote on the distance."""
        shift, deep, kept, vote = raw.split([2, 1, 1, 1], -1)
        with torch.autocast(raw.device.type, enabled=False):
            plane = view.plane * (kept + 2).sigmoid() + shift / INPUT_GAIN
            depth = view.distance(vote.mean(-2, keepdim=True)) * (deep * view.size / INPUT_GAIN).exp()
            return torch.cat([plane * view.size * depth, depth], -1) @ view.turn


def to_target(points: Tensor, focal: Tensor, root: int) -> Tensor:
    """Recast (B, N, T, K, 3) points as the paper regresses them.

    The root becomes its place on the screen, whose longer side spans -1 to 1, and its depth over the (B,) focal
    length. The other joints become metres from the root.
    """
    centre, focal = points[..., root, None, :], focal[:, None, None, None, None]
    screen = centre[..., :2] / centre[..., 2:] * focal
    return with_root(points - centre, torch.cat([screen, centre[..., 2:] / focal], -1), root)


def from_target(target: Tensor, focal: Tensor, root: int) -> Tensor:
    """Undo `to_target`."""
    screen, depth = target[..., root, None, :].split([2, 1], -1)
    centre = torch.cat([screen * depth, depth * focal[:, None, None, None, None]], -1)
    return with_root(target + centre, centre, root)


def _waves(frames: int, width: int) -> Tensor:
    """Return (frames, width) random slow waves, so that neighbouring frames start with similar codes."""
    return math.sqrt(2) * (torch.arange(frames)[:, None] * torch.rand(width) + 2 * math.pi * torch.rand(width)).sin()
