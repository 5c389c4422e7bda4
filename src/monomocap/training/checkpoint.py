"""Checkpoints: written whole or not at all, and read without running code."""

import pickle
from pathlib import Path
from typing import Any

import torch

from monomocap.core.errors import InputError
from monomocap.core.files import replacing


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """Replace the checkpoint."""
    with replacing(path) as scratch:
        torch.save(state, scratch)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read a checkpoint's tensors and plain values."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise InputError(f"{path}: not a checkpoint that can be read; remove it to start again") from error
