"""Noticing that a file has changed or moved, without reading all of it."""

import hashlib
from pathlib import Path

from monomocap.core import InputError

# Past any header, so two recordings of one size differ within so much of their two ends.
SAMPLE_BYTES = 2**16
# Spread over a folder of frames, so many are not all empty.
SAMPLE_FILES = 8


def digest(value: object) -> str:
    """Return a short text that stands for a value."""
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _files(path: Path) -> list[Path]:
    return [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]


def stamp(path: Path) -> str:
    """Stand for the name, size and time of a file, or of those in a folder."""
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in _files(path)])


def identify(source: Path) -> dict[str, str]:
    """Describe an input: its `stamp` shows a change, and its `sample` finds it again after a move."""
    if not source.exists():
        raise InputError(f"{source}: no such file")
    try:
        files = _files(source)
        sizes = [file.stat().st_size for file in files]
        sample = digest((sizes, [_ends(file) for file in files[:: len(files) // SAMPLE_FILES + 1]]))
        return {"path": str(source.resolve()), "stamp": stamp(source), "sample": sample, "bytes": str(sum(sizes))}
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror})") from error


def _ends(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(SAMPLE_BYTES)
        file.seek(max(path.stat().st_size - SAMPLE_BYTES, 0))
        return head + file.read()
