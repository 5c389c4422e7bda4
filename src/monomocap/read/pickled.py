"""Reading the pickled dictionaries in VideoPose3D's npz files without running anything that they name.

Not even numpy is called by the pickle, because its constructors can be made to treat bytes as pointers. Stand-ins take
the pickle's arguments and build nothing but arrays of plain numbers.
"""

import pickle
import pickletools
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from monomocap.core.errors import InputError
from monomocap.core.limits import check_limit

# An array takes about 25 steps, and all of Human3.6M has 840 arrays.
MOST_STEPS = 100_000


class _Type:
    def __init__(self, code: str, *flags: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    """`numpy.asarray` gives its numbers."""

    def __init__(self, *placeholders: object) -> None:
        self.value: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        if kind.code.startswith("O") and shape == ():
            (self.value,) = data
        elif (dtype := np.dtype(kind.byte_order + kind.code)).kind in "biuf":
            self.value = np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")
        else:
            raise InputError("holds pickled arrays of other things than numbers, which are not opened")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype, copy=copy)


def _latin1(text: str, encoding: str) -> bytes:
    """Pickles of protocol 2 spell bytes as a call."""
    return text.encode("latin-1")


_STAND_INS = {
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy._core.multiarray._reconstruct": _Array,
    "numpy.ndarray": _Array,
    "numpy.dtype": _Type,
    "_codecs.encode": _latin1,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (called := f"{module}.{name}") not in _STAND_INS:
            raise InputError(f"its pickle would call {called!r}; only plain containers and arrays are opened")
        return _STAND_INS[called]


def unpickled(archive: zipfile.ZipFile, member: str) -> Any:
    """Return the containers in one member of an npz archive. Pass each array in them through `numpy.asarray`."""
    if f"{member}.npy" not in archive.namelist():
        raise InputError(f"lacks the array {member}")
    with archive.open(f"{member}.npy") as file:
        (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
        start = file.tell()
        try:
            # The unpickler makes room for whatever length or index it is told, so these are first seen to be real.
            for step, (code, argument, _) in enumerate(pickletools.genops(file)):
                check_limit(
                    max(step, int(argument or 0) if code.name.endswith("PUT") else 0), MOST_STEPS, "steps in its pickle"
                )
            file.seek(start)
            return _Unpickler(file).load().value
        except InputError:
            raise
        except (pickle.UnpicklingError, ValueError, TypeError, AttributeError, LookupError, OverflowError) as error:
            raise InputError(
                f"its array {member} is not a pickle of plain containers and arrays, or is damaged"
            ) from error


def read_pickled(path: Path, member: str) -> Any:
    """Open an archive for one of its pickled members."""
    with zipfile.ZipFile(path) as archive:
        return unpickled(archive, member)
