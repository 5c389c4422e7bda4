"""Finding a data set's files."""

from pathlib import Path

from monomocap.core import InputError
from monomocap.read.folders import name_parts


def find(folder: Path, pattern: str) -> list[Path]:
    """List what matches a pattern in a folder, or else in the one below that an archive unpacks to. 2 precedes 10."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = list(folder.glob(pattern)) or list(folder.glob(f"*/{pattern}"))
    if not paths:
        raise InputError(f"{folder}: holds no {pattern}")
    return sorted(paths, key=lambda path: [name_parts(Path(part)) for part in path.parts])
