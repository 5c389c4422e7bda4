"""Writing files whole or not at all, and reading npz archives without running their code."""

import json
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core.errors import InputError

FORMAT_VERSION = 1


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that takes the place of `path` once the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_file(path: Path) -> None:
    """Refuse a path that is not a file with something in it."""
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")


@contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """Put a file's name before any complaint about input that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read every member of an npz archive."""
    check_file(path)
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return {name: np.asarray(archive[name]) for name in archive.files}
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not an npz archive, or cut short ({error})") from error
    except ValueError as error:
        raise InputError(f"{path}: holds pickled objects or damaged arrays, which are not opened") from error


def read_record(path: Path, required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Any]:
    """Read the named members of one of our own archives, with its `metadata` parsed."""
    arrays = read_arrays(path)
    version = arrays.get("format_version", np.array(FORMAT_VERSION)).tolist()
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} is unknown to this monomocap; upgrade it")
    if missing := [name for name in required if name not in arrays]:
        raise InputError(f"{path}: lacks the arrays {', '.join(missing)}")
    record: dict[str, Any] = {name: arrays[name] for name in required + optional if name in arrays}
    try:
        return record | {"metadata": dict(json.loads(str(arrays.get("metadata", "{}"))))}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: metadata is not a JSON object") from error


def write_record(path: str | Path, record: Mapping[str, Any]) -> None:
    """Write the members that are not None as one of our own archives."""
    arrays = {name: value for name, value in record.items() if value is not None}
    arrays |= {"metadata": json.dumps(record["metadata"]), "format_version": FORMAT_VERSION}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
