"""Finding a data set's files, and turning whatever is wrong with one into a line that names it."""

import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scipy.io.matlab import MatReadError

from monomocap.core import InputError
from monomocap.core.files import blaming, check_file
from monomocap.read.folders import name_parts

_LAYOUT_FAULTS = (LookupError, TypeError, ValueError, AttributeError, NotImplementedError)
_DAMAGE = (OSError, EOFError, MatReadError, zlib.error, zipfile.BadZipFile, pickle.UnpicklingError)


def find(folder: Path, pattern: str) -> list[Path]:
    """List what matches a pattern in a folder, or else in the one below that an archive unpacks to. 2 precedes 10."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = list(folder.glob(pattern)) or list(folder.glob(f"*/{pattern}"))
    if not paths:
        raise InputError(f"{folder}: holds no {pattern}")
    return sorted(paths, key=lambda path: [name_parts(Path(part)) for part in path.parts])


@contextmanager
def parsing(path: Path, what: str) -> Iterator[None]:
    """Report any failure of the block as the file not being `what`."""
    check_file(path)
    with blaming(path):
        try:
            yield
        except InputError:
            raise
        except _LAYOUT_FAULTS + _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"not {what}, or damaged: {cause}") from error
