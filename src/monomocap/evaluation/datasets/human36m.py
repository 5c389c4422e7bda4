"""Human3.6M as VideoPose3D prepares it, with the cameras in a `camera-parameters.json`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from monomocap.core import Camera, InputError, Keypoints
from monomocap.evaluation.datasets.files import find
from monomocap.evaluation.recording import Recording
from monomocap.read.keypoints.layouts import LAYOUTS
from monomocap.read.parsing import parsing
from monomocap.read.pickled import read_pickled

TRAINING_SUBJECTS, TEST_SUBJECTS = ("S1", "S5", "S6", "S7", "S8"), ("S9", "S11")
IMAGE_SIZES = {"54138969": (1000, 1002), "55011271": (1000, 1000), "58860488": (1000, 1000), "60457274": (1000, 1002)}
"""The cameras' serial numbers, in the order in which VideoPose3D counts them."""
CAMERAS = tuple(range(len(IMAGE_SIZES)))
FPS = 50

JOINTS = LAYOUTS["h36m17"]
_AMONG_32 = [0, 1, 2, 3, 6, 7, 8, 12, 13, 14, 15, 17, 18, 19, 25, 26, 27]
DETECTED_JOINTS = {"h36m": JOINTS, "coco": LAYOUTS["coco17"], "mpii": LAYOUTS["mpii16"]}
"""By the `layout_name` in a file of detections."""


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Read each action of the training or the test subjects through each camera."""
    path, calibration = find(folder, "data_3d_h36m.npz")[0], find(folder, "camera-parameters.json")[0]
    with parsing(path, "VideoPose3D's 3D poses"):
        poses = read_pickled(path, "positions_3d")
        takes = [
            (subject, str(action), np.asarray(world, np.float32).reshape(len(np.asarray(world)), 32, 3)[:, _AMONG_32])
            for subject in (TRAINING_SUBJECTS if training else TEST_SUBJECTS)
            for action, world in sorted(poses.get(subject, {}).items())
        ]
    del poses
    for subject, action, world in takes:
        for serial in (list(IMAGE_SIZES)[number] for number in cameras or CAMERAS):
            camera, rotation, shift_m = _read_camera(calibration, subject, serial)
            points = (world @ rotation.T + shift_m).astype(np.float32)
            frame, pixels = np.arange(len(points)), camera.project(points).astype(np.float32)
            rows = (frame, np.zeros_like(frame), points, pixels, np.ones(len(frame), bool))
            name, group = f"{subject}/{action}.{serial}", action.split(" ")[0]
            yield Recording(name, group, subject, camera, FPS, len(frame), JOINTS, *rows, up=rotation[:, 2])


def _read_camera(path: Path, subject: str, serial: str) -> tuple[Camera, np.ndarray, np.ndarray]:
    with parsing(path, "Human3.6M's cameras"):
        document = json.loads(path.read_bytes())
        lens, pose = document["intrinsics"][serial], document["extrinsics"][subject][serial]
        camera = Camera(lens["calibration_matrix"], IMAGE_SIZES[serial], lens["distortion"])
        return camera, np.reshape(pose["R"], (3, 3)), np.reshape(pose["t"], 3) / 1000


def open_detections(path: Path) -> Callable[[Recording], Keypoints]:
    """Open one of VideoPose3D's `data_2d_h36m_*.npz`, which holds the 2D joints of every recording."""
    with parsing(path, "VideoPose3D's 2D poses"):
        poses = read_pickled(path, "positions_2d")
        # The file of projected truth names no layout.
        layout = read_pickled(path, "metadata").get("layout_name", "h36m")
        if layout not in DETECTED_JOINTS:
            raise InputError(f"its layout {layout!r} is none of {', '.join(DETECTED_JOINTS)}")

    def detections(recording: Recording) -> Keypoints:
        action, _, serial = recording.name.partition("/")[2].rpartition(".")
        with parsing(path, f"VideoPose3D's 2D poses of {recording.name}"):
            points = np.asarray(poses[recording.subject][action][list(IMAGE_SIZES).index(serial)], np.float32)
            score = points[..., -1:] if points.shape[-1] > 2 else np.ones_like(points[..., :1])
            frame, size = np.arange(len(points)), recording.camera.image_size
            joints = np.concatenate([points[..., :2], score], -1)
            return Keypoints(joints, frame, frame / FPS, DETECTED_JOINTS[layout], size, np.zeros_like(frame))

    return detections
