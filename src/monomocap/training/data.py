"""Where batches come from, and their form as a network takes them."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from monomocap.core.errors import InputError
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS
from monomocap.evaluation.datasets import Dataset, find_dataset
from monomocap.evaluation.detections import open_detections
from monomocap.evaluation.recording import Recording
from monomocap.lift.filling import fill_missing
from monomocap.training.motion.clips import Clip, Motion
from monomocap.training.motion.folder import read_motion
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.recipe import Recipe
from monomocap.training.recorded import Take, cut_scenes, make_take
from monomocap.training.scenes.batch import Scenes
from monomocap.training.scenes.compose import compose
from monomocap.training.scenes.ground import clips_of

Source = Callable[[np.random.Generator, tuple[int, int, int]], Scenes]
"""Makes scenes of the shape (scenes, people, frames), using no other randomness than the generator's."""
Part = TypeVar("Part", Clip, Take)


def split_clips(clips: list[Part], held_out: tuple[str, ...]) -> tuple[list[Part], list[Part]]:
    """Return clips for training and for validation. A single subject has to serve for both."""
    subjects = sorted({clip.subject for clip in clips})
    if unknown := set(held_out) - set(subjects):
        raise InputError(f"the validation subject {unknown.pop()!r} is not in the data")
    held = set(held_out or subjects[::-10])
    validation = [clip for clip in clips if clip.subject in held]
    return [clip for clip in clips if clip.subject not in held] or validation, validation


def open_sources(recipe: Recipe, folder: Path) -> tuple[Source, Source]:
    """Return the sources for training and for validation."""
    data = recipe.data
    if data.dataset is None:
        return _composed(recipe, read_motion(folder, data.amc_fps))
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
    return _composed(recipe, clips, lacking)


def _composed(recipe: Recipe, clips: list[Clip], guessed: Collection[str] = ()) -> tuple[Source, Source]:
    """The `guessed` joints help to place and hide people, but the network neither sees them nor learns them."""
    hidden = LANDMARKS.indices(guessed)

    def source(motion: Motion, rng: np.random.Generator, shape: tuple[int, int, int]) -> Scenes:
        scenes = compose(rng, motion, recipe.scenes, shape)
        scenes.rays[..., hidden, :], scenes.clean[..., hidden, :], scenes.points[..., hidden, :] = 0, 0, np.nan
        scenes.contact[..., [name in guessed for name in FOOT_POINTS]] = np.nan
        return scenes

    training, validation = split_clips(clips, recipe.data.validation_subjects)
    return partial(source, Motion(training)), partial(source, Motion(validation))


def _recorded(recipe: Recipe, folder: Path, dataset: Dataset, recordings: Iterable[Recording]) -> tuple[Source, Source]:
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

    training, validation = split_clips(takes, data.validation_subjects)
    return partial(source, training), partial(source, validation)


def to_tensors(scenes: Scenes, network: Network, device: torch.device) -> Tensors:
    """Reduce scenes to the network's joints."""
    arrays = vars(scenes) | {"points": scenes.points[..., LANDMARKS.indices(network.output_joints), :]}
    for name in ("rays", "clean"):
        rays = fill_missing(arrays[name]) if network.needs_every_joint else arrays[name]
        arrays[name] = rays[..., LANDMARKS.indices(network.input_joints), :]
    return {name: torch.tensor(values, dtype=torch.float32, device=device) for name, values in arrays.items()}
