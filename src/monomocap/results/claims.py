"""Giving each input a folder that no other input has, whatever their names and whoever else is running."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path

from monomocap.core import InputError, MonomocapError
from monomocap.results.record import CAPTURE, KEYPOINTS, RECORD, USUAL_NAMES, Record
from monomocap.results.swap import ASIDE, LOCK, holding


class Claims:
    """The folders of one command's inputs. Leaving the block gives back those that got no results."""

    def __init__(self, out: Path, sources: list[Path]) -> None:
        try:
            out.mkdir(parents=True, exist_ok=True)
            present = sorted(out.iterdir())
        except OSError as error:
            raise InputError(f"{out}: cannot be made a folder for the results ({error.strerror})") from error
        self._out, self._given = out, set[Path]()
        # Results go neither among an input's frames, nor where they could take an input's place.
        paths = [source.resolve() for source in sources]
        self._barred = {path.parent if USUAL_NAMES.fullmatch(path.name.lower()) else path for path in paths}
        self._numbers: dict[str, count[int]] = defaultdict(lambda: count(1))
        self._owners: dict[str, dict[Path, dict[str, str]]] = defaultdict(dict)
        names = {_name(source).casefold() for source in sources}
        for folder in present:
            for name in {folder.name.casefold(), re.sub(r"-\d+$", "", folder.name.casefold())} & names:
                if owner := Record.of(folder).input:
                    self._owners[name][folder] = owner

    def __enter__(self) -> "Claims":
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._given:
            with suppress(OSError, MonomocapError):
                _tidy(folder)

    def folder_for(self, source: Path, identity: dict[str, str]) -> Path:
        """Return the folder that this input had before, or else the first free one of `name`, `name-2` and so on."""
        name = _name(source)
        owners = self._owners[name.casefold()]
        for matches in (_has_path, _is_elsewhere):
            for folder, owner in owners.items():
                if matches(owner, identity) and folder not in self._given:
                    self._given.add(folder)
                    return folder
        folders = (self._out / (name if number == 1 else f"{name}-{number}") for number in self._numbers[name])
        return next(folder for folder in folders if self._claim(folder, identity))

    def _claim(self, folder: Path, identity: dict[str, str]) -> bool:
        if folder.is_file() or folder.resolve() in self._barred:
            return False
        if (folder / CAPTURE).exists() or (folder / KEYPOINTS).exists():
            return False
        folder.mkdir(exist_ok=True)
        # The disk decides who is first, and which names are the same.
        try:
            file = (folder / RECORD).open("x")
        except FileExistsError:
            return False
        self._given.add(folder)
        with file:
            file.write(Record(identity).text())
        return True


def _name(source: Path) -> str:
    source = source.resolve()
    return source.name if source.is_dir() else source.stem


def _has_path(owner: dict[str, str], identity: dict[str, str]) -> bool:
    return owner.get("path") == identity["path"]


def _is_elsewhere(owner: dict[str, str], identity: dict[str, str]) -> bool:
    """Say whether the owner is this very input, since moved, or spelt in another letter case."""
    path, content = owner.get("path", ""), "sample" if "sample" in owner else "stamp"
    return owner.get(content) == identity[content] and (not os.access(path, os.F_OK) or _same(path, identity["path"]))


def _same(first: str, second: str) -> bool:
    return first.casefold() == second.casefold() and Path(first).samefile(second)


def _tidy(folder: Path) -> None:
    """Clear up after a worker that was stopped, and withdraw a claim that came to nothing."""
    if (folder / ASIDE).exists():
        with holding(folder, wait_s=0):
            pass
    if not ((folder / KEYPOINTS).exists() or (folder / CAPTURE).exists() or Record.of(folder).files):
        with holding(folder, wait_s=0):
            (folder / RECORD).unlink()
        (folder / LOCK).unlink(missing_ok=True)
        folder.rmdir()
