"""MPI-INF-3DHP: `TS1/annot_data.mat` and so on for testing, `S1/Seq1/annot.mat` and so on for training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from monomocap.core.extras import needing_extras
from monomocap.evaluation.datasets import mpi
from monomocap.evaluation.datasets.files import find
from monomocap.evaluation.recording import Recording
from monomocap.read.parsing import parsing

CAMERAS = tuple(range(14))
OUTDOORS = ("TS5", "TS6")
# The owners list these takes at 50 frames a second and the rest at 25. The test files state no rate; 25 is assumed.
FAST_TAKES = ("S1/Seq2", "S3/Seq1", "S3/Seq2", "S5/Seq1", "S5/Seq2")
TRAINING_JOINTS = (
    *("spine3", "spine4", "spine2", "spine", "pelvis", "neck", "head", "head_top"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("clavicle", "shoulder", "elbow", "wrist", "hand")),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("hip", "knee", "ankle", "foot", "toe")),
)


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Read the test sequences, or each training take through each camera."""
    if training:
        for path in find(folder, "S*/Seq*/annot.mat"):
            yield from _read_take(path, cameras or CAMERAS)
    else:
        yield from map(_read_test, find(folder, "TS*/annot_data.mat"))


def _read_test(path: Path) -> Recording:
    with needing_extras():
        import h5py

    name = path.parent.name
    with parsing(path, "MPI-INF-3DHP's test annotations"), h5py.File(path) as file:
        valid = file["valid_frame"][()].ravel() > 0
        arrays = [file[field][()].reshape(len(valid), len(mpi.JOINTS), axes) for field, axes in mpi.FIELDS]
        return _recording(name, name, name, 25, valid, *arrays)


def _read_take(path: Path, cameras: tuple[int, ...]) -> Iterator[Recording]:
    subject, take = path.parts[-3], "/".join(path.parts[-3:-1])
    joints = [TRAINING_JOINTS.index(name) for name in mpi.JOINTS]
    with parsing(path, "MPI-INF-3DHP's training annotations"):
        fields = loadmat(path)
        for camera in cameras:
            arrays = [
                fields[field][camera, 0].reshape(-1, len(TRAINING_JOINTS), axes)[:, joints]
                for field, axes in mpi.FIELDS
            ]
            fps, valid = 50 if take in FAST_TAKES else 25, np.ones(len(arrays[0]), bool)
            yield _recording(f"{take}/video_{camera}", take, subject, fps, valid, *arrays)


def _recording(name: str, group: str, subject: str, fps: float, valid: np.ndarray, *arrays: np.ndarray) -> Recording:
    pixels, points, universal = (values.astype(np.float32) for values in arrays)
    camera = mpi.fit_lens(points[valid], pixels[valid], mpi.OUTDOOR_SIZE if name in OUTDOORS else mpi.STUDIO_SIZE)
    rows = (np.arange(len(valid)), np.zeros(len(valid), int), points / 1000, pixels, valid)
    return Recording(name, group, subject, camera, fps, len(valid), mpi.JOINTS, *rows, universal / 1000)
