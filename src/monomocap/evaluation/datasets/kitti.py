"""KITTI's object benchmark: `label_2` and `calib`, with one text file for each photograph."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.evaluation.datasets.files import find
from monomocap.evaluation.recording import Recording
from monomocap.read.calibration import read_camera
from monomocap.read.calibration.kitti import LINE
from monomocap.read.parsing import parsing

# The photographs differ from this by a few pixels from day to day, which changes no ray.
IMAGE_SIZE = (1242, 375)
FPS = 10
# After its type, a label has: truncation, occlusion, alpha, the box, the size, the middle of the base, and the heading.
_BOX, _HEIGHT, _BASE, _NUMBERS = slice(3, 7), 7, slice(10, 13), 14


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Read each photograph with pedestrians: those in `ImageSets/train.txt` or `val.txt`.

    Without its list the test part is every photograph, so training needs both lists.
    """
    labels = find(folder, "label_2/*.txt")
    listing = folder / "ImageSets" / ("train.txt" if training else "val.txt")
    if training and not (listing.exists() and listing.with_name("val.txt").exists()):
        raise InputError(f"{listing.parent}: needs train.txt and val.txt, or the test photographs would be trained on")
    if listing.exists():
        with parsing(listing, "a list of photographs"):
            chosen = set(listing.read_text("utf-8-sig").split())
        labels = [path for path in labels if path.stem in chosen]
    for path in labels:
        if len(people := _read_pedestrians(path)):
            camera, shift = _read_calibration(path.parents[1] / "calib" / path.name)
            centres = people[:, _BASE] + shift - people[:, [_HEIGHT]] * (0, 0.5, 0)
            person = np.arange(len(people))
            no_pixels = np.full((len(people), 1, 2), np.nan, np.float32)
            rows = (0 * person, person, centres[:, None].astype(np.float32), no_pixels, person >= 0)
            name = path.stem
            yield Recording(name, "pedestrians", name, camera, FPS, 1, ("pelvis",), *rows, boxes=people[:, _BOX])


def _read_pedestrians(path: Path) -> np.ndarray:
    with parsing(path, "KITTI's labels"):
        lines = [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        numbers = np.array([line[1:] for line in lines], float).reshape(len(lines), _NUMBERS)
        return numbers[[line[0].lower() == "pedestrian" for line in lines]]


def _read_calibration(path: Path) -> tuple[Camera, np.ndarray]:
    """Return the left colour camera, and the shift into its axes from those of the labels."""
    camera = read_camera(path, IMAGE_SIZE, "P2")
    # A `Camera` is only the lens; the projection's last column says where it stands.
    with parsing(path, "KITTI's calibration"):
        lines = {key.upper() + number: rest for key, number, rest in LINE.findall(path.read_text("utf-8-sig"))}
        return camera, np.linalg.solve(camera.intrinsics, np.array(lines["P2"].split(), float)[3::4])
