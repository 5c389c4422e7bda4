"""Turning whatever a library or an index finds wrong with a file into a line that names the file."""

import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scipy.io.matlab import MatReadError

from monomocap.core import InputError
from monomocap.core.files import blaming, check_file

_LAYOUT_FAULTS = (LookupError, TypeError, ValueError, AttributeError, NotImplementedError)
_DAMAGE = (OSError, EOFError, MatReadError, zlib.error, zipfile.BadZipFile, pickle.UnpicklingError)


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
