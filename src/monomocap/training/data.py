"""Where batches come from, and their form as a network takes them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from monomocap.core.errors import InputError
from monomocap.core.skeleton import LANDMARKS
from monomocap.lift.filling import fill_missing
from monomocap.training.motion.clips import Clip, Motion
from monomocap.training.motion.folder import read_motion
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.recipe import Recipe
from monomocap.training.scenes.batch import Scenes
from monomocap.training.scenes.compose import compose

Source = Callable[[np.random.Generator, tuple[int, int, int]], Scenes]
"""Makes scenes of the shape (scenes, people, frames), using no other randomness than the generator's."""


def split_clips(clips: list[Clip], held_out: tuple[str, ...]) -> tuple[list[Clip], list[Clip]]:
    """Return clips for training and for validation. A single subject has to serve for both."""
    subjects = sorted({clip.subject for clip in clips})
    if unknown := set(held_out) - set(subjects):
        raise InputError(f"the validation subject {unknown.pop()!r} is not in the data")
    held_out = held_out or tuple(subjects[::-10])
    validation = [clip for clip in clips if clip.subject in held_out]
    return [clip for clip in clips if clip.subject not in held_out] or validation, validation


def open_sources(recipe: Recipe, folder: Path) -> tuple[Source, Source]:
    """Return the sources for training and for validation."""

    def composing(clips: list[Clip]) -> Source:
        motion = Motion(clips)
        return lambda rng, shape: compose(rng, motion, recipe.scenes, shape)

    training, validation = split_clips(read_motion(folder), recipe.data.validation_subjects)
    return composing(training), composing(validation)


def to_tensors(scenes: Scenes, network: Network, device: torch.device) -> Tensors:
    """Reduce scenes to the network's joints."""
    arrays = vars(scenes) | {"points": scenes.points[..., LANDMARKS.indices(network.output_joints), :]}
    for name in ("rays", "clean"):
        rays = fill_missing(arrays[name]) if network.needs_every_joint else arrays[name]
        arrays[name] = rays[..., LANDMARKS.indices(network.input_joints), :]
    return {name: torch.tensor(values, dtype=torch.float32, device=device) for name, values in arrays.items()}
