"""The floor and everyone's stature, fitted together.

In statures, the lifter knows how far below the camera each person's soles are. People on one floor are equally far
below it in metres, which ties their statures to each other and to the camera's height. The floor is evidence, not
law: everyone may also stand above it. All priors are mixtures of Gaussians, so statures are integrated out exactly,
the camera's height over a grid, and only the two angles of the floor are searched for.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import expit, logsumexp

from monomocap.core.body import ADULT_STATURE_M, ADULT_STATURE_SPREAD, SOLE_SHARE, axes, length, unit

# Where soles are, as (chance, mean, standard deviation) of their height in metres: on the floor, on a step or a
# treadmill, on a stage or a roof, or down a slope.
LEVELS = np.array([(0.915, 0, 0.012), (0.05, 0.25, 0.15), (0.025, 1.5, 1.3), (0.01, -0.2, 0.6)])
# The share of the floor's squared pull on a stature that counts as doubt about it.
PLATFORM_DOUBT = 0.5
# Real ground departs from a plane by this much for each metre from the camera.
UNEVENNESS = 0.002
# People who stay together share their ground. Between those who stay apart lie kerbs, slopes and platforms: beyond
# the first distance from anyone else, someone's level is in doubt by this share of the rest, up to the limit.
TOGETHER_M, APART_SLOPE, APART_LIMIT_M = 2.0, 0.12, 0.2
CHILD_STATURE_M, CHILD_SPREAD_M = 1.22, 0.2
# The lifter's stature at which a child is as likely as an adult, and how quickly the odds change around it.
CHILD_BELOW_M, CHILD_DOUBT_M = 1.48, 0.05
# Proportions can mislead either way, so the chance of a child stays within these.
CHILD_CHANCE = (0.04, 0.9)
# Even at a known stature, unusual proportions leave this share of doubt in a person's distance.
PROPORTION_SPREAD = 0.012
# Errors of one footing: across the line of sight in statures, and along it as a share of the distance.
FOOT_ERROR, DEPTH_ERROR = 0.008, 0.012
# Errors persist, so a person's footings never count for more than this many independent ones.
MOST_FOOTINGS = 12
# A stated camera height is good to this, counting shoes and where a detector puts the feet.
CAMERA_HEIGHT_ERROR_M = 0.08
# The fitted floor can be tilted by this much for reasons that feet cannot reveal. At 5 m that is 26 cm of camera
# height, so a stated height says much about the tilt, and about the scale only if the camera is high or near.
TILT_BIAS_RAD = np.radians(3)
# Adults' apparent sizes vary a little more than their statures, since their proportions differ too.
SIZE_SPREAD = 1.2 * ADULT_STATURE_SPREAD
# The floor is fitted to this many of the best seen people; more add time but no accuracy.
MOST_PEOPLE = 40
USUAL_HEIGHT_M = 1.4
# A mean under this power of a density lies at its peak, and unlike the peak does not snap to the grid.
PEAK_SHARPENING = 4
_HEIGHTS_M = np.sinh(np.linspace(np.arcsinh(-1.0), np.arcsinh(120.0), 520))
_PITCHES_RAD = np.radians([0, -5, 5, -10, 10, -15, 15, -21, 21, -28, 28, -36, 36])
_LOG_SPACING = np.log(np.gradient(_HEIGHTS_M))


@dataclass(frozen=True, eq=False)
class Standing:
    """What one person tells of the floor."""

    footings: np.ndarray
    """(F, 3) points at which they bore weight, in statures from the camera."""
    weights: np.ndarray
    """(F,) how many independent measurements each is worth."""
    lifted_stature: float
    known_stature: float | None = None


@dataclass(frozen=True, eq=False)
class Floor:
    """A plane, in a shot's steady frame."""

    up: np.ndarray
    """(3,)"""
    camera_height: float

    @property
    def steady_to_world(self) -> np.ndarray:
        """(3, 3) with Z up and +Y the camera's heading."""
        # A camera that looks straight down heads for the top of its image.
        heading = np.array([0.0, 0, 1]) if abs(self.up[2]) < 0.999 else np.array([0, self.up[2], 0])
        return axes(np.cross(heading, self.up), self.up)


def fit_floor(people: list[Standing], up: np.ndarray, up_error: float, camera_height: float | None = None) -> Floor:
    """Find the likeliest floor, given a guess of `up` that is good to `up_error` radians."""
    evidence = _Evidence(sorted(people, key=lambda person: -person.weights.sum())[:MOST_PEOPLE], up)
    middle = ADULT_STATURE_M * evidence.weights @ evidence.footings / evidence.weights.sum()
    outwards = middle - up * (middle @ up)
    # Without a stated height the prior is nearly flat, but ties go to heights at which cameras are held.
    expected, doubt, firmness = USUAL_HEIGHT_M, USUAL_HEIGHT_M / 2, 0.6
    if camera_height is not None:
        expected, firmness = camera_height, 2.5
        doubt = np.hypot(CAMERA_HEIGHT_ERROR_M, TILT_BIAS_RAD * length(outwards))
    heights = _HEIGHTS_M
    prior = -firmness * np.log1p(((heights - expected) / doubt) ** 2 / 4) + _LOG_SPACING
    sideways = Floor(up, 0).steady_to_world[:2] * up_error

    def judge(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        drop, doubt, scatter = evidence.drops(unit(up + tilt @ sideways))
        by_height = prior + np.log(evidence.cases(drop, doubt, heights)[0].sum((1, 2)) + 1e-300).sum(0)
        return scatter + 3 * np.log1p(tilt @ tilt / 4) - logsumexp(by_height), by_height

    # Of small people the lifter can hardly tell the camera's pitch. Near its guess, the best floor then turns the
    # nearest people into children, so the search starts from the best of many pitches.
    start = min(_PITCHES_RAD[:, None] * (0, 1 / up_error), key=lambda tilt: judge(tilt)[0])
    tilt = minimize(lambda tilt: judge(tilt)[0], start, method="BFGS", options={"gtol": 0.02, "eps": 1e-5}).x
    density = judge(tilt)[1]
    # The top of the likeliest peak, not the mean: between two peaks lies a floor on which nobody stands.
    density = density - _LOG_SPACING
    near = np.exp(PEAK_SHARPENING * (density - density.max())) * (np.abs(heights - heights[density.argmax()]) < 0.2)
    up, height = unit(up + tilt @ sideways), float(near @ heights / near.sum())
    if camera_height is None:
        return Floor(up, height)
    # Rock the floor about the people until it passes the stated height, or as far as is believable.
    limit = 2 * TILT_BIAS_RAD * length(outwards)
    rise = float(np.clip(camera_height - height, -limit, limit))
    return Floor(unit(up - outwards * rise / (outwards @ outwards + 1e-9)), height + rise)


def fit_statures(people: list[Standing], floor: Floor) -> tuple[np.ndarray, np.ndarray]:
    """Return everyone's (P,) stature in metres, and the (P,) standard deviation of its logarithm."""
    evidence = _Evidence(people, floor.up)
    drop, doubt, _ = evidence.drops(floor.up)
    chance, surprise, variance = (part[..., 0] for part in evidence.cases(drop, doubt, np.array([floor.camera_height])))
    chance = chance + 1e-30 * evidence.kind_chance[..., None]
    chance /= chance.sum((1, 2), keepdims=True)
    gain = (drop[:, None] * evidence.kind_spread**2)[..., None] / variance
    means = np.clip(evidence.kind_mean[..., None] + gain * surprise, 0.6, 2.3)
    statures = (chance * means).sum((1, 2))
    left = (
        evidence.kind_spread[..., None] ** 2 * (1 - gain * drop[:, None, None]) + (means - statures[:, None, None]) ** 2
    )
    known = np.array([person.known_stature or np.nan for person in people])
    # The floor's own distance rests on the statures of those who stand on it.
    shared = PROPORTION_SPREAD**2 if np.isfinite(known).any() else SIZE_SPREAD**2 / min(len(people), 4)
    # Whatever the floor made of someone's stature is an error if they stood on a low platform after all.
    pulled = (chance * (means - evidence.kind_mean[..., None]) ** 2).sum((1, 2)) * PLATFORM_DOUBT
    spread = np.sqrt(((chance * left).sum((1, 2)) + pulled) / statures**2 + shared)
    return np.where(np.isnan(known), statures, known), np.where(np.isnan(known), spread, PROPORTION_SPREAD)


class _Evidence:
    """Everyone's footings and priors as arrays."""

    def __init__(self, people: list[Standing], up: np.ndarray) -> None:
        self.owner = np.repeat(np.arange(len(people)), [len(person.weights) for person in people])
        self.footings = np.concatenate([person.footings for person in people]).astype(float)
        self.weights = np.concatenate([p.weights / max(1, p.weights.sum() / MOST_FOOTINGS) for p in people]) + 1e-9
        self.error = np.hypot(FOOT_ERROR, DEPTH_ERROR * self.footings @ up)
        lifted = np.array([person.lifted_stature for person in people])
        known = np.array([person.known_stature or np.nan for person in people])
        # The lifter tells children from adults. Among adults its stature is no help: detectors distort proportions.
        adult = np.full(len(people), ADULT_STATURE_M)
        child = expit((CHILD_BELOW_M - lifted) / CHILD_DOUBT_M).clip(*CHILD_CHANCE)
        self.kind_chance = np.stack([1 - child, child], 1)
        self.kind_mean = np.stack(
            [adult, CHILD_STATURE_M + child * (np.minimum(lifted, CHILD_BELOW_M) - CHILD_STATURE_M)], 1
        )
        self.kind_spread = np.tile([ADULT_STATURE_M * SIZE_SPREAD, CHILD_SPREAD_M], (len(people), 1))
        stated = np.isfinite(known)
        self.kind_mean[stated], self.kind_spread[stated] = known[stated, None], known[stated, None] * PROPORTION_SPREAD
        places = np.stack([self._sum(self.weights * part) for part in self.footings.T], 1)
        places *= ((self.kind_chance * self.kind_mean).sum(1) / self._sum(self.weights))[:, None]
        self.unevenness = UNEVENNESS * length(places)
        # Whoever states a height means it to carry over to everyone.
        if len(people) > 1 and not stated.any():
            apart = KDTree(places).query(places, 2)[0][:, 1] - TOGETHER_M
            self.unevenness = np.hypot(self.unevenness, np.clip(APART_SLOPE * apart, 0, APART_LIMIT_M))
        # Starting at each person's median footing finds their main level, not the mean of a roof and the ground.
        order = np.lexsort((self.footings @ up, self.owner))
        total = self._sum(self.weights)
        self.median = order[np.searchsorted(np.cumsum(self.weights[order]), np.cumsum(total) - total / 2)]

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner, values)

    def drops(self, up: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Return how many statures below the camera each person stands, its variance, and the cost of the scatter."""
        below = SOLE_SHARE - self.footings @ up
        drop = below[self.median]
        for _ in range(3):
            trust = self.weights / (self.error**2 + (below - drop[self.owner]) ** 2 / 4)
            drop = self._sum(trust * below) / self._sum(trust)
        scatter = 2 * self.weights @ np.log1p(((below - drop[self.owner]) / self.error) ** 2 / 4)
        return drop, 1 / self._sum(trust) + (FOOT_ERROR / 2) ** 2, scatter

    def cases(
        self, drop: np.ndarray, doubt: np.ndarray, heights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (P, kinds, levels, heights) likelihoods of camera heights, with their residuals and variances."""
        chance, level, spread = LEVELS.T
        own = (drop[:, None] * self.kind_spread) ** 2
        own += self.kind_mean**2 * doubt[:, None] + self.unevenness[:, None] ** 2
        variance = (own[..., None] + spread**2)[..., None]
        surprise = heights - ((drop[:, None] * self.kind_mean)[..., None] + level)[..., None]
        # Densities are of apparent size, given the place in the image. As densities of height they would favour a
        # grazing floor, on which any size fits to within centimetres.
        weight = (self.kind_chance[..., None] * chance)[..., None] * np.sqrt(variance[:, :1, :1] / variance)
        return weight * np.exp(np.maximum(-(surprise**2) / (2 * variance), -60)), surprise, variance
