"""The files of a folder, in the order in which a person would number them."""

import re
from collections.abc import Collection
from pathlib import Path


def text_parts(name: str) -> list[str | int]:
    """Split a name into its words and numbers: `cam2_10.png` gives cam, 2, _, 10, .png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.lower()))]


def name_parts(path: Path) -> list[str | int]:
    """Split a file's name into its words and numbers."""
    return text_parts(path.name)


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files with these lower-case suffixes, 2 before 10. Hidden ones, as macOS leaves, are left out."""
    files = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return sorted(files, key=lambda path: (name_parts(path), path.name))
