"""The data sets: how each is read, and how it is scored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from monomocap.core import InputError, Keypoints
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.evaluation import matching
from monomocap.evaluation.datasets import human36m, kitti, motion, mpi, mpi_inf_3dhp, mupots, panoptic
from monomocap.evaluation.recording import Recording
from monomocap.evaluation.scoring import Protocol


@dataclass(frozen=True)
class Dataset:
    """A reader and its protocol."""

    title: str
    read: Callable[[Path, bool, tuple[int, ...]], Iterator[Recording]]
    protocol: Protocol
    test_recordings: int | None
    """How many the whole test set has with the usual cameras."""
    cameras: tuple[int, ...] = ()
    """Those that can be chosen."""
    open_detections: Callable[[Path], Callable[[Recording], Keypoints]] | None = None
    """Opens one file that holds the detections of every recording."""

    def recordings(self, folder: Path, training: bool = False, cameras: tuple[int, ...] = ()) -> Iterator[Recording]:
        """Read the test or the training part, one recording at a time."""
        if unknown := set(cameras) - set(self.cameras):
            choice = f"its cameras are 0 to {self.cameras[-1]}" if self.cameras else "there is no choice of cameras"
            raise InputError(f"{self.title} has no camera {unknown.pop()}; {choice}")
        empty = True
        for recording in self.read(folder, training, tuple(dict.fromkeys(cameras))):
            if recording.valid.any():
                empty = False
                yield recording
        if empty:
            raise InputError(f"{folder}: holds nobody of {self.title}'s {'training' if training else 'test'} part")


DATASETS = {
    # A motion file's other joints are partly our own guesses.
    "motion": Dataset("Composed scenes", motion.read, Protocol(LIMB_JOINTS, matching.by_joints), None),
    "mupots": Dataset("MuPoTS-3D", mupots.read, Protocol(mpi.SCORED, matching.by_joints, true_bones=mpi.BONES), 20),
    "mpi-inf-3dhp": Dataset(
        "MPI-INF-3DHP", mpi_inf_3dhp.read, Protocol(mpi.SCORED, matching.nearest, pooled=True), 6, mpi_inf_3dhp.CAMERAS
    ),
    "panoptic": Dataset(
        "CMU Panoptic", panoptic.read, Protocol(panoptic.SCORED, matching.by_joints), 8, panoptic.CAMERAS
    ),
    "human36m": Dataset(
        "Human3.6M",
        human36m.read,
        Protocol(human36m.JOINTS, matching.nearest),
        236,
        human36m.CAMERAS,
        human36m.open_detections,
    ),
    "kitti": Dataset("KITTI", kitti.read, Protocol(("pelvis",), matching.by_boxes), None),
}


def find_dataset(name: str) -> Dataset:
    """Look a data set up by its name."""
    if name.lower() not in DATASETS:
        raise InputError(f"the data set must be one of {', '.join(DATASETS)}, not {name!r}")
    return DATASETS[name.lower()]
