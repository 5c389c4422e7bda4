"""The files of a folder and the frames of a recording, in the order in which a person would number them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

_NUMBER = re.compile(r"-?[0-9]{1,200}(\.0*)?")
# No file system has longer names.
_LONGEST_NAME = 1000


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


def frame_order(labels: Sequence[str | int]) -> tuple[np.ndarray, Sequence[int] | None]:
    """Return each label's place in the recording, and the number of each place if they count as a video's frames do."""
    if isinstance(labels, range):
        return np.arange(len(labels)), labels
    texts = [str(label)[:_LONGEST_NAME] for label in labels]
    if all(_NUMBER.fullmatch(text) for text in texts):
        keys: list[tuple] = [(int(text.partition(".")[0]),) for text in texts]
    else:
        keys = [tuple(text_parts(text)) for text in texts]
    names = sorted(set(keys))
    if len(names) < len(keys) and len(names[0]) > 1:
        # `01.json` and `1.json` are two frames, but not of one video.
        return np.argsort(sorted(range(len(keys)), key=lambda index: (keys[index], texts[index]))), None
    place = {name: index for index, name in enumerate(names)}
    order = np.array([place[key] for key in keys], int)
    if len(names) <= 1:
        return order, range(len(names))
    # Pose2Sim adds its own count to the names of numbered images, so several numbers may rise together.
    changing = [column for column in zip(*names, strict=False) if len(set(column)) > 1]
    rising = all(isinstance(column[0], int) and list(column) == sorted(set(column)) for column in changing)
    return order, changing[-1] if changing and rising else None
