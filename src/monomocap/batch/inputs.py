"""Telling a folder that holds inputs from a folder that is one."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from monomocap.core import InputError
from monomocap.read.folders import files_in, name_parts
from monomocap.read.keypoints import is_keypoint_source
from monomocap.read.keypoints.detections import Collector
from monomocap.read.keypoints.json_files import read_json
from monomocap.read.keypoints.tables import has_header
from monomocap.read.photos import PHOTO_SUFFIXES
from monomocap.results.record import CAPTURE, Record, holds_results

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".gif", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg"),
    *(".flv", ".wmv", ".asf", ".ogv", ".mxf", ".dv", ".ivf", ".cine", ".y4m", ".h264", ".hevc"),
)
ARRAY_SUFFIXES = (".npz", ".npy")
FRAME_KINDS = (PHOTO_SUFFIXES, (".json",), (".txt",))
"""Files that come one to a frame."""
# Beside each recording there may be a thumbnail or three; the frames of one recording are many more.
STRAYS_PER_RECORDING = 3


def find_inputs(named: Iterable[Path], out: Path) -> dict[Path, list[str]]:
    """Return each input once, in order, with notes on what was passed over beside it."""
    named, found = list(named), dict[Path, tuple[Path, list[str]]]()
    for path in named:
        inside = _inside(path, out.resolve(), ()) if path.is_dir() else {}
        # `monomocap run *` also names what it wrote the last time.
        if not inside and (path.resolve() == out.resolve() or holds_results(path)):
            continue
        for source, notes in (inside or {path: []}).items():
            found.setdefault(source.resolve(), (source, notes))
    if not found:
        raise InputError(f"{named[0]}: is for results, and holds no input" if named else "there is no input to run")
    return dict(found.values())


def _inside(folder: Path, out: Path, above: tuple[Path, ...]) -> dict[Path, list[str]]:
    if folder.resolve() in above:
        return {}
    if holds_results(folder):
        return {path: [] for path in _own_input(folder)}
    try:
        entries = sorted((path for path in folder.iterdir() if path.name[0] != "."), key=name_parts)
    except OSError:
        return {folder: []}  # it fails as an input, without stopping the others
    videos = files_in(folder, VIDEO_SUFFIXES)
    recordings, frames = _sort_out([path for path in entries if not path.is_dir()], videos)
    folders = [path for path in entries if path.is_dir() and path.resolve() != out]
    folders = [path for path in folders if not holds_results(path) or _own_input(path)]
    # Photographs often come with a file of labels, but keypoint files seldom with thumbnails.
    photos = bool(frames) and frames[0].suffix.lower() in PHOTO_SUFFIXES
    strays = (1 if photos and not videos else STRAYS_PER_RECORDING) * len(recordings)
    if not photos and folders:
        strays = max(strays, STRAYS_PER_RECORDING)
    if len(frames) > strays:
        return {folder: _passed_over(f"{folder} was read as the frames of one recording", recordings + folders)}
    deeper = [_inside(path, out, (*above, folder.resolve())) for path in folders]
    # Beside videos, a folder of frames is something that was made from them.
    left = [path for path, inputs in zip(folders, deeper, strict=True) if videos and path in inputs]
    found = {path: list[str]() for path in recordings}
    found |= {path: notes for inputs in deeper for path, notes in inputs.items() if path not in left}
    for first in list(found)[:1]:
        found[first] += _passed_over(f"{folder} was read as a batch", frames + left)
    return found


def _own_input(folder: Path) -> list[Path]:
    """Return the input of a results folder, if it lies among its results."""
    owner = Path(Record.of(folder).input.get("path", ""))
    return [folder / owner.name] if owner.parent == folder.resolve() else []


def _sort_out(files: list[Path], videos: list[Path]) -> tuple[list[Path], list[Path]]:
    """Return the files that are whole recordings, and the largest set of those that could be frames."""
    stems = {name for video in videos for name in (video.stem.casefold(), video.name.casefold())}
    own = [path for path in files if path.stem.casefold() not in stems or path.suffix.lower() in ARRAY_SUFFIXES]
    kinds = [[path for path in own if path.suffix.lower() in suffixes] for suffixes in FRAME_KINDS]
    loose = {path for kind in kinds for path in kind}
    for kind in kinds[1:]:
        # If the largest is a frame, they all are, and thousands need not be opened.
        if kind and _has_frames(max(kind, key=_size)):
            loose -= {path for path in kind if _has_frames(path)}
    keypoints = [path for path in own if path not in loose and path.name != CAPTURE and is_keypoint_source(path)]
    frames = max(([path for path in kind if path in loose] for kind in kinds), key=len)
    return sorted({*videos, *keypoints}, key=lambda path: (name_parts(path), path.name)), frames


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


class _FirstFrame(Collector):
    """Stops a reader at the second frame."""

    def start_frame(self, label: str | int | None = None) -> None:
        super().start_frame(label)
        if len(self.labels) > 1:
            raise InputError("has several frames")


def _has_frames(path: Path) -> bool:
    """Say whether a JSON or text file holds a whole recording, as AlphaPose's results and a table do."""
    found = _FirstFrame()
    with suppress(InputError, OSError):
        if path.suffix.lower() == ".txt":
            return has_header(path)
        read_json(found, path)
    return len(found.labels) > 1


def _passed_over(why: str, paths: list[Path]) -> list[str]:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return [f"{why}, leaving out {paths[0].name}{more}."] if paths else []
