"""Losses over truth with holes: a NaN in the truth does not count."""

import torch
from torch import Tensor

# The share of errors that a reported uncertainty holds.
COVER = 0.9


def norm(vectors: Tensor) -> Tensor:
    """Return the lengths of (..., C) vectors, with a gradient that is finite at zero."""
    return (vectors.square().sum(-1) + 1e-10).sqrt()


def masked_mean(values: Tensor, known: Tensor) -> Tensor:
    """Average the values that are known; 0 if none is."""
    known = known.expand_as(values)
    return torch.where(known, values, 0).sum() / known.sum().clamp(min=1)


def distances(guess: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Return the (...) distances between (..., C) points, and where the truth is known."""
    return norm(guess - truth.nan_to_num()), ~truth.isnan().any(-1)


def position_loss(guess: Tensor, truth: Tensor) -> Tensor:
    """MPJPE: the mean distance between (..., C) points."""
    return masked_mean(*distances(guess, truth))


def velocity_loss(guess: Tensor, truth: Tensor) -> Tensor:
    """MPJVE: the mean distance between the steps of (B, N, T, ..., C) points from frame to frame."""
    return position_loss(guess.diff(dim=2), truth.diff(dim=2))


def bound_loss(bound: Tensor, error: Tensor, known: Tensor) -> Tensor:
    """A loss that is least when the bound holds the error a share `COVER` of the time. It leaves the error alone."""
    excess = (error.detach() + 1e-4).log() - bound.log()
    return masked_mean(torch.maximum(COVER * excess, (COVER - 1) * excess), known)
