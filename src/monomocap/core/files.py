"""Writing files whole or not at all, and naming the file in a complaint."""

import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from monomocap.core.errors import InputError

if sys.platform != "win32":
    import fcntl

SCRATCH_PREFIX = ".monomocap-partial-"


@contextmanager
def replacing(path: str | Path, only_if: Callable[[Path], bool] = lambda scratch: True) -> Iterator[Path]:
    """Yield an empty scratch file, with the same suffix, that takes the place of `path` once the block succeeds.

    It is thrown away instead if `only_if` does not hold for it.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent, int(time.monotonic()))
    scratch = path.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        with scratch.open("xb") as held:
            with suppress(OSError):  # Some network file systems have no locks.
                _lock(held)
            yield scratch
            if not only_if(scratch):
                return
            # Some file systems find that the disk is full only now.
            os.fsync(held.fileno())
            if sys.platform == "win32":
                held.close()
            scratch.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def _lock(file: IO[bytes]) -> None:
    """Mark a file as in use until it is closed or the process dies. Windows removes no open file anyway."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@lru_cache
def _remove_abandoned(folder: Path, second: int) -> None:
    """Remove what killed processes left. The cache lists a folder once a second, not once for each of its files."""
    for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            with scratch.open("r+b") as file:
                _lock(file)
            scratch.unlink()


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
