"""Reading npz archives within the limits and without running their code, and writing our own."""

import io
import json
import math
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from monomocap.core import limits
from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.files import blaming, check_file, replacing
from monomocap.core.limits import check_limit, check_nesting

FORMAT_VERSION = 1

# Python unpacks the other methods of compression without a bound, whatever size the archive states.
NUMPY_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# NumPy itself refuses a header of more than 10,000 bytes, but only after reading it.
HEADER_BYTES = 2**14
# A small file can unpack to more frame numbers than a quick refusal has the memory for.
ROWS_AT_ONCE = 2**22
# The members of our own archives that describe the others, and so are read first.
DESCRIPTIONS = ("format_version", "metadata", "image_size", "joint_names")
# The axis of a member that has a limit, that limit, and what it counts.
LIMITED_AXES = {
    "timestamps": (0, limits.FRAMES, "frames"),
    "joint_names": (0, limits.JOINTS, "joints"),
    "keypoints": (1, limits.JOINTS, "joints"),
    "positions": (1, limits.JOINTS, "joints"),
}


class Member(NamedTuple):
    """An array that has not been read yet."""

    entry: zipfile.ZipInfo
    shape: tuple[int, ...]
    dtype: np.dtype
    header_bytes: int

    @property
    def bytes(self) -> int:
        """Its size in memory. An empty axis counts as one, since work is still done along the others."""
        return math.prod(max(length, 1) for length in self.shape) * max(self.dtype.itemsize, 1)


@contextmanager
def open_archive(path: Path, methods: tuple[int, ...] = NUMPY_METHODS) -> Iterator[zipfile.ZipFile]:
    """Open an npz archive whose unpacked size is within the limit. Damage found inside the block is our own error."""
    check_file(path)
    with blaming(path), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
                check_limit(sum(entry.file_size for entry in entries), limits.UNPACKED_BYTES, "bytes when unpacked")
                if any(entry.compress_type not in methods for entry in entries):
                    raise InputError("is compressed in a way that NumPy does not write")
                yield archive
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise InputError(f"not an npz archive, or cut short ({error})") from error
        except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
            raise InputError("holds pickled objects or damaged arrays, which are not opened") from error


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read every array of an npz archive of training data, which may be packed with bzip2 as the corpus is."""
    with open_archive(path, (*NUMPY_METHODS, zipfile.ZIP_BZIP2)) as archive:
        return {name: read_member(archive, member) for name, member in list_members(archive).items()}


def read_record(path: Path, required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Any]:
    """Read the named members of one of our own archives, with its `metadata` parsed."""
    with open_archive(path) as archive:
        members = list_members(archive)
        for name, (axis, limit, what) in LIMITED_AXES.items():
            if name in members and axis < len(members[name].shape):
                check_limit(members[name].shape[axis], limit, what)
        present = [name for name in DESCRIPTIONS if name in members]
        for name in present:
            check_limit(members[name].bytes, limits.DESCRIPTION_BYTES, f"bytes of {name}")
        described = {name: read_member(archive, members[name]) for name in present}
        _check_version(described.get("format_version", np.array(FORMAT_VERSION)))
        if missing := [name for name in required if name not in members]:
            raise InputError(f"lacks the arrays {', '.join(missing)}")
        metadata = _parsed(str(described.get("metadata", "{}")))
        if "image_size" in described:
            checked_image_size(described["image_size"])
        if "frame" in required:
            _check_crowd(archive, members["frame"])
        record = {name: read_member(archive, members[name]) for name in required + optional if name in members}
        return record | {"metadata": metadata}


def write_record(path: str | Path, record: Mapping[str, Any]) -> None:
    """Write the members that are not None as one of our own archives."""
    arrays = {name: value for name, value in record.items() if value is not None}
    arrays |= {"metadata": json.dumps(record["metadata"]), "format_version": FORMAT_VERSION}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def list_members(archive: zipfile.ZipFile) -> dict[str, Member]:
    """Read the arrays' headers, and refuse those that promise too much."""
    members = {}
    for entry in archive.infolist():
        if entry.filename.endswith(".npy"):
            with archive.open(entry) as file:
                start = io.BytesIO(file.read(HEADER_BYTES))
            old = np.lib.format.read_magic(start) == (1, 0)
            shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
                start
            )
            members[entry.filename.removesuffix(".npy")] = Member(entry, shape, dtype, start.tell())
    check_limit(sum(member.bytes for member in members.values()), limits.UNPACKED_BYTES, "bytes when unpacked")
    return members


def read_member(archive: zipfile.ZipFile, member: Member) -> np.ndarray:
    """Read one array, refusing pickles."""
    with archive.open(member.entry) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    # NumPy would make strings of any numbers, on which Python itself then fails.
    if array.dtype.kind == "U" and (np.frombuffer(array.tobytes(), array.dtype.str[0] + "u4") > sys.maxunicode).any():
        raise InputError(f"{member.entry.filename[:40]!r} holds damaged text")
    return array


def _check_version(stated: np.ndarray) -> None:
    version = stated.item() if stated.size == 1 else None
    if not isinstance(version, int | float) or not version >= FORMAT_VERSION:
        raise InputError(f"format_version must be {FORMAT_VERSION}, not {str(stated)[:20]!r}")
    if version != FORMAT_VERSION:
        raise InputError(
            f"format version {version} is newer than this monomocap, which reads {FORMAT_VERSION}; upgrade it"
        )


def _parsed(metadata: str) -> dict[str, Any]:
    try:
        parsed = json.loads(metadata)
    except RecursionError as error:
        raise InputError(f"has metadata nested deeper than the limit of {limits.NESTING} levels") from error
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise InputError("metadata is not a JSON object")
    check_nesting(parsed)
    return parsed


def _check_crowd(archive: zipfile.ZipFile, frame: Member) -> None:
    """Count the people of each frame piece by piece, before the rows themselves are unpacked."""
    if frame.dtype.kind not in "biuf":
        raise InputError("frame must hold numbers")
    people = np.zeros(limits.FRAMES, np.int32)
    with archive.open(frame.entry) as file:
        file.read(frame.header_bytes)
        while piece := file.read(ROWS_AT_ONCE * frame.dtype.itemsize):
            numbers, counts = np.unique(np.frombuffer(piece, frame.dtype), return_counts=True)
            if (outside := ~((numbers >= 0) & (numbers.astype(float) < limits.FRAMES))).any():
                raise InputError(f"frame {numbers[outside][0]} is outside the timestamps, which count from 0")
            people[numbers := numbers.astype(np.int64)] += counts
            check_limit(int(people[numbers].max()), limits.PEOPLE_PER_FRAME, "people in one frame")
