"""Geometry of (..., 3) vectors that angles and the rig share."""

import numpy as np

from monomocap.core.body import length


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the (...) scalar products."""
    return np.einsum("...i,...i->...", a, b)


def across(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Return the part of each vector at right angles to a unit `axis`."""
    return vectors - dot(vectors, axis)[..., None] * axis


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return (...) radians from 0 to pi."""
    return np.arctan2(length(np.cross(a, b)), dot(a, b))


def angle_about(axis: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the (...) radians, from -pi to pi, that turn `start` towards `end` about a unit `axis`."""
    return np.arctan2(dot(np.cross(start, end), axis), dot(across(start, axis), end))
