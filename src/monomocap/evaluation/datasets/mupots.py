"""MuPoTS-3D: `TS1` to `TS20`, each with `annot.mat` and `occlusion.mat`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from monomocap.core import InputError
from monomocap.evaluation.datasets import mpi
from monomocap.evaluation.datasets.files import find
from monomocap.evaluation.recording import Recording
from monomocap.read.parsing import parsing

# These were filmed in the studio at 30 frames a second, the others outdoors at 60.
STUDIO = ("TS1", "TS2", "TS3", "TS4", "TS5")


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Read every sequence that is there."""
    if training:
        raise InputError("MuPoTS-3D is for testing only; the papers train on MPI-INF-3DHP for it")
    return map(_read_sequence, find(folder, "TS*/annot.mat"))


def _read_sequence(path: Path) -> Recording:
    name = path.parent.name
    size, fps = (mpi.STUDIO_SIZE, 30) if name in STUDIO else (mpi.OUTDOOR_SIZE, 60)
    with parsing(path, "MuPoTS-3D's annotations"):
        cells = loadmat(path)["annotations"]
        frame, person = np.nonzero([[cell["isValidFrame"].item().item() for cell in row] for row in cells])
        valid, shape = cells[frame, person], (len(frame), len(mpi.JOINTS))
        pixels, points, universal = (
            np.array([cell[field].item().T for cell in valid], np.float32).reshape(*shape, axes)
            for field, axes in mpi.FIELDS
        )
        camera = mpi.fit_lens(points, pixels, size)
    hidden = None
    if (occlusion := path.with_name("occlusion.mat")).exists():
        with parsing(occlusion, "the occlusion labels of this sequence"):
            hidden = np.stack(loadmat(occlusion)["occlusion_labels"][frame, person]).reshape(shape) > 0
    rows = (frame, person, points / 1000, pixels, np.ones(len(frame), bool))
    return Recording(name, name, name, camera, fps, len(cells), mpi.JOINTS, *rows, universal / 1000, hidden)
