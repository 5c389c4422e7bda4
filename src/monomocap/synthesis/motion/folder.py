"""Reading every motion file in a folder."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from monomocap.core.errors import InputError
from monomocap.read.folders import files_in
from monomocap.synthesis.motion.acclaim import read_amc
from monomocap.synthesis.motion.bvh import read_bvh
from monomocap.synthesis.motion.clips import Clip
from monomocap.synthesis.motion.corpus import read_corpus
from monomocap.synthesis.motion.held_out import TEST_FOLDERS

# Four fifths of CMU's trials were captured at this rate, the rest at 60.
AMC_FPS = 120


def read_motion(folder: Path, amc_fps: float = AMC_FPS) -> list[Clip]:
    """Read the clips of all motion files in a folder or, if it holds none itself, in its subfolders.

    Test folders are always read. A clip's name starts with its subfolders.
    """
    readers: dict[str, Callable[[Path], list[Clip]]] = {
        ".npz": read_corpus,
        ".amc": partial(read_amc, fps=amc_fps),
        ".bvh": read_bvh,
    }
    if not folder.is_dir():
        raise InputError(f"{folder}: {'is a file; give its folder' if folder.exists() else 'no such folder'}")
    clips = []
    for path in _motion_files(folder, readers):
        within = "".join(f"{part}/" for part in path.relative_to(folder).parent.parts)
        for clip in readers[path.suffix.lower()](path):
            clips.append(replace(clip, name=within + clip.name, partner=clip.partner and within + clip.partner))
    if not clips:
        raise InputError(
            f"{folder}: holds no motion files ({', '.join(readers)}); if it is a public data set, name that"
        )
    return clips


def _motion_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    below = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    own = [path for path in files_in(folder, suffixes) if path not in below]
    searched = [subfolder for subfolder in below if not own or subfolder.name.lower() in TEST_FOLDERS]
    return own + [path for subfolder in searched for path in _motion_files(subfolder, suffixes)]
