"""The default lifter: attention across time and people over rays seen by a camera turned towards each person."""

import math
from typing import Self

import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from monomocap.core.body import ADULT_STATURE_M
from monomocap.core.skeleton import BODY, FOOT_POINTS, LANDMARKS
from monomocap.synthesis.scenes.options import Options
from monomocap.training.losses import bound_loss, distances, masked_mean, norm, position_loss, velocity_loss
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.networks.layers import Block, key_bias, perceptron, silence
from monomocap.training.networks.views import (
    INPUT_GAIN,
    STANDING_SEEN,
    among_neighbours,
    directions,
    scatter,
    turn_towards,
)

PELVIS = BODY.index("pelvis")
# How quickly, in logits a token, a person's direction and apparent size forget those of the tokens around.
DIRECTION_DECAY, SIZE_DECAY = 4.0, 1.0
_JOINT_OUTPUTS = 5  # across, down, deep, trust in the detection, and error bound
_FRAME_OUTPUTS = {
    "distance": 1,
    "distance_bound": 1,
    "stature": 1,
    "up": 3,
    "contact": len(FOOT_POINTS),
}


class SceneSettings(Options):
    """The `[network]` table of a `scene` recipe."""

    width: PositiveInt = 256
    layers: PositiveInt = 6
    heads: PositiveInt = 4
    ratio: PositiveInt = 3
    patch: PositiveInt = 3
    """Frames in a token. Neighbouring frames are so alike that a token for each wastes most of the work."""
    window: PositiveInt = 96

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the heads")
        return self


class SceneLifter(Network):
    """One token for each person and few frames. Poses and distances are found in statures, and the stature apart."""

    input_joints = LANDMARKS.names
    output_joints = BODY.names
    standing: Tensor
    frequencies: Tensor

    def __init__(self, settings: SceneSettings) -> None:
        super().__init__()
        width, heads, self.patch, self.window = settings.width, settings.heads, settings.patch, settings.window
        self.embed = perceptron(self.patch * (4 * len(LANDMARKS) + 1) + 10, 2 * width, width)
        self.time = nn.ModuleList(Block(width, heads, settings.ratio) for _ in range(settings.layers))
        self.people = nn.ModuleList(Block(width, heads, 0) for _ in range((settings.layers - 1) // 2 or 1))
        outputs = self.patch * (_JOINT_OUTPUTS * len(BODY) + sum(_FRAME_OUTPUTS.values()))
        self.norm = nn.LayerNorm(width)
        self.head = perceptron(width, 2 * width, outputs)
        silence(self.head[-1])
        pairs = width // heads // 2
        self.register_buffer("frequencies", 1.5 * 1000 ** -(torch.arange(pairs) / pairs), persistent=False)
        self.register_buffer("standing", torch.tensor(STANDING_SEEN), persistent=False)

    def forward(self, rays: Tensor, times: Tensor, focal: Tensor) -> Tensors:
        """Besides `points`, give `up`, `stature`, `contact`, and bounds on the errors."""
        frames = rays.shape[2]
        # The last token is filled up by repeating the last frame.
        tokens = (frames + self.patch - 1) // self.patch
        padded = torch.arange(tokens * self.patch, device=rays.device).clamp(max=frames - 1)
        with torch.autocast(rays.device.type, enabled=False):
            features, view = self._normalise(rays[:, :, padded].unflatten(2, (-1, self.patch)), times[:, padded])
        raw = self.head(self.norm(self._attend(self.embed(features).float(), view["seen"])))
        with torch.autocast(rays.device.type, enabled=False):
            result = self._decode(raw.float().unflatten(-1, (self.patch, -1)), view)
        return {name: values.flatten(2, 3)[:, :, :frames] for name, values in result.items()}

    def _normalise(self, rays: Tensor, times: Tensor) -> tuple[Tensor, Tensors]:
        """Turn (B, N, L, patch, K, 3) rays into (B, N, L, features), and say how each token's view was turned."""
        score = rays[..., 2:]
        seen = (score > 0).float()
        weight = score.square()
        towards = directions(rays)
        mass = weight.sum((3, 4))
        centre = among_neighbours((weight * towards).sum((3, 4)), mass, DIRECTION_DECAY)
        turn = turn_towards(centre + centre.new_tensor([0, 0, 1e-9]))
        turned = (towards.flatten(3, 4) @ turn.mT).unflatten(3, (self.patch, -1))
        plane = turned[..., :2] / turned[..., 2:].clamp(min=0.2)
        # Apparent stature: the scatter of the seen joints over that of the same joints of a standing body.
        standard = scatter(self.standing, weight)
        size = (among_neighbours(scatter(plane, weight), standard, SIZE_DECAY) + 1e-6).sqrt()
        plane = (plane / size[..., None, None]).clamp(-3, 3) * seen
        ahead = turn[..., 2, :]
        changes = [
            torch.cat(
                [(turn[..., :2, :] * _shift(ahead, by)[..., None, :]).sum(-1) / size, (_shift(size, by) / size).log()],
                -1,
            )
            for by in (-1, 1)
        ]
        steps = (times - _shift(times[:, None], -1)[:, 0]).clamp(max=0.3).unflatten(1, (-1, self.patch)) * 15
        features = [
            torch.cat([plane * INPUT_GAIN, seen - 0.5, score - 0.5 * seen], -1).flatten(3),
            steps[:, None].expand(-1, rays.shape[1], -1, -1),
            (torch.cat(changes, -1) * 10).asinh(),
            ahead[..., :2] * 4,
            size.log() + 1.3,
            size * 2,
        ]
        return torch.cat(features, -1), {"plane": plane, "size": size, "turn": turn, "seen": mass[..., 0] > 0}

    def _attend(self, tokens: Tensor, seen: Tensor) -> Tensor:
        """Mix (B, N, L, D) tokens along time, and after every second layer across people."""
        scenes, people, steps, width = tokens.shape
        angles = torch.arange(steps, device=tokens.device)[:, None] * self.frequencies
        over_time, over_people = key_bias(seen.flatten(0, 1)), key_bias(seen.transpose(1, 2).flatten(0, 1))
        # A token that shows nothing is hidden from the others, so absent people and padding change no one.
        for layer, block in enumerate(self.time):
            tokens = block(tokens.reshape(-1, steps, width), over_time, angles).reshape(scenes, people, steps, width)
            if layer % 2 == 1 and layer // 2 < len(self.people):
                mixed = self.people[layer // 2](tokens.transpose(1, 2).reshape(-1, people, width), over_people)
                mixed = mixed.reshape(scenes, steps, people, width).transpose(1, 2)
                tokens = torch.where(seen.any(1, keepdim=True)[..., None], mixed, tokens)
        return tokens

    def _decode(self, raw: Tensor, view: Tensors) -> Tensors:
        """Turn (B, N, L, patch, outputs) into the camera's axes and metres."""
        joints, *rest = raw.split([_JOINT_OUTPUTS * len(BODY), *_FRAME_OUTPUTS.values()], -1)
        joints, out = joints.unflatten(-1, (len(BODY), -1)), dict(zip(_FRAME_OUTPUTS, rest, strict=True))
        size, turn = view["size"][..., None, None], view["turn"]
        plane = view["plane"][..., : len(BODY), :] * (joints[..., 3:4] + 1.5).sigmoid() + joints[..., :2] / INPUT_GAIN
        depth = (out["distance"][..., None] / INPUT_GAIN).exp() / size + joints[..., 2:3] / INPUT_GAIN
        turned = torch.cat([plane * size * depth, depth], -1)
        stature = ADULT_STATURE_M * (out["stature"] / 8).exp()
        up = functional.normalize(out["up"] / INPUT_GAIN + raw.new_tensor([0, -1, 0]), dim=-1)
        return {
            "points": (turned.flatten(3, 4) @ turn).unflatten(3, (self.patch, -1)) * stature[..., None],
            "stature": stature[..., 0],
            "up": up @ turn,
            "contact": out["contact"].sigmoid(),
            "joint_bound": (joints[..., 4] - 2.5).exp(),
            "distance_bound": (out["distance_bound"][..., 0] - 2.5).exp(),
        }

    def losses(self, batch: Tensors) -> Tensors:
        """Score the geometry in statures, which keypoints determine, apart from the stature, which they hint at."""
        out = self(batch["rays"], batch["times"], batch["focal"])
        # Someone who is never seen cannot be lifted.
        shown = (batch["rays"][..., 2] > 0).any(-1).any(-1)[..., None, None, None]
        true_stature = batch["stature"][..., None].expand_as(out["stature"])
        guess = out["points"] / out["stature"][..., None, None]
        truth = (
            torch.where(shown, batch["points"], math.nan) / true_stature.nan_to_num(ADULT_STATURE_M)[..., None, None]
        )
        root, true_root = guess[..., PELVIS, :], truth[..., PELVIS, :]
        pose, true_pose = guess - root[..., None, :], truth - true_root[..., None, :]
        true_distance = norm(true_root)[..., None]
        scale = true_distance.nan_to_num(1)
        pose_error, known = distances(pose, true_pose)
        distance_error, there = distances(norm(root)[..., None].log(), true_distance.log())
        stature_error, measured = distances(out["stature"][..., None].log(), true_stature[..., None].log())
        labelled = there[..., None] & ~batch["contact"].isnan()
        chance = torch.where(batch["contact"] > 0.5, out["contact"], 1 - out["contact"])
        true_up = torch.where(there[..., None], batch["up"][:, None, None], math.nan)
        # Guesses at people who are mostly hidden would drown the gradients of those who can be lifted well.
        worth = 1 / out["joint_bound"].detach().mean(-1)
        worth = worth / masked_mean(worth, there)
        bounds = bound_loss(out["joint_bound"], pose_error, known)
        bounds = bounds + bound_loss(out["distance_bound"], distance_error, there)
        return {
            "pose": masked_mean(pose_error * worth[..., None], known),
            "velocity": velocity_loss(pose, true_pose),
            "distance": 0.4 * masked_mean(distance_error * worth, there),
            "direction": 0.3 * position_loss(functional.normalize(root, dim=-1) * scale, true_root),
            "root_velocity": 0.3 * velocity_loss(root * (3 / scale).clamp(max=1), true_root * (3 / scale).clamp(max=1)),
            "stature": 0.1 * masked_mean(stature_error, there & measured),
            "up": 0.2 * position_loss(out["up"], true_up),
            "contact": 0.015 * masked_mean(-(chance + 1e-4).log(), labelled),
            "bounds": 0.02 * bounds,
        }


def _shift(values: Tensor, by: int) -> Tensor:
    """Give each step along the third axis the value `by` steps on; the ends keep their own."""
    steps = values.shape[2]
    return values[:, :, (torch.arange(steps, device=values.device) + by).clamp(0, steps - 1)]
