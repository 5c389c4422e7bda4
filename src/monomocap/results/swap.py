"""Replacing a folder's results as one set.

The new files are written aside. Then the old ones move out, the capture first, and the new ones move in, the capture
and the record last. So a capture only ever stands beside the files that go with it. Whoever holds the folder next
undoes a move that was cut short.
"""

import filecmp
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from monomocap.core import MonomocapError
from monomocap.results.record import CAPTURE, KEYPOINTS, RECORD, Record

LOCK, ASIDE, OUTDATED = ".monomocap.lock", ".monomocap.aside", "outdated"
# Long enough for the process of a lost cluster worker to end.
LOCK_WAIT_S = 10.0


@contextmanager
def holding(folder: Path, wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
    """Keep other processes out of the folder, and leave it in order however the block ends."""
    try:
        lock = FileLock(folder / LOCK).acquire(wait_s)
    except Timeout as error:
        raise MonomocapError(f"{folder}: another monomocap is writing here") from error
    with lock:
        _settle(folder)
        try:
            yield
        finally:
            _settle(folder)


@contextmanager
def aside(folder: Path) -> Iterator[Path]:
    """Yield an empty place to write to, inside a folder that is held."""
    try:
        (folder / ASIDE / "new").mkdir(parents=True)
        yield folder / ASIDE / "new"
    except OSError as error:
        cause = error.strerror or error
        raise MonomocapError(f"{folder}: cannot be written to ({cause}); what it held is unchanged") from error
    finally:
        _settle(folder)


def swap_in(folder: Path, write: Callable[[Path], tuple[list[Path], Record]]) -> tuple[list[Path], list[str]]:
    """Move into a held folder what `write` makes in an empty one. It returns its files, and the record to keep.

    Exports of another capture, and what stands in the way without being ours, are kept in `OUTDATED`. Returns the new
    files, and a note if any were put there.
    """
    before = Record.of(folder)
    present = {path.name: path.lstat().st_size for path in folder.iterdir()}
    with aside(folder) as new:
        written, record = write(new)
        sizes = {path.name: path.stat().st_size for path in [*written, *new.iterdir()]}
        same = CAPTURE not in sizes or (CAPTURE in present and filecmp.cmp(new / CAPTURE, folder / CAPTURE, False))
        others = {name: size for name, size in before.files.items() if name in present and name not in sizes}
        in_the_way = [name for name in sizes if (folder / name).exists()]
        ours = [name for name in in_the_way if name in (CAPTURE, KEYPOINTS) or _untouched(name, before, present)]
        kept = sorted({*in_the_way, *(() if same else others)} - {*ours})
        (new / RECORD).write_text(replace(record, files=sizes | (others if same else {})).text())
        shelf = _next_shelf(folder)
        _exchange(folder, list(sizes), ours, kept)
    listed = ", ".join(kept[:3]) + (f" and {len(kept) - 3} more" if len(kept) > 3 else "")
    return [folder / name for name in sizes], [
        f"Files that do not belong to this result were moved to {shelf}: {listed}"
    ] if kept else []


def add_exports(folder: Path, formats: list[str], write: Callable[[Path], list[Path]]) -> tuple[list[Path], list[str]]:
    """Put exports of a held folder's capture beside it, noting that they belong to it. Returns them, and any notes."""
    record = Record.of(folder)
    # They may have been made with other options than those of `run`.
    record = replace(record, formats=[name for name in record.formats if name not in formats])
    return swap_in(folder, lambda place: (write(place), record))


def _untouched(name: str, record: Record, present: dict[str, int]) -> bool:
    return name in present and record.files.get(name) == present[name]


def _next_shelf(folder: Path) -> Path:
    return next(shelf for number in count(1) if not (shelf := folder / f"{OUTDATED}-{number}").exists())


def _capture_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=CAPTURE.__eq__)


def _exchange(folder: Path, arriving: list[str], ours: list[str], kept: list[str]) -> None:
    new, old, shelved = (folder / ASIDE / name for name in ("new", "old", "kept"))
    (folder / ASIDE / "arriving").write_text(json.dumps(arriving))
    shelved.mkdir()
    old.mkdir()
    for place, names in ((old, reversed(_capture_last(ours))), (shelved, kept)):
        for name in names:
            (folder / name).replace(place / name)
    for name in [*_capture_last(arriving), RECORD]:
        (new / name).replace(folder / name)


def _settle(folder: Path) -> None:
    """Finish an exchange whose record has moved in, and undo any other. This may itself be cut short at any point."""
    new, old, shelved = (folder / ASIDE / name for name in ("new", "old", "kept"))
    if old.exists() and (new / RECORD).exists():
        for name in reversed(_capture_last(json.loads((folder / ASIDE / "arriving").read_text()))):
            if not (new / name).exists() and (folder / name).exists():
                (folder / name).replace(new / name)
        for path in [*shelved.iterdir(), *(old / name for name in _capture_last(file.name for file in old.iterdir()))]:
            path.replace(folder / path.name)
        old.rmdir()
    elif shelved.exists() and any(shelved.iterdir()):
        shelved.replace(_next_shelf(folder))
    shutil.rmtree(folder / ASIDE, ignore_errors=True)
