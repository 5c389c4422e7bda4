"""CMU Panoptic: a folder for each sequence, with its calibration and one JSON file of bodies a frame."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monomocap.core import Camera, InputError
from monomocap.evaluation.datasets.files import find
from monomocap.evaluation.recording import Recording
from monomocap.read.calibration import read_camera
from monomocap.read.parsing import parsing

CAMERAS = tuple(range(31))
USUAL_CAMERAS = (16, 30)
TEST_SEQUENCES = ("160422_haggling1", "160422_mafia2", "160422_ultimatum1", "160906_pizza1")
FPS, IMAGE_SIZE = 29.97, (1920, 1080)
# Joints that were not reconstructed have a confidence of -1 or 0; the owners' viewer draws those above this.
LEAST_CONFIDENCE = 0.1
# A distortion polynomial can fold points from far outside the view back into it; these are cut off before.
VIEW_MARGIN = 0.25

_PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_LIMBS = tuple(f"{side}_{part}" for side in ("left", "right") for part in _PARTS)
LAYOUTS = {
    "hdPose3d_stage1_coco19": ("neck", "nose", "pelvis", *_LIMBS, "left_eye", "left_ear", "right_eye", "right_ear"),
    "hdPose3d_stage1": ("neck", "head_top", "pelvis", *_LIMBS),
}
"""The folders of bodies, by preference. Older sequences, such as Mafia, have only the second."""
SCORED = ("neck", "nose", "head_top", "pelvis", *_LIMBS)


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Read the test sequences, or all others, through each HD camera."""
    for path in find(folder, "*/calibration_*.json"):
        if training != (path.parent.name in TEST_SEQUENCES):
            yield from _read_sequence(path, cameras or USUAL_CAMERAS)


def _read_sequence(calibration: Path, cameras: tuple[int, ...]) -> Iterator[Recording]:
    sequence = calibration.parent
    names, frames, frame, person, world = _read_bodies(sequence)
    activity = re.sub(r"^\d+_|\d+$", "", sequence.name).split("_")[0]
    for number in cameras:
        serial = f"00_{number:02}"
        # A `Camera` is only the lens; its entry also says where it stands.
        with parsing(calibration, "a Panoptic calibration"):
            entry = {each["name"]: each for each in json.loads(calibration.read_bytes())["cameras"]}[serial]
            rotation = np.reshape(entry["R"], (3, 3))
            points = ((world @ rotation.T + np.reshape(entry["t"], 3)) / 100).astype(np.float32)
        camera = read_camera(calibration, IMAGE_SIZE, serial)
        pixels = _visible_pixels(camera, points)
        shown = np.isfinite(pixels[:, names.index("pelvis"), 0])
        rows = (frame[shown], person[shown], points[shown], pixels[shown], shown[shown])
        name = f"{sequence.name}/hd_{serial}"
        yield Recording(name, activity, sequence.name, camera, FPS, frames, names, *rows, up=-rotation[:, 1])


def _read_bodies(sequence: Path) -> tuple[tuple[str, ...], int, np.ndarray, np.ndarray, np.ndarray]:
    """Return joint names, the number of frames, and (R,) frames, (R,) people and (R, J, 3) world centimetres."""
    layout = next((name for name in LAYOUTS if (sequence / name).is_dir()), None)
    if layout is None:
        raise InputError(f"{sequence}: holds no folder {' or '.join(LAYOUTS)}; unpack the sequence's 3D poses")
    names, bodies = LAYOUTS[layout], {}
    for path in find(sequence / layout, "body3DScene_*.json"):
        with parsing(path, "a frame of Panoptic's bodies"):
            frame = int(path.stem.removeprefix("body3DScene_"))
            for body in json.loads(path.read_bytes())["bodies"]:
                bodies[frame, int(body["id"])] = np.array(body[f"joints{len(names)}"], float).reshape(len(names), 4)
    rows, joints = np.array(list(bodies), int).reshape(-1, 2), np.reshape(list(bodies.values()), (-1, len(names), 4))
    world = np.where(joints[..., 3:] > LEAST_CONFIDENCE, joints[..., :3], np.nan)
    return names, frame + 1, rows[:, 0], rows[:, 1], world


def _visible_pixels(camera: Camera, points: np.ndarray) -> np.ndarray:
    points = np.where(points[..., 2:] > 0, points, np.nan)
    pixels, unbent = camera.project(points), Camera(camera.intrinsics, camera.image_size).project(points)
    inside = (np.abs(pixels / camera.image_size - 0.5) <= 0.5) & (
        np.abs(unbent / camera.image_size - 0.5) <= 0.5 + VIEW_MARGIN
    )
    return np.where(inside.all(-1, keepdims=True), pixels, np.nan).astype(np.float32)
