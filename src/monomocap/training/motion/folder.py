"""Reading every motion file in a folder."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from monomocap.core.errors import InputError
from monomocap.read.folders import files_in
from monomocap.training.motion.acclaim import read_amc
from monomocap.training.motion.bvh import read_bvh
from monomocap.training.motion.clips import Clip
from monomocap.training.motion.corpus import read_corpus

# Four fifths of CMU's trials were captured at this rate, the rest at 60.
AMC_FPS = 120


def read_motion(folder: Path, amc_fps: float = AMC_FPS) -> list[Clip]:
    """Read the clips of all motion files in a folder or, if it holds none itself, in its subfolders."""
    readers: dict[str, Callable[[Path], list[Clip]]] = {
        ".npz": read_corpus,
        ".amc": partial(read_amc, fps=amc_fps),
        ".bvh": read_bvh,
    }
    if not folder.is_dir():
        raise InputError(f"{folder}: {'is a file; give its folder' if folder.exists() else 'no such folder'}")
    clips = [clip for path in _motion_files(folder, readers) for clip in readers[path.suffix.lower()](path)]
    if not clips:
        raise InputError(
            f"{folder}: holds no motion files ({', '.join(readers)}); for a data set, name it in the recipe's [data]"
        )
    return clips


def _motion_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    below = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    own = [path for path in files_in(folder, suffixes) if path not in below]
    return own or [path for subfolder in below for path in _motion_files(subfolder, suffixes)]
