"""Composed scenes as files: what a detector would report, the lens, the truth, and a picture."""

from pathlib import Path

import cv2
import numpy as np

from monomocap.core import Camera, Progress, silent
from monomocap.core.files import replacing
from monomocap.synthesis.motion.clips import Motion
from monomocap.synthesis.scenes.filming import film
from monomocap.synthesis.scenes.options import SceneOptions
from monomocap.training.scene_picture import draw_scenes

# More scenes than this would be too small to make out.
PICTURED = 8


def write_scenes(
    motion: Motion,
    options: SceneOptions,
    out: Path,
    shape: tuple[int, int, int],
    seed: int = 0,
    progress: Progress = silent,
) -> Path:
    """Write a folder for each of (scenes, people, frames), and return the path of a picture of the first few.

    A scene follows from the seed and its number, however many there are.
    """
    count, people, frames = shape
    pictured = []
    for number in range(1, count + 1):
        keypoints, truth = film(np.random.default_rng([seed, number]), motion, options, people, frames)
        name = f"scene_{number:04}"
        keypoints.save(out / name / "keypoints.npz")
        truth.save(out / name / "truth.npz")
        _write_camera(truth.camera(), out / name / "camera.yml")
        if number <= PICTURED:
            pictured.append((name, keypoints, truth))
        progress("Composing", number, count)
    return draw_scenes(pictured, out / "scenes.png")


def _write_camera(camera: Camera, path: Path) -> None:
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", camera.image_size[0])
    storage.write("image_height", camera.image_size[1])
    storage.write("camera_matrix", camera.intrinsics)
    storage.write("distortion_coefficients", camera.distortion[None])
    with replacing(path) as scratch:
        scratch.write_text(storage.releaseAndGetString())
