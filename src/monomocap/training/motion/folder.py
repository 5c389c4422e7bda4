"""Reading every motion file in a folder."""

from pathlib import Path

from monomocap.core.errors import InputError
from monomocap.training.motion.clips import Clip
from monomocap.training.motion.corpus import read_corpus

READERS = {".npz": read_corpus}


def read_motion(folder: Path) -> list[Clip]:
    """Read the clips of all motion files in a folder."""
    clips = [clip for path in sorted(folder.glob("*.npz")) for clip in READERS[path.suffix.lower()](path)]
    if not clips:
        raise InputError(f"{folder}: holds no motion files ({', '.join(READERS)})")
    return clips
