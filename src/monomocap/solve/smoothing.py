"""Least squares along time. The systems are banded, so their cost is linear in the number of frames."""

import numpy as np
from scipy.linalg import solveh_banded


def stiffness(times: np.ndarray, cutoff_hz: float, order: int = 2) -> np.ndarray:
    """Return the lower bands (order + 1, T) of a penalty on the order-th derivative.

    Against data of weight one, it halves motion at `cutoff_hz` whatever the frame rate.
    """
    frames = len(times)
    bands = np.zeros((order + 1, frames))
    if frames > order:
        # Row t of the derivative has order + 1 coefficients, on the frames from t on.
        stencil = np.ones((1, frames))
        for level in range(1, order + 1):
            rate = level / (times[level:] - times[:-level]) / (2 * np.pi * cutoff_hz)
            stencil = _ends(stencil[:, 1:], -stencil[:, :-1]) * rate
        for gap in range(order + 1):
            for first in range(order + 1 - gap):
                bands[gap, first : first + frames - order] += stencil[first] * stencil[first + gap]
    return bands


def smooth(
    values: np.ndarray, times: np.ndarray, cutoff_hz: float, weights: np.ndarray | float = 1, order: int = 2
) -> np.ndarray:
    """Smooth (T, ...) values, trusting each frame by its positive weight."""
    bands = stiffness(times, cutoff_hz, order)
    bands[0] += weights
    targets = (values.reshape(len(times), -1).T * weights).T
    return solve_bands(bands, targets).reshape(values.shape)


def solve_bands(bands: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Solve a positive definite system given by its lower bands."""
    size = bands.shape[1]
    return targets / bands[0, 0] if size == 1 else solveh_banded(bands[:size], targets, lower=True, check_finite=False)


def follow(
    trust: np.ndarray | None, pull: np.ndarray, bands: np.ndarray, step_weights: np.ndarray, wanted_steps: np.ndarray
) -> np.ndarray:
    """Find the (T, 3) path x that minimises  x'Wx - 2 x'p  +  its stiffness  +  w |step - wanted step|².

    `trust` holds W (T, 3, 3), or None for the identity, and `pull` p (T, 3). The steps' weights are (T - 1,) and their
    targets (T - 1, 3).
    """
    scalar = bands.copy()
    scalar[0] += _ends(step_weights, step_weights)
    scalar[1, :-1] -= step_weights
    tug = step_weights[:, None] * wanted_steps
    targets = pull + _ends(tug, -tug)
    if trust is None:
        scalar[0] += 1
        return solve_bands(scalar, targets)
    system = np.zeros((3 * len(scalar) - 2, len(trust), 3))
    system[::3] = scalar[..., None]
    for gap in range(3):
        system[gap, :, : 3 - gap] += trust.diagonal(-gap, 1, 2)
    return solve_bands(system.reshape(len(system), -1), targets.ravel()).reshape(-1, 3)


def _ends(to_later: np.ndarray, to_earlier: np.ndarray) -> np.ndarray:
    """Add up, for T places in a row, what each of the (T - 1, ...) steps gives to its two ends."""
    total = np.zeros((len(to_later) + 1, *to_later.shape[1:]))
    total[1:] = to_later
    total[:-1] += to_earlier
    return total
