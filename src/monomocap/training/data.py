"""Where batches come from, and their form as a network takes them."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from monomocap.core.errors import InputError
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS
from monomocap.evaluation.datasets import Dataset, find_dataset
from monomocap.evaluation.detections import open_detections
from monomocap.evaluation.recording import Recording
from monomocap.lift.filling import fill_missing
from monomocap.synthesis.motion.clips import Clip, Motion
from monomocap.synthesis.motion.folder import read_motion
from monomocap.synthesis.motion.held_out import Split, split_motion, split_subjects
from monomocap.synthesis.scenes.batch import Scenes
from monomocap.synthesis.scenes.compose import compose
from monomocap.training.ground import clips_of
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.recipe import Recipe
from monomocap.training.recorded import Take, cut_scenes, make_take

Source = Callable[[np.random.Generator, tuple[int, int, int]], Scenes]
"""Makes scenes of the shape (scenes, people, frames), using no other randomness than the generator's."""


class Sources(NamedTuple):
    """Scenes for training and for validation."""

    training: Source
    validation: Source
    held_out: str
    """What validation is made from, in words."""
    digest: str
    """Tells what is trained on from other data, wherever its folder lies."""


def open_sources(recipe: Recipe, folder: Path) -> Sources:
    """Read a folder as the recipe's `[data]` says."""
    data = recipe.data
    if data.is_motion:
        split = split_motion(read_motion(folder, data.amc_fps), data.validation_subjects)
        if not split.training:
            raise InputError(f"{folder}: holds no motion to train on, only {split.described} for validation")
        return _composed(recipe, split)
    dataset = find_dataset(data.dataset)
    recordings = dataset.recordings(folder, True, data.cameras)
    if data.use == "recorded":
        return _recorded(recipe, folder, dataset, recordings)
    clips: list[Clip] = []
    lacking: set[str] = set()
    for recording in recordings:
        clips += clips_of(recording, data.ground_regression)
        lacking |= set(LANDMARKS.names) - set(recording.joint_names)
    if not clips:
        raise InputError(f'{folder}: holds no motion of whole bodies to compose scenes from; set use = "recorded"')
    return _composed(recipe, split_subjects(clips, data.validation_subjects), lacking)


def _composed(recipe: Recipe, split: Split[Clip], guessed: Collection[str] = ()) -> Sources:
    """The `guessed` joints help to place and hide people, but the network neither sees them nor learns them."""
    hidden = LANDMARKS.indices(guessed)

    def source(motion: Motion, rng: np.random.Generator, shape: tuple[int, int, int]) -> Scenes:
        scenes = compose(rng, motion, recipe.scenes, shape)
        scenes.rays[..., hidden, :], scenes.clean[..., hidden, :], scenes.points[..., hidden, :] = 0, 0, np.nan
        scenes.contact[..., [name in guessed for name in FOOT_POINTS]] = np.nan
        return scenes

    training, validation = (partial(source, Motion(clips)) for clips in (split.training, split.held_out))
    return Sources(training, validation, split.described, _digest(split.training))


def _recorded(recipe: Recipe, folder: Path, dataset: Dataset, recordings: Iterable[Recording]) -> Sources:
    data = recipe.data
    detect = None if data.keypoints is None else open_detections(dataset, folder / data.keypoints, data.skeleton)
    every = (
        make_take(recording, detect(recording) if detect else None, dataset.protocol.rule, data.ground_regression)
        for recording in recordings
    )
    if not (takes := [take for take in every if len(take.frame)]):
        cause = "no detection matches a labelled person" if detect else "no 2D joints are labelled; set keypoints"
        raise InputError(f"{folder}: {cause}")

    def source(part: list[Take], rng: np.random.Generator, shape: tuple[int, int, int]) -> Scenes:
        return cut_scenes(rng, part, recipe.scenes.mirror, shape)

    training, held_out, described = split_subjects(takes, data.validation_subjects)
    return Sources(partial(source, training), partial(source, held_out), described, _digest(training))


def _digest(parts: Iterable[Clip | Take]) -> str:
    """The points themselves differ in their last digit from one processor to another."""
    return hashlib.sha256(repr([(part.subject, len(part.points)) for part in parts]).encode()).hexdigest()


def to_tensors(scenes: Scenes, network: Network, device: torch.device) -> Tensors:
    """Reduce scenes to the network's joints."""
    arrays = vars(scenes) | {"points": scenes.points[..., LANDMARKS.indices(network.output_joints), :]}
    for name in ("rays", "clean"):
        rays = fill_missing(arrays[name]) if network.needs_every_joint else arrays[name]
        arrays[name] = rays[..., LANDMARKS.indices(network.input_joints), :]
    return {name: torch.tensor(values, dtype=torch.float32, device=device) for name, values in arrays.items()}
