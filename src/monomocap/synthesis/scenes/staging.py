"""Standing people on a ground in front of a camera: POTR-3D's four augmentations and its feasible region."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import ndtr, ndtri

from monomocap.core.skeleton import LANDMARKS
from monomocap.synthesis.scenes.options import SceneOptions

NEAREST_DEPTH_M = 0.4
# No joint lies farther than this from the pelvis, so a pelvis this much deeper keeps all of them in front.
REACH_M = 1.0
# The camera aims at this height above the ground.
AIM_HEIGHT_M = 0.9
# Width over height of the images: landscape, square and portrait.
ASPECTS = (16 / 9, 16 / 9, 16 / 9, 4 / 3, 1, 9 / 16)
FAR_FACTOR = (2, 9)
# Sweeps of Gibbs sampling; the polygons are so simple that a few forget the starting point.
SWEEPS = 3
PELVIS = LANDMARKS.index("pelvis")


@dataclass(frozen=True)
class Stage:
    """A ground seen by a camera, for each of B scenes."""

    ground_to_camera: np.ndarray
    """(B, 3, 3) whose columns are the paper's b1 and b2, and then up."""
    origin: np.ndarray
    """(B, 3) the middle of the group on the ground, in the camera's axes."""
    half_size: np.ndarray
    """(B, 2) half the image's width and height on the plane z = 1."""

    @property
    def camera_height(self) -> np.ndarray:
        """(B,) metres above the ground."""
        return -(self.ground_to_camera[..., 2] * self.origin).sum(1)

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        """Turn (B, ..., 3) points on the ground into the camera's axes."""
        flat = points.reshape(len(points), -1, 3) @ self.ground_to_camera.swapaxes(1, 2) + self.origin[:, None]
        return flat.reshape(points.shape)


def log_uniform(rng: np.random.Generator, span: tuple[float, float], shape: int | tuple[int, ...]) -> np.ndarray:
    """Draw numbers whose logarithm is even over a range."""
    return np.exp(rng.uniform(np.log(span[0]), np.log(span[1]), shape)).astype(np.float32)


def draw_stage(rng: np.random.Generator, options: SceneOptions, count: int) -> Stage:
    """Draw cameras, then shift (GPT) and tilt (GPR) the ground."""
    aspect = rng.choice(ASPECTS, count)
    half_long = np.tan(np.radians(rng.uniform(*options.fov_deg, count)) / 2)
    half_size = half_long[:, None] * np.minimum(np.stack([aspect, 1 / aspect], 1), 1)
    # The mean of two draws makes middling distances and heights the commonest, as they are in real footage.
    distance, height = (
        np.sqrt(log_uniform(rng, span, (2, count)).prod(0)) for span in (options.distance_m, options.camera_height_m)
    )
    if options.far_share:
        distance *= np.where(rng.random(count) < options.far_share, log_uniform(rng, FAR_FACTOR, count), 1)
    off_centre = np.arctan(half_size[:, 1] * options.aim * rng.triangular(-1, 0, 1, count))
    pitch = np.arctan2(height - AIM_HEIGHT_M, distance) + off_centre
    roll = np.radians(options.roll_deg) * rng.uniform(-1, 1, count) * rng.choice((0.05, 0.15, 0.3, 1), count)
    camera = Rotation.from_euler("xz", np.stack([np.pi / 2 + pitch, roll], 1))
    origin = camera.apply(np.stack([np.zeros(count), distance, -height], 1))
    origin[:, 2] += rng.choice(options.ground_shift_m, count)
    tilt = Rotation.from_euler("x", rng.choice(options.ground_tilt_deg, (count, 1)), degrees=True)
    return Stage(*(values.astype(np.float32) for values in ((camera * tilt).as_matrix(), origin, half_size)))


def turn(rng: np.random.Generator, points: np.ndarray, leader: np.ndarray, largest_deg: float) -> np.ndarray:
    """Centre (B, N, T, K, 3) people and turn them about the vertical (PR), each as their (B, N) leader is."""
    scenes = np.arange(len(points))[:, None]
    centre = points[:, :, :, PELVIS].mean(2) * np.array((1, 1, 0), np.float32)
    angles = rng.uniform(-largest_deg, largest_deg, leader.shape)[scenes, leader]
    rotations = Rotation.from_euler("z", angles.reshape(-1, 1), degrees=True).as_matrix().astype(np.float32)
    flat = points.reshape(leader.size, -1, 3) - centre[scenes, leader].reshape(-1, 1, 3)
    return (flat @ rotations.swapaxes(1, 2)).reshape(points.shape)


def place(
    rng: np.random.Generator, points: np.ndarray, leader: np.ndarray, stage: Stage, spread_m: float
) -> tuple[np.ndarray, Stage]:
    """Shift (B, N, T, K, 3) people along the ground (PT) so that every root stays in view throughout.

    Each side of the view is a half-space, so a person's feasible shifts form a polygon. Where that would be empty
    the ground first moves away from the camera, and so no scene is thrown away. Returns points in the camera's axes.
    """
    count = len(points)
    normals = np.zeros((count, 5, 3), np.float32)
    normals[:, :4, :2] = ((1, 0), (-1, 0), (0, 1), (0, -1))
    normals[..., 2] = np.column_stack([stage.half_size.repeat(2, 1), np.ones(count)])
    slack = (stage.to_camera(points[:, :, :, PELVIS]) @ normals.swapaxes(1, 2)[:, None]).min(2)
    slack[..., 4] -= NEAREST_DEPTH_M + REACH_M
    retreat = np.maximum((-slack / normals[:, None, :, 2]).max((1, 2)) + 1e-3, 0)
    slack += retreat[:, None, None] * normals[:, None, :, 2]
    stage = Stage(
        stage.ground_to_camera, stage.origin + retreat[:, None] * np.array((0, 0, 1), np.float32), stage.half_size
    )
    scenes = np.arange(count)[:, None]
    np.minimum.at(slack, (scenes, leader), slack.copy())
    shift = np.zeros((*leader.shape, 3), np.float32)
    if spread_m > 0:
        slopes = (normals @ stage.ground_to_camera)[:, None, :, :2]
        # Some groups huddle and some scatter.
        spread = spread_m * rng.uniform(0.25, 1, (count, 1))
        shift[..., :2] = _draw_inside(rng, slopes, slack, spread, 2 * spread_m)[scenes, leader]
    return stage.to_camera(points + shift[:, :, None, None]), stage


def _draw_inside(
    rng: np.random.Generator, slopes: np.ndarray, slack: np.ndarray, spread: np.ndarray, limit: float
) -> np.ndarray:
    """Draw (B, N, 2) Gaussian shifts for which `slack + slopes @ shift` stays positive."""
    shift = np.zeros((*slack.shape[:2], 2))
    for axis in (1, 0) * SWEEPS:
        slope = slopes[..., axis]
        room = slack + slopes[..., 1 - axis] * shift[..., 1 - axis, None]
        bound = -room / np.where(slope == 0, 1, slope)
        low = np.where(slope > 0, bound, -limit).max(-1, initial=-limit)
        high = np.maximum(np.where(slope < 0, bound, limit).min(-1, initial=limit), low)
        shift[..., axis] = np.clip(spread * ndtri(rng.uniform(ndtr(low / spread), ndtr(high / spread))), low, high)
    return shift
