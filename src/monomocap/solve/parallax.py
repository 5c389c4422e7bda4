"""Telling a camera that travels from one that only turns, by what a turn cannot do to the picture.

In camera axes, a small step moves the picture of a plane by `I + [ω]x + t nᵀ`: the turn `ω`, and the travel `t` over
the plane's distance, with its normal `n`. A turn adds nothing to the symmetric part, which so gives `t nᵀ` away.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from monomocap.core.camera import Camera, CameraPath
from monomocap.solve.rotation import fit_turns, is_moving, warped_grid

# Travel is judged over about a stride, in which shake and rolling shutter cancel.
TRAVEL_WINDOW_S = 1.0
# Parallax, in longer sides a second, above the tracker's noise and a standing hand's sway.
LEAST_PARALLAX = 0.004
# The same for the stretch and shear, each second, of a floor or wall that fills the picture and so shows no parallax.
LEAST_STRAIN = 0.025
# A wide lens's distortion leaves this much of each behind for every longer side that the picture moves.
PARALLAX_FROM_DISTORTION = 0.05
STRAIN_FROM_DISTORTION = 0.1
# One badly tracked frame counts for no more than this many times the limit.
LOUDEST_FRAME = 3.0
# A wrong focal length fakes a travel of up to about half the turn; between these ratios it comes to be believed.
BELIEVED_TRAVEL = (0.4, 0.8)
# `t nᵀ` and `n tᵀ` look the same. The plane is the one seen in the lower middle of the picture, and the travel the
# more level one, which counts for this many times more.
TOWARDS_SCENERY = np.array([0, 0.2, 1])
LEVEL_WEIGHT = 2.0


def find_travel(steps: np.ndarray, parallax: np.ndarray, image_size: tuple[int, int], rate: float) -> np.ndarray:
    """Return (T,) where one shot's (T, 3, 3) steps and (T,) parallax are not those of a camera on a fixed point."""
    before, after = warped_grid(steps, image_size)
    drift = np.linalg.norm(_smoothed(after - before, rate), axis=-1).mean(-1)
    speed = maximum_filter1d(drift, _window(rate)) * rate / max(image_size)
    excess = parallax * rate / max(image_size) / (LEAST_PARALLAX + PARALLAX_FROM_DISTORTION * speed)
    # The stretch and shear at the picture's centre do not depend on the focal length.
    flow = _flow(steps, Camera.from_fov(90, image_size).intrinsics, rate) * rate
    strain = np.hypot(flow[:, 0, 0] - flow[:, 1, 1], flow[:, 0, 1] + flow[:, 1, 0])
    travelling = _smoothed(np.minimum(excess, LOUDEST_FRAME), rate) > 1
    travelling |= strain > LEAST_STRAIN + STRAIN_FROM_DISTORTION * speed
    return maximum_filter1d(travelling, _window(rate))


def false_turns(steps: np.ndarray, travelling: np.ndarray, camera: Camera, zoom: np.ndarray, rate: float) -> np.ndarray:
    """Return the (T, 3) rotation vectors that travel adds to a turn fitted to each of one shot's (T, 3, 3) steps.

    Walking sideways past a wall looks much like a pan, and over a floor like a pan with a roll.
    """
    excess = np.zeros((len(steps), 3))
    if not travelling.any():
        return excess
    # The excess of a stretch is spread over the frames in which the picture moved.
    frames = travelling & is_moving(steps)
    share = _smoothed(is_moving(steps).astype(float), rate)[frames, None]
    intrinsics = CameraPath.still(camera, len(steps)).intrinsics
    intrinsics[:, :2, :2] *= zoom[:, None, None]
    flow, intrinsics, zoom = _flow(steps, intrinsics, rate)[frames], intrinsics[frames], zoom[frames]

    def turn_of(motion: np.ndarray) -> np.ndarray:
        homographies = intrinsics @ (np.eye(3) + motion) @ np.linalg.inv(intrinsics)
        return Rotation.from_matrix(fit_turns(homographies, camera, zoom, zoom)[0]).as_rotvec()

    travel = _travel_part(flow)
    ratio = np.linalg.norm(travel, axis=(1, 2)) / np.maximum(np.linalg.norm(turn_of(flow), axis=1), 1e-12)
    excess[frames] = turn_of(travel) * np.interp(ratio, BELIEVED_TRAVEL, (0, 1))[:, None] / share
    return excess


def _window(rate: float) -> int:
    return max(round(TRAVEL_WINDOW_S * rate), 1)


def _smoothed(values: np.ndarray, rate: float) -> np.ndarray:
    return uniform_filter1d(values, _window(rate), axis=0)


def _flow(steps: np.ndarray, intrinsics: np.ndarray, rate: float) -> np.ndarray:
    """Return (T, 3, 3) `[ω]x + t nᵀ`, smoothed. Half a step less half its inverse has no second-order term."""
    motion = np.linalg.inv(intrinsics) @ steps @ intrinsics / np.cbrt(np.linalg.det(steps))[:, None, None]
    return _smoothed((motion - np.linalg.inv(motion)) / 2, rate)


def _travel_part(flow: np.ndarray) -> np.ndarray:
    """Return the (N, 3, 3) `t nᵀ` in (N, 3, 3) flows."""
    values, vectors = np.linalg.eigh(flow + flow.swapaxes(1, 2))
    lengths = np.sqrt(np.diff(values) / 2)
    across, along = vectors[..., 0] * lengths[:, :1], vectors[..., 2] * lengths[:, 1:]
    travels = np.stack([along + across, along - across])
    normals = travels[::-1]
    plausibility = np.abs(normals @ TOWARDS_SCENERY) - LEVEL_WEIGHT * np.abs(travels[..., 1])
    chosen = plausibility.argmax(0), np.arange(len(flow))
    return travels[chosen][:, :, None] * normals[chosen][:, None]
