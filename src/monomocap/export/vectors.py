"""Geometry of (..., 3) vectors that angles and the rig share."""

import numpy as np

# Keeps a vector of no length from dividing by zero; far below the precision of any position.
TINY = 1e-12


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the (...) scalar products."""
    return np.einsum("...i,...i->...", a, b)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1; a zero vector stays zero."""
    return vectors / np.sqrt(dot(vectors, vectors) + TINY**2)[..., None]


def across(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Return the part of each vector at right angles to a unit `axis`."""
    return vectors - dot(vectors, axis)[..., None] * axis


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return (...) radians from 0 to pi."""
    return np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), dot(a, b))


def angle_about(axis: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the (...) radians, from -pi to pi, that turn `start` towards `end` about a unit `axis`."""
    return np.arctan2(dot(np.cross(start, end), axis), dot(across(start, axis), end))
