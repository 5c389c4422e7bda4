"""The camera's turn and zoom, from homographies of the background.

A camera that only turns and zooms moves the picture by `K' R K⁻¹`. Each frame's step is fitted on its own, all at
once, and the steps are then chained.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from monomocap.core.camera import Camera, CameraPath
from monomocap.core.rows import runs

# Steps are fitted on a grid that keeps off the border, where a lens bends most and a homography is least sure.
GRID = np.array([(x, y) for x in (0.15, 0.5, 0.85) for y in (0.15, 0.5, 0.85)])
# Over this time the errors of single frames cancel, while a zoom by hand keeps its direction.
ZOOM_WINDOW_S = 1.0
# Slower changes of scale (as a logarithm, each second), and smaller ones in all, are drift, focusing or sway.
SLOWEST_ZOOM = 0.01
SMALLEST_ZOOM = 0.05


def is_moving(steps: np.ndarray) -> np.ndarray:
    """Return (T,) where (T, 3, 3) homographies differ from the identity."""
    return (steps != np.eye(3)).any((1, 2))


def warped_grid(homographies: np.ndarray, image_size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return (N, G, 2) pixels spread over the image, and where (N, 3, 3) homographies take them."""
    grid = GRID * image_size
    projective = np.c_[grid, np.ones(len(grid))] @ homographies.swapaxes(1, 2)
    return np.broadcast_to(grid, (len(homographies), *grid.shape)), projective[..., :2] / projective[..., 2:]


def log_scale(homographies: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return the (N,) logarithm of `f' / f` in (N, 3, 3) homographies, whatever the lens and the turn.

    With a determinant of 1, the centre's projective depth is `cos(turn) (f' / f) ** (-2 / 3)`, and under the inverse
    it is `cos(turn) (f' / f) ** (2 / 3)`.
    """
    unit = homographies / np.cbrt(np.linalg.det(homographies))[:, None, None]
    forwards, backwards = (each[:, 2, :2] @ centre + each[:, 2, 2] for each in (unit, np.linalg.inv(unit)))
    return 0.75 * np.log(np.abs(backwards / forwards))


def find_zoom(scale_steps: np.ndarray, rate: float) -> np.ndarray:
    """Turn one shot's (T,) steps in the logarithm of scale into (T,) zoom, exactly 1 until a real zoom starts."""
    speed = uniform_filter1d(scale_steps, max(round(ZOOM_WINDOW_S * rate), 1), mode="constant") * rate
    kept = np.zeros_like(scale_steps)
    for direction in (1, -1):
        for run in runs(direction * speed > SLOWEST_ZOOM):
            if abs(scale_steps[run].sum()) > SMALLEST_ZOOM:
                kept[run] = scale_steps[run]
    return np.exp(np.cumsum(kept))


def fit_turns(
    homographies: np.ndarray, camera: Camera, zoom_before: np.ndarray, zoom_after: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (N, 3, 3) rotations closest to (N, 3, 3) homographies, and the (N,) pixels that they miss by."""
    still, each = CameraPath.still(camera, len(homographies)), np.arange(len(homographies))
    before, after = (
        replace(still, zoom=zoom).rays(pixels, each)
        for zoom, pixels in zip((zoom_before, zoom_after), warped_grid(homographies, camera.image_size), strict=True)
    )
    left, _, right = np.linalg.svd(after.swapaxes(1, 2) @ before)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    turns = left @ right
    turned = before @ turns.swapaxes(1, 2)
    miss = turned[..., :2] / turned[..., 2:] - after[..., :2] / after[..., 2:]
    return turns, np.sqrt(np.square(miss).sum(-1).mean(-1)) * camera.focal_px * zoom_after


def find_rotations(steps: np.ndarray, camera: Camera, zoom: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Turn one shot's (T, 3, 3) steps, the first of them the identity, into rotations from its first frame.

    `excess` holds the (T, 3) rotation vectors by which each step's turn is known to be too large.
    """
    moving = is_moving(steps)
    frames = np.flatnonzero(moving)
    # Scale that is no zoom is taken out too, or it would leak into the turn of an off-centre lens.
    zoom_after = zoom[frames - 1] * np.exp(log_scale(steps[frames], camera.intrinsics[:2, 2]))
    turns, _ = fit_turns(steps[frames], camera, zoom[frames - 1], zoom_after)
    chain = [np.eye(3)]
    for turn in Rotation.from_rotvec(-excess[frames]).as_matrix() @ turns:
        chain.append(turn @ chain[-1])
    return np.array(chain)[np.cumsum(moving)]
