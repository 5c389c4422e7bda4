"""How unlikely it is that two sightings are of one person. Costs are negative log odds, so they add up."""

import numpy as np

from monomocap.track.sightings import MIRROR

# Degrees of freedom of the Student's t that all errors follow: detectors and people both make sudden jumps.
TAILS = 4.0
# Scatter of the middle of a well seen body, in statures.
PLACE_NOISE = 0.02
# Variance that a person's velocity gains in a second, in (statures a second)²: enough to stop or to turn a corner.
AGILITY = 0.25
# Variance that a place gains in a second besides, in statures²: sway, and camera shake that nothing has cancelled.
WANDER = 0.004
# Variance of the velocity of someone just seen, in (statures a second)²: a brisk walk.
UNKNOWN_SPEED = 0.7
# Scatter of the logarithm of a well seen body's size, and the variance it gains in a second as they come nearer.
SIZE_NOISE, SIZE_DRIFT = 0.04, 0.015
# Mean distance between the joints of two poses: of one well seen person at one instant, and of two strangers.
POSE_NOISE, POSE_OF_STRANGERS = 0.012, 0.055
# After this long a person's pose says little about who they are.
POSE_MEMORY_S = 0.4
# Joints err and move together, so a pose is worth only about this many independent numbers.
POSE_DIMENSIONS = 6
# A joint may match its twin on the other side at this extra distance, because detectors confuse left and right.
SWAP_DISTANCE = 0.02
# No joint counts as further off than this, so that one wild joint does not decide.
WILD_DISTANCE = 0.25
# The cosine distance between looks that speaks neither for nor against one person.
LOOKS_NEUTRAL = 0.09
# What each doubling of that distance costs, and the most that looks may say either way.
LOOKS_SLOPE, LOOKS_LIMIT = 2.5, 5.0


def surprise(squared_error: np.ndarray, variance: np.ndarray | float, dimensions: int) -> np.ndarray:
    """Return the negative log density of an error, up to a constant; `variance` is per dimension."""
    spread = dimensions / 2 * np.log(variance)
    return spread + (TAILS + dimensions) / 2 * np.log1p(squared_error / (TAILS * variance))


def loosen(covariance: np.ndarray, gap_s: np.ndarray) -> None:
    """Grow (3, N) covariances in place as time passes. They hold place², place by velocity, and velocity²."""
    place, cross, speed = covariance
    gained = AGILITY * gap_s
    place += gap_s * (2 * cross + gap_s * (speed + gained / 3) + WANDER)
    cross += gap_s * (speed + gained / 2)
    speed += gained


def size_cost(ratio: np.ndarray, weight: np.ndarray, gap_s: np.ndarray) -> np.ndarray:
    """Return the cost of a change of apparent size, which is a change of distance; 0 for a sure match."""
    variance = SIZE_NOISE**2 / weight + SIZE_DRIFT * gap_s
    return surprise(np.log(ratio) ** 2 / SIZE_NOISE**2, variance / SIZE_NOISE**2, 1)


def pose_cost(a: np.ndarray, b: np.ndarray, weight: np.ndarray, gap_s: np.ndarray) -> np.ndarray:
    """Compare (N, J) centred poses, in statures, that lie `gap_s` apart. The cost is negative for a likeness."""
    distance = np.minimum(np.minimum(np.abs(a - b), np.abs(a - b[:, MIRROR]) + SWAP_DISTANCE), WILD_DISTANCE)
    total = weight.sum(1)
    squared = POSE_DIMENSIONS * (np.vecdot(weight, distance) / total) ** 2
    noise = POSE_NOISE**2 * weight.shape[1] / total
    same = noise + POSE_OF_STRANGERS**2 * np.minimum(gap_s / POSE_MEMORY_S, 1)
    return surprise(squared, same, POSE_DIMENSIONS) - surprise(squared, noise + POSE_OF_STRANGERS**2, POSE_DIMENSIONS)


def looks_cost(similarity: np.ndarray) -> np.ndarray:
    """Turn the cosine between two looks into a cost. It is exactly 0, and costs nothing, where either is unknown."""
    cost = LOOKS_SLOPE * np.log2(np.maximum(1 - similarity, 1e-6) / LOOKS_NEUTRAL)
    return np.where(similarity == 0, 0, np.minimum(np.maximum(cost, -LOOKS_LIMIT), LOOKS_LIMIT))
