"""The lens, and the camera's path as far as the background shows it."""

from dataclasses import replace

import numpy as np

from monomocap.core.camera import Camera, CameraPath
from monomocap.core.errors import InputError
from monomocap.core.keypoints import Keypoints
from monomocap.core.rows import frame_rate, groups
from monomocap.solve.parallax import false_turns, find_travel
from monomocap.solve.rotation import find_rotations, find_zoom, fit_turns, is_moving, log_scale

# Phones film across 60 to 75 degrees, webcams a little more, and cameras with a zoom lens usually less.
GUESSED_FOV_DEG = 62.0
# Nine lenses in ten then lie between 47 and 80 degrees.
GUESS_SPREAD = 0.2
# Tags are rounded to a millimetre, and stabilisation crops up to a tenth of the picture without saying so.
METADATA_SPREAD = 0.06
# Distortion and rolling shutter bias a pan's evidence by about this much, however consistent it is.
PAN_SPREAD = 0.1

# A pan shows the lens by the way it stretches the picture, once that has moved by this share of its longer side.
SWEEP_LENGTH = 0.1
# A single sweep has nothing to be checked against, and more than these add nothing but time.
LEAST_SWEEPS, MOST_SWEEPS = 2, 200
PAN_FOV_DEG = (12.0, 120.0)
FOCAL_STEP = 0.02
# A sweep counts if a lens a quarter longer or shorter misses by this many times more than the best one,
SHARPNESS = 2.0
FOCAL_CONTRAST = 0.22
# where the best is taken to miss by no less than the tracker's noise, as a share of the longer side.
LEAST_MISS = 3e-4
# Sweeps that scatter by more than this, in the logarithm of the focal length, saw something other than a pan.
SWEEP_SCATTER = 0.12


def find_camera_path(keypoints: Keypoints, camera: Camera | None = None, fov: float | None = None) -> CameraPath:
    """Choose the lens and follow the camera through each shot.

    The lens is, by preference, `camera`, `fov` (degrees across the longer side), the file's own metadata, the
    evidence of a pan, or a guess. It is the lens of each shot's first frame.
    """
    size, frames = keypoints.image_size, len(keypoints.timestamps)
    path = _stated_lens(keypoints, camera, fov)
    if keypoints.background is None:
        return path
    steps = keypoints.background.copy()
    steps[np.diff(keypoints.shot, prepend=-1) != 0] = np.eye(3)
    if not np.isfinite(steps).all() or (np.linalg.det(steps) == 0).any():
        raise InputError("background must hold finite homographies that can be inverted")
    moving_shots = set(keypoints.shot[is_moving(steps)].tolist())
    shots = [rows for shot, rows in groups(keypoints.shot) if shot in moving_shots]
    parallax = np.zeros(frames) if keypoints.parallax is None else np.nan_to_num(keypoints.parallax)
    rate = frame_rate(keypoints.timestamps)

    for rows in shots:
        path.may_travel[rows] = find_travel(steps[rows], parallax[rows], size, rate)
        # Walking forwards enlarges the picture too.
        scale_steps = np.where(path.may_travel[rows], 0, log_scale(steps[rows], path.camera.intrinsics[:2, 2]))
        path.zoom[rows] = find_zoom(scale_steps, rate)
    if path.lens_source == "guess":
        path = _with_pan_lens(path, steps, shots)
    for rows in shots:
        excess = false_turns(steps[rows], path.may_travel[rows], path.camera, path.zoom[rows], rate)
        path.steady_to_camera[rows] = find_rotations(steps[rows], path.camera, path.zoom[rows], excess)
    return path


def _stated_lens(keypoints: Keypoints, camera: Camera | None, fov: float | None) -> CameraPath:
    size, frames = keypoints.image_size, len(keypoints.timestamps)
    if camera is not None:
        return CameraPath.still(camera, frames)
    if fov is not None:
        return CameraPath.still(Camera.from_fov(fov, size), frames, "fov")
    if isinstance(tagged := keypoints.metadata.get("fov_deg"), int | float):
        return CameraPath.still(Camera.from_fov(tagged, size), frames, "metadata", METADATA_SPREAD)
    return CameraPath.still(Camera.from_fov(GUESSED_FOV_DEG, size), frames, "guess", GUESS_SPREAD)


def _sweeps(steps: np.ndarray, travelling: np.ndarray, size: tuple[int, int]) -> list[tuple[int, np.ndarray]]:
    """Chain one shot's steps into long moves on a fixed point: the frame each starts in, and its homography."""
    sweeps, first, chain = [], 0, np.eye(3)
    centre = np.array([size[0] / 2, size[1] / 2, 1])
    for frame in np.flatnonzero(is_moving(steps)).tolist():
        chain = steps[frame] @ chain
        x, y, depth = chain @ centre
        if travelling[frame]:
            first, chain = frame, np.eye(3)
        elif np.hypot(x / depth - centre[0], y / depth - centre[1]) > SWEEP_LENGTH * max(size):
            sweeps.append((first, chain))
            first, chain = frame, np.eye(3)
    return sweeps


def _with_pan_lens(path: CameraPath, steps: np.ndarray, shots: list[np.ndarray]) -> CameraPath:
    """Replace the guessed lens with the one that makes the sweeps pure turns, if they leave no doubt of it."""
    size, centre = path.camera.image_size, path.camera.intrinsics[:2, 2]
    by_shot = [(rows, _sweeps(steps[rows], path.may_travel[rows], size)) for rows in shots]
    sweeps = [(rows[first], homography) for rows, found in by_shot for first, homography in found]
    # Other shots may come from other cameras.
    if not sweeps or sum(len(rows) for rows, found in by_shot if found) < len(steps) / 2:
        return path
    firsts, homographies = map(np.array, zip(*sweeps[:: 1 + len(sweeps) // MOST_SWEEPS], strict=True))
    longest, shortest = (Camera.from_fov(fov, size).focal_px / path.camera.focal_px for fov in PAN_FOV_DEG)
    log_factors = np.arange(np.log(shortest), np.log(longest), FOCAL_STEP)
    before = path.zoom[firsts, None] * np.exp(log_factors)
    after = before * np.exp(log_scale(homographies, centre))[:, None]
    tried = np.repeat(homographies, len(log_factors), 0)
    miss = fit_turns(tried, path.camera, before.ravel(), after.ravel())[1].reshape(before.shape) / max(size)

    best, each, offset = miss.argmin(1), np.arange(len(miss)), round(FOCAL_CONTRAST / FOCAL_STEP)
    beside = miss[each[:, None], np.clip(best[:, None] + [-offset, offset], 0, len(log_factors) - 1)].min(1)
    sharp = beside > SHARPNESS * np.maximum(miss[each, best], LEAST_MISS)
    if sharp.sum() < max(LEAST_SWEEPS, len(sharp) / 2):
        return path
    log_factor = np.median(log_factors[best[sharp]])
    scatter = float(np.sqrt(np.square(log_factors[best[sharp]] - log_factor).mean()))
    if scatter > SWEEP_SCATTER:
        return path
    intrinsics = path.camera.intrinsics.copy()
    intrinsics[:2, :2] *= np.exp(log_factor)
    spread = float(np.hypot(PAN_SPREAD, scatter))
    return replace(path, camera=Camera(intrinsics, size), lens_source="pan", focal_spread=spread)
